"""The compiled look-up of a plant's tangent: splines in the angle, on a sparse lattice of currents.

The lattice's axes are i_d, i_q and each short's current. Between its nodes the value is a cubic (see
`hermite`). Currents off its axes (between branches, round a delta) act through the inductances.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled
from faultflux.hermite import add_axis

REACH = 512  # nodes on either side of zero


class Lattice(NamedTuple):
    """In steps: i_d + j i_q is to_vector @ currents, turned to the rotor's axes."""

    pole_pairs: int
    first_node: complex  # the i_d + j i_q of node (0, 0)
    to_vector: np.ndarray  # (loops,) complex
    from_vector: np.ndarray  # (loops,) complex: the currents of a vector are Re(vector * from_vector)
    to_axes: np.ndarray  # (shorts, loops): the steps along each short's axis for 1 A in a loop
    from_axes: np.ndarray  # (shorts, loops): the currents of one step


class SplineTable(NamedTuple):
    """A node's spline holds every row's value, then every row's slope with the first loop, and so on."""

    lattice: Lattice
    splines: np.ndarray  # (nodes, knots + 3, (1 + loops) × rows) cubic B-splines over a revolution
    keys: np.ndarray  # of the nodes filled so far, sorted
    places: np.ndarray  # of those nodes in `splines`
    corner: np.ndarray  # room for one node's tangent; the rest is room too
    position: np.ndarray  # (axes,)
    steps: np.ndarray  # (axes, loops) A
    off_axes: np.ndarray  # (loops,) A
    corners: np.ndarray  # (2 ** axes,) the places of a cell's nodes
    linear: np.ndarray  # (2 ** axes,) a node's weight in the slopes
    value_weights: np.ndarray  # (2 ** axes,) that of its value, in the value
    slope_weights: np.ndarray  # (2 ** axes, loops) A, those of its slopes, in the value


def empty_table(lattice: Lattice) -> SplineTable:
    axes, loops, none = 2 + len(lattice.to_axes), len(lattice.to_vector), np.empty(0, np.int64)
    cell = np.empty(2**axes, np.int64), np.empty(2**axes), np.empty(2**axes), np.empty((2**axes, loops))
    room = np.empty(0), np.empty(axes), np.empty((axes, loops)), np.empty(loops), *cell
    return SplineTable(lattice, np.empty((0, 4, 0)), none, none, *room)


def node_key(node: Sequence[int]) -> int:
    return sum((index + REACH) * (2 * REACH) ** axis for axis, index in enumerate(reversed(node)))


@compiled
def locate(lattice: Lattice, angle: float, currents: np.ndarray, position: np.ndarray) -> complex:
    """Fill in where the currents lie, in steps from the node 0. Returns the d axis as a unit vector."""
    d_axis = complex(math.cos(lattice.pole_pairs * angle), math.sin(lattice.pole_pairs * angle))
    vector = 0j
    for loop in range(len(currents)):
        vector += lattice.to_vector[loop] * currents[loop]
    vector = vector * d_axis.conjugate() - lattice.first_node
    position[0], position[1] = vector.real, vector.imag
    for axis in range(len(position) - 2):
        position[2 + axis] = 0.0
        for loop in range(len(currents)):
            position[2 + axis] += lattice.to_axes[axis, loop] * currents[loop]
    return d_axis


@compiled
def _find(table: SplineTable, key: int) -> int:
    low, high = 0, len(table.keys)
    while low < high:
        middle = (low + high) // 2
        if table.keys[middle] == key:
            return table.places[middle]
        if table.keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return -1


@compiled
def _step(lattice: Lattice, axis: int, loop: int, d_axis: complex) -> float:
    """A loop's current for one step along an axis."""
    if axis >= 2:
        return lattice.from_axes[axis - 2, loop]
    return ((d_axis if axis == 0 else 1j * d_axis) * lattice.from_vector[loop]).real


