"""The highest orders of a rough machine's field, which are added to a motor's map from the healthy machine.

Faults change them little, but they decide when a small current crosses zero, and so what the dead time does.
The healthy machine has so much symmetry that further angles cost it few solves.
"""

from collections.abc import Sequence

import numpy as np

from faultflux.fem.maps.flux_map import FluxMap, MapBlock, Node, flux_map_of
from faultflux.fem.maps.motor_map import MotorMap, ShortAxes, blocks_for
from faultflux.fem.rotor_state import Eccentricity, RotorState


class MapWithRipple:
    """Takes what `MotorMap` takes, and gives its tables at the angles that the ripple needs."""

    def __init__(
        self,
        flux_map: FluxMap,
        rotor: RotorState,
        rows: np.ndarray,
        port_currents: np.ndarray,
        axes: ShortAxes,
    ) -> None:
        self._own = MotorMap(flux_map, rotor, rows, port_currents, axes)
        self._healthy = [
            MotorMap(each, _healthy(rotor), rows, port_currents, axes) for each in _coarse_and_fine(flux_map)
        ]

    def tables(self, nodes: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
        own = self._own.tables(nodes)
        if not self._healthy:
            return own
        from scipy.signal import resample

        coarse, fine = (each.tables([node[:2] for node in nodes]) for each in self._healthy)
        return [c + resample(a - b, len(c)) for a, b, c in zip(own, coarse, fine)]


def ripple_blocks(flux_map: FluxMap, rotor: RotorState, nodes: Sequence[Node]) -> list[MapBlock]:
    """Those that it needs at these nodes, beside the motor's own."""
    return [
        block for each in _coarse_and_fine(flux_map) for block in blocks_for(each, _healthy(rotor), nodes)
    ]


def _coarse_and_fine(flux_map: FluxMap) -> list[FluxMap]:
    """None if the map has the ripple itself."""
    fine = flux_map_of(flux_map.machine, flux_map.numerics, flux_map.contents._replace(ripple=True))
    return [flux_map, fine] if fine.angles > flux_map.angles else []


def _healthy(rotor: RotorState) -> RotorState:
    return RotorState(Eccentricity(), np.ones_like(rotor.remanence))
