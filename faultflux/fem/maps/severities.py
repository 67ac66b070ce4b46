"""Any loss of remanence as a blend of solved ones: cubic Hermite interpolation on a fixed lattice.

The usual lattice has five values of each coordinate of a loss, such as its severity. The slopes come with
every solve, so a sweep of any length needs no more than those, and a value on the lattice needs only itself.
"""

import itertools
from typing import NamedTuple

import numpy as np

from faultflux.fem.rotor_state import RotorState, remaining
from faultflux.hermite import cell_corners

INTERVALS = 4


class SolvedRotor(NamedTuple):
    strengths: np.ndarray  # (strips,) as solved
    value_weight: float
    slope_weight: float  # for the slopes with current, which are interpolated linearly
    shift: np.ndarray  # (strips,) multiplies the slopes with strength, and adds to the value


def solved_rotors(rotor: RotorState, refinement: int = 1) -> list[SolvedRotor]:
    """The solved rotors whose blend has this rotor's magnets, on a lattice refined so many times."""
    intervals = INTERVALS * refinement

    def strengths_at(node: np.ndarray) -> np.ndarray:
        shares = iter((node / intervals).tolist())
        losses = [
            loss._replace(coordinates=tuple(itertools.islice(shares, len(loss.coordinates))))
            for loss in rotor.losses
        ]
        return remaining(losses, len(rotor.remanence))

    found = []
    for corner in cell_corners(intervals * np.array([x for loss in rotor.losses for x in loss.coordinates])):
        node = np.array(corner.node, float)
        solved = strengths_at(node)
        shift = solved * (rotor.remanence - 1)
        for axis in np.flatnonzero(corner.reach):
            across = node + np.sign(corner.reach) * (np.arange(len(node)) == axis)
            shift = shift + abs(corner.reach[axis]) * (strengths_at(across) - solved)
        found.append(SolvedRotor(solved, corner.value_weight, corner.linear, corner.linear * shift))
    return found
