"""The lattice of currents on which a circuit looks a map up: i_d, i_q and an axis for each short."""

import numpy as np

from faultflux.control.circuit import Circuit
from faultflux.control.table import Lattice
from faultflux.fem.machines.winding import circulating_loops, lay_out
from faultflux.fem.maps.flux_map import FIRST_NODE, FluxMap
from faultflux.fem.maps.motor_map import ShortAxes
from faultflux.fem.maps.resolution import MOST_REFINEMENT
from faultflux.units import MM, MU_0

SHORT_STEP = 4  # between a short's nodes, in usual steps of i_d and i_q; half that if those are refined
SHORT_FIELD_STEP = 0.4  # T; where that current drives less than this across the gap, the step is longer
SHORT_STRIDE = 2  # on a coarse map or the finest, a short is solved at every other node of i_d and i_q
SLOT_LEAKAGE = 0.5  # a slot's permeance over that of a tooth's gap, roughly


def lattice_of(flux_map: FluxMap, circuit: Circuit, axes: ShortAxes) -> Lattice:
    return Lattice(
        flux_map.machine.pole_pairs,
        FIRST_NODE,
        circuit.to_vector / flux_map.current_step,
        axes.from_vector,
        np.eye(circuit.loops)[circuit.shorts] / axes.currents[:, circuit.shorts].sum(axis=1)[:, None],
        axes.currents,
    )


def short_axes(flux_map: FluxMap, circuit: Circuit) -> ShortAxes:
    """A lattice axis for each short: its current, with those that it induces between branches.

    The field is solved with the nearest whole number of coils shorted, so that a sweep shares its solves.
    Circulating currents act through slopes, which are only linear between nodes, so they need closer ones.
    """
    machine, ports = flux_map.machine, len(flux_map.sources.ports)
    closer = min(flux_map.refinement, 2)
    step = SHORT_STEP / closer * flux_map.refinement * flux_map.current_step
    layout, slow = lay_out(machine), circuit.winding_loops
    loops = circulating_loops(machine)
    circulating = loops[layout.branch]
    gap_mmf = np.cumsum(layout.conductors.reshape(layout.coils, -1, 2).sum(axis=2), axis=1)
    gap_mmf -= gap_mmf.mean(axis=1, keepdims=True)
    inductance = gap_mmf @ gap_mmf.T + SLOT_LEAKAGE * layout.conductors @ layout.conductors.T
    induced = -np.linalg.solve(circulating.T @ inductance @ circulating, circulating.T @ inductance)
    field_step = 0.0 if loops.size else SHORT_FIELD_STEP / closer
    is_sparse = flux_map.refinement == MOST_REFINEMENT or (flux_map.numerics.is_coarse and not loops.size)
    solved, currents = [], []
    for loop in range(slow, circuit.loops):
        share = -circuit.coil_currents[:, loop]
        coils = (share >= 0.5) | (share == share.max())
        for_the_gap = field_step * machine.rotor.air_gap * MM / MU_0 / np.ptp(coils @ gap_mmf)
        whole = coils * max(step * 3 / layout.branches, for_the_gap)
        solved.append(flux_map.port_currents(-whole, np.empty(0)))
        currents.append(np.eye(circuit.loops)[loop] * (share @ whole) / (share @ share))
        currents[-1][:slow] = loops[:slow] @ induced @ -whole
    return ShortAxes(
        np.reshape(solved, (-1, ports)),
        np.reshape(currents, (-1, circuit.loops)),
        circuit.from_vector * flux_map.current_step,
        SHORT_STRIDE if is_sparse else 1,
    )
