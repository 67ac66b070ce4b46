"""The orders of the rotation at which theory expects a fault.

A wave cos(m·φ - n·θ) in the gap shows in the space vector at order +n or -n if the winding links its m pole
pairs forwards or backwards, and not at all otherwise. Healthy magnets give m = n = P, 3P, ... A static
offset adds ±1 to m, a dynamic one adds ±1 to both, and unequal magnets give every m = n.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out


def terminal_orders(machine: Machine, fault: Mapping[str, Any], highest: int) -> list[int]:
    """Signed orders of the current's and voltage's space vector, for a run's attributes."""
    pairs, sequence = machine.pole_pairs, _sequences(machine)
    static, dynamic, short, weak, uneven = _kinds(machine, fault)

    def linked(waves: Iterable[tuple[int, int]]) -> set[int]:
        return {int(sequence[m % len(sequence)] * n) for m, n in waves if sequence[m % len(sequence)]}

    harmonics = range(pairs, highest + 3, 2 * pairs)
    healthy = linked((n, n) for n in harmonics)

    def sidebands(in_space: int, in_time: int, of: Iterable[int] = harmonics) -> set[int]:
        waves = [(n + side * in_space, n + side * in_time) for n in of for side in (1, -1)]
        return linked(waves) - healthy

    orders = {pairs} if weak else set()
    if static:  # a winding that repeats after half a turn links only effects of the second order
        orders |= sidebands(1, 0) or sidebands(2, 0)
    if dynamic:
        orders |= sidebands(1, 1) or sidebands(2, 2)
    if static and dynamic:
        orders |= sidebands(0, 1, [pairs]) | sidebands(2, 1, [pairs])
    if uneven:
        orders |= linked((n, n) for n in range(1, highest + 1)) - healthy
    if short:  # its field pulsates, so each harmonic turns both ways
        orders |= {side * n for n in harmonics for side in (1, -1)} - healthy
    return sorted(order for order in orders if abs(order) <= highest)


def vibration_orders(machine: Machine, fault: Mapping[str, Any], highest: int) -> list[int]:
    """A fault fixed to the stator changes the healthy multiples of 2·f_s. One that turns adds others."""
    static, dynamic, short, weak, uneven = _kinds(machine, fault)
    order, poles = np.arange(1, highest + 1), machine.rotor.poles
    healthy, beside = order % poles == 0, np.isin(order % poles, (1, poles - 1))
    changed = static or short or (weak and not uneven) or not (dynamic or weak)
    return order[healthy & changed | beside & dynamic | ~healthy & uneven].tolist()


def _kinds(machine: Machine, attrs: Mapping[str, Any]) -> tuple[bool, ...]:
    kinds = ("static_eccentricity", "dynamic_eccentricity", "turn_short", "demagnetization")
    poles = [
        np.size(value) for key, value in attrs.items() if key.startswith(kinds[3]) and key.endswith("poles")
    ]
    return *(kind in attrs for kind in kinds), any(count < machine.rotor.poles for count in poles)


def _sequences(machine: Machine) -> np.ndarray:
    """For each m below the number of slots: +1 or -1 as the phases link it, or 0."""
    layout = lay_out(machine)
    in_slots = (layout.phase_share.T @ layout.conductors).reshape(3, machine.stator.slots, -1).sum(axis=2)
    turn = np.exp(2j * np.pi / 3 * np.arange(3))
    forwards, backwards = abs(np.array([turn, turn.conj()]) @ np.fft.fft(in_slots))
    sequence = np.sign(np.round((forwards - backwards) / abs(in_slots).sum(), 9))
    return sequence * sequence[machine.pole_pairs % len(sequence)]
