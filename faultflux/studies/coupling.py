"""The two couplings: a motor's field model as the drive's plant, mapped or solved at every step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control.circuit import Circuit, Coils, Short, build_circuit
from faultflux.control.plant import MappedPlant, Plant
from faultflux.control.table import Lattice
from faultflux.faults import Demagnetization, Fault, TurnShort
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import circulating_loops, lay_out
from faultflux.fem.maps.flux_map import FIRST_NODE, FluxMap, MapContents, flux_map
from faultflux.fem.maps.motor_map import MotorMap, RotorState, ShortAxes
from faultflux.fem.state import eccentricity, short_fraction, short_leakage, shorted_share
from faultflux.studies.direct import DirectPlant
from faultflux.studies.fleet import Motor
from faultflux.units import MM, MU_0

SHORT_STEP = 4  # between a short's lattice nodes, in steps of i_d and i_q
SHORT_FIELD_STEP = 0.4  # T; where that current drives less than this across the gap, the step is longer
SHORT_STRIDE = 2  # a short is solved at every other node of i_d and i_q
SLOT_LEAKAGE = 0.5  # a slot's permeance over that of a tooth's gap, roughly


class Probe(NamedTuple):
    """Voltages that are sums of the coils' and the teeth's."""

    name: str
    channels: tuple[str, ...]
    coils: np.ndarray  # (channels, coils)
    teeth: np.ndarray  # (channels, teeth): turns round each


def probes_for(machine: Machine, names: Sequence[str]) -> list[Probe]:
    layout, teeth = lay_out(machine), np.eye(machine.stator.slots)
    groups = len(layout.in_group) // 3
    group_names = tuple(f"{phase}{number + 1}" for phase in "abc" for number in range(groups))
    known = [  # the star point is taken against the mean of the three terminals
        Probe(
            "neutral_voltage", ("neutral",), np.full((1, layout.coils), -1 / layout.branches), 0 * teeth[:1]
        ),
        Probe("group_voltage", group_names, layout.in_group, np.zeros((3 * groups, len(teeth)))),
        Probe("search_coil_voltage", ("tooth 1",), np.zeros((1, layout.coils)), teeth[:1]),
    ]
    return [probe for probe in known if probe.name in names]


def coils_of(machine: Machine, phase_resistance: np.ndarray) -> Coils:
    layout = lay_out(machine)
    per_coil = (layout.branches / 3) ** 2 / (layout.coils / 3)
    resistance = np.repeat(phase_resistance, layout.coils // 3) * per_coil
    winding = machine.winding
    return Coils(layout.branch, resistance, winding.end_inductance * per_coil, winding.connection == "delta")


def circuit_of(machine: Machine, motor: Motor, faults: Sequence[Fault]) -> Circuit:
    shorts = [
        Short(shorted_share(machine, fault), fault.resistance, short_leakage(machine, fault))
        for fault in faults
        if isinstance(fault, TurnShort) and short_fraction(machine, fault) > 0
    ]
    return build_circuit(coils_of(machine, motor.resistance), shorts)


def rotor_of(motor: Motor, faults: Sequence[Fault]) -> RotorState:
    weakening = [fault for fault in faults if isinstance(fault, Demagnetization)]
    return RotorState(weakening, motor.scatter, eccentricity(faults, motor.built_in))


def map_for(
    machine: Machine, numerics: Numerics, motor: Motor, faults: Sequence[Fault], record: Sequence[str]
) -> FluxMap:
    weakening = rotor_of(motor, faults).demagnetization
    contents = MapContents(
        coils=any(isinstance(fault, TurnShort) for fault in faults) or bool(probes_for(machine, record)),
        teeth="search_coil_voltage" in record,
        strips=any(fault.part < 1 for fault in weakening),
        magnets=numerics.backend != "femm" or bool(weakening) or bool(np.any(motor.scatter != 1)),
        tooth_loads="vibration" in record,
    )
    return flux_map(machine, numerics, contents)


def couple(
    machine: Machine,
    numerics: Numerics,
    motor: Motor,
    faults: Sequence[Fault],
    record: Sequence[str],
    direct: bool,
    from_teeth: np.ndarray | None = None,
) -> tuple[Circuit, Plant]:
    """After the torque, the plant's outputs are each probe's flux linkages, any recorded force, and then the
    sums `from_teeth` (sums, 3 × teeth) of the tooth loads."""
    circuit = circuit_of(machine, motor, faults)
    shared, rotor = map_for(machine, numerics, motor, faults, record), rotor_of(motor, faults)
    ports = len(shared.sources.ports)
    port_currents = shared.port_currents(circuit.coil_currents, circuit.branch_currents)
    rows = np.eye(shared.sources.rows)
    outputs = [port_currents.T @ rows[:ports], rows[-3]]
    outputs += [np.hstack([p.coils, p.teeth])[:, :ports] @ rows[:ports] for p in probes_for(machine, record)]
    if "force" in record:
        outputs.append(rows[-2:])
    if from_teeth is not None:
        outputs.append(from_teeth @ rows[ports:-3])
    if direct:
        lattice = _lattice(shared, circuit, short_axes(shared, circuit))
        return circuit, DirectPlant(shared, rotor, np.vstack(outputs), port_currents, lattice)
    return circuit, _mapped(shared, rotor, circuit, np.vstack(outputs))


def tooth_load_map(
    shared: FluxMap, motor: Motor, faults: Sequence[Fault], from_teeth: np.ndarray
) -> MappedPlant:
    """Those sums alone. They do not act on the drive, so a mapped run looks them up when it has ended."""
    outputs = from_teeth @ np.eye(shared.sources.rows)[len(shared.sources.ports) : -3]
    return _mapped(shared, rotor_of(motor, faults), circuit_of(shared.machine, motor, faults), outputs)


def _mapped(shared: FluxMap, rotor: RotorState, circuit: Circuit, outputs: np.ndarray) -> MappedPlant:
    axes = short_axes(shared, circuit)
    port_currents = shared.port_currents(circuit.coil_currents, circuit.branch_currents)
    columns = MotorMap(shared, rotor, outputs, port_currents, axes).columns
    return MappedPlant(columns, _lattice(shared, circuit, axes), len(outputs))


def _lattice(shared: FluxMap, circuit: Circuit, axes: ShortAxes) -> Lattice:
    return Lattice(
        shared.machine.pole_pairs,
        FIRST_NODE,
        circuit.to_vector / shared.current_step,
        axes.from_vector,
        np.eye(len(circuit.resistance))[circuit.winding_loops :]
        / axes.currents[:, circuit.winding_loops :].sum(axis=1)[:, None],
        axes.currents,
    )


def short_axes(shared: FluxMap, circuit: Circuit) -> ShortAxes:
    """A lattice axis for each short: its current, with those that it induces between branches.

    The field is solved with the nearest whole number of coils shorted, so that a sweep shares its solves.
    Circulating currents act through slopes, which are only linear between nodes, so they need closer ones.
    """
    machine, ports, step = shared.machine, len(shared.sources.ports), SHORT_STEP * shared.current_step
    layout, slow = lay_out(machine), circuit.winding_loops
    loops = circulating_loops(machine)
    circulating = loops[layout.branch]
    gap_mmf = np.cumsum(layout.conductors.reshape(layout.coils, -1, 2).sum(axis=2), axis=1)
    gap_mmf -= gap_mmf.mean(axis=1, keepdims=True)
    inductance = gap_mmf @ gap_mmf.T + SLOT_LEAKAGE * layout.conductors @ layout.conductors.T
    induced = -np.linalg.solve(circulating.T @ inductance @ circulating, circulating.T @ inductance)
    field_step, stride = (0.0, 1) if loops.size else (SHORT_FIELD_STEP, SHORT_STRIDE)
    solved, currents = [], []
    for loop in range(slow, len(circuit.resistance)):
        share = -circuit.coil_currents[:, loop]
        coils = (share >= 0.5) | (share == share.max())
        for_the_gap = field_step * machine.rotor.air_gap * MM / MU_0 / np.ptp(coils @ gap_mmf)
        whole = coils * max(step * 3 / layout.branches, for_the_gap)
        solved.append(shared.port_currents(-whole, np.empty(0)))
        currents.append(np.eye(len(circuit.resistance))[loop] * (share @ whole) / (share @ share))
        currents[-1][:slow] = loops[:slow] @ induced @ -whole
    return ShortAxes(
        np.reshape(solved, (-1, ports)),
        np.reshape(currents, (-1, len(circuit.resistance))),
        circuit.from_vector * shared.current_step,
        stride,
    )
