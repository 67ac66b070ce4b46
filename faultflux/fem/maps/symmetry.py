"""Which rotor angles of a map repeat others, and how a solve is carried over to them.

Two operations leave a field solution as it is, at the same i_d and i_q. Turning the whole machine by some
slot pitches permutes the windings. Calling the next pole "pole 1" reverses the field. The mesh has both
symmetries exactly, so using them only skips solves.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.fem.field.model import FORCE, TORQUE, VALUE, Sources, rotation
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out


class AngleSymmetry(NamedTuple):
    """A turn is `copies` arcs of `solved` angles. Arc g has rows[g] @ T @ columns[g] for the table T."""

    solved: int
    turn: np.ndarray  # (copies,) complex: takes an offset to where the solved arc has it
    rows: np.ndarray  # (copies, rows, rows)
    columns: np.ndarray  # (copies, 1 + ports + pieces, the same)
    first: int  # the angle at which arc 0 starts


def ampere_turns(machine: Machine, angle: float, current: complex) -> np.ndarray:
    """(coil sides,) for the balanced phase currents with this i_d + j i_q, in A peak."""
    layout = lay_out(machine)
    phases = current * np.exp(1j * (machine.pole_pairs * angle - 2 * math.pi / 3 * np.arange(3)))
    return layout.phase_share @ phases.real @ layout.conductors


def standard_rotor(machine: Machine, strengths: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """One form for a rotor wherever its weak poles sit, and the poles from which it reads as that form."""
    by_pole = strengths.reshape(machine.rotor.poles, -1)
    readings = [np.roll(by_pole, -first, axis=0).ravel().tolist() for first in range(len(by_pole))]
    standard = min(readings)
    return np.array(standard), tuple(first for first, reading in enumerate(readings) if reading == standard)


def winding_turns(machine: Machine, ports: np.ndarray) -> dict[int, np.ndarray]:
    """The turns, in slots, that take the ports to each other, each with its signed permutation."""
    slots, found = machine.stator.slots, {}
    signed = {(sign * port + 0.0).tobytes(): (k, sign) for k, port in enumerate(ports) for sign in (1, -1)}
    for turn in range(slots):
        images = [signed.get(port.tobytes()) for port in np.roll(ports, -2 * turn, axis=1) + 0.0]
        same_currents = all(
            np.allclose(
                np.roll(ampere_turns(machine, 0.0, current), -2 * turn),
                ampere_turns(machine, -2 * math.pi * turn / slots, current),
            )
            for current in (1, 1j)
        )
        if same_currents and all(images):
            found[turn] = np.array([sign * np.eye(len(ports))[k] for k, sign in filter(None, images)])
    return found


def standard_currents(
    turns: dict[int, np.ndarray], currents: np.ndarray
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """One form for shorts' port currents wherever they flow, and each (turn, pole's parity) to it."""
    readings = {
        (turn, parity): ((-1) ** parity * currents @ permutation + 0.0).tolist()
        for turn, permutation in turns.items()
        for parity in (0, 1)
    }
    standard = max(readings.values())
    return np.array(standard), [way for way, reading in readings.items() if reading == standard]


def angle_symmetry(
    machine: Machine,
    sources: Sources,
    angles: int,
    turns: dict[int, np.ndarray],
    moves: Sequence[tuple[int, int]],
) -> AngleSymmetry:
    """`moves` are the (turn in slots, first pole) that take the wanted problem to the solved one."""
    slots, poles = machine.stator.slots, machine.rotor.poles
    pieces, flux, teeth = len(sources.pieces), sources.flux_rows, sources.tooth_rows
    by_current, by_strength = sources.current_columns, sources.strength_columns
    ways = {
        (turn * angles // slots - pole * angles // poles) % angles: (turn, pole)
        for turn, pole in sorted(moves, reverse=True)
    }
    rows = np.zeros((len(ways), sources.rows, sources.rows))
    columns = np.zeros((len(ways), sources.columns, sources.columns))
    starts = sorted(ways)
    turned = 2 * math.pi / slots * np.array([ways[start][0] for start in starts])
    rows[:, TORQUE, TORQUE] = columns[:, VALUE, VALUE] = 1
    rows[:, FORCE, FORCE] = rotation(turned)
    for copy, start in enumerate(starts):
        turn, pole = ways[start]
        rows[copy, flux, flux] = (-1) ** pole * turns[turn]
        to_teeth = np.roll(np.eye(slots), turn, axis=0)
        rows[copy, teeth, teeth] = np.kron(np.eye(sources.tooth_loads // slots), to_teeth)
        columns[copy, by_current, by_current] = rows[copy, flux, flux].T
        columns[copy, by_strength, by_strength] = np.roll(np.eye(pieces), -pole * pieces // poles, axis=0)
    return AngleSymmetry(angles // len(ways), np.exp(-1j * turned), rows, columns, starts[0])
