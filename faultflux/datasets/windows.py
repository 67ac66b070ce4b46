"""Sliding windows over the measurable signals of a dataset, read from disk when they are needed.

    windows = load_windows("data.h5", length=256)
    signals, labels, groups = windows.arrays()      # for scikit-learn
    some = windows[windows.attribute("load") == 5]  # a selection; nothing is read yet
    for batch in some.batches(): ...                # (n, channels, length), float32

A `Windows` holds an index and no open file, so it can be pickled and shared with workers.
"""

import contextlib
import dataclasses
import itertools
import json
import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from faultflux.argument_types import checked_arguments
from faultflux.datasets.pooling import dataset_names, pooled
from faultflux.datasets.resampling import common_rate
from faultflux.datasets.sample_reader import ChainedReader, JoinedReader, SampleReader
from faultflux.datasets.signals import choose_channels, choose_signals, usable_runs
from faultflux.datasets.windowing import SignalChannels, Windowing
from faultflux.errors import InputError, suggest
from faultflux.store.dataset import open_dataset

_ENOUGH_WINDOWS = 2000  # the default hop shrinks until a small dataset gives this many


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows of a dataset, which are read from disk only when they are needed.

    Indexing with a slice, a mask or a list gives a selection, which is a `Windows` too. It holds no open
    file, so it can be pickled and sent to workers.

    Attributes
    ----------
    paths : tuple of Path
        The datasets. `path` is the first.
    windowing : Windowing
        The `signal`, `channels`, `units`, `length` and `hop` (samples) and `sample_rate` (Hz) of the windows.
    classes : tuple of str
        The labels, in alphabetical order.
    runs : tuple of dict
        Each run's attributes and its `name`. A selection keeps them all.
    studies : tuple
        For each dataset, the study that generated it as a dict, or None for recordings.
    run, start, labels : ndarray of int
        For each window, its run's place in `runs`, its first sample, and its class's place in `classes`.
    """

    paths: tuple[Path, ...]
    windowing: Windowing
    classes: tuple[str, ...]
    runs: tuple[dict[str, Any], ...]
    studies: tuple[dict[str, Any] | None, ...]
    run: np.ndarray
    start: np.ndarray
    labels: np.ndarray
    reader: ChainedReader | JoinedReader

    def __repr__(self) -> str:
        cut = self.windowing
        return (
            f"<{len(self):,} windows of {cut.length} samples: {cut.signal} at {cut.sample_rate:g} Hz, from "
            f"{len(np.unique(self.run)):,} runs of {self.name}; classes {reprlib.repr(list(self.classes))}>"
        )

    @property
    def path(self) -> Path:
        return self.paths[0]

    @property
    def source(self) -> str:
        """The datasets' paths, for messages."""
        return ", ".join(map(str, self.paths))

    @property
    def name(self) -> str:
        """The datasets' file names, for results."""
        return ", ".join(path.name for path in self.paths)

    @property
    def study(self) -> dict[str, Any] | None:
        """The first dataset's study, with the classes of all. None if any holds recordings."""
        studies = [study for study in self.studies if study is not None]
        if len(studies) < len(self.studies):
            return None
        return studies[0] | {
            "classes": {k: v for study in studies for k, v in study.get("classes", {}).items()}
        }

    def __len__(self) -> int:
        return len(self.run)

    def __getitem__(self, selection: np.ndarray | slice | Sequence[int]) -> Windows:
        """The windows at these indices, or under this mask."""
        return dataclasses.replace(
            self, run=self.run[selection], start=self.start[selection], labels=self.labels[selection]
        )

    @checked_arguments
    def joined(self, *others: Windows) -> Windows:
        """These windows followed by other selections of the same dataset, which were cut alike."""
        for other in others:
            if other.reader is not self.reader:
                self._require_alike(other)
        run, start, labels = map(np.concatenate, zip(*((w.run, w.start, w.labels) for w in (self, *others))))
        return dataclasses.replace(self, run=run, start=start, labels=labels)

    def _require_alike(self, other: Windows) -> None:
        """A window is a run's number and a first sample, which mean something else in another file."""
        same_files = [*map(Path.resolve, other.paths)] == [*map(Path.resolve, self.paths)]
        if not same_files or other.run_values("run") != self.run_values("run"):
            raise InputError(
                f"{other.source}: its windows cannot be joined to those of another dataset, {self.source}; "
                "give `load_windows` a list of both instead"
            )
        for field in dataclasses.fields(Windowing):
            ours, theirs = (getattr(each.windowing, field.name) for each in (self, other))
            if ours != theirs and field.name != "hop":
                raise InputError(f"windows with {field.name} {ours} and {theirs} cannot be joined")

    def read(self) -> np.ndarray:
        """All these windows, as (n, channels, length) in float32."""
        values = self.reader.read(self.run, self.start, self.windowing.length)
        for signal, part in self.windowing.by_signal(values).items():
            if not (finite := np.isfinite(part).all(axis=(1, 2))).all():
                name = self.runs[self.run[finite.argmin()]]["name"]
                raise InputError(f"{self.source}: /runs/{name}/{signal} holds a NaN or an infinity")
        return values

    def batches(self, size: int = 256) -> Iterator[np.ndarray]:
        """The windows in order, `size` at a time."""
        for first in range(0, len(self), size):
            yield self[first : first + size].read()

    def run_values(self, key: str) -> list[Any]:
        """An attribute of each of `runs`, or None where a run lacks it. `run` is the run's name."""
        known = {"run", *(name for run in self.runs for name in run)}
        if key not in known:
            raise InputError(
                f"{self.source}: no run has the attribute '{key}'; {suggest(key, sorted(known))}"
            )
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
        named = any(run.get("is_named", str(run.get("motor", ""))) for run in self.runs)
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

    @checked_arguments
    def arrays(self, groups: str | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Read all the windows, in the form that scikit-learn takes.

        Parameters
        ----------
        groups : str, optional
            The attribute of the runs that makes a group, or "run". By default it is "motor", or "run" for
            recordings that name no motors.

        Returns
        -------
        X : ndarray of float32
            Of shape (windows, channels, length), in the signal's unit.
        y : ndarray of int
            Each window's place in `classes`.
        groups : ndarray of int
            Each window's group, for `GroupKFold` and its like.
        """
        return self.read(), self.labels, self.groups(groups)

    def balanced(self, count: int, rng: np.random.Generator) -> Windows:
        """About `count` windows in random order, as many of each class. A short class is repeated."""
        present = np.unique(self.labels)
        each = max(1, count // len(present))
        picks = [np.resize(rng.permutation(np.flatnonzero(self.labels == label)), each) for label in present]
        return self[rng.permutation(np.concatenate(picks))]


@checked_arguments
def load_windows(
    path: str | Path | Sequence[str | Path],
    length: int | Callable[[float, int], int] = 500,
    hop: int | None = None,
    signal: str | Sequence[str] | None = None,
    channels: Sequence[str | int] | None = None,
    prefer: str = "current",
    rate: float | None = None,
    bandwidth: float | None = None,
) -> Windows:
    """Cut the runs of one or several datasets into windows. No window is read yet.

    Windows start after a fault's onset. Where a motor failed to reach an operating point in one class, that
    point is left out in all, since the gap would tell the classes apart.

    Parameters
    ----------
    path : str, Path or a sequence of those
        The datasets, simulated or measured. Of several, each run has the attribute `dataset`, which is its
        file's stem, and its name and motor begin with that.
    length : int or callable
        The samples in a window, or a function of the sample rate and the shortest run's samples.
    hop : int, optional
        The samples from one window's start to the next. By default it is half a window, and as little as a
        sixteenth for a small dataset.
    signal : str or sequence of str, optional
        One name, several, or "all". Each must be measurable and in every run.
    channels : sequence of str, optional
        Names, or positions from 1, in the first signal. By default, all.
    prefer : str
        The signal to take if none is named. If the runs lack it, they give current or vibration.
    rate : float, optional
        The rate to resample to, in Hz. By default, runs of mixed rates are filtered alike and taken at the
        lowest.
    bandwidth : float, optional
        Of a low-pass filter, in Hz, if it is to be narrower than resampling needs.

    Returns
    -------
    Windows
        In the order of the datasets, and of their runs' names.
    """
    for key, value, least in (("window", length, 2), ("hop", hop, 1)):
        if value is not None and not callable(value) and value < least:
            raise InputError(f"{key}: must be at least {least}, not {value}")
    named = dataset_names(path)
    source = ", ".join(map(str, named.values()))
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(open_dataset(each)) for each in named.values()]
        stored = [usable_runs(file) for file in files]
        studies = tuple(json.loads(file.attrs["study"]) if "study" in file.attrs else None for file in files)
        runs = pooled(dict(zip(named, stored)), studies)
        rate, needed = common_rate([float(run["sample_rate"]) for run in runs], rate)
        bandwidth = min(filter(None, [needed, bandwidth]), default=None)
        opened = (file["runs"][run["name"]] for file, own in zip(files, stored) for run in own)
        groups = {run["name"]: group for run, group in zip(runs, opened)}
        parts: list[SignalChannels] = []
        readers = []
        for name in choose_signals(source, list(groups.values()), signal, prefer):
            names, units, columns = choose_channels(source, groups, name, None if parts else channels)
            parts.append(SignalChannels(name, names, units))
            readers.append(_reader(files, stored, name, columns, rate, bandwidth))
    reader = JoinedReader(readers) if len(readers) > 1 else readers[0]
    onsets = [run.get("onset", 0) if study else 0 for own, study in zip(stored, studies) for run in own]
    first = np.ceil(np.multiply(onsets, rate)).astype(int)
    usable = reader.samples - first  # before its fault sets in, a run does not match its label
    length = length(rate, int(usable.min())) if callable(length) else length
    spare = usable - length
    if spare.min() < 0:
        raise InputError(
            f"{source}: run '{runs[spare.argmin()]['name']}' has {usable.min()} samples at "
            f"{rate:g} Hz, fewer than one window of {length}; choose a shorter --window"
        )
    hop = hop or int(np.clip(spare.sum() // _ENOUGH_WINDOWS, max(1, length // 16), length // 2))
    counts = spare // hop + 1
    run = np.repeat(np.arange(len(runs), dtype=np.int32), counts)
    start = first[run] + hop * (np.arange(len(run)) - (np.cumsum(counts) - counts)[run])
    classes, labels = np.unique([str(attrs["label"]) for attrs in runs], return_inverse=True)
    windowing = Windowing.of(parts, int(length), int(hop), rate, bandwidth)
    paths = tuple(named.values())
    return Windows(paths, windowing, tuple(classes.tolist()), runs, studies, run, start, labels[run], reader)


def _reader(
    files: Sequence[h5py.File],
    stored: Sequence[Sequence[dict[str, Any]]],
    signal: str,
    columns: Sequence[list[int]],
    rate: float,
    bandwidth: float | None,
) -> ChainedReader:
    """Of these columns of a signal, in each file's stored runs."""
    readers, left = [], iter(columns)
    for file, runs in zip(files, stored):
        arrays, rates = [f"runs/{run['name']}/{signal}" for run in runs], [run["sample_rate"] for run in runs]
        readers.append(
            SampleReader(file, arrays, [*itertools.islice(left, len(runs))], rates, rate, bandwidth)
        )
    return ChainedReader(readers, len(columns[0]))
