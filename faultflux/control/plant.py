"""What the drive needs of a machine: flux linkages, torque and their slopes, at any angle and currents."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from faultflux.control.table import SplineTable

TORQUE = 0  # the first of a plant's outputs is the torque on the shaft, in N·m


class Tangent(NamedTuple):
    """A plant linearised at one angle and set of loop currents. The last four are views of the first two."""

    values: np.ndarray  # (loops + outputs,)
    slopes: np.ndarray  # (loops + outputs, loops) with each loop's current, per A
    flux: np.ndarray  # (loops,) Wb, each loop's flux linkage
    inductance: np.ndarray  # (loops, loops) H, incremental
    outputs: np.ndarray  # (outputs,) the torque, and whatever else is to be recorded
    output_slopes: np.ndarray  # (outputs, loops)


def empty_tangent(loops: int, outputs: int) -> Tangent:
    values, slopes = np.empty(loops + outputs), np.empty((loops + outputs, loops))
    return Tangent(values, slopes, values[:loops], slopes[:loops], values[loops:], slopes[loops:])


def name_outputs(**channels: int) -> dict[str, slice]:
    """Where the torque, and after it these quantities with so many channels each, lie among the outputs."""
    channels = {"torque": 1} | channels
    ends = itertools.accumulate(channels.values())
    return {name: slice(end - count, end) for (name, count), end in zip(channels.items(), ends)}


def output_count(outputs: Mapping[str, slice]) -> int:
    return max(part.stop for part in outputs.values())


class Plant(Protocol):
    """A machine as the drive sees it. Both couplings are plants."""

    outputs: Mapping[str, slice]  # from `name_outputs`
    table: SplineTable  # for the compiled loop, which calls `tangent` where this has no answer; may be empty

    def tangent(self, angle: float, currents: np.ndarray) -> Tangent:
        """At a mechanical rotor angle (rad) and loop currents (A)."""
        ...
