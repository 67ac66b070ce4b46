"""The winding's layout, by the star of slots.

The axis of phase a lies on +x, and b and c follow anticlockwise, 120 electrical degrees apart. A positive
current drives flux outward along its phase's axis. Slot k (from 0) holds the coil sides 2k and 2k + 1.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from faultflux.fem.machines.parameters import Machine

LOWEST_WINDING_FACTOR = 0.25


@dataclass(frozen=True, eq=False)
class WindingLayout:
    """Coils are ordered by phase, then by branch, then along the branch; branches and groups by phase."""

    first_slot: float  # rad, the centre line of slot 0
    conductors: np.ndarray  # (coils, coil sides): turns whose current flows in +z
    branch: np.ndarray  # (coils,)
    group: np.ndarray  # (coils,); a group is a run of neighbouring coils of one phase
    winding_factor: float

    @property
    def coils(self) -> int:
        return len(self.branch)

    @property
    def branches(self) -> int:
        return int(self.branch[-1]) + 1

    @property
    def in_branch(self) -> np.ndarray:
        """(branches, coils), 1 where the coil belongs to the branch."""
        return np.eye(self.branches)[:, self.branch]

    @property
    def in_group(self) -> np.ndarray:
        return np.eye(self.group[-1] + 1)[:, self.group]

    @property
    def phase_share(self) -> np.ndarray:
        """(coils, 3): a coil's current for 1 A in each phase, when the branches share it equally."""
        return np.repeat(np.eye(3), self.coils // 3, axis=0) * 3 / self.branches

    @property
    def teeth(self) -> np.ndarray:
        """(teeth, coil sides): one turn round each tooth. Tooth k follows slot k."""
        slot = np.repeat(np.eye(self.conductors.shape[1] // 2), 2, axis=1) / 2
        return np.roll(slot, -1, axis=0) - slot


def circulating_loops(machine: Machine) -> np.ndarray:
    """(branches, loops): currents that no line carries, between a phase's branches and round a delta."""
    parallel = machine.winding.parallel_branches
    between = np.kron(np.eye(3), np.diff(np.eye(parallel), axis=1))
    return np.hstack([between, np.ones((3 * parallel, int(machine.winding.connection == "delta")))])


def is_balanced(slots: int, poles: int) -> bool:
    """Whether they allow three equal phases."""
    return not slots % (3 * math.gcd(slots, poles // 2))


def coil_pitch(machine: Machine) -> int:
    return machine.winding.coil_pitch or max(1, machine.stator.slots // machine.rotor.poles)


def has_stacked_layers(machine: Machine) -> bool:
    """Whether a slot's two coil sides lie one above the other. Those of tooth coils lie side by side."""
    return machine.winding.layers == 2 and coil_pitch(machine) > 1


@lru_cache(maxsize=16)
def lay_out(machine: Machine) -> WindingLayout:
    """Place the coils of a balanced three-phase winding, by the star of slots with 60° phase belts.

    Raises
    ------
    ValueError
        If the slots, poles, layers, pitch or branches allow no such winding. The message names the key.
    """
    slots, pole_pairs, winding = machine.stator.slots, machine.pole_pairs, machine.winding
    pitch, slot_pitch = coil_pitch(machine), 2 * math.pi / slots
    if not is_balanced(slots, machine.rotor.poles):
        raise ValueError(
            f"stator.slots: {slots} slots and rotor.poles = {2 * pole_pairs} give an unbalanced winding; "
            "slots / gcd(slots, pole pairs) must be a multiple of 3"
        )
    if pitch > slots // 2:
        raise ValueError(f"winding.coil_pitch: {pitch} is more than half of the {slots} slots")

    starts = _coil_starts(slots, pitch, winding.layers)
    belt = 6 * pole_pairs * starts // slots % 6
    first, sign = starts[belt % 3 == 0], np.where(belt[belt % 3 == 0] == 0, 1, -1)
    to_next_phase = _phase_shift(first, starts, slots, pole_pairs)
    side = np.exp(1j * pole_pairs * slot_pitch * np.array([first, first + pitch]))
    phasor = sign * (side[1] - side[0]) / 2j  # points along the coil's axis
    winding_factor = float(abs(phasor.mean()))
    if winding_factor < LOWEST_WINDING_FACTOR:
        raise ValueError(f"winding.coil_pitch: {pitch} gives a winding factor of only {winding_factor:.2f}")

    # Number the coils from group 1, and the slots from +x, which is the phase's axis nearest that group.
    opens_group = ~np.isin((np.searchsorted(starts, first) - 1) % len(starts), np.searchsorted(starts, first))
    order = np.roll(np.arange(len(first)), -np.argmax(opens_group))
    first, sign, phasor, group = first[order], sign[order], phasor[order], np.cumsum(opens_group[order]) - 1
    centre = (first[0] + ((first[group == 0] - first[0]) % slots).mean() + pitch / 2) * slot_pitch
    seen_from_centre = phasor.sum() * np.exp(-1j * pole_pairs * centre)
    polarity = 1 if seen_from_centre.real >= 0 else -1
    axis = centre + np.angle(polarity * seen_from_centre) / pole_pairs
    skipped = math.ceil(axis / slot_pitch - 1e-9)

    parallel = winding.parallel_branches
    if len(first) % parallel or not np.allclose(phasor.reshape(parallel, -1).mean(axis=1), phasor.mean()):
        raise ValueError(
            f"winding.parallel_branches: the {len(first)} coils of a phase do not form {parallel} branches "
            "of equal voltage"
        )
    phase = np.repeat(np.arange(3), len(first))
    start = (np.tile(first, 3) + phase * to_next_phase - skipped) % slots
    return WindingLayout(
        first_slot=skipped * slot_pitch - axis,
        conductors=_conductors(
            start, np.tile(polarity * sign, 3) * winding.turns, slots, pitch, winding.layers
        ),
        branch=np.arange(len(phase)) * parallel // len(first),
        group=np.tile(group, 3) + phase * (group[-1] + 1),
        winding_factor=winding_factor,
    )


def _coil_starts(slots: int, pitch: int, layers: int) -> np.ndarray:
    """The slot of each coil's clockwise side."""
    every = np.arange(slots)
    if layers == 2:
        return every
    block = pitch & -pitch  # coils that start in alternate blocks of this size end in the others
    if slots % (2 * block):
        raise ValueError(f"winding.layers: one layer with coil_pitch = {pitch} cannot fill {slots} slots")
    return every[every // block % 2 == 0]


def _phase_shift(phase_a: np.ndarray, starts: np.ndarray, slots: int, pole_pairs: int) -> int:
    """The turn, in slots, that takes phase a to b and b to c, with every coil used once."""
    for shift in range(slots):
        placed = np.sort(np.add.outer(shift * np.arange(3), phase_a) % slots, axis=None)
        if 3 * (pole_pairs * shift % slots) == slots and np.array_equal(placed, starts):
            return shift
    raise ValueError("winding.layers: one layer is unbalanced with these slots, poles and coil_pitch; use 2")


def _conductors(start: np.ndarray, turns: np.ndarray, slots: int, pitch: int, layers: int) -> np.ndarray:
    conductors = np.zeros((len(start), slots, 2))
    share = np.array([0.0, 1.0]) if layers == 2 else np.array([0.5, 0.5])
    coil = np.arange(len(start))
    conductors[coil, start] -= np.outer(turns, share)
    conductors[coil, (start + pitch) % slots] += np.outer(turns, share[::-1])
    return conductors.reshape(len(start), -1)
