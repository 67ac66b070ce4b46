"""Cubic Hermite interpolation in a lattice's cell, from the values and slopes at its corners.

This is Adini's element in any number of axes. With x the way from a corner in steps, its weights are

    linear = product of (1 - |x|)           for what is interpolated linearly, such as the slopes themselves
    linear · (1 + sum of |x|·(1 - 2|x|))    for its value
    linear · x·(1 - |x|)                    for its slope along each axis, per step
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable


class CellCorner(NamedTuple):
    node: tuple[int, ...]
    linear: float
    value_weight: float
    reach: np.ndarray  # (axes,) signed steps over which the corner's slopes carry; their weight is `linear`


@register_jitable(_nrt=False, forceinline=True)
def add_axis(linear: float, cubic: float, away: float) -> tuple[float, float, float]:
    """Take one more axis into a corner's two factors, which start at 1. Also returns the slope's reach."""
    return linear * (1 - abs(away)), cubic + abs(away) * (1 - 2 * abs(away)), away * (1 - abs(away))


def cell_corners(position: np.ndarray) -> list[CellCorner]:
    """The corners that have any weight at a position, in steps. A position on a node needs only that node."""
    corners = []
    for node in itertools.product(*(sorted({math.floor(x), math.ceil(x)}) for x in position)):
        linear, cubic, reach = 1.0, 1.0, np.empty(len(node))
        for axis, away in enumerate((position - node).tolist()):
            linear, cubic, reach[axis] = add_axis(linear, cubic, away)
        corners.append(CellCorner(node, linear, linear * cubic, reach))
    return corners
