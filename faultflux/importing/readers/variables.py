"""Channels among the named variables of a MAT, HDF5 or NumPy file.

A reader flattens its file to `{path: value}`, where a path is a tuple of names and a value is an array of
numbers or of text. The attributes of an array lie one level below it.
"""

import re
from collections import defaultdict

import numpy as np

from faultflux.importing.readers.cells import quantity
from faultflux.importing.readers.channel import (
    COMPLEX,
    MOST_CHANNELS,
    Channel,
    ChannelRole,
    columns_of,
    seconds_of,
)
from faultflux.importing.readers.rates import named_rate, names_rate, sole_rate
from faultflux.importing.readers.units import SECONDS, spelling, split_unit

Key = tuple[str, ...]
Variables = dict[Key, np.ndarray]

# X097_DE_time and X098_DE_time are one sensor in two recordings.
RECORDING_PREFIX = re.compile(r"(?i)(x\d{2,}|(?:run|rec|record|recording|test|trial|data)_?\d+)_(?=.)")
_CONTAINERS = ("data", "values", "value", "samples", "arr_0")
_NAME_KEYS = ("channels", "channel_names", "channelnames", "names", "columns", "name", "label", "labels")
_UNIT_KEYS = ("channel_units", "units", "unit", "unit_string")


def add_array(variables: Variables, key: Key, array: np.ndarray) -> None:
    """Add an array, or each field of an array of records."""
    if array.dtype.names == ("real", "imag"):
        variables[key] = array["real"] + 1j * array["imag"]
    elif array.dtype.names:
        for field in array.dtype.names:
            add_array(variables, (*key, field), array[field])
    elif array.dtype.kind == "S":
        variables[key] = np.char.decode(array, errors="replace")
    elif array.dtype.kind in "biufcmMU":
        variables[key] = array


def to_channels(variables: Variables, attributes: Variables | None = None) -> list[Channel]:
    series = {key: value for key, value in variables.items() if value.dtype.kind != "U" and value.size > 1}
    facts = {key: value for key, value in variables.items() if key not in series} | (attributes or {})
    texts = {
        (*key[:-1], key[-1].lower()): [text.strip() for text in value.ravel().tolist()]
        for key, value in facts.items()
        if key and value.dtype.kind == "U"
    }
    rates = _rates_by_scope(facts, {key[:depth] for key in series for depth in range(len(key) + 1)})
    channels = []
    for key, array in series.items():
        scope = next((key[:depth] for depth in range(len(key), -1, -1) if key[:depth] in rates), None)
        for channel in _channels_of(key, array, texts):
            channel.rate = None if scope is None else sole_rate(rates[scope])
            channels.append(channel)
    return channels


def _rates_by_scope(facts: Variables, holders: set[Key]) -> dict[Key, list[float]]:
    """A stated rate applies within the nearest level around it that holds samples."""
    rates = defaultdict(list)
    for key, value in facts.items():
        if not key or value.size != 1 or value.dtype.kind not in "iufU" or not names_rate(key[-1]):
            continue
        number = quantity(str(value.ravel()[0]).strip(), ".")  # as text, a float32 keeps its short form
        unit = facts.get((*key, "units"), facts.get((*key, "unit"), np.array([""])))
        if number and (rate := named_rate(key[-1], number[0], number[1] or "".join(map(str, unit.flat)))):
            scope = next((key[:depth] for depth in range(len(key), 0, -1) if key[:depth] in holders), ())
            rates[scope].append(rate)
    return rates


def _channels_of(key: Key, array: np.ndarray, texts: dict[Key, list[str]]) -> list[Channel]:
    parent, leaf = key[:-1], key[-1] if key else ""
    array = np.squeeze(array)
    if array.ndim == 2 and array.shape[0] < array.shape[1]:
        array = array.T  # there are more samples than channels
    if array.ndim > 2 or (array.ndim == 2 and array.shape[1] > MOST_CHANNELS):
        problem = f"its shape is {array.shape}; a recording is samples by at most {MOST_CHANNELS} channels"
        return [
            Channel(leaf, np.broadcast_to(np.nan, max(array.shape)), group="/".join(parent), problem=problem)
        ]
    width = array.shape[1] if array.ndim == 2 else 1
    is_container = leaf.lower() in _CONTAINERS

    def stated(words: tuple[str, ...], counts: tuple[int, ...], beside: bool) -> list[str]:
        places = [(*key, word) for word in words] + [(*parent, f"{leaf.lower()}_{word}") for word in words]
        places += [(*parent, word) for word in words] if beside else []
        found = next((texts[place] for place in places if len(texts.get(place, ())) in counts), [""])
        return found * (width // len(found))

    names = stated(_NAME_KEYS if width > 1 or is_container else (), (width,), beside=True)
    if width > 1:
        names = texts.get((*parent, leaf.replace("_values", "_items")), names)  # as pandas stores a table
        channels = columns_of(array, group="/".join(key))
    elif names[0]:
        channels = [Channel("", array, group="/".join(parent[:-1]))]  # one of many structs with Name and Data
    else:
        prefix = RECORDING_PREFIX.match(leaf)
        channels = [Channel("", array, group="/".join((*parent, prefix[1]) if prefix else parent))]
        names = [leaf]
    own_units = stated(_UNIT_KEYS, (1, width), beside=False)
    shared_units = stated(_UNIT_KEYS, (1, width), beside=True)
    time_unit = texts.get((*parent, "time_unit"), texts.get((*parent, "time_units"), [""]))
    for channel, name, own, shared in zip(channels, names, own_units, shared_units):
        channel.name, in_name = split_unit(name)
        is_time = re.match(r"(?i)t$|time", name) and spelling(shared) not in SECONDS
        channel.unit = in_name or own or ("" if is_time else shared)
        channel.axis_unit = "".join(time_unit[:1])
        if array.dtype.kind == "c":
            channel.problem = COMPLEX
        elif array.dtype.kind in "mM":
            channel.values, channel.unit, channel.role = seconds_of(channel.values), "s", ChannelRole.TIME
    return channels
