"""The images of Li et al., Complex & Intelligent Systems 2022, DOI 10.1007/s40747-022-00764-z.

Each takes windows (n, channels, length), as a NumPy array or a torch tensor on any device, and returns
(n, planes, height, width) of the same kind. Every channel gives its own plane, or three of colour.
"""

import functools
import math
import sys
from typing import Any

import numpy as np

from faultflux.errors import InputError
from faultflux.train.registry import Encoder

Array = Any  # np.ndarray or torch.Tensor

ARRAY_WIDTH = 25
SWT_SIZE = 500
SWT_ROWS = 64  # frequencies, evenly spaced in their logarithm
SWT_LOWEST_CYCLES = 2  # in a window; the highest frequency is half the sample rate
SWT_RANGE_DB = 60  # from the colour map's last entry to its first
MORLET_CENTRE = 6.0  # rad; the wavelet's frequency times its width in time


def _library(windows: Array) -> Any:
    """NumPy or torch, whichever these windows belong to."""
    if windows.ndim != 3 or windows.shape[1] > windows.shape[2]:
        raise InputError(f"windows: expected (n, channels, length), not {tuple(windows.shape)}")
    return np if isinstance(windows, np.ndarray) else sys.modules["torch"]


def _standardised(windows: Array) -> tuple[Array, Array]:
    """(x - μ) / σ and σ of each window and channel. A constant window gives zeros."""
    xp = _library(windows)
    shifted = windows - windows[..., :1]  # exact for a constant, where the mean would be rounded
    centred = shifted - shifted.mean(axis=-1, keepdims=True)
    deviation = xp.sqrt((centred * centred).mean(axis=-1, keepdims=True))
    return centred / xp.where(deviation > 0, deviation, 1), deviation


def density(windows: Array) -> Array:
    """α of Eq. 8, the normal density of each sample, divided by its peak in the window."""
    xp = _library(windows)
    exponent = -0.5 * _standardised(windows)[0] ** 2
    return xp.exp(exponent - xp.amax(exponent, axis=-1, keepdims=True))


def fixed_density(windows: Array) -> Array:
    """α of Eq. 8 with its factor 1 / (√(2π)·σ), so that the amplitude stays in the image.

    It expects windows whose typical deviation is 1. Below a tenth of that the image grows no brighter.
    """
    scores, deviation = _standardised(windows)
    return _library(windows).exp(-0.5 * scores**2) / (math.sqrt(2 * math.pi) * deviation.clip(min=0.1))


def _outer(vector: Array) -> Array:
    return vector[..., :, None] * vector[..., None, :]


def autocorrelation_image(windows: Array) -> Array:
    """The gray image αᵀα of Eq. 8, with its brightest pixel at 1."""
    return _outer(density(windows))


def fixed_autocorrelation_image(windows: Array) -> Array:
    """The gray image αᵀα of Eq. 8 on one scale for all windows."""
    return _outer(fixed_density(windows))


def array_image(windows: Array) -> Array:
    """The samples in rows of 25 (Eq. 19): 30 × 25 for a window of 750."""
    _library(windows)
    if windows.shape[-1] % ARRAY_WIDTH:
        raise InputError(
            f"window: the array image needs a multiple of {ARRAY_WIDTH}, not {windows.shape[-1]}"
        )
    return windows.reshape(*windows.shape[:2], -1, ARRAY_WIDTH)


def swt_frequencies(length: int) -> np.ndarray:
    """The rows of `synchrosqueeze`, in rad a sample, highest first."""
    if length < 8 * SWT_LOWEST_CYCLES:
        raise InputError(f"window: the SWT needs at least {8 * SWT_LOWEST_CYCLES} samples, not {length}")
    return np.geomspace(np.pi, 2 * np.pi * SWT_LOWEST_CYCLES / length, SWT_ROWS)


@functools.cache
def _wavelets(length: int) -> tuple[np.ndarray, np.ndarray]:
    """The spectra of the Morlet wavelets and of their slopes in time, for a mirrored window."""
    omega = np.pi * np.arange(length + 1) / length
    spectra = np.exp(-0.5 * (MORLET_CENTRE * (omega / swt_frequencies(length)[:, None] - 1)) ** 2)
    spectra[spectra < 1e-12] = 0  # denormal numbers would slow the transform
    return spectra.astype(np.complex64), (1j * omega * spectra).astype(np.complex64)


