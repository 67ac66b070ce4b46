"""What the faults do to a machine: its magnets' strengths, its rotor's offset and its shorted turns.

A strength is a strip of magnet's remanence over the nominal one. Offsets are complex shares of the gap.
"""

import cmath
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from faultflux.faults import (
    MAX_SHORT,
    Adjacent,
    Demagnetization,
    DynamicEccentricity,
    Fault,
    StaticEccentricity,
    TurnShort,
    check_gap,
)
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.units import MM, MU_0


class Eccentricity(NamedTuple):
    static: complex = 0j  # the axis of rotation, from the stator's centre
    dynamic: complex = 0j  # the rotor's centre, from that axis, at angle 0

    def at(self, angle: np.ndarray | float) -> np.ndarray:
        return self.static + self.dynamic * np.exp(1j * angle)

    @property
    def peak(self) -> float:
        return abs(self.static) + abs(self.dynamic)

    def lever(self, machine: Machine, angle: np.ndarray | float) -> np.ndarray:
        """(..., 2): the torque about the axis of rotation that 1 N on the rotor, in x or y, adds."""
        arm = self.dynamic * np.exp(1j * angle) * machine.rotor.air_gap * MM
        return np.stack([-arm.imag, arm.real], axis=-1)


def eccentricity(faults: Iterable[Fault], built_in: Eccentricity = Eccentricity()) -> Eccentricity:  # noqa: B008
    totals = dict(zip((StaticEccentricity, DynamicEccentricity), built_in))
    for fault in faults:
        if isinstance(fault, StaticEccentricity | DynamicEccentricity):
            totals[type(fault)] += cmath.rect(fault.severity, math.radians(fault.angle or 0.0))
    return Eccentricity(*totals.values())


def strengths(machine: Machine, faults: Iterable[Fault]) -> np.ndarray:
    """(poles × strips,). A quarter of a magnet that `part` covers only partly loses in proportion."""
    strips = draw(machine).strips
    remaining = np.ones((machine.rotor.poles, strips))
    for fault in faults:
        if isinstance(fault, Demagnetization):
            length = strips // machine.magnet.per_pole
            quarters = np.clip(fault.part * 4 - np.arange(4), 0, 1)  # from the outer end
            covered = np.repeat(quarters, length // 4)
            in_pole = np.append(covered, covered[::-1]) if machine.magnet.per_pole == 2 else covered[::-1]
            if fault.magnet:
                in_pole = in_pole * (np.arange(strips) // length == fault.magnet - 1)
            remaining[np.array(weak_poles(machine, fault)) - 1] *= 1 - fault.severity * in_pole
    return remaining.ravel()


def weak_poles(machine: Machine, fault: Demagnetization) -> tuple[int, ...]:
    if isinstance(fault.poles, tuple):
        return fault.poles
    return tuple(range(1, (fault.poles.adjacent if fault.poles else machine.rotor.poles) + 1))


def short_fraction(machine: Machine, short: TurnShort) -> float:
    """The share of the phase's series turns that the short bridges."""
    layout = lay_out(machine)
    if short.shorted_turns is None:
        return short.severity
    return short.shorted_turns * layout.branches / (layout.coils * machine.winding.turns)


def shorted_share(machine: Machine, short: TurnShort) -> np.ndarray:
    """(coils,): the share of each coil's turns that the short bridges."""
    layout = lay_out(machine)
    first = "abc".index(short.phase or "a") * layout.coils // 3 + (short.coil or 1) - 1
    branch = np.flatnonzero(layout.branch == layout.branch[first])
    share = np.zeros(layout.coils)
    reached = short_fraction(machine, short) * len(branch) - np.arange(len(branch))
    share[np.roll(branch, branch[0] - first)] = np.clip(reached, 0, 1)
    return share


def short_leakage(machine: Machine, short: TurnShort) -> float:
    """H. The field model spreads the shorted turns over their coil sides, but they lie together at one end.

    The current that this moves within a side adds the slot leakage of a triangular ampere-turn profile.
    """
    if short.leakage is not None:
        return short.leakage
    slot, share = machine.stator.slot, shorted_share(machine, short)
    aspect = slot.depth / ((slot.top_width + slot.bottom_width) / 2) / machine.winding.layers
    moved_turns = machine.winding.turns * share * (1 - share)
    return float(2 * MU_0 * machine.stack_length * MM * aspect / 3 * moved_turns @ moved_turns)


def check_faults(machine: Machine, faults: Sequence[Fault]) -> None:
    """Refuse faults that this machine cannot have."""
    check_gap(faults)
    poles, coils = machine.rotor.poles, lay_out(machine).coils // 3
    shorted = 0 * lay_out(machine).branch
    for fault in faults:
        if isinstance(fault, Demagnetization):
            named = fault.poles.adjacent if isinstance(fault.poles, Adjacent) else max(fault.poles or [1])
            if named > poles:
                raise ValueError(f"poles: {machine.name} has only {poles} poles")
            if (fault.magnet or 1) > machine.magnet.per_pole:
                raise ValueError(f"magnet: {machine.name} has one magnet in each pole")
        if isinstance(fault, TurnShort):
            if (fault.coil or 1) > coils:
                raise ValueError(f"coil: {machine.name} has only {coils} coils in a phase")
            if (fraction := short_fraction(machine, fault)) > MAX_SHORT + 1e-12:
                raise ValueError(
                    f"shorted_turns: is {fraction:.0%} of the phase; the limit is {MAX_SHORT:.0%}"
                )
            share = shorted_share(machine, fault)
            if np.any(shorted * share):
                raise ValueError("coil: two shorts reach the same coil; name another phase or coil")
            shorted = shorted + share
