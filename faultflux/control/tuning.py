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


def tune(
    period: float, current_bandwidth: float, speed_bandwidth: float, winding_rate: float, inertia: float
) -> tuple[Gains, Margins]:
    """Design the current and speed PI controllers, with each open loop's crossover at its bandwidth.

    Parameters
    ----------
    period
        Of the PWM and the control, in s.
    current_bandwidth, speed_bandwidth
        In Hz.
    winding_rate
        R/L of a phase, in 1/s.
    inertia
        Of the rotor and its load, in kg·m².

    Raises
    ------
    ValueError
        If a loop would be unstable with its delays. The message names the bandwidth.
    """
    import control

    def discrete(numerator: list[float], denominator: list[float]) -> Any:
        return control.ss(control.tf(numerator, denominator, period))

    def close(plant: Any, bandwidth: float, zero: float, key: str) -> tuple[float, Any, float, float]:
        if bandwidth * period >= 0.5:
            raise ValueError(f"{key}: {bandwidth:g} Hz is unstable; it is past half the PWM frequency")
        crossover = 2 * math.pi * bandwidth
        shape = discrete([1, zero * crossover * period - 1], [1, -1]) * plant
        gain = 1 / abs(shape(np.exp(1j * crossover * period)))
        closed = control.feedback(gain * shape)
        if abs(closed.poles()).max() >= 1:
            raise ValueError(f"{key}: {bandwidth:g} Hz makes the loop unstable with its delays; lower it")
        omega = np.geomspace(crossover / 3, 0.98 * math.pi / period, 200)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            gain_margin, phase_margin = control.stability_margins(
                control.frd(gain * shape, omega, smooth=True)
            )[:2]
        return float(gain), closed, 20 * math.log10(gain_margin), float(phase_margin)

    winding = control.c2d(control.ss(-winding_rate, 1, 1, 0), period) * discrete([1], [1, 0])
    current, inner, *current_margins = close(winding, current_bandwidth, CURRENT_ZERO, "current_bandwidth")
    share = -math.expm1(-2 * math.pi * SPEED_FILTER * speed_bandwidth * period)
    shaft = discrete([period / 2, period / 2], [1, -1])
    estimate = discrete([share / 2, share / 2], [1, share - 1])  # of the angle's change over a period
    speed, outer, *speed_margins = close(
        inner * shaft * estimate, speed_bandwidth, SPEED_ZERO, "speed_bandwidth"
    )
    gains = Gains(
        current,
        2 * math.pi * current_bandwidth * CURRENT_ZERO,
        speed * inertia,
        2 * math.pi * speed_bandwidth * SPEED_ZERO,
        share,
    )
    settling_time = SETTLING * period / -math.log(abs(outer.poles()).max())
    return gains, Margins(
        current_margins[0], current_margins[1], speed_margins[0], speed_margins[1], settling_time
    )
