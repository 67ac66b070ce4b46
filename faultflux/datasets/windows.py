"""Sliding windows over the measurable signals of a dataset, read from disk when they are needed.

    windows = load_windows("data.h5", length=256)
    signals, labels, groups = windows.arrays()      # for scikit-learn
    some = windows[windows.attribute("load") == 5]  # a selection; nothing is read yet
    for batch in some.batches(): ...                # (n, channels, length), float32

A `Windows` holds an index and no open file, so it can be pickled and shared with workers.
"""

import dataclasses
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from faultflux.datasets.sample_reader import JoinedReader, SampleReader, common_rate
from faultflux.datasets.signals import choose_channels, choose_signals, usable_runs
from faultflux.errors import InputError, suggest
from faultflux.store.dataset import open_dataset

_ENOUGH_WINDOWS = 2000  # the default hop shrinks until a small dataset gives this many


@dataclass(frozen=True)
class Part:
    """One signal of a window."""

    signal: str
    channels: tuple[str, ...]
    units: str


@dataclass(frozen=True)
class Windowing:
    """How windows were cut. A model keeps this, so that new recordings can be cut alike."""

    signal: str  # several are joined by "+"
    channels: tuple[str, ...]
    units: str
    length: int  # samples
    hop: int  # samples
    sample_rate: float  # Hz
    bandwidth: float | None = None  # Hz; the low-pass filter that recordings of mixed rates went through
    parts: tuple[Part, ...] = ()  # where a window stacks the channels of several signals

    @property
    def signals(self) -> dict[str, Part]:
        parts = self.parts or (Part(self.signal, self.channels, self.units),)
        return {part.signal: part for part in parts}

    def by_signal(self, windows: np.ndarray) -> dict[str, np.ndarray]:
        """(n, channels, length) as one such array for each signal."""
        ends = np.cumsum([len(part.channels) for part in self.signals.values()])
        return dict(zip(self.signals, np.split(windows, ends[:-1], axis=1)))

    @classmethod
    def of(cls, parts: Sequence[Part], *cutting: Any) -> "Windowing":
        """Windows of these signals; `cutting` holds the fields from `length` to `bandwidth`."""
        if len(parts) == 1:
            return cls(parts[0].signal, parts[0].channels, parts[0].units, *cutting)
        channels = tuple(f"{part.signal} {name}" for part in parts for name in part.channels)
        signal, units = "+".join(part.signal for part in parts), ", ".join(part.units for part in parts)
        return dataclasses.replace(cls(signal, channels, units, *cutting), parts=tuple(parts))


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
    reader: SampleReader | JoinedReader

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
        for signal, part in self.windowing.by_signal(values).items():
            if not (finite := np.isfinite(part).all(axis=(1, 2))).all():
                name = self.runs[self.run[finite.argmin()]]["name"]
                raise InputError(f"{self.path}: /runs/{name}/{signal} holds a NaN or an infinity")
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

    def progress(self) -> np.ndarray:
        """For each window, how far it is from the first (0) to the last (under 1) of these in its run."""
        first, last = np.full(len(self.runs), np.inf), np.zeros(len(self.runs))
        np.minimum.at(first, self.run, self.start)
        np.maximum.at(last, self.run, self.start + 1)
        return (self.start - first[self.run]) / (last - first)[self.run]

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
    length: int | Callable[[float, int], int] = 500,
    hop: int | None = None,
    signal: str | Sequence[str] | None = None,
    channels: Sequence[str] | None = None,
    prefer: str = "current",
    rate: float | None = None,
) -> Windows:
    """Index the windows of a dataset.

    `length` may be a function of the sample rate and the shortest run's samples. `signal` is one name,
    several, or "all". Each must be measurable and in every run; left out, it is `prefer`, or else the other
    of current and vibration. `channels` are names, or positions from 1, in the first signal. `hop` defaults
    to half a window, and to as little as a sixteenth for a small dataset. Runs of mixed rates are filtered
    alike and taken at the lowest rate, unless `rate` (Hz) names another.
    """
    for key, value, least in (("window", length, 2), ("hop", hop, 1)):
        if value is not None and not callable(value) and value < least:
            raise InputError(f"{key}: must be at least {least}, not {value}")
    with open_dataset(path) as file:
        runs = usable_runs(file)
        rates = [float(run["sample_rate"]) for run in runs]
        rate, bandwidth = common_rate(rates, rate)
        parts: list[Part] = []
        readers = []
        for name in choose_signals(file, runs, signal, prefer):
            names, units, columns = choose_channels(file, runs, name, None if parts else channels)
            parts.append(Part(name, names, units))
            arrays = [f"runs/{run['name']}/{name}" for run in runs]
            readers.append(SampleReader(file, arrays, columns, rates, rate, bandwidth))
        study = json.loads(file.attrs["study"]) if "study" in file.attrs else None
    reader = JoinedReader(readers) if len(readers) > 1 else readers[0]
    first = np.ceil([run.get("onset", 0) * rate if study else 0 for run in runs]).astype(int)
    usable = reader.samples - first  # before its fault sets in, a run does not match its label
    length = length(rate, int(usable.min())) if callable(length) else length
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
    windowing = Windowing.of(parts, int(length), int(hop), rate, bandwidth)
    return Windows(
        Path(path), windowing, tuple(classes.tolist()), runs, study, run, start, labels[run], reader
    )
