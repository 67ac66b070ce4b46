"""The two couplings: a motor's state as the drive's circuit and plant, mapped or solved at every step."""

from collections.abc import Sequence

import numpy as np

from faultflux.control.circuit import Circuit, Coils, build_circuit
from faultflux.control.mapped_plant import GrowingTable, MappedPlant
from faultflux.control.plant import Plant, name_outputs
from faultflux.faults import MotorState
from faultflux.fem.field.model import FORCE, TORQUE, Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.maps.flux_map import FluxMap, MapContents, flux_map_of
from faultflux.fem.maps.motor_map import MotorMap
from faultflux.fem.maps.ripple import MapWithRipple
from faultflux.simulation.direct import DirectPlant
from faultflux.simulation.lattice import lattice_of, short_axes
from faultflux.simulation.probes import PROBES, probes_for


def coils_of(machine: Machine, state: MotorState) -> Coils:
    layout, winding = lay_out(machine), machine.winding
    per_coil = (layout.branches / 3) ** 2 / (layout.coils / 3)
    return Coils(
        layout.branch,
        np.repeat(state.phase_resistance, layout.coils // 3) * per_coil,
        winding.end_inductance * per_coil,
        winding.connection == "delta",
        state.lead_resistance,
    )


def circuit_of(machine: Machine, state: MotorState) -> Circuit:
    return build_circuit(coils_of(machine, state), [short for short in state.shorts if short.share.any()])


def map_for(machine: Machine, numerics: Numerics, state: MotorState, signals: Sequence[str] = ()) -> FluxMap:
    """The least detailed map that serves this state and these extra signals."""
    contents = MapContents(
        coils=bool(state.shorts) or any(name in PROBES for name in signals),
        teeth="search_coil_voltage" in signals,
        strips=not all(loss.whole_magnets for loss in state.magnet_losses),
        magnets=numerics.backend != "femm" or bool(state.magnet_losses) or set(state.remanence) != {1},
        tooth_loads="vibration" in signals,
    )
    return flux_map_of(machine, numerics, contents)


def couple(
    machine: Machine,
    numerics: Numerics,
    state: MotorState,
    signals: Sequence[str] = (),
    direct: bool = False,
    from_teeth: np.ndarray | None = None,
) -> tuple[Circuit, Plant]:
    """The circuit and the plant that a drive runs against.

    Parameters
    ----------
    state
        The motor, with its tolerances and faults.
    signals
        The extra signals to record. Each probe's flux linkages, and "force", become outputs of the plant.
    direct
        Solve the field at every step, in place of a map.
    from_teeth
        (sums, 3 × teeth): sums of the tooth loads, as the output "tooth_loads".
    """
    circuit, flux_map = circuit_of(machine, state), map_for(machine, numerics, state, signals)
    port_currents = flux_map.port_currents(circuit.coil_currents, circuit.branch_currents)
    every_row = np.eye(flux_map.sources.rows)
    linked = every_row[flux_map.sources.flux_rows]
    extra = {
        probe.name: np.hstack([probe.coils, probe.teeth])[:, : len(linked)] @ linked
        for probe in probes_for(machine, signals)
    }
    if "force" in signals:
        extra["force"] = every_row[FORCE]
    if from_teeth is not None:
        extra["tooth_loads"] = from_teeth @ every_row[flux_map.sources.tooth_rows]
    rows = np.vstack([port_currents.T @ linked, every_row[TORQUE], *extra.values()])
    outputs = name_outputs(**{name: len(sums) for name, sums in extra.items()})
    axes = short_axes(flux_map, circuit)
    lattice = lattice_of(flux_map, circuit, axes)
    if direct:
        return circuit, DirectPlant(flux_map, state.rotor, rows, port_currents, lattice, outputs)
    motor_map = MapWithRipple(flux_map, state.rotor, rows, port_currents, axes)
    return circuit, MappedPlant(motor_map.tables, lattice, outputs)


def tooth_load_table(flux_map: FluxMap, state: MotorState, from_teeth: np.ndarray) -> GrowingTable:
    """Those sums alone. They do not act on the drive, so a mapped run looks them up when it has ended."""
    circuit = circuit_of(flux_map.machine, state)
    port_currents = flux_map.port_currents(circuit.coil_currents, circuit.branch_currents)
    rows = from_teeth @ np.eye(flux_map.sources.rows)[flux_map.sources.tooth_rows]
    axes = short_axes(flux_map, circuit)
    motor_map = MotorMap(flux_map, state.rotor, rows, port_currents, axes)
    return GrowingTable(motor_map.tables, lattice_of(flux_map, circuit, axes), len(rows))
