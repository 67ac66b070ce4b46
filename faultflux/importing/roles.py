"""Which series in a file are signals, and which are the time, index or frequency axes beside them."""

import re
from collections import defaultdict

import numpy as np

from faultflux.importing.readers.channel import Channel, ChannelRole
from faultflux.importing.readers.rates import named_rate, names_rate, sole_rate
from faultflux.importing.readers.units import HERTZ, SECONDS, spelling

_TIME_WORDS = {"time", "times", "timestamp", "timestamps", "datetime", "zeit", "tiempo", "tempo", "temps"}
_TIME_WORDS |= {"elapsed", "время", "时间", "時間", "시간"}
_AXIS_NAMES = {"", "x", "t", "ts", "tt", "tout", "x axis", "x value", "data", "values"}
_STAMP_PARTS = {"date", "year", "month", "day", "hour", "minute", "second", "millisecond", "ms", "msec"}
_INDEX = re.compile(
    r"(sample|row|record|scan|point|data point|frame|packet|seq|sequence)s? ?"
    r"(n[or]|num|number|index|id|count)?"
    r"|index|idx|id|n[or]|num|number|count|counter|unnamed \d+"
)
_LABEL = re.compile(r"(fault|class|target|labels?|category|condition)( ?(id|type|code|class|label))?")
_FREQUENCY = re.compile(r"f|.*\b(freq|frequency|frequencies|freqs|frequenz)\b.*")
_SPECTRUM = re.compile(r".*\b(psd|fft|spectrum|frf)\b.*")
SPECTRUM = "it is a spectrum, not a time record"


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def time_unit(channel: Channel) -> str:
    """The unit that a time column states: apart, in its name as `time_ms` does, or in the header."""
    if channel.unit:
        return channel.unit
    if bracketed := re.search(r"\(([^()]+)\)", channel.name):
        return bracketed[1]
    parts = words(re.sub(r"(?i)(?<=time)(?=[mun]?s(ec)?$)(?<!^times)(?!s$)", " ", channel.name))
    return next((word for word in reversed(parts) if spelling(word) in SECONDS), channel.axis_unit)


def assign_roles(channels: list[Channel]) -> None:
    """Give every channel a role, and mark spectra as unfit."""
    tables = defaultdict(list)
    for channel in channels:
        tables[channel.group, len(channel.values)].append(channel)
    for table in tables.values():
        for channel in table:
            channel.role = channel.role or _role_by_name(channel)
        _find_unnamed_axes(table)
        if rate := sole_rate(filter(None, (_column_rate(c) for c in table if c.role is ChannelRole.LABEL))):
            for channel in table:
                channel.rate = channel.rate or rate
        if any(channel.role is ChannelRole.TIME for channel in table):
            for channel in table:  # the supply's frequency during a run-up
                channel.role = ChannelRole.SIGNAL if channel.role is ChannelRole.FREQUENCY else channel.role
    timed = {len(channel.values) for channel in channels if channel.role is ChannelRole.TIME}
    spectral = {len(channel.values): channel for channel in channels if channel.role is ChannelRole.FREQUENCY}
    for channel in channels:
        axis = None if len(channel.values) in timed else spectral.get(len(channel.values))
        if axis:
            channel.problem = f"{SPECTRUM}: it runs over '{axis.name or axis.unit or axis.axis_unit}'"
        elif spelling(channel.axis_unit) in HERTZ or spelling(channel.unit).endswith("/hz"):
            channel.problem = channel.problem or SPECTRUM
        elif _SPECTRUM.fullmatch(" ".join(words(channel.name))):
            channel.problem = channel.problem or f"{SPECTRUM}, by its name"


