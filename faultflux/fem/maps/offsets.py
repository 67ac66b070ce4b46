"""The offset model: any quantity as a function of the rotor's offset, from solves on fixed rings.

Static, dynamic and built-in eccentricity are all an offset at one rotor angle, so one model serves them all.
It is a Fourier series round the rings, and a cubic spline along a diameter. A motor uses the rings up to the
first that encloses its offset, whatever its class, so the model never extrapolates.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np


class Ring(NamedTuple):
    radius: float  # a share of the gap
    directions: int

    @property
    def points(self) -> np.ndarray:
        return self.radius * np.exp(2j * math.pi * np.arange(self.directions) / self.directions)


CENTRE, ROUGH_RING = Ring(0.0, 1), Ring(0.2, 12)
LARGEST_OFFSET = 0.97
RINGS = (
    CENTRE,
    Ring(0.1, 6),
    ROUGH_RING,  # only where the bridges' saturation bends the curve between its neighbours
    *(Ring(radius, 12) for radius in (0.3, 0.42, 0.55, 0.67, 0.78, 0.88)),
    Ring(LARGEST_OFFSET, 18),
)


def rings_for(peak: float, rough: bool) -> tuple[Ring, ...]:
    """The centre, and the rings that a motor with this largest offset needs."""
    rings = [ring for ring in RINGS if rough or ring != ROUGH_RING]
    return tuple(rings[: 1 + sum(peak > ring.radius + 1e-12 * bool(ring.radius) for ring in rings[:-1])])


def weights(offsets: np.ndarray, rings: tuple[Ring, ...]) -> np.ndarray:
    """(..., points): the share of each ring's solves, in order, in the value at each offset."""
    if len(rings) == 1:
        return np.ones((*offsets.shape, 1))
    radius, direction = abs(offsets)[..., None], np.angle(offsets)[..., None]
    shares = {ring: np.zeros((*offsets.shape, ring.directions)) for ring in rings[1:]}
    for order in range(rings[-1].directions // 2):
        resolving = [ring for ring in shares if 2 * order < ring.directions]
        # A harmonic starts as this power of the radius, of which the spline can follow the first two.
        beyond = max(0, order - 1) // 2 * 2
        radial = along_diameter(tuple(ring.radius for ring in resolving), order % 2)(radius[..., 0])
        for ring, weight in zip(resolving, np.moveaxis(radial, -1, 0)):
            wave = np.cos(order * (direction - np.angle(ring.points))) * (2 if order else 1) / ring.directions
            shares[ring] += weight[..., None] * (radius / ring.radius) ** beyond * wave
    on_rings = np.concatenate(list(shares.values()), axis=-1)
    return np.concatenate([1 - on_rings.sum(axis=-1, keepdims=True), on_rings], axis=-1)


@cache
def along_diameter(radii: tuple[float, ...], parity: int) -> Callable[[np.ndarray], np.ndarray]:
    """The weights of the values at these radii in an even (0) or odd (1) curve that is 0 at the centre."""
    from scipy.interpolate import CubicSpline

    each = np.eye(len(radii))
    values = np.vstack([(-1) ** parity * each[::-1], np.zeros(len(radii)), each])
    return CubicSpline([*(-radius for radius in radii[::-1]), 0, *radii], values)
