"""Drawing one motor's drive: from what a study states, and from wide ranges for what it leaves out.

The ranges are narrowed by the drive's other keys and by its duty, as someone who commissions it would, so
that no draw is unstable or out of reach. docs/drives.md lists them.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from faultflux.fem.machines.parameters import Machine
from faultflux.simulation import OperatingPoint
from faultflux.studies.draws import Range, dealt, stream
from faultflux.studies.drive_keys import ends, usual_observer
from faultflux.units import RPM

PWM_SPAN = (4000.0, 20_000.0)  # Hz
PWM_STEP = 500  # Hz
PERIODS_IN_A_CYCLE = 18  # at least, of the fundamental
PERIODS_IN_A_CROSSOVER = 13  # at least, of the current loop
LOOPS_APART = 10  # the current loop's bandwidth over the speed loop's, at least
LONGEST_DEAD_TIME = 0.04  # of a period
PHASE_MARGIN = math.radians(35)  # that the integrator leaves the current loop, at least
SENSORLESS_FROM = 0.25  # of the rated speed
SENSORLESS_COUPLED_FROM = 360.0  # Hz, of a current loop without decoupling; a slower one would swing
FASTEST_OBSERVER = 150.0  # Hz
FASTER_OBSERVER = 3.0  # than `_most_bandwidths` allows; the speed's filter limits that path's gain
SLOWEST_SPEED_LOOP = 5.0  # Hz
STIFF_SPEED_LOOP = 20.0  # Hz, at least, where the load changes abruptly


class Duty(NamedTuple):
    """What a motor's operating points ask of its drive."""

    lowest_speed: float  # rad/s
    most_inertia: float  # kg·m², with which the rated torque still follows the speed
    abrupt: bool  # a step, or a load that swings within a revolution


def duty_of(machine: Machine, points: Sequence[OperatingPoint], duration: float) -> Duty:
    most_inertia, abrupt = math.inf, False
    for point in points:
        speeds, spare = point.speed.values, machine.rating.torque - max(map(abs, point.load.values))
        if len(speeds) > 1 and (change := abs(np.diff(speeds)).max() * RPM):
            acceleration = math.inf if point.speed.stepped else change * (len(speeds) - 1) / duration
            most_inertia = min(most_inertia, spare / acceleration)
        swings = len(point.load.values) > 1 and not point.drag
        abrupt = abrupt or swings or point.speed.stepped or bool(point.by_angle)
    return Duty(min(point.lowest_speed for point in points), most_inertia, abrupt)


def chosen_values(stated: Mapping[str, Any], seed: int, motor: int) -> dict[str, Any]:
    """A motor's value of each key that the study states."""
    chosen = dict(stated)
    for key, value in stated.items():
        if isinstance(value, tuple):
            chosen[key] = dealt(value, seed, motor, key)
        elif isinstance(value, Range):
            chosen[key] = stream(seed, motor, "drive", key).uniform(value.min, value.max)
            if key == "pwm_frequency":  # round numbers keep the resampling filter short
                digits = -2 if value.max - value.min >= 1000 else 0
                chosen[key] = min(max(round(chosen[key], digits), value.min), value.max)
    return chosen


def pwm_span(stated: Mapping[str, Any], fundamental: float) -> tuple[float, float]:
    """In Hz, from which a PWM frequency is drawn for these other keys and this highest fundamental (Hz)."""

    def most(key: str) -> float:
        return max(ends(stated.get(key)), default=0.0)

    crossover = most("current_bandwidth") or LOOPS_APART * most("speed_bandwidth")
    needed = max(PERIODS_IN_A_CYCLE * fundamental, PERIODS_IN_A_CROSSOVER * crossover)
    allowed = LONGEST_DEAD_TIME / most("dead_time") if most("dead_time") else math.inf
    lowest = PWM_STEP * math.ceil(max(needed, min(PWM_SPAN[0], allowed)) / PWM_STEP)
    return lowest, max(lowest, min(max(PWM_SPAN[1], 2 * needed), allowed))


class _Draws:
    """Fills in a drive's keys that have no value yet. Each has a random stream of its own."""

    def __init__(self, chosen: Mapping[str, Any], seed: int, motor: int) -> None:
        self.drive, self._identity = dict(chosen), (seed, motor, "drive")

    def _numbers(self, key: str) -> list[float]:
        return stream(*self._identity, key).random(2).tolist()

    def either(self, key: str, usual: Any, other: Any, chance: float) -> Any:
        return self.drive.setdefault(key, other if self._numbers(key)[0] < chance else usual)

    def evenly(self, key: str, low: float, high: float, chance_of_0: float = 0.0) -> float:
        share, luck = self._numbers(key)
        return self.drive.setdefault(key, 0.0 if luck < chance_of_0 else low + share * (high - low))

    def by_ratio(self, key: str, low: float, high: float, chance_of_0: float = 0.0, step: int = 0) -> float:
        """Evenly in the logarithm. Where the ends cross, the upper one holds."""
        share, luck = self._numbers(key)
        value = high * min(low / high, 1) ** share
        value = float(step * round(value / step)) if step else value
        return self.drive.setdefault(key, 0.0 if luck < chance_of_0 else value)


