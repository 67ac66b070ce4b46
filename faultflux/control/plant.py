"""What the drive needs of a machine, and the table that lets the compiled loop ask without Python.

A plant gives its tangent at a rotor angle and loop currents, as an array (outputs, 1 + loops). Its rows are
each loop's flux linkage (Wb), shaft torque (N·m), then anything else to record. Its columns are the value,
then the slope with each loop's current, which for the flux linkages is the incremental inductance.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from faultflux.control.circuit import Circuit
from faultflux.control.compiled import compiled

UPSAMPLING = 2  # spline knots for each angle of a map
REACH = 64  # lattice nodes on either side of zero current


class Table(NamedTuple):
    """Cubic B-splines over a revolution, at those nodes of a lattice in i_d + j i_q needed so far."""

    splines: np.ndarray  # (filled nodes, knots + 3, outputs × (1 + loops))
    filled: np.ndarray  # (2 REACH, 2 REACH): each node's place in `splines`, or -1
    first_node: complex  # where node (0, 0) lies, in steps
    step: float  # A
    pole_pairs: int
    corner: np.ndarray  # room for one node's tangent


class Plant(Protocol):
    outputs: int
    table: Table  # may be empty; the loop calls `tangent` where it has no answer

    def tangent(self, angle: float, currents: np.ndarray) -> np.ndarray: ...


def empty_table(first_node: complex = 0j, step: float = 1.0, pole_pairs: int = 1) -> Table:
    return Table(
        np.empty((0, 0, 0)), np.full((2 * REACH, 2 * REACH), -1), first_node, step, pole_pairs, np.empty(0)
    )


class OutOfRange(ArithmeticError):
    pass


class MappedPlant:
    """A plant from `columns`, which gives each node's tangents at even angles over a revolution."""

    def __init__(
        self,
        columns: Callable[[Sequence], Sequence[np.ndarray]],
        table: Table,
        circuit: Circuit,
        outputs: int,
    ) -> None:
        self.table, self.outputs, self._columns, self._circuit = table, outputs, columns, circuit

    def tangent(self, angle: float, currents: np.ndarray) -> np.ndarray:
        tangent = np.empty((self.outputs, 1 + len(currents)))
        while not look_up(self.table, self._circuit, angle, currents, tangent):
            self._grow(lattice_position(self.table, self._circuit, angle, currents)[0])
        return tangent

    def _grow(self, position: complex) -> None:
        if not abs(position) < REACH - 2:
            raise OutOfRange("the current is beyond any map")
        table = self.table
        nodes = [node for node in cell_nodes(position) if table.filled[node[0] + REACH, node[1] + REACH] < 0]
        added = [_periodic_spline(column.reshape(len(column), -1)) for column in self._columns(nodes)]
        for place, (d, q) in enumerate(nodes, len(table.splines)):
            table.filled[d + REACH, q + REACH] = place
        self.table = table._replace(
            splines=np.array([*table.splines, *added]), corner=np.empty(added[0].shape[1])
        )


def cell_nodes(position: complex) -> list[tuple[int, int]]:
    return [(math.floor(position.real) + d, math.floor(position.imag) + q) for d in (0, 1) for q in (0, 1)]


def _periodic_spline(samples: np.ndarray) -> np.ndarray:
    """The spline through the samples' Fourier series, with one knot before and two after the revolution."""
    knots = UPSAMPLING * len(samples)
    spectrum = np.fft.rfft(samples, axis=0)
    gain = 3 * UPSAMPLING / (2 + np.cos(2 * math.pi * np.arange(len(spectrum)) / knots))
    gain[-1] /= 2  # the highest order stands for both its signs
    return np.fft.irfft(spectrum * gain[:, None], knots, axis=0)[np.arange(-1, knots + 2) % knots]


@compiled
def lattice_position(
    table: Table, circuit: Circuit, angle: float, currents: np.ndarray
) -> tuple[complex, complex]:
    """Where the currents lie in the lattice, in steps from node (0, 0), and the d axis as a unit vector."""
    d_axis = complex(math.cos(table.pole_pairs * angle), math.sin(table.pole_pairs * angle))
    vector = 0j
    for loop in range(len(currents)):
        vector += circuit.to_vector[loop] * currents[loop]
    return vector * d_axis.conjugate() * (1 / table.step) - table.first_node, d_axis


