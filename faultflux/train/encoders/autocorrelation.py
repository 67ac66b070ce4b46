"""The gray "autocorrelation" image of Li et al. (2022): the outer product of a vector with itself."""

import math

from faultflux.train.encoders.batches import Array, array_library, standardised


def density(windows: Array) -> Array:
    """α of Eq. 8, the normal density of each sample, divided by its peak in the window."""
    xp = array_library(windows)
    exponent = -0.5 * standardised(windows)[0] ** 2
    return xp.exp(exponent - xp.amax(exponent, axis=-1, keepdims=True))


def fixed_density(windows: Array) -> Array:
    """α of Eq. 8 with its factor 1 / (√(2π)·σ), so that the amplitude stays in the image.

    It expects windows whose typical deviation is 1. Below a tenth of that the image grows no brighter.
    """
    scores, deviation = standardised(windows)
    return array_library(windows).exp(-0.5 * scores**2) / (math.sqrt(2 * math.pi) * deviation.clip(min=0.1))


def _outer(vector: Array) -> Array:
    return vector[..., :, None] * vector[..., None, :]


def autocorrelation_image(windows: Array) -> Array:
    """The gray image αᵀα of Eq. 8, with its brightest pixel at 1."""
    return _outer(density(windows))


def fixed_autocorrelation_image(windows: Array) -> Array:
    """The gray image αᵀα of Eq. 8 on one scale for all windows."""
    return _outer(fixed_density(windows))