def with_drawn(
    chosen: Mapping[str, Any], machine: Machine, duty: Duty, pwm: tuple[float, float], seed: int, motor: int
) -> dict[str, Any]:
    """One drive, from single values for some of its keys. `pwm` is from `pwm_span`."""
    draws = _Draws(chosen, seed, motor)
    draws.by_ratio("pwm_frequency", *pwm, step=PWM_STEP)
    _draw_power_stage(draws, machine)
    _draw_current_loop(draws, duty)
    _draw_speed_loop(draws, machine, duty)
    draws.evenly("dead_time_compensation", 0.6, 1.0, chance_of_0=0.0 if draws.drive["sensorless"] else 0.45)
    return draws.drive


def _draw_power_stage(draws: _Draws, machine: Machine) -> None:
    longest = min(3e-6, LONGEST_DEAD_TIME / draws.drive["pwm_frequency"])
    draws.evenly("dead_time", longest / 10, longest)
    draws.either("modulation", "svpwm", "dpwm", 0.25)
    draws.either("overmodulation", False, True, 0.3)
    link = draws.evenly("dc_link", machine.rating.dc_link, 1.2 * machine.rating.dc_link)
    draws.evenly("device_drop", 0.0, 0.006 * link)
    mains = draws.drive.get("dc_ripple_frequency") or draws.either("dc_ripple_frequency", 300.0, 360.0, 0.4)
    draws.evenly("dc_ripple", 0.0, 0.04 if mains > 200 else 0.08, chance_of_0=0.3)
    draws.either("dc_feedforward", True, False, 0.3)


def _draw_current_loop(draws: _Draws, duty: Duty) -> None:
    pwm, drive = draws.drive["pwm_frequency"], draws.drive
    for_speed_loop = LOOPS_APART * drive.get("speed_bandwidth", STIFF_SPEED_LOOP * duty.abrupt)
    fastest = min(pwm / PERIODS_IN_A_CROSSOVER, (drive.get("current_filter") or math.inf) / 6)
    bandwidth = draws.by_ratio("current_bandwidth", max(150.0, pwm / 80, for_speed_loop), fastest)
    slowest_filter = max(3000.0, 8 * bandwidth)
    corner = draws.by_ratio("current_filter", slowest_filter, 10 * slowest_filter, chance_of_0=0.3)
    delay = 3 * math.pi * bandwidth / pwm + math.atan(bandwidth / (corner or math.inf))
    spare = max(math.pi / 2 - PHASE_MARGIN - delay, 0.05)
    draws.by_ratio("current_zero", 0.05, min(0.4, math.tan(spare)))
    coupled = 0.0 if drive.get("sensorless") and bandwidth < SENSORLESS_COUPLED_FROM else 0.55
    decoupling = draws.either("decoupling", 1.0, 0.0, 1.0 if drive.get("complex_integral") else coupled)
    draws.evenly("complex_integral", 0.4 * (1 - decoupling), 1 - decoupling, chance_of_0=0.45)
    draws.either("current_sensors", 3, 2, 0.35)
    draws.either("strategy", "mtpa", "id0_weakening", 0.25)
    draws.evenly("resistance_error", -0.3, 0.3)
    draws.evenly("inductance_error", -0.2, 0.2)
    draws.evenly("flux_error", -0.1, 0.1)


def _draw_speed_loop(draws: _Draws, machine: Machine, duty: Duty) -> None:
    rating, drive = machine.rating, draws.drive
    draws.evenly("friction", rating.friction / 2, rating.friction)
    heaviest = min(3 * rating.inertia, max(rating.inertia, duty.most_inertia / 1.2))
    inertia = draws.by_ratio("inertia", rating.inertia * (1 if duty.abrupt else 0.7), heaviest)
    slowest = drive.get("speed_bandwidth", STIFF_SPEED_LOOP if duty.abrupt else SLOWEST_SPEED_LOOP)
    product = _most_bandwidths(machine, inertia, drive["inductance_error"])
    stated_observer = drive.get("observer_bandwidth")
    observed = min(15.0, product / stated_observer if stated_observer else math.sqrt(product / 5))
    can_observe = duty.lowest_speed >= SENSORLESS_FROM * rating.speed * RPM and slowest <= observed
    can_observe &= drive["decoupling"] == 1 or drive["current_bandwidth"] >= SENSORLESS_COUPLED_FROM
    sensorless = draws.either("sensorless", False, can_observe, 0.35)
    fastest = min(40.0, drive["current_bandwidth"] / LOOPS_APART, observed if sensorless else math.inf)
    bandwidth = draws.by_ratio("speed_bandwidth", slowest, fastest)
    fastest = min(FASTEST_OBSERVER, drive["current_bandwidth"] / 3, FASTER_OBSERVER * product / bandwidth)
    draws.evenly("observer_bandwidth", usual_observer(drive), max(fastest, usual_observer(drive)))


def _most_bandwidths(machine: Machine, inertia: float, inductance_error: float) -> float:
    """Without an encoder, the speed loop's bandwidth times the observer's, in Hz².

    A wrong inductance turns the observed angle with the torque, as dead time does at light load, and faster
    loops would feed on that. The gain of this path is about both rates × the inertia × the turn per torque.
    """
    per_torque = 0.8 * (abs(inductance_error) + 0.1) / machine.pole_pairs / machine.rating.torque  # rad/N·m
    return 0.36 / (inertia * per_torque * (2 * math.pi) ** 2)
