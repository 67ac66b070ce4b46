"""Choosing the channels of one recording among a file's signals."""

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from faultflux.errors import InputError, suggest
from faultflux.importing.names import plain, sensor_name
from faultflux.importing.readers.channel import Channel, ChannelRole
from faultflux.importing.readers.units import split_unit

SETTING_SIZE = 64  # an array this short, beside one ten times as long, is a setting
MOST_LISTED = 12


def name_the_unnamed(channels: list[Channel]) -> None:
    """Number the signals that have no name, or share one within their group."""
    counts: Counter[str] = Counter()
    paths = Counter(channel.path for channel in channels if channel.role is ChannelRole.SIGNAL)
    for channel in channels:
        if channel.role is ChannelRole.SIGNAL:
            counts[channel.group] += 1
            if not channel.name or paths[channel.path] > 1:
                channel.name = f"{channel.name or 'channel'} {counts[channel.group]}"
        elif channel.role:
            channel.name = channel.name or channel.role.name.lower()


def choose(channels: list[Channel], choices: Sequence[str | int]) -> list[Channel]:
    """The chosen channels in the order of the choices; with none, all signals of the file's one recording."""
    signals = [channel for channel in channels if channel.role is ChannelRole.SIGNAL and len(channel.values)]
    if not signals:
        raise InputError("holds no signal" + (f", only {_listed(channels)}" if channels else ""))
    if not choices:
        return _sole_recording(signals, channels)
    chosen = [channel for choice in choices for channel in _matches(choice, signals, channels)]
    if repeated := [channel for index, channel in enumerate(chosen) if channel in chosen[:index]]:
        raise InputError(f"--channels chooses '{repeated[0].name}' twice")
    if len({len(channel.values) for channel in chosen}) > 1:
        raise InputError(f"the chosen channels differ in length: {_candidates(chosen, signals)}")
    return chosen


def _sole_recording(signals: list[Channel], channels: list[Channel]) -> list[Channel]:
    # A damaged column stays in, to be reported; a spectrum or an image beside a time record does not.
    fit = {
        (channel.group, len(channel.values))
        for channel in signals
        if not channel.problem and len(channel.values) > 1
    }
    wanted = [
        channel
        for channel in signals
        if not fit or ((channel.group, len(channel.values)) in fit and "spectrum" not in channel.problem)
    ]
    longest = max(len(channel.values) for channel in wanted)
    wanted = [channel for channel in wanted if len(channel.values) > min(SETTING_SIZE, longest // 10)]
    if not fit:
        return wanted[:1]
    if len({channel.group for channel in wanted}) == 1:
        timed = {len(channel.values) for channel in channels if channel.role is ChannelRole.TIME}
        if longest in timed:  # and the others are far shorter, as correlations and averages are
            wanted = [c for c in wanted if len(c.values) in timed or len(c.values) > 0.9 * longest]
    if len(_recordings(wanted)) > 1:
        raise InputError(f"holds several recordings; choose with --channels: {_candidates(signals, signals)}")
    return wanted


def _recordings(channels: list[Channel]) -> list[list[Channel]]:
    sets = defaultdict(list)
    for channel in channels:
        sets[channel.group, len(channel.values), channel.rate].append(channel)
    return list(sets.values())


def _matches(choice: str | int, signals: list[Channel], channels: list[Channel]) -> list[Channel]:
    """A name goes before a group, a group before a pattern, and a pattern before a position."""
    if isinstance(choice, str):
        text, key, bare = choice.strip(), plain(choice), plain(split_unit(choice.strip())[0])
        by_name: list[Callable[[Channel], bool]] = [
            lambda channel: text in (channel.name, channel.path),
            lambda channel: key in (plain(channel.name), plain(channel.path), sensor_name(channel.name)),
            lambda channel: bare in (plain(channel.name), plain(channel.path)),
        ]
        for is_named in by_name:
            if found := list(filter(is_named, signals)):
                if len(found) > 1:
                    raise InputError(f"'{choice}' names several channels: {_candidates(found, signals)}")
                return found
        if found := [c for c in signals if f"/{key}/" in f"/{plain(c.group)}/" and not text.isdigit()] or [
            c
            for c in signals
            if fnmatch.fnmatchcase(plain(c.name), key) or fnmatch.fnmatchcase(plain(c.path), key)
        ]:
            if (
                len({sensor_name(channel.name) for channel in found}) < len(found)
                and len(_recordings(found)) > 1
            ):
                raise InputError(f"'{choice}' matches several recordings: {_candidates(found, signals)}")
            return found
        for axis in channels:
            if axis.role and any(is_named(axis) for is_named in by_name):
                if axis.role in (ChannelRole.INDEX, ChannelRole.LABEL):
                    axis.role = ChannelRole.SIGNAL  # it only looked like one; the user knows better
                    return [axis]
                raise InputError(f"'{choice}' is {axis.role.value}; the signals are {_listed(signals)}")
        if not re.fullmatch(r"-?\d{1,9}", text):
            names = [channel.name for channel in signals[:200]]
            raise InputError(f"no channel '{choice}'; {suggest(text, names)}")
    if not 1 <= int(choice) <= len(signals):
        raise InputError(
            f"no channel {choice}; positions count the signals from 1: {_candidates(signals, signals)}"
        )
    return [signals[int(choice) - 1]]


def _listed(channels: list[Channel]) -> str:
    return _shortened([f"'{channel.path}'" for channel in channels], ", ")


def _shortened(entries: list[str], separator: str) -> str:
    more = f" and {len(entries) - MOST_LISTED} more" if len(entries) > MOST_LISTED else ""
    return separator.join(entries[:MOST_LISTED]) + more


def _candidates(channels: list[Channel], signals: list[Channel]) -> str:
    """The channels by recording, each with the position that chooses it."""
    positions = {channel: f"{position} " for position, channel in enumerate(signals, 1)}
    entries = []
    for recording in sorted(_recordings(channels), key=lambda each: -len(each[0].values)):
        first = recording[0]
        names = _shortened([f"{positions.get(channel, '')}'{channel.path}'" for channel in recording], ", ")
        entries.append(
            f"{names} ({len(first.values)} samples{f' at {first.rate:g} Hz' if first.rate else ''})"
        )
    return _shortened(entries, "; ")
