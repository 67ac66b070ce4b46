"""Which channels of a file or run are which of a model's inputs."""

import re
from collections.abc import Sequence

import numpy as np

from faultflux.datasets.windows import SignalChannels
from faultflux.importing.names import sensor_name
from faultflux.importing.readers.units import SIGNAL_UNITS, convert, spelling
from faultflux.store.channels import matching_columns
from faultflux.store.dataset import Signal, channel_units

_PHASE = r"[\W_]?([abcuvwrst]|l?[123])"
_NAMES = {
    "current": rf"i{_PHASE}|.*current.*",
    "voltage": rf"[uv]{_PHASE}|.*voltage.*",
    "vibration": r"a?[xyz]|.*(vib|acc).*",
    "angle": r".*angle.*|theta",
    "speed": r".*speed.*|rpm",
}


def columns_for(part: SignalChannels, names: Sequence[str], keep_order: bool = False) -> list[int] | None:
    """The columns that hold `part`'s channels: by name, or else as they stand if they are as many."""
    if keep_order and len(names) == len(part.channels):
        return list(range(len(names)))
    return matching_columns(part.channels, names, lambda name: _short(name, part.signal))


def _short(name: str, signal: str) -> str:
    """The `a` of `Ia`, `i_a` and `current a`."""
    name = sensor_name(name)
    match = re.fullmatch(rf"{re.escape(signal)}[\W_]*(.+)|[iuv]{_PHASE}", name)
    return match[1] or match[2] if match else name


def in_unit(unit: str, part: SignalChannels) -> float | None:
    """The factor that takes values to `part`'s unit, or None if they are of another quantity."""
    converted, factor = convert(unit, part.signal) if part.signal in SIGNAL_UNITS else (unit, 1.0)
    if not unit or not part.units or spelling(converted) in map(spelling, part.units.split(", ")):
        return factor
    return None


def taken_as(part: SignalChannels, signal: Signal, columns: Sequence[int]) -> np.ndarray | None:
    """These columns in `part`'s unit, or None if one is of another quantity."""
    units = channel_units(signal.units, signal.channels)
    factors = [in_unit(units[column], part) for column in columns]
    values = signal.values.reshape(len(signal.values), -1)
    return None if None in factors else values[:, columns] * np.array(factors, values.dtype)


def recognised(part: SignalChannels, signal: Signal, keep_order: bool) -> np.ndarray | None:
    """`part` among the channels of a file, where their names or units say which they are."""
    names = [sensor_name(name) for name in signal.channels]
    units = channel_units(signal.units, signal.channels)
    pattern = _NAMES.get(part.signal, re.escape(part.signal) + ".*")
    for tells in (
        [bool(re.fullmatch(pattern, name)) for name in names],
        [bool(unit and part.units) and in_unit(unit, part) is not None for unit in units],
    ):
        found = np.flatnonzero(tells)
        if columns := columns_for(part, [signal.channels[column] for column in found], keep_order):
            return taken_as(part, signal, found[columns].tolist())
    return None
