"""Which channels of a file or run are which of a model's inputs."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from faultflux.datasets.clamp_probes import with_third
from faultflux.datasets.spectra import THREE_PHASE
from faultflux.datasets.windowing import SignalChannels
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


Columns = list[int | None]  # None for the one of three phases that had no probe


def is_three_phase(part: SignalChannels) -> bool:
    return part.signal in THREE_PHASE and len(part.channels) == 3


def columns_for(part: SignalChannels, names: Sequence[str], keep_order: bool = False) -> Columns | None:
    """The columns that hold `part`'s channels: by name, or else as they stand if they are as many."""
    spelt = partial(_short, signal=part.signal)
    if is_three_phase(part) and len(names) == 2:
        phases = list(map(spelt, part.channels))
        held = list(map(spelt, names))
        named = [held.index(phase) if phase in held else None for phase in phases]
        return named if named.count(None) == 1 else [0, 1, None]
    if keep_order and len(names) == len(part.channels):
        return list(range(len(names)))
    found = matching_columns(part.channels, names, spelt)
    return None if found is None else list(found)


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


def taken_as(part: SignalChannels, signal: Signal, columns: Columns) -> np.ndarray | None:
    """These columns in `part`'s unit, or None if one is of another quantity."""
    units = channel_units(signal.units, signal.channels)
    first = (columns.index(None) + 1) % 3 if None in columns else 0
    probed = [column for column in columns[first:] + columns[:first] if column is not None]
    if None in (factors := [in_unit(units[column], part) for column in probed]):
        return None
    values = signal.values.reshape(len(signal.values), -1)
    values = values[:, probed] * np.array(factors, np.result_type(values, np.float32))
    return np.roll(with_third(values), first, axis=1) if None in columns else values


def among(columns: Columns, places: Sequence[int]) -> Columns:
    """Columns of a selection of channels, as those of all the channels."""
    return [None if column is None else places[column] for column in columns]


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
            return taken_as(part, signal, among(columns, found.tolist()))
    return None
