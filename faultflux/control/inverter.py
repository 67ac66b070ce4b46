"""A two-level inverter with symmetric space-vector PWM and dead time.

A period starts and ends in the middle of the zero vector 000, where the currents are sampled. Each leg
rises and falls once, at instants that are computed, not searched for.
"""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled

HALF_ROOT_3 = math.sqrt(3) / 2


class Inverter(NamedTuple):
    dc_link: float  # V
    period: float  # s
    dead_time: float  # s


class Legs(NamedTuple):
    """Each array has three values."""

    due: np.ndarray  # s into the period, of the next event
    falls: np.ndarray  # s into the period, of the command to fall
    high: np.ndarray  # bool
    blanked: np.ndarray  # bool: commanded to switch, and waiting out the dead time


def idle_legs() -> Legs:
    return Legs(np.zeros(3), np.zeros(3), np.zeros(3, bool), np.zeros(3, bool))


@compiled
def copy_legs(source: Legs, target: Legs) -> None:
    for leg in range(3):
        target.due[leg], target.falls[leg] = source.due[leg], source.falls[leg]
        target.high[leg], target.blanked[leg] = source.high[leg], source.blanked[leg]


@compiled
def voltage_limit(inverter: Inverter) -> float:
    """The longest voltage vector that can be made in every direction, in V."""
    return inverter.dc_link / math.sqrt(3)


@compiled
def start_period(inverter: Inverter, legs: Legs, voltage: complex) -> None:
    """Schedule the edges whose mean is `voltage`. Centring the phases between the rails equals SVPWM
    (Hava, Kerkman and Lipo, 1999)."""
    a = voltage.real
    b, c = -a / 2 + HALF_ROOT_3 * voltage.imag, -a / 2 - HALF_ROOT_3 * voltage.imag
    middle = (max(a, b, c) + min(a, b, c)) / 2
    for leg, phase in enumerate((a, b, c)):
        duty = min(max(0.5 + (phase - middle) / inverter.dc_link, 0.0), 1.0)
        legs.due[leg] = (1 - duty) * inverter.period / 2
        legs.falls[leg] = (1 + duty) * inverter.period / 2
        legs.high[leg] = legs.blanked[leg] = False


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