@compiled
def _surround(table: SplineTable, angle: float, currents: np.ndarray) -> bool:
    """Fill in `corners` and their weights for the nodes around the currents, unless one is missing."""
    lattice, position, off_axes, weights = table.lattice, table.position, table.off_axes, table.slope_weights
    d_axis = locate(lattice, angle, currents, position)
    axes, loops = len(position), len(currents)
    for loop in range(loops):
        off_axes[loop] = currents[loop] - (lattice.first_node * d_axis * lattice.from_vector[loop]).real
    for axis in range(axes):
        if not abs(position[axis]) < REACH - 1:
            return False
        for loop in range(loops):
            table.steps[axis, loop] = _step(lattice, axis, loop, d_axis)
            off_axes[loop] -= position[axis] * table.steps[axis, loop]

    for which in range(1 << axes):
        key, linear, cubic = 0, 1.0, 1.0
        for loop in range(loops):
            weights[which, loop] = 0.0
        for axis in range(axes):
            index = math.floor(position[axis]) + (which >> axis & 1)
            key = 2 * REACH * key + index + REACH
            linear, cubic, reach = add_axis(linear, cubic, position[axis] - index)
            for loop in range(loops):
                weights[which, loop] += reach * table.steps[axis, loop]
        table.corners[which] = _find(table, key)
        if table.corners[which] < 0:
            return False
        table.linear[which], table.value_weights[which] = linear, linear * cubic
        for loop in range(loops):
            weights[which, loop] = linear * (weights[which, loop] + cubic * off_axes[loop])
    return True


@compiled
def at_angle(splines: np.ndarray, node: int, angle: float, corner: np.ndarray) -> None:
    """Fill `corner` with one of some periodic splines, at an angle (rad)."""
    knots, along = splines.shape[1] - 3, angle / (2 * math.pi)
    along = (along - math.floor(along)) * knots
    knot = min(int(along), knots - 1)
    t = along - knot
    s = 1 - t
    w0, w1, w2, w3 = s * s * s / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t * t * t / 6
    for k in range(len(corner)):
        corner[k] = (w0 * splines[node, knot, k] + w1 * splines[node, knot + 1, k]) + (
            w2 * splines[node, knot + 2, k] + w3 * splines[node, knot + 3, k]
        )


@compiled
def look_up(
    table: SplineTable, angle: float, currents: np.ndarray, values: np.ndarray, slopes: np.ndarray
) -> bool:
    """Fill `values` (rows,) and `slopes` (rows, loops), or return False if a node is missing."""
    if not _surround(table, angle, currents):
        return False
    corner, (rows, loops) = table.corner, slopes.shape
    for row in range(rows):
        values[row] = 0.0
        for loop in range(loops):
            slopes[row, loop] = 0.0
    for which in range(len(table.corners)):
        at_angle(table.splines, table.corners[which], angle, corner)
        for row in range(rows):
            value = table.value_weights[which] * corner[row]
            for loop in range(loops):
                slope = corner[(1 + loop) * rows + row]
                slopes[row, loop] += table.linear[which] * slope
                value += table.slope_weights[which, loop] * slope
            values[row] += value
    return True


@compiled
def look_up_values(
    table: SplineTable, angles: np.ndarray, currents: np.ndarray, values: np.ndarray, first: int
) -> int:
    """Add to `values` (points, rows) from `first` on. Returns where a node is missing, or the end."""
    corner, rows, loops = table.corner, values.shape[1], currents.shape[1]
    for point in range(first, len(angles)):
        if not _surround(table, angles[point], currents[point]):
            return point
        value = values[point]
        for which in range(len(table.corners)):
            at_angle(table.splines, table.corners[which], angles[point], corner)
            for row in range(rows):
                value[row] += table.value_weights[which] * corner[row]
            for loop in range(loops):
                weight, slope = table.slope_weights[which, loop], corner[(1 + loop) * rows :]
                for row in range(rows):
                    value[row] += weight * slope[row]
    return len(angles)
