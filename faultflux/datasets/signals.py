"""Choosing the runs, signals and channels of a dataset that a model may use."""

import functools
from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np

from faultflux.errors import InputError, suggest
from faultflux.store.attributes import plain_attrs

MAIN_SIGNALS = ("current", "vibration")  # what a recording can be imported as


def usable_runs(file: h5py.File) -> tuple[dict[str, Any], ...]:
    """Every run but those at a point that their motor failed in another class: the gap would be a cue."""

    def point(attrs: Any) -> tuple[str, str]:
        return str(attrs.get("motor")), str(attrs.get("operating_point"))

    failed = {point(run.attrs) for run in file.get("failed", {}).values() if "operating_point" in run.attrs}
    runs = [plain_attrs(group) | {"name": name} for name, group in file["runs"].items()]
    for run in runs:
        if "label" not in run or not run.get("sample_rate", 0) > 0:
            raise InputError(f"{file.filename}: run '{run['name']}' needs a label and a positive sample_rate")
    usable = tuple(run for run in runs if point(run) not in failed)
    if not usable:
        raise InputError(f"{file.filename}: holds no run at a point that its motor reached in every class")
    return usable


def choose_signals(
    file: h5py.File, runs: Sequence[dict[str, Any]], wanted: str | Sequence[str] | None, prefer: str
) -> list[str]:
    groups = [file["runs"][run["name"]] for run in runs]

    @functools.cache
    def usable(name: str) -> bool:
        return all(name in group and group[name].attrs.get("measurable", True) for group in groups)

    if not wanted:
        names = [next(filter(usable, (prefer, *MAIN_SIGNALS)), prefer)]
    else:
        names = list(dict.fromkeys([wanted] if isinstance(wanted, str) else wanted))
    if names == ["all"]:
        names = list(filter(usable, dict.fromkeys([*MAIN_SIGNALS, *groups[0]]))) or [prefer]
    for name in names:
        if not usable(name):
            known = list(filter(usable, groups[0]))
            hint = suggest(name, known) if known else "the runs share none"
            raise InputError(f"{file.filename}: signal '{name}' is not measurable in every run; {hint}")
    return names


def _description(array: h5py.Dataset) -> dict[str, Any]:
    return {"units": array.attrs.get("units", ""), "channels": np.asarray(array.attrs["channels"]).tolist()}


def choose_channels(
    file: h5py.File, runs: Sequence[dict[str, Any]], signal: str, wanted: Sequence[str] | None
) -> tuple[tuple[str, ...], str, list[list[int]]]:
    """The channels' names, their unit, and their columns in each run."""
    described = [_description(file[f"runs/{run['name']}/{signal}"]) for run in runs]
    units = sorted({str(attrs.get("units", "")) for attrs in described} - {""})
    if len(units) > 1:
        raise InputError(f"{file.filename}: '{signal}' comes in {' and '.join(units)}; convert to one unit")
    first = list(described[0]["channels"])
    chosen = list(range(len(first))) if wanted is None else []
    for channel in map(str, wanted or ()):
        if channel in first:
            chosen.append(first.index(channel))
        elif channel.isdecimal() and 1 <= int(channel) <= len(first):
            chosen.append(int(channel) - 1)
        else:
            raise InputError(f"{file.filename}: no channel '{channel}'; {suggest(channel, first)}")
    names = tuple(first[column] for column in chosen)
    columns = []
    for run, attrs in zip(runs, described):
        own = list(attrs["channels"])
        if wanted is None and len(own) != len(first) or not set(names) <= set(own) and len(own) != len(first):
            raise InputError(
                f"{file.filename}: run '{run['name']}' has the channels {own}, but '{runs[0]['name']}' has "
                f"{first}; name those that they share with --channels"
            )
        by_name = own != first and set(names) <= set(own)  # names may also differ from file to file
        columns.append([own.index(name) for name in names] if by_name else chosen)
    return names, "".join(units), columns
