"""The two couplings: a motor's field model as the drive's plant, mapped or solved at every step."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control.circuit import Circuit, Coils, Short, build_circuit
from faultflux.control.plant import MappedPlant, Plant, empty_table
from faultflux.faults import Demagnetization, Fault, TurnShort
from faultflux.fem.fluxmap import FIRST_NODE, Detail, FluxMap, MotorMap, Rotor, flux_map
from faultflux.fem.machine import Machine
from faultflux.fem.model import Numerics, Point, Sources, field_model
from faultflux.fem.state import eccentricity, short_leakage, shorted_share, strengths
from faultflux.fem.winding import lay_out
from faultflux.studies.fleet import Motor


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


def rotor_of(motor: Motor, faults: Sequence[Fault]) -> Rotor:
    weakening = [fault for fault in faults if isinstance(fault, Demagnetization)]
    return Rotor(weakening, motor.scatter, eccentricity(faults, motor.built_in))


def map_for(
    machine: Machine, numerics: Numerics, motor: Motor, faults: Sequence[Fault], record: Sequence[str]
) -> FluxMap:
    weakening = rotor_of(motor, faults).demagnetization
    detail = Detail(
        coils=any(isinstance(fault, TurnShort) for fault in faults) or bool(set(record) - {"force"}),
        teeth="search_coil_voltage" in record,
        strips=any(fault.part < 1 for fault in weakening),
        magnets=numerics.backend != "femm" or bool(weakening) or bool(np.any(motor.scatter != 1)),
    )
    return flux_map(machine, numerics, detail)


def couple(
    machine: Machine,
    numerics: Numerics,
    motor: Motor,
    faults: Sequence[Fault],
    record: Sequence[str],
    direct: bool,
) -> tuple[Circuit, Plant]:
    """After the torque, the plant's outputs are each probe's flux linkages, then any recorded force."""
    shorts = [
        Short(shorted_share(machine, fault), fault.resistance, short_leakage(machine, fault))
        for fault in faults
        if isinstance(fault, TurnShort)
    ]
    circuit = build_circuit(coils_of(machine, motor.resistance), shorts)
    shared, rotor = map_for(machine, numerics, motor, faults, record), rotor_of(motor, faults)
    ports = len(shared.sources.ports)
    carried = circuit.coil_currents if shared.detail.coils else circuit.branch_currents
    port_currents = np.eye(ports, len(carried)) @ carried
    rows = np.eye(ports + 3)
    outputs = [port_currents.T @ rows[:ports], rows[ports]]
    outputs += [np.hstack([p.coils, p.teeth])[:, :ports] @ rows[:ports] for p in probes_for(machine, record)]
    combined = np.vstack([*outputs, rows[-2:]] if "force" in record else outputs)
    if direct:
        return circuit, DirectPlant(machine, numerics, rotor, combined, port_currents, shared.sources.ports)
    table = empty_table(FIRST_NODE, shared.current_step, machine.pole_pairs)
    return circuit, MappedPlant(
        MotorMap(shared, rotor, combined, port_currents).columns, table, circuit, len(combined)
    )


class DirectPlant:
    """Solves the field, with the motor's exact offset and magnets, whenever the drive asks."""

    def __init__(
        self,
        machine: Machine,
        numerics: Numerics,
        rotor: Rotor,
        outputs: np.ndarray,
        port_currents: np.ndarray,
        ports: np.ndarray,
    ) -> None:
        self.outputs, self.table = len(outputs), empty_table()
        self._machine, self._model, self._eccentricity = (
            machine,
            field_model(machine, numerics),
            rotor.eccentricity,
        )
        self._strengths = rotor.scatter * strengths(machine, rotor.demagnetization)
        self._loops = port_currents.T @ ports
        self._forces, self._torque_row = outputs[:, -3:], len(self._loops)
        self._linking = np.flatnonzero(~self._forces.any(axis=1))
        self._sources = Sources(outputs[self._linking, :-3] @ ports, np.empty((0, len(self._strengths))))
        self._start = None

    def tangent(self, angle: float, currents: np.ndarray) -> np.ndarray:
        angle %= 2 * math.pi
        point = Point(angle, complex(self._eccentricity.at(angle)), currents @ self._loops, self._strengths)
        table, self._start = self._model.linearise(point, self._sources, self._start)
        table = table[:, : 1 + len(currents)]
        tangent = self._forces @ table[-3:]
        tangent[self._linking] = table[:-3]
        tangent[self._torque_row] += self._eccentricity.lever(self._machine, angle) @ table[-2:]
        return tangent
