"""How far the default coupling lies from the direct one, in a run's currents and in a fault's signature."""

from typing import NamedTuple

import numpy as np

from faultflux.control.circuit import PHASES
from faultflux.studies import load_study
from faultflux.studies.runs import batches, run_batch

HIGHEST_ORDER = 150
CURRENT_LIMIT = 0.005  # rms
ORDER_LIMIT, LEAST_LIMIT = 0.05, 1e-4  # of the order, and of the fundamental


class Errors(NamedTuple):
    """Each is over its limit, so that 1 just passes."""

    currents: float  # the lines' rms error, in the faulty or the healthy run
    signature: float  # the worst of the three largest orders of faulty less healthy, as phasors
    coupling: str  # that the faulty run was given


def order_spectrum(run):
    """Of the line currents' space vector, over whole revolutions."""
    angle = np.unwrap(run.signals["angle"].values.astype(float))
    turned, step = abs(angle - angle[0]), abs(np.gradient(angle))
    span = 2 * np.pi * (turned[-1] // (2 * np.pi))
    window = np.clip((span - turned) / step, 0, 1)
    if span > 3 * np.pi:  # a taper would mix neighbouring orders of a single revolution
        window *= 1 - np.cos(2 * np.pi * turned / span)
    highest = min(HIGHEST_ORDER, int(3 * (len(angle) - 1) / turned[-1]))
    waves = np.exp(-1j * np.outer(np.arange(-highest, highest + 1), angle))
    return waves @ (window * step / span * (2 / 3 * run.signals["current"].values @ PHASES))


def coupling_errors(machine, faults, speed, load, pwm=8000, revolutions=2, mode="torque", dead_time=1e-6):
    """For each of these faults, on an ideal motor at one speed (rpm) and load (N·m)."""
    keys = {"machine": machine, "motors": 1, "variation": "none", "sensors": "ideal"}
    keys["duration"] = (revolutions + 0.03) * 60 / speed + 2 / pwm
    keys["drive"] = {"pwm_frequency": pwm, "dead_time": dead_time, "speed_bandwidth": pwm / 130}
    keys["operation"] = {"speed": speed, "load": load, "mode": mode}
    keys["classes"] = {str(number): each for number, each in enumerate([[], *faults])}
    default, direct = (
        [run for batch in batches(study) for run in run_batch(study, batch)]
        for study in (load_study(keys), load_study(keys, coupling="direct"))
    )
    if not (default[0].signals and direct[0].signals):
        return [None] * len(faults)
    return [_errors((ours, default[0]), (exact, direct[0])) for ours, exact in zip(default[1:], direct[1:])]


def _errors(default, direct):
    """From two pairs of a faulty and a healthy run. None if the drive could not run the faulty motor."""
    if not (default[0].signals and direct[0].signals):
        return None
    currents = [[run.signals["current"].values for run in pair] for pair in zip(default, direct)]
    rms = max(np.linalg.norm(ours - exact) / np.linalg.norm(exact) for ours, exact in currents)
    ours, exact = (order_spectrum(faulty) - order_spectrum(healthy) for faulty, healthy in (default, direct))
    limits = np.maximum(ORDER_LIMIT * abs(exact), LEAST_LIMIT * abs(order_spectrum(direct[1])).max())
    worst = (abs(ours - exact) / limits)[np.argsort(abs(exact))[-3:]].max()
    return Errors(float(rms / CURRENT_LIMIT), float(worst), default[0].attrs["coupling"])
