"""The axial slices, all equally long, that stand for a skewed stack."""

import math
from typing import NamedTuple

import numpy as np

from faultflux.fem.machines.drawing import require
from faultflux.fem.machines.parameters import Machine

SLICES_IN_PERIOD = 5  # of the cogging; their mean then loses its first four harmonics
FEWEST, MOST = 3, 17


class Slice(NamedTuple):
    """How far each part is turned from where it lies in the middle of the stack, in rad."""

    stator: float
    rotor: float


def axial_slices(machine: Machine) -> tuple[Slice, ...]:
    """One for each step of a stepped skew, or enough to follow a continuous one."""
    stator, rotor = machine.stator, machine.rotor
    for key, part in (("stator", stator), ("rotor", rotor)):
        require(bool(part.skew) or not part.skew_steps, f"{key}.skew_steps", f"needs {key}.skew")
    require(not (stator.skew and rotor.skew), "rotor.skew", "skew either the stator or the rotor")
    if not (skew := stator.skew or rotor.skew):
        return (Slice(0.0, 0.0),)
    require(
        abs(skew) <= 360 / rotor.poles,
        f"{'stator' if stator.skew else 'rotor'}.skew",
        f"is more than the pole pitch of {360 / rotor.poles:.4g}; give it in mechanical degrees",
    )
    periods = abs(skew) * math.lcm(stator.slots, rotor.poles) / 360
    following = min(max(math.ceil(SLICES_IN_PERIOD * periods - 0.05), FEWEST), MOST)
    count = stator.skew_steps or rotor.skew_steps or following
    turns = math.radians(skew) * (np.arange(count) - (count - 1) / 2) / count
    return tuple(Slice(turn, 0.0) if stator.skew else Slice(0.0, turn) for turn in turns.tolist())
