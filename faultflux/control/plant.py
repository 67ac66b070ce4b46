"""What the drive needs of a machine, and a plant that answers from a map.

A plant gives its tangent at a rotor angle and loop currents, as an array (outputs, 1 + loops). Its rows are
each loop's flux linkage (Wb), shaft torque (N·m), then anything else to record. Its columns are the value,
then the slope with each loop's current, which for the flux linkages is the incremental inductance.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from faultflux.control.table import (
    REACH,
    Lattice,
    SplineTable,
    empty_table,
    locate,
    look_up,
    look_up_values,
    node_key,
)

UPSAMPLING = 2  # spline knots for each angle of a map


class Plant(Protocol):
    outputs: int
    table: SplineTable  # may be empty; the loop calls `tangent` where it has no answer

    def tangent(self, angle: float, currents: np.ndarray) -> np.ndarray: ...


class OutOfRange(ArithmeticError):
    pass


class MappedPlant:
    """A plant from `columns`, which gives each node's tangents at even angles over a revolution."""

    def __init__(
        self, columns: Callable[[Sequence], Sequence[np.ndarray]], lattice: Lattice, outputs: int
    ) -> None:
        self.table, self.outputs, self._columns = empty_table(lattice), outputs, columns
        self._filled = 0

    def tangent(self, angle: float, currents: np.ndarray) -> np.ndarray:
        tangent = np.empty((self.outputs, 1 + len(currents)))
        while not look_up(self.table, angle, currents, tangent):
            locate(self.table.lattice, angle, currents, self.table.position)
            self._grow(self.table.position)
        return tangent

    def values(self, angles: np.ndarray, currents: np.ndarray) -> np.ndarray:
        """(points, outputs) along a path."""
        values, point = np.zeros((len(angles), self.outputs)), 0
        while (point := look_up_values(self.table, angles, currents, values, point)) < len(angles):
            self.tangent(angles[point], currents[point])
        return values

    def _grow(self, position: np.ndarray) -> None:
        if not abs(position).max() < REACH - 1:
            raise OutOfRange("the current is beyond any map")
        table, filled = self.table, self._filled
        known = set(table.keys.tolist())
        nodes = [node for node in cell_nodes(position.tolist()) if node_key(node) not in known]
        added = [_periodic_spline(column.mT.reshape(len(column), -1)) for column in self._columns(nodes)]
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


def cell_nodes(position: Sequence[float]) -> list[tuple[int, ...]]:
    return list(itertools.product(*((math.floor(x), math.floor(x) + 1) for x in position)))


def _periodic_spline(samples: np.ndarray) -> np.ndarray:
    """The spline through the samples' Fourier series, with one knot before and two after the revolution."""
    knots = UPSAMPLING * len(samples)
    spectrum = np.fft.rfft(samples, axis=0)
    gain = 3 * UPSAMPLING / (2 + np.cos(2 * math.pi * np.arange(len(spectrum)) / knots))
    gain[-1] /= 2  # the highest order stands for both its signs
    return np.fft.irfft(spectrum * gain[:, None], knots, axis=0)[np.arange(-1, knots + 2) % knots]
