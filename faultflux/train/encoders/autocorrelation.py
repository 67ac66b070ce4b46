"""The gray "autocorrelation" image of Li et al. (2022): the outer product of a vector with itself."""

import math

from faultflux.train.encoders.batches import Array, array_library, standardised


def density(windows: Array) -> Array:
    """The vector α of Eq. 8: each sample's normal density under its window's mean and deviation.

    Parameters
    ----------
    windows : array or tensor of shape (n, channels, length)
        Any real signal.

    Returns
    -------
    array or tensor of shape (n, channels, length)
        Divided by its peak in the window, so at most 1.
    """
    xp = array_library(windows)
    exponent = -0.5 * standardised(windows)[0] ** 2
    return xp.exp(exponent - xp.amax(exponent, axis=-1, keepdims=True))


def fixed_density(windows: Array) -> Array:
    """The vector α of Eq. 8 with its factor 1 / (√(2π)·σ), so that it keeps the amplitude.

    Parameters
    ----------
    windows : array or tensor of shape (n, channels, length)
        Scaled so that the typical deviation is 1.

    Returns
    -------
    array or tensor of shape (n, channels, length)
        Below a deviation σ of 0.1 it grows no larger.
    """
    scores, deviation = standardised(windows)
    return array_library(windows).exp(-0.5 * scores**2) / (math.sqrt(2 * math.pi) * deviation.clip(min=0.1))


def outer(rows: Array, columns: Array) -> Array:
    return rows[..., :, None] * columns[..., None, :]


def density_factors(windows: Array) -> tuple[Array, Array]:
    return (vector := density(windows)), vector


def fixed_density_factors(windows: Array) -> tuple[Array, Array]:
    return (vector := fixed_density(windows)), vector


def autocorrelation_image(windows: Array) -> Array:
    """The gray image αᵀα of Eq. 8, from :func:`density`.

    Parameters
    ----------
    windows : array or tensor of shape (n, channels, length)
        Any real signal.

    Returns
    -------
    array or tensor of shape (n, channels, length, length)
        The brightest pixel of each is 1.
    """
    return outer(*density_factors(windows))


def fixed_autocorrelation_image(windows: Array) -> Array:
    """The gray image αᵀα of Eq. 8, from :func:`fixed_density`.

    Parameters
    ----------
    windows : array or tensor of shape (n, channels, length)
        Scaled so that the typical deviation is 1.

    Returns
    -------
    array or tensor of shape (n, channels, length, length)
        On one scale for all windows.
    """
    return outer(*fixed_density_factors(windows))