def synchrosqueeze(windows: Array) -> Array:
    """The magnitude of the synchrosqueezed Morlet transform, as (n, channels, 64, length).

    Daubechies, Lu and Wu (2011): each wavelet coefficient moves to the row of its own instantaneous
    frequency. Windows are standardised, and mirrored at their ends.
    """
    xp, length = _library(windows), windows.shape[-1]
    scores = _standardised(windows)[0].reshape(-1, 1, length)
    spectrum = xp.fft.rfft(xp.concat([scores, xp.flip(scores, (-1,))], axis=-1))
    value, slope = (
        xp.fft.ifft(spectrum * xp.asarray(wavelets, device=windows.device), 2 * length)[..., :length]
        for wavelets in _wavelets(length)
    )
    power = value.real**2 + value.imag**2
    omega = (slope.imag * value.real - slope.real * value.imag) / power.clip(min=1e-20)
    highest, second = np.log(swt_frequencies(length)[:2]).tolist()
    row = ((highest - xp.log(omega.clip(min=1e-9))) / (highest - second)).round()
    # Two spare rows collect what falls outside.
    row = xp.asarray(row.clip(-1, SWT_ROWS) + 1, dtype=xp.int64)
    image = xp.arange(len(scores), device=windows.device)[:, None, None]
    place = ((image * (SWT_ROWS + 2) + row) * length + xp.arange(length, device=windows.device)).reshape(-1)
    size = len(scores) * (SWT_ROWS + 2) * length
    real, imag = (xp.bincount(place, part.reshape(-1), minlength=size) for part in (value.real, value.imag))
    magnitude = xp.asarray(xp.sqrt(real * real + imag * imag), dtype=xp.float32)
    return magnitude.reshape(*windows.shape[:2], SWT_ROWS + 2, length)[:, :, 1:-1]


@functools.cache
def _colour_map() -> np.ndarray:
    """Jet as (256, 3), from 0 to 255. It is written out, so that no library's update can change a model."""
    level = np.linspace(0, 4, 256)[:, None]
    return np.round(255 * np.clip(1.5 - abs(level - [3, 2, 1]), 0, 1)).astype(np.float32)


def _coloured(windows: Array) -> Array:
    """The SWT's magnitude as (n, channels, 64, length, 3), from 0 to 255."""
    xp, magnitude = _library(windows), synchrosqueeze(windows)
    relative = magnitude / xp.amax(magnitude, axis=(-2, -1), keepdims=True).clip(min=1e-20)
    level = (255 * (1 + 20 * xp.log10(relative.clip(min=1e-20)) / SWT_RANGE_DB)).clip(0, 255).round()
    return xp.asarray(_colour_map(), device=windows.device)[xp.asarray(level, dtype=xp.int64)]


def _as_planes(colours: Array) -> Array:
    """For one channel this copies nothing, and is the channels-last layout that convolutions prefer."""
    return colours.swapaxes(3, 4).swapaxes(2, 3).reshape(len(colours), -1, *colours.shape[2:4])


def raw_swt_image(windows: Array) -> Array:
    """The SWT's magnitude in colour, 64 rows by the window's length, from 0 to 255."""
    return _as_planes(_coloured(windows))


def swt_image(windows: Array) -> Array:
    """The raw SWT image at 500 × 500, by nearest neighbours, divided by 255."""
    colours = _coloured(windows)
    rows, columns = (np.arange(SWT_SIZE) * size // SWT_SIZE for size in colours.shape[2:4])
    return _as_planes((colours[:, :, :, columns] / 255)[:, :, rows])


ENCODERS = {
    "autocorrelation": Encoder(autocorrelation_image, 500, takes_tensors=True, factor=density),
    "autocorrelation-fixed": Encoder(
        fixed_autocorrelation_image, 500, takes_tensors=True, keeps_amplitude=True, factor=fixed_density
    ),
    "array": Encoder(array_image, 750, span=(-3.0, 3.0), takes_tensors=True, keeps_amplitude=True),
    "swt": Encoder(swt_image, 750, takes_tensors=True),
    "swt-raw": Encoder(raw_swt_image, 750, span=(0.0, 255.0), takes_tensors=True),
}
