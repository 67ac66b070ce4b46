"""The winding as a circuit of loops, so that branches, a delta and shorted turns are data.

The state is one current for each independent loop: first the winding's, then one through each short's
contact. With v the three inverter legs' voltages, d(flux)/dt = terminals.T @ v - resistance @ currents.
Space vectors are amplitude-invariant, with phase a's axis real.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

PHASES = np.exp(2j * math.pi / 3 * np.arange(3))


class Coils(NamedTuple):
    """Coils are ordered by phase, as are their branches."""

    branch: np.ndarray  # (coils,)
    resistance: np.ndarray  # (coils,) ohm
    end_inductance: float  # H, of one coil
    delta: bool
    lead_resistance: tuple[float, ...] = (0.0, 0.0, 0.0)  # ohm, in series with each whole phase


class Short(NamedTuple):
    """A contact that bridges some turns."""

    share: np.ndarray  # (coils,) of each one's turns
    resistance: float  # ohm, of the contact
    leakage: float  # H


class Circuit(NamedTuple):
    """Each matrix has a column for each loop."""

    coil_currents: np.ndarray  # ampere-turns over turns
    branch_currents: np.ndarray
    phase_currents: np.ndarray  # (3, loops)
    terminals: np.ndarray  # (3, loops) line currents
    resistance: np.ndarray  # ohm
    leakage: np.ndarray  # H, outside the field model
    to_vector: np.ndarray  # (loops,) complex: the phase currents' space vector is to_vector @ currents
    from_vector: np.ndarray  # (loops,) complex: balanced loop currents are Re(vector * from_vector)
    winding_loops: int
    line_ratio: complex  # the line currents' space vector over the phase currents'

    @property
    def loops(self) -> int:
        return len(self.resistance)

    @property
    def shorts(self) -> slice:
        """The loops through the shorts' contacts, which follow the winding's."""
        return slice(self.winding_loops, self.loops)


def build_circuit(coils: Coils, shorts: Sequence[Short] = ()) -> Circuit:
    """The loop equations of a winding in star or delta, with any shorts (mesh analysis).

    Every branch is a loop in a delta. In a star the last branch carries the return of all the others.
    """
    branches = coils.branch[-1] + 1
    parallel, winding_loops = branches // 3, branches if coils.delta else branches - 1
    branch_currents = np.eye(branches, winding_loops + len(shorts))
    phase = np.repeat(np.eye(3), parallel, axis=1)
    if coils.delta:  # phase a runs from line a to line b
        branch_currents[:, winding_loops:] = 0
        terminals = (phase - np.roll(phase, 1, axis=0)) @ branch_currents
    else:
        branch_currents[-1] = -1.0 * (np.arange(branch_currents.shape[1]) < winding_loops)
        terminals = phase @ branch_currents

    outside = branch_currents[coils.branch]  # the current in turns that no short bridges
    coil_currents = outside.copy()
    resistance = outside.T * coils.resistance @ outside
    own_leakage = np.zeros(len(resistance))
    for loop, short in enumerate(shorts, winding_loops):
        coil_currents[:, loop] = -short.share
        bridged = short.share * coils.resistance
        resistance[loop] = resistance[:, loop] = -bridged @ outside
        resistance[loop, loop] = bridged.sum() + short.resistance
        own_leakage[loop] = short.leakage

    phase_currents = phase @ branch_currents
    resistance += phase_currents.T * coils.lead_resistance @ phase_currents
    axes = np.repeat(PHASES, parallel)
    return Circuit(
        coil_currents,
        branch_currents,
        phase_currents,
        terminals,
        resistance,
        coils.end_inductance * coil_currents.T @ coil_currents + np.diag(own_leakage),
        2 / 3 * axes @ branch_currents,
        np.append(axes[:winding_loops].conj() / parallel, np.zeros(len(shorts))),
        int(winding_loops),
        cmath.rect(math.sqrt(3), -math.pi / 6) if coils.delta else 1 + 0j,
    )
