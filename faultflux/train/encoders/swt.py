"""Colour images of the synchrosqueezed wavelet transform (SWT)."""

import functools

import numpy as np

from faultflux.argument_types import checked_arguments
from faultflux.errors import InputError
from faultflux.train.encoders.batches import Array, array_library, standardised

SWT_SIZE = 500
SWT_ROWS = 64  # frequencies, evenly spaced in their logarithm
SWT_LOWEST_CYCLES = 2  # in a window; the highest frequency is half the sample rate
SWT_RANGE_DB = 60  # from the colour map's last entry to its first
MORLET_CENTRE = 6.0  # rad; the wavelet's frequency times its width in time


@checked_arguments
def swt_frequencies(length: int) -> np.ndarray:
    """The frequency of each row of :func:`synchrosqueeze`.

    Parameters
    ----------
    length : int
        The samples in a window; at least 16.

    Returns
    -------
    ndarray of shape (64,)
        In rad a sample, falling geometrically from half the sample rate to two cycles a window.
    """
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
    """The magnitude of the synchrosqueezed Morlet transform (SWT).

    Daubechies, Lu and Wu (2011): each wavelet coefficient moves to the row of its own instantaneous
    frequency. Windows are standardised, and mirrored at their ends.

    Parameters
    ----------
    windows : array or tensor of shape (n, channels, length)
        At least 16 samples long.

    Returns
    -------
    array or tensor of shape (n, channels, 64, length)
        The rows are at :func:`swt_frequencies`.
    """
    xp, length = array_library(windows), windows.shape[-1]
    scores = standardised(windows)[0].reshape(-1, 1, length)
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
    xp, magnitude = array_library(windows), synchrosqueeze(windows)
    relative = magnitude / xp.amax(magnitude, axis=(-2, -1), keepdims=True).clip(min=1e-20)
    level = (255 * (1 + 20 * xp.log10(relative.clip(min=1e-20)) / SWT_RANGE_DB)).clip(0, 255).round()
    return xp.asarray(_colour_map(), device=windows.device)[xp.asarray(level, dtype=xp.int64)]


def _as_planes(colours: Array) -> Array:
    """For one channel this copies nothing, and is the channels-last layout that convolutions prefer."""
    return colours.swapaxes(3, 4).swapaxes(2, 3).reshape(len(colours), -1, *colours.shape[2:4])


def raw_swt_image(windows: Array) -> Array:
    """The SWT's magnitude in the jet colours, over 60 dB below its peak.

    Parameters
    ----------
    windows : array or tensor of shape (n, channels, length)
        At least 16 samples long.

    Returns
    -------
    array or tensor of shape (n, 3 * channels, 64, length)
        Red, green and blue of each channel, from 0 to 255.
    """
    return _as_planes(_coloured(windows))


def swt_image(windows: Array) -> Array:
    """The image of :func:`raw_swt_image`, resized by nearest neighbours and divided by 255.

    Parameters
    ----------
    windows : array or tensor of shape (n, channels, length)
        At least 16 samples long.

    Returns
    -------
    array or tensor of shape (n, 3 * channels, 500, 500)
        From 0 to 1.
    """
    colours = _coloured(windows)
    rows, columns = (np.arange(SWT_SIZE) * size // SWT_SIZE for size in colours.shape[2:4])
    return _as_planes((colours[:, :, :, columns] / 255)[:, :, rows])
