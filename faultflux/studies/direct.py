"""The direct coupling: a plant that solves the field whenever the drive asks."""

import math
from typing import Any

import numpy as np

from faultflux.control.table import Lattice, empty_table
from faultflux.fem.backends import field_model
from faultflux.fem.field.model import FieldPoint, Sources
from faultflux.fem.maps.flux_map import FluxMap
from faultflux.fem.maps.motor_map import RotorState
from faultflux.fem.state import strengths

BINS = 720  # of a revolution, each of which keeps its latest solution
NEARBY = 6  # bins


class DirectPlant:
    """Takes what `MotorMap` takes, and solves with the motor's exact offset, magnets and currents."""

    def __init__(
        self,
        shared: FluxMap,
        rotor: RotorState,
        outputs: np.ndarray,
        port_currents: np.ndarray,
        lattice: Lattice,
    ) -> None:
        self.outputs, self.table = len(outputs), empty_table(lattice)
        self._machine, self._eccentricity = shared.machine, rotor.eccentricity
        self._model, ports = field_model(shared.machine, shared.numerics), shared.sources.ports
        self._strengths = rotor.scatter * strengths(shared.machine, rotor.demagnetization)
        self._loops, self._forces = port_currents.T @ ports, outputs[:, len(ports) :]
        self._linking = np.flatnonzero(~self._forces.any(axis=1))
        linked, no_pieces = outputs[self._linking, : len(ports)] @ ports, np.empty((0, len(self._strengths)))
        self._sources = Sources(linked, no_pieces, shared.sources.tooth_loads)
        self._last: Any = None
        self._seen: dict[int, tuple[float, np.ndarray]] = {}

    def tangent(self, angle: float, currents: np.ndarray) -> np.ndarray:
        angle %= 2 * math.pi
        point = FieldPoint(
            angle, complex(self._eccentricity.at(angle)), currents @ self._loops, self._strengths
        )
        position = angle * BINS / (2 * math.pi)
        table, self._last = self._model.linearise(point, self._sources, self._start(position), rough=True)
        if self._last is not None:
            self._seen[math.floor(position) % BINS] = position % 1, self._last
        table = table[:, : 1 + len(currents)]
        tangent = self._forces @ table[len(self._linking) :]
        tangent[self._linking] = table[: len(self._linking)]
        tangent[len(currents)] += self._eccentricity.lever(self._machine, angle) @ table[-2:]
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
