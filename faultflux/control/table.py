"""The compiled look-up of a plant's tangent: splines in the angle, on a sparse lattice of currents.

The lattice's axes are i_d, i_q and each short's current. Between its nodes the value is Adini's cubic
Hermite element. Currents off its axes (between branches, round a delta) act through the inductances.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled

REACH = 512  # nodes on either side of zero


class Lattice(NamedTuple):
    """In steps: i_d + j i_q is to_vector @ currents, turned to the rotor's axes."""

    pole_pairs: int
    first_node: complex  # the i_d + j i_q of node (0, 0)
    to_vector: np.ndarray  # (loops,) complex
    from_vector: np.ndarray  # (loops,) complex: the currents of a vector are Re(vector * from_vector)
    to_axes: np.ndarray  # (further axes, loops)
    from_axes: np.ndarray  # (further axes, loops): the currents of one step


class Table(NamedTuple):
    lattice: Lattice
    splines: np.ndarray  # (nodes, knots + 3, outputs × (1 + loops)) cubic B-splines over a revolution
    keys: np.ndarray  # of the nodes filled so far, sorted
    places: np.ndarray  # of those nodes in `splines`
    position: np.ndarray  # room for (axes,)
    excess: np.ndarray  # (2, loops)
    corner: np.ndarray  # and one node's tangent


def empty_table(lattice: Lattice) -> Table:
    axes, loops = lattice.to_axes.shape
    none = np.empty(0, np.int64)
    return Table(
        lattice, np.empty((0, 4, 0)), none, none, np.empty(2 + axes), np.empty((2, loops)), np.empty(0)
    )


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
def _find(table: Table, key: int) -> int:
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
def _subtract_axis(lattice: Lattice, axis: int, steps: float, d_axis: complex, currents: np.ndarray) -> None:
    """Take so many steps along one axis off the currents."""
    along = steps * (d_axis if axis == 0 else 1j * d_axis)
    for loop in range(len(currents)):
        if axis < 2:
            currents[loop] -= (along * lattice.from_vector[loop]).real
        else:
            currents[loop] -= steps * lattice.from_axes[axis - 2, loop]


@compiled
def look_up(table: Table, angle: float, currents: np.ndarray, tangent: np.ndarray) -> bool:
    """Fill `tangent` from the nodes around the currents, or return False if one is missing."""
    lattice, splines, position, corner = table.lattice, table.splines, table.position, table.corner
    off_axes, excess = table.excess[0], table.excess[1]
    d_axis = locate(lattice, angle, currents, position)
    axes, loops, knots, outputs = len(position), len(currents), splines.shape[1] - 3, len(tangent)
    for loop in range(loops):
        off_axes[loop] = currents[loop] - (lattice.first_node * d_axis * lattice.from_vector[loop]).real
    for axis in range(axes):
        if not abs(position[axis]) < REACH - 1:
            return False
        _subtract_axis(lattice, axis, position[axis], d_axis, off_axes)
    along = angle / (2 * math.pi)
    along = (along - math.floor(along)) * knots
    knot = min(int(along), knots - 1)
    t = along - knot
    s = 1 - t
    w0, w1, w2, w3 = s * s * s / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t * t * t / 6
    for row in range(outputs):
        for column in range(1 + loops):
            tangent[row, column] = 0.0

    for which in range(1 << axes):
        key, linear, cubic = 0, 1.0, 1.0
        for loop in range(loops):
            excess[loop] = 0.0
        for axis in range(axes):
            index = math.floor(position[axis]) + (which >> axis & 1)
            x = position[axis] - index
            key = 2 * REACH * key + index + REACH
            linear *= 1 - abs(x)
            cubic += abs(x) * (1 - 2 * abs(x))
            _subtract_axis(lattice, axis, x * (abs(x) - 1), d_axis, excess)
        node = _find(table, key)
        if node < 0:
            return False
        for k in range(len(corner)):
            corner[k] = (w0 * splines[node, knot, k] + w1 * splines[node, knot + 1, k]) + (
                w2 * splines[node, knot + 2, k] + w3 * splines[node, knot + 3, k]
            )
        for row in range(outputs):
            value = cubic * corner[row * (1 + loops)]
            for loop in range(loops):
                slope = corner[row * (1 + loops) + 1 + loop]
                tangent[row, 1 + loop] += linear * slope
                value += slope * (excess[loop] + cubic * off_axes[loop])
            tangent[row, 0] += linear * value
    return True
