"""A plant that answers from a map, of which it fetches only the nodes that its currents come near."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from faultflux.control.plant import Tangent, empty_tangent, output_count
from faultflux.control.table import REACH, Lattice, empty_table, locate, look_up, look_up_values, node_key

UPSAMPLING = 2  # spline knots for each angle of a map

# For each node, (even angles over a revolution, rows, 1 + loops): the values, then their slopes with current.
NodeSource = Callable[[Sequence[tuple[int, ...]]], Sequence[np.ndarray]]


class OutOfRange(ArithmeticError):
    pass


class GrowingTable:
    """Any `rows` quantities over the rotor's angle and a lattice of currents."""

    def __init__(self, source: NodeSource, lattice: Lattice, rows: int) -> None:
        self.table, self._source, self._rows, self._filled = empty_table(lattice), source, rows, 0
        self.loops = len(lattice.to_vector)

    def along(self, angles: np.ndarray, currents: np.ndarray) -> np.ndarray:
        """(points, rows) at each angle (rad) and its loop currents (A)."""
        values, point = np.zeros((len(angles), self._rows)), 0
        while (point := look_up_values(self.table, angles, currents, values, point)) < len(angles):
            self._grow(angles[point], currents[point])
        return values

    def _grow(self, angle: float, currents: np.ndarray) -> None:
        """Add the missing nodes around these currents."""
        locate(self.table.lattice, angle, currents, position := self.table.position)
        if not abs(position).max() < REACH - 1:
            raise OutOfRange("the current is beyond any map")
        table, filled = self.table, self._filled
        known = set(table.keys.tolist())
        nodes = [node for node in cell_nodes(position.tolist()) if node_key(node) not in known]
        added = [periodic_spline(column.mT.reshape(len(column), -1)) for column in self._source(nodes)]
        self._filled += len(nodes)
        splines = table.splines
        if self._filled > len(splines):
            splines = np.empty((2 * self._filled, *added[0].shape))
            splines[:filled] = table.splines[:filled].reshape(filled, *added[0].shape)
        splines[filled : self._filled] = added
        keys = np.append(table.keys, [node_key(node) for node in nodes])
        places, order = np.append(table.places, np.arange(filled, self._filled)), np.argsort(keys)
        corner = np.empty(splines.shape[2])
        self.table = table._replace(splines=splines, keys=keys[order], places=places[order], corner=corner)


class MappedPlant(GrowingTable):
    """A `Plant` whose source has each loop's flux linkage in its first rows, and then the `outputs`."""

    def __init__(self, source: NodeSource, lattice: Lattice, outputs: Mapping[str, slice]) -> None:
        super().__init__(source, lattice, len(lattice.to_vector) + output_count(outputs))
        self.outputs = outputs

    def tangent(self, angle: float, currents: np.ndarray) -> Tangent:
        tangent = empty_tangent(self.loops, self._rows - self.loops)
        while not look_up(self.table, angle, currents, tangent.values, tangent.slopes):
            self._grow(angle, currents)
        return tangent


def cell_nodes(position: Sequence[float]) -> list[tuple[int, ...]]:
    """Every corner of the lattice's cell around a position, in steps."""
    return list(itertools.product(*((math.floor(x), math.floor(x) + 1) for x in position)))


def periodic_spline(samples: np.ndarray) -> np.ndarray:
    """The spline through the samples' Fourier series, with one knot before and two after the revolution."""
    knots = UPSAMPLING * len(samples)
    spectrum = np.fft.rfft(samples, axis=0)
    gain = 3 * UPSAMPLING / (2 + np.cos(2 * math.pi * np.arange(len(spectrum)) / knots))
    gain[-1] /= 2  # the highest order stands for both its signs
    return np.fft.irfft(spectrum * gain[:, None], knots, axis=0)[np.arange(-1, knots + 2) % knots]
