"""The direct coupling: a plant that solves the field whenever the drive asks."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from faultflux.control.plant import TORQUE, Tangent, empty_tangent, output_count
from faultflux.control.table import Lattice, empty_table
from faultflux.fem.backends import field_model
from faultflux.fem.field.model import FORCE, SLOPES, VALUE, FieldPoint, Sources
from faultflux.fem.maps.flux_map import FluxMap
from faultflux.fem.rotor_state import RotorState

BINS = 720  # of a revolution, each of which keeps its latest solution
NEARBY = 6  # bins


class DirectPlant:
    """Takes what `MotorMap` takes, and solves with the motor's exact offset, magnets and currents."""

    def __init__(
        self,
        flux_map: FluxMap,
        rotor: RotorState,
        rows: np.ndarray,
        port_currents: np.ndarray,
        lattice: Lattice,
        outputs: Mapping[str, slice],
    ) -> None:
        self.outputs, self.table = outputs, empty_table(lattice)
        self._machine, self._model = flux_map.machine, field_model(flux_map.machine, flux_map.numerics)
        self._eccentricity, self._strengths = rotor.eccentricity, rotor.strengths
        ports = flux_map.sources.ports
        self._loop_conductors = port_currents.T @ ports

        # Each row that is a flux linkage becomes one port, the loops first, which saves back-substitutions.
        of_flux, of_forces = np.hsplit(rows, [len(ports)])
        linking = ~of_forces.any(axis=1)
        no_pieces = np.empty((0, len(self._strengths)))
        self._sources = Sources(of_flux[linking] @ ports, no_pieces, flux_map.sources.tooth_loads)
        self._rows = np.hstack([np.eye(len(rows))[:, linking], of_forces])
        self._last: Any = None
        self._seen: dict[int, tuple[float, np.ndarray]] = {}

    def tangent(self, angle: float, currents: np.ndarray) -> Tangent:
        angle %= 2 * math.pi
        offset, position = complex(self._eccentricity.at(angle)), angle * BINS / (2 * math.pi)
        point = FieldPoint(angle, offset, currents @ self._loop_conductors, self._strengths)
        table, self._last = self._model.linearise(point, self._sources, self._start(position), rough=True)
        if self._last is not None:
            self._seen[math.floor(position) % BINS] = position % 1, self._last
        values, slopes = table[:, VALUE], table[:, SLOPES][:, : len(currents)]
        tangent = empty_tangent(len(currents), output_count(self.outputs))
        tangent.values[:], tangent.slopes[:] = self._rows @ values, self._rows @ slopes
        lever = self._eccentricity.lever(self._machine, angle)
        tangent.outputs[TORQUE] += lever @ values[FORCE]
        tangent.output_slopes[TORQUE] += lever @ slopes[FORCE]
        return tangent

    def _start(self, position: float) -> np.ndarray | None:
        """The field repeats with each revolution, so interpolate between the last ones on either side."""
        bins = range(math.floor(position) - NEARBY, math.floor(position) + NEARBY + 1)
        near = [
            (k + self._seen[k % BINS][0] - position, self._seen[k % BINS][1])
            for k in bins
            if k % BINS in self._seen
        ]
        behind, ahead = [seen for seen in near if seen[0] <= 0], [seen for seen in near if seen[0] > 0]
        if not (behind and ahead):
            return self._last
        (back, first), (forth, second) = behind[-1], ahead[0]
        return (forth * first - back * second) / (forth - back)
