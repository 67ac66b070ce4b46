"""How one rotor differs from the nominal one: its offset, and the strength of its magnets.

A strength is a strip of magnet's remanence over the nominal one. Offsets are complex shares of the gap.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from faultflux.fem.machines.parameters import Machine
from faultflux.units import MM


class Eccentricity(NamedTuple):
    static: complex = 0j  # the axis of rotation, from the stator's centre
    dynamic: complex = 0j  # the rotor's centre, from that axis, at angle 0

    def at(self, angle: np.ndarray | float) -> np.ndarray:
        """The rotor's centre at a mechanical angle (rad)."""
        return self.static + self.dynamic * np.exp(1j * angle)

    @property
    def peak(self) -> float:
        return abs(self.static) + abs(self.dynamic)

    def lever(self, machine: Machine, angle: np.ndarray | float) -> np.ndarray:
        """(..., 2): the torque about the axis of rotation that 1 N on the rotor, in x or y, adds."""
        arm = self.dynamic * np.exp(1j * angle) * machine.rotor.air_gap * MM
        return np.stack([-arm.imag, arm.real], axis=-1)


class MagnetLoss(NamedTuple):
    """One of a family of patterns of lost remanence. A map solves a few of the family, and blends them."""

    pattern: Callable[..., np.ndarray]  # from the coordinates to the share (strips,) that remains
    coordinates: tuple[float, ...]  # each from 0 to 1, such as the severity
    whole_magnets: bool = True  # False if strips of one magnet differ


class RotorState(NamedTuple):
    eccentricity: Eccentricity
    remanence: np.ndarray  # (strips,) over the nominal, by scatter and temperature; a map takes it by slopes
    losses: tuple[MagnetLoss, ...] = ()

    @property
    def strengths(self) -> np.ndarray:
        return self.remanence * remaining(self.losses, len(self.remanence))


def remaining(losses: Iterable[MagnetLoss], strips: int) -> np.ndarray:
    """(strips,): the share of the remanence that all these losses leave."""
    return np.prod([np.ones(strips), *(loss.pattern(*loss.coordinates) for loss in losses)], axis=0)
