"""Any demagnetization as a blend of solved ones: cubic Hermite interpolation on a fixed lattice.

The lattice has five severities, and five values of `part`. The slopes come with every solve, so a sweep
of any length needs no more than those, and a value on the lattice needs only itself.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.faults import Demagnetization
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.state import strengths

INTERVALS = 4
SWEPT = ("demagnetization", "part")


class SolvedRotor(NamedTuple):
    strengths: np.ndarray  # (strips,) as solved
    value_weight: float
    slope_weight: float  # for the slopes with current, which are interpolated linearly
    shift: np.ndarray  # (strips,) multiplies the slopes with strength, and adds to the value


def corners(machine: Machine, faults: Sequence[Demagnetization], scatter: np.ndarray) -> list[SolvedRotor]:
    """The solved rotors whose blend has these faults, and its strips' remanence times `scatter`."""
    position = np.array([[getattr(fault, key) * INTERVALS for key in SWEPT] for fault in faults]).ravel()

    def at(node: np.ndarray) -> np.ndarray:
        values = node.reshape(-1, len(SWEPT)) / INTERVALS
        return strengths(machine, [f.model_copy(update=dict(zip(SWEPT, v))) for f, v in zip(faults, values)])

    found = []
    for choice in itertools.product(*(sorted({math.floor(x), math.ceil(x)}) for x in position)):
        node = np.array(choice, float)
        away, solved = abs(position - node), at(node)
        linear = float(np.prod(1 - away))
        shift = solved * (scatter - 1)
        for axis in np.flatnonzero(away):
            across = node + np.sign(position - node) * (np.arange(len(node)) == axis)
            shift = shift + away[axis] * (1 - away[axis]) * (at(across) - solved)
        found.append(SolvedRotor(solved, linear * (1 + away @ (1 - 2 * away)), linear, linear * shift))
    return found
