"""The PI gains, designed with python-control on the discrete loops, delays included."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

CURRENT_ZERO, SPEED_ZERO = 1 / 8, 1 / 4  # each PI controller's zero, over its crossover frequency
SPEED_FILTER = 10  # the speed estimate's bandwidth, over the speed loop's
SETTLING = 10  # time constants of the slowest pole


class Gains(NamedTuple):
    current: float  # 1/s; the proportional gain is this times the inductance
    current_integral: float  # 1/s; the integral gain over the proportional one
    speed: float  # N·m·s/rad
    speed_integral: float  # 1/s
    speed_filter: float  # the share of each new reading in the estimate


class Margins(NamedTuple):
    current_gain_margin_db: float
    current_phase_margin_deg: float
    speed_gain_margin_db: float
    speed_phase_margin_deg: float
    settling_time: float  # s


class Tuning(NamedTuple):
    """What the loops are designed for."""

    period: float  # s, of the PWM and the control
    current_bandwidth: float  # Hz, where the open loop's gain is 1
    speed_bandwidth: float  # Hz, likewise
    winding_rate: float  # 1/s, R/L of a phase
    inertia: float  # kg·m², of the rotor and its load
    current_zero: float = CURRENT_ZERO

    @property
    def speed_filter(self) -> float:
        return -math.expm1(-2 * math.pi * SPEED_FILTER * self.speed_bandwidth * self.period)


class _Loop(NamedTuple):
    gain: float
    opened: Any  # systems of python-control
    closed: Any


def tune(tuning: Tuning) -> tuple[Gains, float]:
    """The gains of the current and speed PI controllers, and the time (s) in which the drive settles.

    Raises
    ------
    ValueError
        If a loop would be unstable with its delays. The message names the bandwidth.
    """
    current, speed = _loops(tuning)
    gains = Gains(
        current.gain,
        2 * math.pi * tuning.current_bandwidth * tuning.current_zero,
        speed.gain * tuning.inertia,
        2 * math.pi * tuning.speed_bandwidth * SPEED_ZERO,
        tuning.speed_filter,
    )
    return gains, SETTLING * tuning.period / -math.log(abs(speed.closed.poles()).max())


def margins(tuning: Tuning) -> Margins:
    import control

    found = []
    for loop, bandwidth in zip(_loops(tuning), (tuning.current_bandwidth, tuning.speed_bandwidth)):
        omega = np.geomspace(2 * math.pi * bandwidth / 3, 0.98 * math.pi / tuning.period, 200)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            gain, phase = control.stability_margins(control.frd(loop.opened, omega, smooth=True))[:2]
        found += [20 * math.log10(gain), float(phase)]
    return Margins._make([*found, tune(tuning)[1]])


def _loops(tuning: Tuning) -> tuple[_Loop, _Loop]:
    import control

    period, share = tuning.period, tuning.speed_filter

    def discrete(numerator: list[float], denominator: list[float]) -> Any:
        return control.ss(control.tf(numerator, denominator, period))

    def close(plant: Any, bandwidth: float, zero: float, key: str) -> _Loop:
        if bandwidth * period >= 0.5:
            raise ValueError(f"{key}: {bandwidth:g} Hz is unstable; it is past half the PWM frequency")
        crossover = 2 * math.pi * bandwidth
        shape = discrete([1, zero * crossover * period - 1], [1, -1]) * plant
        gain = 1 / abs(shape(np.exp(1j * crossover * period)))
        closed = control.feedback(opened := gain * shape)
        if abs(closed.poles()).max() >= 1:
            raise ValueError(f"{key}: {bandwidth:g} Hz makes the loop unstable with its delays; lower it")
        return _Loop(float(gain), opened, closed)

    winding = control.c2d(control.ss(-tuning.winding_rate, 1, 1, 0), period) * discrete([1], [1, 0])
    current = close(winding, tuning.current_bandwidth, tuning.current_zero, "current_bandwidth")
    shaft = discrete([period / 2, period / 2], [1, -1])
    estimate = discrete([share / 2, share / 2], [1, share - 1])  # of the angle's change over a period
    return current, close(
        current.closed * shaft * estimate, tuning.speed_bandwidth, SPEED_ZERO, "speed_bandwidth"
    )
