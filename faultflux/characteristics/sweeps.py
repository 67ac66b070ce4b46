"""A machine's field along the rotor's angle, at a fixed i_d and i_q."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control.circuit import PHASES
from faultflux.faults import FaultLike, apply_faults, nominal_state, parse_faults
from faultflux.fem.backends import field_model
from faultflux.fem.field.model import TORQUE, FieldPoint, Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.maps.symmetry import ampere_turns

MEAN_ANGLES = 8  # their mean has no ripple below the 48th electrical order


class Sweep(NamedTuple):
    """Of the equivalent star, with the end windings. Each array has a row for each angle."""

    flux: np.ndarray  # Wb, the space vector in rotor axes
    torque: np.ndarray  # N·m
    between_branches: np.ndarray  # Wb rms, by which parallel branches differ from their phase


def to_star(machine: Machine) -> float:
    """A line's current over a phase winding's, and a winding's voltage over the equivalent star's."""
    return math.sqrt(3) if machine.winding.connection == "delta" else 1.0


def over_a_sixth(machine: Machine, count: int) -> np.ndarray:
    """Even angles (rad) over 60 electrical degrees, after which a healthy machine repeats."""
    return np.arange(count) * math.pi / 3 / count / machine.pole_pairs


def sweep(
    machine: Machine,
    current: complex,
    angles: np.ndarray,
    faults: Sequence[FaultLike] = (),
    mesh_size: float = 1.0,
) -> Sweep:
    """At this i_d + j i_q (A peak in a line), which parallel branches share equally."""
    model, layout = field_model(machine, Numerics(mesh_size=mesh_size)), lay_out(machine)
    state = apply_faults(machine, nominal_state(machine), parse_faults(faults))
    in_phases, potential, rows = current / to_star(machine), None, []
    for angle in angles:
        offset, sides = complex(state.eccentricity.at(angle)), ampere_turns(machine, angle, in_phases)
        point = FieldPoint(angle, offset, sides, state.rotor.strengths)
        side_flux, forces, potential = model.solve(point, potential)
        rows.append(np.append(layout.in_branch @ layout.conductors @ side_flux, forces[TORQUE]))
    branches = np.array(rows)[:, :-1].reshape(len(angles), 3, -1)
    flux = 2 / 3 * branches.mean(axis=2) @ PHASES * np.exp(-1j * machine.pole_pairs * angles)
    flux += machine.winding.end_inductance * in_phases
    spread = np.sqrt(branches.var(axis=2).mean(axis=1))
    return Sweep(flux / to_star(machine), np.array(rows)[:, -1], spread / to_star(machine))


def mean_flux(machine: Machine, current: complex) -> complex:
    return complex(sweep(machine, current, over_a_sixth(machine, MEAN_ANGLES)).flux.mean())
