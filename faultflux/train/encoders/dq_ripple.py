"""The autocorrelation image of three currents' ripple, in the axes that turn with their fundamental.

Only real arithmetic is used, so that ONNX can hold it.
"""

import functools
import math

import numpy as np

from faultflux.errors import InputError
from faultflux.train.encoders.autocorrelation import outer
from faultflux.train.encoders.batches import Array, array_library

RIPPLE_SCALE = 0.03  # of the currents' typical deviation; a ripple of this size is 1
_BLOCKS = 16  # over which the phase is averaged; it may stray by half as many turns in a window
_SMALLEST_RIPPLE = 1e-3
_TINY = 1e-12  # keeps the angle of no current at 0


def dq_ripple(windows: Array) -> Array:
    """The space vector, turned back by its tracked angle, less its mean.

    The d axis lies along the fundamental, and the q axis ahead of it, whichever way it turns.

    Parameters
    ----------
    windows : array or tensor of shape (n, 3, length)
        Three phases, scaled so that the typical deviation is 1.

    Returns
    -------
    array or tensor of shape (n, 2, length)
        The ripple along d and q, in units of 0.03.
    """
    xp = array_library(windows)
    if windows.shape[1] != 3:
        raise InputError(f"windows: the d and q ripple needs 3 phases, not {windows.shape[1]}")
    a, b, c = windows[:, 0], windows[:, 1], windows[:, 2]
    alpha, beta = (2 * a - b - c) / 3, (b - c) / math.sqrt(3)
    beta, step = _forwards(xp, alpha, beta)
    time, to_blocks, from_blocks = (
        xp.asarray(each, dtype=windows.dtype, device=windows.device) for each in _tables(int(a.shape[-1]))
    )
    d, q = (each @ to_blocks for each in _turned_back(xp, alpha, beta, step[:, None] * time))
    phase = xp.arctan2(q, d + _TINY)
    jumps = xp.round((phase - xp.concat([phase[:, :1], phase[:, :-1]], axis=1)) / (2 * math.pi))
    angle = step[:, None] * time + (phase - 2 * math.pi * xp.cumsum(jumps, axis=1)) @ from_blocks
    vector = xp.stack(_turned_back(xp, alpha, beta, angle), axis=1)
    return (vector - vector.mean(axis=-1, keepdims=True)) / RIPPLE_SCALE


def dq_ripple_factors(windows: Array) -> tuple[Array, Array]:
    """The rows' and the columns' vector of each plane of :func:`dq_ripple_image`."""
    xp, ripple = array_library(windows), dq_ripple(windows)
    size = xp.sqrt((ripple * ripple).mean(axis=(1, 2), keepdims=True)) + _SMALLEST_RIPPLE
    ripple = ripple * (xp.asinh(size) / size)  # or, squared, a weak pole would drown an offset rotor
    return xp.concat([ripple, ripple[:, :1]], axis=1), xp.concat([ripple, ripple[:, 1:]], axis=1)


def dq_ripple_image(windows: Array) -> Array:
    """The outer products d·dᵀ, q·qᵀ and d·qᵀ of :func:`dq_ripple`. The third tells which way a line turns.

    A ripple whose rms is r is first scaled to asinh(r), which leaves a small one as it is.

    Parameters
    ----------
    windows : array or tensor of shape (n, 3, length)
        Three phases, scaled so that the typical deviation is 1.

    Returns
    -------
    array or tensor of shape (n, 3, length, length)
        On one scale for all windows.
    """
    return outer(*dq_ripple_factors(windows))


def _forwards(xp: Array, alpha: Array, beta: Array) -> tuple[Array, Array]:
    """β, mirrored if the strongest line turns backwards, and that line's angle in a sample (rad)."""
    padded = 1 << (2 * int(alpha.shape[-1]) - 1).bit_length()
    of_alpha, of_beta = xp.fft.rfft(alpha, padded), xp.fft.rfft(beta, padded)
    power = of_alpha.real**2 + of_alpha.imag**2 + of_beta.real**2 + of_beta.imag**2
    turning = 2 * (of_alpha.imag * of_beta.real - of_alpha.real * of_beta.imag)
    is_backwards = xp.amax(power - turning, axis=-1) > xp.amax(power + turning, axis=-1)
    peak = xp.argmax(power + abs(turning), axis=-1)
    step = xp.asarray(peak, dtype=alpha.dtype) * (2 * math.pi / padded)
    return xp.where(is_backwards[:, None], -beta, beta), step


def _turned_back(xp: Array, alpha: Array, beta: Array, angle: Array) -> list[Array]:
    cosine, sine = xp.cos(angle), xp.sin(angle)
    return [alpha * cosine + beta * sine, beta * cosine - alpha * sine]


@functools.cache
def _tables(length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The samples' times; their means over blocks; and from such means, the parabola that fits them."""
    time = np.arange(length) - (length - 1) / 2
    member = np.eye(min(_BLOCKS, length))[np.arange(length) * min(_BLOCKS, length) // length]
    to_blocks, powers = member / member.sum(axis=0), np.vander(time / length, 3).T
    return time, to_blocks, np.linalg.pinv(powers @ to_blocks) @ powers