def _role_by_name(channel: Channel) -> ChannelRole | None:
    if channel.values.dtype.kind == "c":
        return ChannelRole.SIGNAL
    parts, unit = words(channel.name), spelling(channel.unit)
    name = " ".join(parts)
    if (unit in HERTZ or (not unit and _FREQUENCY.fullmatch(name))) and _rises(channel.values):
        return ChannelRole.FREQUENCY
    timely = bool(_TIME_WORDS.intersection(parts)) or bool(re.fullmatch(r"time ?(stamp|[mun]?s(ec)?)", name))
    if timely and all(part in _TIME_WORDS or part in SECONDS or part == "stamp" for part in parts):
        return ChannelRole.TIME
    in_seconds = spelling(time_unit(channel)) in SECONDS and spelling(time_unit(channel)) != channel.axis_unit
    if (timely or unit in SECONDS or (in_seconds and not unit) or (name == "t" and not unit)) and (
        _rises(channel.values) or _is_ramp(channel.values)
    ):
        return ChannelRole.TIME
    if _INDEX.fullmatch(name) and not unit and _counts(channel.values):
        return ChannelRole.INDEX
    is_part_of_stamp = unit in SECONDS or name in _STAMP_PARTS
    if (_LABEL.fullmatch(name) and not unit) or is_part_of_stamp or _column_rate(channel):
        return ChannelRole.LABEL
    return None


def _column_rate(channel: Channel) -> float | None:
    """The rate in a column such as `sample_rate`, which repeats it in every row."""
    values = channel.values
    if not names_rate(channel.name) or not len(values) or values[0] != values[-1] or np.ptp(values):
        return None
    return named_rate(channel.name, float(values[0]), channel.unit)


def _find_unnamed_axes(table: list[Channel]) -> None:
    """A column that climbs in even steps is an axis whatever its name, unless all the others climb too."""
    has_time = any(channel.role is ChannelRole.TIME for channel in table)
    undecided = [channel for channel in table if channel.role is None]
    ramps = [channel for channel in undecided if not channel.unit and _is_ramp(channel.values)]
    if len(ramps) == len(undecided):
        is_axis_alone = len(table) == 1 and table[0].name.lower() in _AXIS_NAMES - {""} and table[0].group
        ramps = ramps if is_axis_alone else []
    for channel in undecided:
        channel.role = ChannelRole.SIGNAL
    for channel in ramps:
        is_whole = not (channel.values[:64] % 1).any()
        is_nameless = " ".join(words(channel.name)) in _AXIS_NAMES or channel.name.isdigit()
        if is_whole and (np.median(np.diff(channel.values[:64])) == 1 or (is_nameless and not has_time)):
            channel.role = ChannelRole.INDEX
        elif is_nameless and not has_time:
            channel.role = ChannelRole.FREQUENCY if spelling(channel.axis_unit) in HERTZ else ChannelRole.TIME
        elif channel is table[0] and not has_time:
            channel.role = ChannelRole.INDEX  # an axis, but nothing says that it is time


def _spread(values: np.ndarray) -> np.ndarray:
    """The steps between some 32 samples spread over the whole series."""
    return np.diff(values[:: max(len(values) // 32, 1)].astype(float))


def _never_falls(values: np.ndarray) -> bool:
    """Whether the first samples fall in no more places than damage would explain."""
    head = values[:256]
    return int(np.count_nonzero(head[1:] < head[:-1])) <= len(head) // 32


def _rises(values: np.ndarray) -> bool:
    if len(values) < 2 or not _never_falls(values):
        return False
    steps = _spread(values)
    return bool(np.mean(steps >= 0) >= 0.9 and np.mean(steps > 0) > 0.1)


def _is_ramp(values: np.ndarray) -> bool:
    if len(values) < 4 or values.dtype.kind == "b" or not _never_falls(values):
        return False
    steps = _spread(values)
    usual = np.sort(steps)[len(steps) // 2]
    return bool(0 < usual < np.inf and np.mean(np.abs(steps - usual) <= 0.25 * usual) >= 0.75)


def _counts(values: np.ndarray) -> bool:
    head = values[:256].astype(float)
    return _rises(values) or (len(head) > 1 and float(np.mean(head[1:] == head[:-1] + 1)) > 0.8)
