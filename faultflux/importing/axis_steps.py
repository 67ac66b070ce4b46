"""The step of a time or index column, and whether it is even."""

from dataclasses import dataclass

import numpy as np

from faultflux.errors import InputError
from faultflux.importing.readers.channel import Channel

BLOCK = 1 << 16  # samples
JITTER = 0.45  # of a step; a missing sample adds a whole one
DRIFT = 2e-3  # of the duration
LONGEST_PAUSE = 20  # mean steps; beyond it, even a column of erratic stamps has a gap


@dataclass(frozen=True)
class AxisStep:
    size: float  # in the column's unit; negative if the column falls
    precision: float  # relative
    erratic: str = ""  # where the column is least even, if it has no regular step at all


def measure_step(axis: Channel) -> AxisStep:
    """The step of a column of two or more finite values. A gap, a repeat or a restart is an error."""
    values = axis.values
    duration = float(values[-1]) - float(values[0])
    mean = duration / (len(values) - 1)
    shortest, longest = np.inf, -np.inf
    for start in range(0, len(values) - 1, BLOCK):
        steps = np.diff(values[start : start + BLOCK + 1].astype(float, copy=False))
        shortest, longest = min(shortest, steps.min()), max(longest, steps.max())
    stride = max(len(values) // 1024, 1)
    some = values[::stride].astype(float)
    drift = np.abs(some - some[0] - mean * stride * np.arange(len(some))).max()
    size = abs(mean)
    is_steady = max(longest - mean, mean - shortest) < JITTER * size and longest - shortest < 0.9 * size
    has_double_step = len(values) < 16 and longest > 1.9 * shortest > 0
    if is_steady and not has_double_step and drift <= max(size, DRIFT * abs(duration)):
        return AxisStep(mean, float(longest - shortest) / abs(duration))
    return _uneven_step(axis, mean)


def _uneven_step(axis: Channel, mean: float) -> AxisStep:
    times = axis.values.astype(float) - float(axis.values[0])
    steps = np.diff(times)
    if not steps.any():
        raise InputError(
            f"'{axis.name}' does not advance; "
            "if the samples are evenly spaced, give --sample-rate with --ignore-clock"
        )
    if rounded := _rounded_step(times, steps):
        return rounded
    usual = float(np.quantile(steps, 0.5, method="lower" if mean > 0 else "higher"))
    is_off = np.abs(steps - usual) >= JITTER * abs(usual)
    is_regular = np.mean(is_off) < 0.2 or np.mean(np.abs(steps - usual) < 0.01 * abs(usual)) >= 0.5
    is_erratic = not is_regular and steps.min() >= 0 and steps.max() < LONGEST_PAUSE * mean
    if not is_off.any():
        return AxisStep(mean, 0.0, f"the step of '{axis.name}' drifts from {steps[0]:.6g} to {steps[-1]:.6g}")
    row = int(np.argmax(is_off if is_regular else np.abs(steps - usual)))
    if steps[row] == 0:
        what = "a repeated value"
    else:
        what = "a gap" if steps[row] * usual >= 0 and abs(steps[row]) > abs(usual) else "a jump"
    before, after = axis.values[row : row + 2]
    where = (
        f"{axis.place(row + 1)}: {what}; '{axis.name}' goes from {before:.15g} to {after:.15g}, "
        f"and its usual step is {usual:.6g}"
    )
    if is_erratic:
        return AxisStep(mean, 0.0, where)
    raise InputError(where)


def _rounded_step(times: np.ndarray, steps: np.ndarray) -> AxisStep | None:
    """The step of an even clock printed with too few digits: short and long steps mix along one line."""
    shortest, longest = steps.min(), steps.max()
    digit = longest - shortest
    often = max(5, 0.02 * len(steps))
    short, long = np.sum(steps < shortest + 0.1 * digit), np.sum(steps > longest - 0.1 * digit)
    if shortest < 0 or short < often or long < (3 if shortest == 0 else often):
        return None
    ticks = np.flatnonzero(steps) + 1  # the rows at which the printed time changes
    step = np.polyfit(ticks, times[ticks], 1)[0]
    if np.ptp(times - step * np.arange(len(times))) > 1.5 * digit:
        return None
    return AxisStep(float(step), float(min(digit, step) / times[-1]))
