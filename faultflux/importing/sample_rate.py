"""A recording's sample rate: from its time column, from what the file states, or as given. Never guessed."""

import numpy as np

from faultflux.errors import InputError
from faultflux.importing.axis_steps import measure_step
from faultflux.importing.readers.channel import Channel, ChannelRole, refuse_damage, refuse_unfit
from faultflux.importing.readers.rates import agree, sole_rate, tidy
from faultflux.importing.readers.units import SECONDS, spelling
from faultflux.importing.roles import time_unit

ASK = "give --sample-rate, or a sample_rate column in --labels"
LATEST_EPOCH = 1e11  # s; a larger stamp counts smaller units
SERIAL_DATES = ((36526, 55153), (730486, 749113))  # the years 2000 to 2050 in Excel and in MATLAB
GIVEN, STATED = "as given", "stated in the file"


def find_rate(chosen: list[Channel], channels: list[Channel], given: float | None) -> tuple[float, str]:
    """The rate in Hz of the chosen channels, and where it came from."""
    axes = [channel for channel in channels if channel.role in (ChannelRole.TIME, ChannelRole.INDEX)]
    holders = {channel.group for channel in channels if channel.role is ChannelRole.SIGNAL}
    clocks = {}
    for channel in chosen:
        beside = _axes_of(channel, axes, holders)
        time = _time_of(channel, beside, channels)
        if (time, channel.rate) not in clocks:
            index = next((axis for axis in beside if axis.role is ChannelRole.INDEX), None)
            clocks[time, channel.rate] = _rate_of(channel, time, index, given)
    if sole_rate(rate for rate, _ in clocks.values()) is None:
        rates = " and ".join(f"{rate:g}" for rate, _ in clocks.values())
        raise InputError(f"the channels are sampled at {rates} Hz; choose those of one rate with --channels")
    return next(iter(clocks.values()))


def _axes_of(channel: Channel, axes: list[Channel], holders: set[str]) -> list[Channel]:
    """The axes of a channel's length in its own group, or else in one that belongs to no other signal."""
    axes = [axis for axis in axes if len(axis.values) == len(channel.values) > 1]
    return [axis for axis in axes if axis.group == channel.group] or [
        axis
        for axis in axes
        if axis.role is ChannelRole.TIME
        and (axis.group not in holders or f"{channel.group}/".startswith(f"{axis.group}/".lstrip("/")))
    ]


def _time_of(channel: Channel, axes: list[Channel], channels: list[Channel]) -> Channel | None:
    """The time column before a channel; of several side by side, numbers go before times of day."""
    times = [axis for axis in axes if axis.role is ChannelRole.TIME]
    if len(times) < 2:
        return times[0] if times else None
    run: list[Channel] = []
    for other in reversed(channels[: channels.index(channel)]):
        if other in times:
            run.insert(0, other)
        elif run:
            break
    return max(run or times, key=lambda time: (len(np.unique(time.values[:256])), bool(time_unit(time))))


def _rate_of(
    channel: Channel, time: Channel | None, index: Channel | None, given: float | None
) -> tuple[float, str]:
    found, origin = channel.rate, STATED
    if time:
        found, origin = _rate_from_times(time, index, channel.rate, given)
    elif index:
        _refuse_skips(index)
    if given is None:
        if found is None:
            raise InputError(f"states no sample rate; {ASK}")
        return found, origin
    if found is not None and not agree(found, given):
        raise InputError(
            f"its sample rate is {found:g} Hz ({origin}), not the {given:g} Hz given; "
            "to overrule the file, add --ignore-clock"
        )
    return given, GIVEN


def _roundest(rate: float, precision: float) -> float:
    """The figure of fewest digits that the column allows, so that equal clocks give equal rates."""
    for digits in range(1, 12):
        rounded = float(f"{rate:.{digits}g}")
        slack = 5e-6 if digits <= 4 else 0.0  # instruments add up their times in single precision
        if abs(rounded - rate) <= (min(precision, 1e-3) + slack) * rate:
            return rounded
    return tidy(rate)


def _refuse_skips(index: Channel) -> None:
    refuse_damage(index, 0, index.values)
    if not _wraps(index.values) and (erratic := measure_step(index).erratic):
        raise InputError(erratic)


def _wraps(counter: np.ndarray) -> bool:
    """Whether a counter overflows at a power of two, as a packet number does."""
    top = int(counter.max()) + 1
    return top >= 256 and top & (top - 1) == 0 and counter[-1] - counter[0] < len(counter) - 1


def _rate_from_times(
    time: Channel, index: Channel | None, stated: float | None, given: float | None
) -> tuple[float | None, str]:
    refuse_unfit(time)
    refuse_damage(time, 0, time.values)
    with np.errstate(all="ignore"):
        step = measure_step(time)
    if step.erratic:
        if given is None:
            raise InputError(f"{step.erratic}; if only the stamps are uneven and not the samples, {ASK}")
        return None, GIVEN
    if step.size < 0 and not index:
        raise InputError(f"'{time.name}' runs backwards; sort the rows by time")
    unit = time_unit(time)
    if doubt := _doubt_about_unit(unit, float(time.values[0]), step.size):
        if stated is None and given is None:
            raise InputError(f"column '{time.name}': {doubt}; {ASK}")
        return stated, STATED
    rate = 1 / abs(step.size) / SECONDS[spelling(unit or "s")]
    if not 1e-9 < rate < 1e15:
        raise InputError(f"column '{time.name}': a step of {step.size:g} is no sample period")
    if not unit:  # seconds, unless a known rate shows that it counts ms, µs, ns or samples
        for known in filter(None, (stated, given)):
            if abs(step.size) == 1 or any(agree(rate * 1000**power, known) for power in (1, 2, 3)):
                return known, STATED
    rate = _roundest(rate, step.precision)
    if stated and sole_rate([stated, rate]) == stated:  # they agree, and the column gives no rounder figure
        return stated, STATED
    return rate, f"from column '{time.name}'" + ("" if unit else ", taken as seconds")


def _doubt_about_unit(unit: str, first: float, step: float) -> str:
    if unit:
        return "" if spelling(unit) in SECONDS else f"'{unit}' is no unit of time"
    if abs(first) > LATEST_EPOCH:
        return "it states no unit, and is too large for seconds"
    if step < 2 / 86400 and any(earliest < first < latest for earliest, latest in SERIAL_DATES):
        return "it states no unit, and may count days as spreadsheets and MATLAB do"
    return ""
