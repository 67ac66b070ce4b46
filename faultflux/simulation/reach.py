"""Whether a drive can reach an operating point: before a run from its references, after it from the log."""

import math

import numpy as np

from faultflux.control.drive import RunFailed, steady_reference
from faultflux.control.loop import Demand, Drive, Log
from faultflux.simulation.operating_point import OperatingPoint
from faultflux.simulation.setup import MotorSetup
from faultflux.simulation.timing import Timeline
from faultflux.units import RPM

WINDOW = 0.05  # s over which the drive is judged
CURRENT_ERROR = 0.05  # of the rated current
SPEED_ERROR = 0.005  # of the rated speed
MOST_CHECKED = 400  # instants of a run, unless its profile has more values


def needed_currents(
    setup: MotorSetup, drive: Drive, point: OperatingPoint, weakening: float = 1.0
) -> list[complex]:
    """The current references along a run, for magnets with this share of their strength.

    Fails if the nominal machine could not make the torque at any time.
    """
    spans = max(len(point.speed.values), len(point.load.values)) - 1
    count = spans * min(8, math.ceil(MOST_CHECKED / max(spans, 1)))
    shares = np.linspace(0, 1, count + 1)
    speeds, torques = point.speed.at(shares) * RPM, point.load.at(shares)
    if not setup.speed_imposed:
        torques = torques + drive.mechanics.friction * speeds
        if len(point.speed.values) > 1 and not point.speed.stepped:
            torques = torques + drive.mechanics.inertia * np.gradient(
                speeds, shares * setup.recording.duration
            )
    currents = []
    for speed, torque in zip(speeds.tolist(), torques.tolist()):
        reachable, current = steady_reference(drive, speed, torque)
        if reachable != torque:
            raise RunFailed(
                f"it needs {torque:.3g} N·m at {speed / RPM:.0f} rpm, and the drive's current and voltage "
                f"limits allow {reachable:.3g} N·m"
            )
        currents.append(current if weakening == 1 else steady_reference(drive, speed, torque / weakening)[1])
    return currents


def check_reached(setup: MotorSetup, point: OperatingPoint, time: Timeline, demand: Demand, log: Log) -> None:
    """Fail if the drive stayed at a limit. After a step, it has until the next one to leave it."""
    width = max(1, round(WINDOW * setup.control.pwm_frequency))
    counts = [len(profile.values) for profile in point.profiles if profile.stepped] or [
        math.ceil(time.recorded / width)
    ]
    shares = np.unique(np.concatenate([np.arange(count + 1) / count for count in counts]).round(9))
    ends = time.settled + np.floor(shares * time.recorded).astype(int)
    widths = (
        np.clip(np.diff(ends, prepend=0) // 2, 1, width)
        if any(p.stepped for p in point.profiles)
        else [width] * len(ends)
    )
    rating = setup.machine.rating
    for end, span in zip(ends, widths):
        window = slice(max(end - span, 0), end)
        samples = log.samples[window]
        if samples["limited"].mean() > 0.5:
            limit = "torque"
        elif abs(samples["error"].mean()) > CURRENT_ERROR * setup.machine.rated_phase_current and (
            setup.speed_imposed
            or abs(samples["speed"].mean() - demand.speed[window].mean()) > SPEED_ERROR * rating.speed * RPM
        ):
            limit = "voltage"
        else:
            continue
        when = (end - time.settled) / setup.control.pwm_frequency
        raise RunFailed(
            f"the drive stayed at its {limit} limit, at {samples['speed'].mean() / RPM:.0f} rpm where "
            f"{demand.speed[window].mean() / RPM:.0f} rpm was asked, {when:.3g} s into the recording"
        )
