"""Choosing the runs, signals and channels of a dataset that a model may use."""

import functools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import h5py

from faultflux.errors import InputError, suggest
from faultflux.store.attributes import array_description
from faultflux.store.channels import chosen_columns, columns_by_name
from faultflux.store.dataset import run_attributes

MAIN_SIGNALS = ("current", "vibration")  # what a recording can be imported as


def usable_runs(file: h5py.File) -> tuple[dict[str, Any], ...]:
    """Every run but those at a point that their motor failed in another class: the gap would be a cue."""

    def point(attrs: Any) -> tuple[str, str]:
        return str(attrs.get("motor")), str(attrs.get("operating_point"))

    failed = {point(run.attrs) for run in file.get("failed", {}).values() if "operating_point" in run.attrs}
    runs = [run_attributes(file, name) | {"name": name} for name in file["runs"]]
    for run in runs:
        if "label" not in run or not isinstance(rate := run.get("sample_rate"), int | float) or not rate > 0:
            raise InputError(f"{file.filename}: run '{run['name']}' needs a label and a positive sample_rate")
    usable = tuple(run for run in runs if point(run) not in failed)
    if not usable:
        raise InputError(f"{file.filename}: holds no run at a point that its motor reached in every class")
    return usable


def choose_signals(
    source: str, groups: Sequence[h5py.Group], wanted: str | Sequence[str] | None, prefer: str
) -> list[str]:
    """The `wanted` signals of these runs, or "all"; without any, `prefer` or else current or vibration."""

    @functools.cache
    def usable(name: str) -> bool:
        return all(name in group and array_description(group[name]).measurable for group in groups)

    if not wanted:
        names = [next(filter(usable, (prefer, *MAIN_SIGNALS)), prefer)]
    else:
        names = list(dict.fromkeys([wanted] if isinstance(wanted, str) else wanted))
    if names == ["all"]:
        names = list(filter(usable, dict.fromkeys([*MAIN_SIGNALS, *groups[0]]))) or [prefer]
    for name in names:
        if not usable(name):
            raise unusable_signal(source, name, list(filter(usable, groups[0])))
    return names


def unusable_signal(source: str, name: str, usable: Collection[str]) -> InputError:
    """The error for a signal that is none of the `usable` ones."""
    hint = suggest(name, usable) if usable else "the runs share none"
    return InputError(f"{source}: signal '{name}' is not measurable in every run; {hint}")


def choose_channels(
    source: str, runs: Mapping[str, h5py.Group], signal: str, wanted: Sequence[str | int] | None
) -> tuple[tuple[str, ...], str, list[list[int]]]:
    """The channels' names, their unit, and their columns in each run."""
    described = [array_description(group[signal]) for group in runs.values()]
    units = sorted({attrs.units for attrs in described} - {""})
    if len(units) > 1:
        raise InputError(f"{source}: '{signal}' comes in {' and '.join(units)}; convert to one unit")
    first = list(described[0].channels)
    chosen = list(range(len(first))) if wanted is None else chosen_columns(wanted, first, source)
    names = tuple(first[column] for column in chosen)
    distinct, columns = list(dict.fromkeys(names)), []
    for run, attrs in zip(runs, described):
        own = list(attrs.channels)
        by_name = columns_by_name(distinct, own) if own != first else None
        if len(own) != len(first) and (wanted is None or by_name is None):
            raise InputError(
                f"{source}: run '{run}' has the channels {own}, but '{next(iter(runs))}' has "
                f"{first}; name those that they share with --channels"
            )
        columns.append([by_name[distinct.index(name)] for name in names] if by_name else chosen)
    return names, "".join(units), columns
