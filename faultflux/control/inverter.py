"""A two-level inverter with centred pulses, dead time and a voltage drop in its devices.

A period starts and ends between two pulses, where the currents are sampled. Each leg rises and falls at most
once, at instants that are computed, not searched for.
"""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled


class Inverter(NamedTuple):
    dc_link: float  # V
    period: float  # s
    dead_time: float  # s
    drop: float = 0.0  # V, across a switch or diode that conducts


class Legs(NamedTuple):
    """Each array has three values."""

    due: np.ndarray  # s into the period, of the next event
    falls: np.ndarray  # s into the period, of the command to fall
    high: np.ndarray  # bool
    blanked: np.ndarray  # bool: commanded to switch, and waiting out the dead time
    filtered: np.ndarray  # A, its current after the sensors' filter


def idle_legs() -> Legs:
    return Legs(np.zeros(3), np.zeros(3), np.zeros(3, bool), np.zeros(3, bool), np.zeros(3))


@compiled
def copy_legs(source: Legs, target: Legs) -> None:
    for leg in range(3):
        target.due[leg], target.falls[leg] = source.due[leg], source.falls[leg]
        target.high[leg], target.blanked[leg] = source.high[leg], source.blanked[leg]
        target.filtered[leg] = source.filtered[leg]


@compiled
def voltage_limit(inverter: Inverter) -> float:
    """The longest voltage vector that can be made in every direction, in V."""
    return inverter.dc_link / math.sqrt(3)


@compiled
def schedule(inverter: Inverter, legs: Legs, leg: int, duty: float) -> None:
    """Set a leg's edges for a period. At a duty of 0 or 1 it does not switch, and so has no dead time."""
    legs.due[leg] = (1 - duty) * inverter.period / 2 if 0 < duty < 1 else math.inf
    legs.falls[leg] = (1 + duty) * inverter.period / 2
    legs.high[leg], legs.blanked[leg] = duty >= 1, False


@compiled
def mean_drop(inverter: Inverter, start: float, end: float) -> float:
    """The devices' voltage against a leg's current, while that goes evenly between two values."""
    return inverter.drop * (start + end) / (abs(start) + abs(end) + 1e-300)


@compiled
def dead_time_delay(dead_time: float, current: float, slope: float, slope_change: float) -> float:
    """How late an edge comes, in s, given the leg's current, its slope and the change that the edge makes.

    While both switches are off, a diode holds the leg on the rail that opposes its current. A current that
    reaches zero stays there, which has the volt-seconds of an edge within the dead time.
    """
    return min(max((current + (slope + slope_change) * dead_time) / slope_change, 0.0), dead_time)


@compiled
def postpone(inverter: Inverter, legs: Legs, leg: int, delay: float) -> None:
    legs.blanked[leg] = True
    legs.due[leg] = min(legs.due[leg] + delay, inverter.period if legs.high[leg] else legs.falls[leg])


@compiled
def switch(legs: Legs, leg: int) -> None:
    legs.due[leg] = math.inf if legs.high[leg] else legs.falls[leg]
    legs.high[leg] = not legs.high[leg]
    legs.blanked[leg] = False