@compiled
def look_up(table: Table, circuit: Circuit, angle: float, currents: np.ndarray, tangent: np.ndarray) -> bool:
    """Fill `tangent` from the four nodes around the currents, or return False if one is missing.

    Between nodes this is Adini's cubic Hermite element. Currents that no balanced set explains (between
    branches, round a delta, in a short) act through the incremental inductances.
    """
    position, d_axis = lattice_position(table, circuit, angle, currents)
    if not max(abs(position.real), abs(position.imag)) < REACH - 1:
        return False
    low_d, low_q = math.floor(position.real), math.floor(position.imag)
    knots, (outputs, width) = table.splines.shape[1] - 3, tangent.shape
    along = angle / (2 * math.pi)
    along = (along - math.floor(along)) * knots
    knot = min(int(along), knots - 1)
    t = along - knot
    s = 1 - t
    w0, w1, w2, w3 = s * s * s / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t * t * t / 6
    splines, corner = table.splines, table.corner
    for row in range(outputs):
        for column in range(width):
            tangent[row, column] = 0.0
    for which in range(4):
        d, q = low_d + which // 2, low_q + which % 2
        node = table.filled[d + REACH, q + REACH]
        if node < 0:
            return False
        for k in range(len(corner)):
            corner[k] = (w0 * splines[node, knot, k] + w1 * splines[node, knot + 1, k]) + (
                w2 * splines[node, knot + 2, k] + w3 * splines[node, knot + 3, k]
            )
        x, y = position.real - d, position.imag - q
        linear = (1 - abs(x)) * (1 - abs(y))
        value_weight = linear * (1 + abs(x) * (1 - 2 * abs(x)) + abs(y) * (1 - 2 * abs(y)))
        origin = (complex(d + x * abs(x), q + y * abs(y)) + table.first_node) * table.step * d_axis
        for row in range(outputs):
            tangent[row, 0] += value_weight * corner[row * width]
        for loop in range(width - 1):
            excess = currents[loop] - (origin * circuit.from_vector[loop]).real
            for row in range(outputs):
                slope = linear * corner[row * width + 1 + loop]
                tangent[row, 1 + loop] += slope
                tangent[row, 0] += slope * excess
    if width > 3:
        tangent[width - 1, 0] += _reluctance_torque(table, circuit, currents, position, d_axis, knot, t)
    return True


@compiled
def _reluctance_torque(
    table: Table,
    circuit: Circuit,
    currents: np.ndarray,
    position: complex,
    d_axis: complex,
    knot: int,
    t: float,
) -> float:
    """The torque that is quadratic in the unbalanced currents u: u · dL/dθ · u / 2."""
    loops, splines, total = len(currents), table.splines, 0.0
    balanced = (position + table.first_node) * table.step * d_axis
    unbalanced = table.corner
    for loop in range(loops):
        unbalanced[loop] = currents[loop] - (balanced * circuit.from_vector[loop]).real
    w0, w1, w2 = (1 - t) ** 2 / 2, 0.5 + t * (1 - t), t * t / 2  # of the differences between knots
    for which in range(4):
        d, q = math.floor(position.real) + which // 2, math.floor(position.imag) + which % 2
        node, linear = (
            table.filled[d + REACH, q + REACH],
            (1 - abs(position.real - d)) * (1 - abs(position.imag - q)),
        )
        for row in range(loops):
            for loop in range(row + 1):
                k = row * (loops + 1) + 1 + loop
                a, b, c = splines[node, knot, k], splines[node, knot + 1, k], splines[node, knot + 2, k]
                slope = w0 * (b - a) + w1 * (c - b) + w2 * (splines[node, knot + 3, k] - c)
                total += linear * slope * unbalanced[row] * unbalanced[loop] * (1.0 if loop < row else 0.5)
    return total * (splines.shape[1] - 3) / (2 * math.pi)
