"""The offset model: any quantity as a polynomial in the rotor's offset, fitted to solves on fixed rings.

Static, dynamic and built-in eccentricity are all an offset at one rotor angle, so one fit serves them all.
A motor uses the rings up to the first that encloses its offset, whatever its class, so the fit never
extrapolates. With one ring the polynomial is quadratic, and each further ring adds two degrees.
"""

import math
from functools import cache

import numpy as np

RINGS = ((0.0, 1), (0.1, 6), (0.3, 12), (0.55, 12), (0.78, 12), (0.97, 18))  # share of the gap, directions
LARGEST_OFFSET = RINGS[-1][0]


def ring_points(ring: int) -> np.ndarray:
    radius, directions = RINGS[ring]
    return radius * np.exp(2j * math.pi * np.arange(directions) / directions)


def rings_for(peak: float) -> int:
    """How many rings, the centre included, a motor with this largest offset needs."""
    return 1 + sum(peak > radius + 1e-12 * bool(radius) for radius, _ in RINGS[:-1])


def weights(offsets: np.ndarray, rings: int) -> np.ndarray:
    """(..., points): the share of each ring's solves, in order, in the value at each offset."""
    if rings == 1:
        return np.ones((*offsets.shape, 1))
    on_rings = _monomials(offsets, rings) @ _fit(rings)
    return np.concatenate([1 - on_rings.sum(axis=-1, keepdims=True), on_rings], axis=-1)


def _monomials(offsets: np.ndarray, rings: int) -> np.ndarray:
    """Each harmonic of the direction gets one power of the radius for each ring that resolves it."""
    terms, squared, harmonic = [], abs(offsets) ** 2, np.ones_like(offsets, complex)
    for order in range(RINGS[rings - 1][1] // 2):
        resolving = sum(2 * order < directions for _, directions in RINGS[1:rings])
        for part in (harmonic.real, harmonic.imag) if order else (squared,):
            terms += [part * squared**power for power in range(resolving)]
        harmonic = harmonic * offsets
    return np.stack(terms, axis=-1)


@cache
def _fit(rings: int) -> np.ndarray:
    points = np.concatenate([ring_points(ring) for ring in range(1, rings)])
    return np.linalg.pinv(_monomials(points, rings))
