"""Sliding windows over one measurable signal of a dataset, read from disk when they are needed.

    windows = load_windows("data.h5", length=256)
    signals, labels, groups = windows.arrays()      # for scikit-learn
    some = windows[windows.attribute("load") == 5]  # a selection; nothing is read yet
    for batch in some.batches(): ...                # (n, channels, length), float32

A `Windows` holds an index and no open file, so it can be pickled and shared with workers.
"""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from faultflux.datasets.sample_reader import SampleReader, common_rate
from faultflux.datasets.store import open_dataset, plain_attrs
from faultflux.errors import InputError, suggest

_ENOUGH_WINDOWS = 2000  # the default hop shrinks until a small dataset gives this many


@dataclass(frozen=True)
class Windowing:
    """How windows were cut. A model keeps this, so that new recordings can be cut alike."""

    signal: str
    channels: tuple[str, ...]
    units: str
    length: int  # samples
    hop: int  # samples
    sample_rate: float  # Hz
    bandwidth: float | None = None  # Hz; the low-pass filter that recordings of mixed rates went through


@dataclass(frozen=True, eq=False)
class Windows:
    path: Path
    windowing: Windowing
    classes: tuple[str, ...]
    runs: tuple[dict[str, Any], ...]  # each run's attributes and its `name`; a selection keeps them all
    study: dict[str, Any] | None  # None for measured recordings
    run: np.ndarray  # for each window, its place in `runs`
    start: np.ndarray  # for each window, its first sample
    labels: np.ndarray  # for each window, its place in `classes`
    reader: SampleReader

    def __len__(self) -> int:
        return len(self.run)

    def __getitem__(self, selection: np.ndarray | slice | Sequence[int]) -> "Windows":
        """The windows at these indices, or under this mask."""
        return dataclasses.replace(
            self, run=self.run[selection], start=self.start[selection], labels=self.labels[selection]
        )

    def joined(self, *others: "Windows") -> "Windows":
        """These windows followed by other selections of the same dataset."""
        run, start, labels = map(np.concatenate, zip(*((w.run, w.start, w.labels) for w in (self, *others))))
        return dataclasses.replace(self, run=run, start=start, labels=labels)

    def read(self) -> np.ndarray:
        """All these windows, as (n, channels, length) in float32."""
        values = self.reader.read(self.run, self.start, self.windowing.length)
        if not (finite := np.isfinite(values).all(axis=(1, 2))).all():
            name = self.runs[self.run[finite.argmin()]]["name"]
            raise InputError(f"{self.path}: /runs/{name}/{self.windowing.signal} holds a NaN or an infinity")
        return values

    def batches(self, size: int = 256) -> Iterator[np.ndarray]:
        """The windows in order, `size` at a time."""
        for first in range(0, len(self), size):
            yield self[first : first + size].read()

    def run_values(self, key: str) -> list[Any]:
        """An attribute of each of `runs`, or None where a run lacks it. `run` is the run's name."""
        known = {"run", *(name for run in self.runs for name in run)}
        if key not in known:
            raise InputError(f"{self.path}: no run has the attribute '{key}'; {suggest(key, sorted(known))}")
        values = [run.get("name" if key == "run" else key) for run in self.runs]
        return [str(value) if isinstance(value, list) else value for value in values]

    def attribute(self, key: str) -> np.ndarray:
        """For each window, an attribute of its run."""
        return np.array(self.run_values(key))[self.run]

    @property
    def generated(self) -> bool:
        return self.study is not None

    @property
    def default_grouping(self) -> str:
        """What an honest split keeps whole: `motor`, or `run` for recordings that name no motors."""
        named = {str(run.get("motor", "")) for run in self.runs} - {""}
        return "motor" if self.generated or named else "run"

    def groups(self, by: str | None = None) -> np.ndarray:
        """For each window, the number of its motor, run or other attribute value. Unknown is one value."""
        values = [str(value) for value in self.run_values(by or self.default_grouping)]
        return np.unique(values, return_inverse=True)[1][self.run]

    def arrays(self, groups: str | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """X, y and groups for scikit-learn. X is (n, channels, length), and y indexes `classes`."""
        return self.read(), self.labels, self.groups(groups)

    def balanced(self, count: int, rng: np.random.Generator) -> "Windows":
        """About `count` windows in random order, as many of each class. A short class is repeated."""
        present = np.unique(self.labels)
        each = max(1, count // len(present))
        picks = [np.resize(rng.permutation(np.flatnonzero(self.labels == label)), each) for label in present]
        return self[rng.permutation(np.concatenate(picks))]


def load_windows(
    path: str | Path,
    length: int = 500,
    hop: int | None = None,
    signal: str | None = None,
    channels: Sequence[str] | None = None,
    prefer: str = "current",
) -> Windows:
    """Index the windows of a dataset.

    `signal` must be measurable and in every run; left out, it is `prefer`, or else the other of current and
    vibration. `channels` are names, or positions from 1. `hop` defaults to half a window, and to as little
    as a sixteenth for a small dataset. Runs of mixed rates are filtered alike and taken at the lowest rate.
    """
    for key, value, least in (("window", length, 2), ("hop", hop, 1)):
        if value is not None and value < least:
            raise InputError(f"{key}: must be at least {least}, not {value}")
    with open_dataset(path) as file:
        runs = _usable_runs(file)
        signal = _choose_signal(file, runs, signal, prefer)
        names, units, columns = _choose_channels(file, runs, signal, channels)
        rates = [float(run["sample_rate"]) for run in runs]
        rate, bandwidth = common_rate(rates)
        arrays = [f"runs/{run['name']}/{signal}" for run in runs]
        reader = SampleReader(file, arrays, columns, rates)
        study = json.loads(file.attrs["study"]) if "study" in file.attrs else None
    first = np.ceil([run.get("onset", 0) * rate if study else 0 for run in runs]).astype(int)
    usable = reader.samples - first  # before its fault sets in, a run does not match its label
    spare = usable - length
    if spare.min() < 0:
        raise InputError(
            f"{path}: run '{runs[spare.argmin()]['name']}' has {usable.min()} samples at "
            f"{rate:g} Hz, fewer than one window of {length}; choose a shorter --window"
        )
    hop = hop or int(np.clip(spare.sum() // _ENOUGH_WINDOWS, max(1, length // 16), length // 2))
    counts = spare // hop + 1
    run = np.repeat(np.arange(len(runs), dtype=np.int32), counts)
    start = first[run] + hop * (np.arange(len(run)) - (np.cumsum(counts) - counts)[run])
    classes, labels = np.unique([str(attrs["label"]) for attrs in runs], return_inverse=True)
    windowing = Windowing(signal, names, units, int(length), int(hop), rate, bandwidth)
    return Windows(
        Path(path), windowing, tuple(classes.tolist()), runs, study, run, start, labels[run], reader
    )


def _usable_runs(file: h5py.File) -> tuple[dict[str, Any], ...]:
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


def _choose_signal(file: h5py.File, runs: Sequence[dict[str, Any]], signal: str | None, prefer: str) -> str:
    groups = [file["runs"][run["name"]] for run in runs]

    def usable(name: str) -> bool:
        return all(name in group and group[name].attrs.get("measurable", True) for group in groups)

    for name in [signal] if signal else [prefer, "current", "vibration"]:
        if usable(name):
            return name
    known = [name for name in groups[0] if usable(name)]
    hint = suggest(signal or prefer, known) if known else "the runs share none"
    raise InputError(f"{file.filename}: signal '{signal or prefer}' is not measurable in every run; {hint}")


def _choose_channels(
    file: h5py.File, runs: Sequence[dict[str, Any]], signal: str, wanted: Sequence[str] | None
) -> tuple[tuple[str, ...], str, list[list[int]]]:
    """The channels' names, their unit, and their columns in each run."""
    described = [plain_attrs(file["runs"][run["name"]][signal]) for run in runs]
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
