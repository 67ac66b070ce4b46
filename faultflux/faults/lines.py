"""The theory of which orders of the rotation a fault can show at.

A wave cos(m·φ - n·θ) in the gap shows in the space vector at order +n or -n if the winding links its m pole
pairs forwards or backwards, and not at all otherwise. Healthy magnets give m = n = P, 3P, ... and shake the
stator at the multiples of 2P. A fault that modulates the gap adds its own m and n to each, with either sign.
"""

import itertools
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

import numpy as np

from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out

Wave = tuple[int, int]  # pole pairs in space, and the order in time


class Lines(NamedTuple):
    terminal: Set[int] = frozenset()  # signed orders of the current's and voltage's space vector
    vibration: Set[int] = frozenset()
    modulation: Wave | None = None  # of the gap's length, which mixes with that of another fault


class GapWaves:
    """The waves in one machine's gap, and what its winding links of them, up to the order `highest`."""

    def __init__(self, machine: Machine, highest: int) -> None:
        self.machine, self.highest, self._sequence = machine, highest, _sequences(machine)
        self.harmonics = range(machine.pole_pairs, highest + 3, machine.rotor.poles)  # of healthy magnets
        self.healthy_terminal = self.linked((n, n) for n in self.harmonics)
        self.healthy_vibration = set(range(machine.rotor.poles, highest + 1, machine.rotor.poles))

    def linked(self, waves: Iterable[Wave]) -> set[int]:
        """The signed orders at which these waves reach the terminals."""
        sequence = self._sequence
        return {int(sequence[m % len(sequence)] * n) for m, n in waves if sequence[m % len(sequence)]}

    def sidebands(self, in_space: int, in_time: int, of: Iterable[int] = ()) -> set[int]:
        """The new orders that a modulation gives the magnets' harmonics, or only those in `of`."""
        waves = [(n + side * in_space, n + side * in_time) for n in of or self.harmonics for side in (1, -1)]
        return self.linked(waves) - self.healthy_terminal

    def modulated(self, in_space: int, in_time: int) -> set[int]:
        """A modulation's sidebands. A winding that repeats after half a turn links only its square's."""
        return self.sidebands(in_space, in_time) or self.sidebands(2 * in_space, 2 * in_time)

    def unbalanced(self) -> Lines:
        """Of a winding whose phases differ. Its field pulsates, so each harmonic turns both ways."""
        both_ways = {side * n for n in self.harmonics for side in (1, -1)}
        return Lines(both_ways - self.healthy_terminal, self.healthy_vibration)

    def together(self, faults: Sequence[Lines]) -> Lines:
        """The lines of a motor with all these faults, up to the highest order."""
        terminal = set().union(*(each.terminal for each in faults))
        modulations = {each.modulation for each in faults if each.modulation}
        for (m, n), (other_m, other_n) in itertools.combinations(modulations, 2):
            for sign in (1, -1):
                terminal |= self.sidebands(m + sign * other_m, n + sign * other_n, [self.machine.pole_pairs])
        vibration = set().union(*(each.vibration for each in faults)) if faults else self.healthy_vibration
        within = set(range(-self.highest, self.highest + 1))
        return Lines(terminal & within, vibration & within)


def _sequences(machine: Machine) -> np.ndarray:
    """For each m below the number of slots: +1 or -1 as the phases link it, or 0."""
    layout = lay_out(machine)
    in_slots = (layout.phase_share.T @ layout.conductors).reshape(3, machine.stator.slots, -1).sum(axis=2)
    turn = np.exp(2j * np.pi / 3 * np.arange(3))
    forwards, backwards = abs(np.array([turn, turn.conj()]) @ np.fft.fft(in_slots))
    sequence = np.sign(np.round((forwards - backwards) / abs(in_slots).sum(), 9))
    return sequence * sequence[machine.pole_pairs % len(sequence)]
