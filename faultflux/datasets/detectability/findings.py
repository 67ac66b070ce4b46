"""Sampled runs -> spectral lines -> each fault against the healthy class, and each class against each."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from json import JSONDecodeError
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from faultflux.datasets.detectability.contrast import Moments, error_rate, moments, shifts
from faultflux.datasets.detectability.lines import Lines, Table, read_table
from faultflux.datasets.detectability.sampling import healthy_class, pick_runs
from faultflux.errors import InputError, suggest
from faultflux.store.dataset import open_dataset

CLEAR = 3.0  # times the noise, and the scatter, from which a fault counts as detectable
INSEPARABLE = 0.25  # the error from which two classes count as one; a coin's is 0.5
_SECOND_TRY = 0.05  # the error that phases must beat; two tries at INSEPARABLE would double the luck
_MOST_SEVERITIES = 24
_MOST_RUNS = 1000
_QUICK_RUNS = 120


class Line(NamedTuple):
    """How far a fault moves the spectral line on which it shows best."""

    ratio: float  # to the yardstick; 0 if the shift does not hold from motor to motor
    channel: str  # "" for the space vector of three phases
    place: float  # an order of the rotation, or Hz
    by_severity: dict[float, float]  # the ratio at each severity of a sweep

    @property
    def smallest_severity(self) -> float | None:
        """From which on every severity of the sweep is clear."""
        clear = itertools.takewhile(lambda s: self.by_severity[s] >= CLEAR, sorted(self.by_severity)[::-1])
        return min(clear, default=None) if self.ratio else None


class Visibility(NamedTuple):
    """One class in one signal."""

    label: str
    signal: str
    noise: Line  # against the noise of a line; never less than `scatter`
    scatter: Line | None  # against its deviation between healthy motors, noise included; None for one motor

    @property
    def detectable(self) -> bool:
        return (self.scatter or self.noise).ratio >= CLEAR

    @property
    def smallest_severity(self) -> float | None:
        return (self.scatter or self.noise).smallest_severity


class Pair(NamedTuple):
    first: str
    second: str
    error: float  # of telling them apart on an unseen motor, from 0 to 0.5

    @property
    def separable(self) -> bool:
        return self.error < INSEPARABLE


@dataclass(frozen=True)
class Detectability:
    classes: tuple[str, ...]  # those examined
    healthy: str | None  # without one there are only `pairs`
    faults: tuple[Visibility, ...]
    pairs: tuple[Pair, ...]
    by_angle: bool  # lines are orders of the rotation, or else bands in Hz
    runs: int  # that were read
    folds: int  # motors, or groups of recordings, held out in turn; 1 if runs had to be halved instead
    seconds: float  # of each run

    @property
    def inseparable(self) -> list[Pair]:
        return [pair for pair in self.pairs if not pair.separable]

    @property
    def error_floor(self) -> float:
        """The error over equally likely classes that the inseparable pairs alone cause."""
        odds = dict.fromkeys(self.classes, 0.0)
        for first, second, error in self.inseparable:
            for label in (first, second):
                odds[label] += error / (1 - error)
        return sum(each / (1 + each) for each in odds.values()) / max(len(odds), 1)


def detectability(
    path: str | Path,
    signals: Sequence[str] | None = None,
    healthy: str | None = None,
    most_runs: int = _MOST_RUNS,
) -> Detectability:
    """Judge about `most_runs` runs by the named `signals`, or by all that are measurable.

    `healthy` is the class that faults are compared with, if it is not evident.
    """
    table, evident = _read(path, signals, most_runs, _MOST_SEVERITIES)
    classes = tuple(dict.fromkeys(table.label.tolist()))
    if healthy is not None and healthy not in classes:
        raise InputError(f"{path}: no class '{healthy}'; {suggest(healthy, classes)}")
    healthy = evident if healthy is None else healthy
    with threadpool_limits(1):
        faults = tuple(found for name in table.signals if healthy for found in _faults(table, healthy, name))
        pairs = tuple(_pairs(table))
    folds = len({fold for label, fold in zip(table.label, table.fold) if label not in table.halved}) or 1
    return Detectability(classes, healthy, faults, pairs, table.by_angle, table.runs, folds, table.seconds)


def inseparable_classes(path: str | Path) -> list[Pair]:
    """The pairs of classes that no measurable signal tells apart. More is read only if in doubt."""
    if all(pair.separable for pair in _pairs(_read(path, None, _QUICK_RUNS, 1)[0])):
        return []
    return detectability(path).inseparable


def _read(
    path: str | Path, signals: Sequence[str] | None, runs: int, severities: int
) -> tuple[Table, str | None]:
    with open_dataset(path) as file:
        try:
            table = read_table(file, pick_runs(file, runs, severities), signals)
        except (LookupError, OSError, JSONDecodeError) as error:
            raise InputError(f"{path}: is damaged ({error})") from None
        return table, healthy_class(file, list(dict.fromkeys(table.label.tolist())))


def _columns(parts: Sequence[Lines]) -> tuple[np.ndarray, np.ndarray]:
    """Amplitudes and noise, as (rows, lines)."""
    amplitude = np.hstack([part.amplitude.reshape(len(part.amplitude), -1) for part in parts])
    return amplitude, np.hstack([part.noise.reshape(len(part.noise), -1) for part in parts])


def _of_rows(table: Table, rows: np.ndarray, values: np.ndarray, noise: np.ndarray) -> Moments:
    shape = max(table.fold.max() + 1, 2), table.point.max() + 1
    return moments(values[rows], noise[rows], table.fold[rows], table.point[rows], shape)


def _faults(table: Table, healthy: str, signal: str) -> Iterator[Visibility]:
    parts = table.signals[signal]
    amplitude, noise = _columns(parts)
    names = [(channel, float(place)) for part in parts for channel in part.channels for place in part.places]
    sound = _of_rows(table, table.label == healthy, magnitude := abs(amplitude), noise)

    for label in dict.fromkeys(table.label[table.label != healthy].tolist()):
        rows = table.label == label
        if not (whole := shifts(sound, _of_rows(table, rows, magnitude, noise))):
            continue
        over_noise, over_scatter = lines = [Line(each.ratio, *names[each.line], {}) for each in whole]
        levels = np.unique(table.severity[rows & np.isfinite(table.severity)]).tolist()
        for level in levels if len(levels) > 1 else ():
            at_level = rows & (table.severity == level)
            own = None
            if len(set(table.fold[at_level])) > 1:  # a severity that several motors have chooses its own line
                own = shifts(sound, _of_rows(table, at_level, magnitude, noise))
            for place, (line, each) in enumerate(zip(lines, whole)):
                if len(shared := each.by_row[at_level[rows] & np.isfinite(each.by_row)]):
                    line.by_severity[level] = own[place].ratio if own else max(float(shared.mean()), 0.0)
        yield Visibility(label, signal, over_noise, None if healthy in table.halved else over_scatter)


def _pairs(table: Table) -> Iterator[Pair]:
    """By magnitudes, since a fault may lie anywhere. Failing that by phases, which tell where it lies."""
    if not table.signals:
        return
    amplitude, noise = _columns([part for parts in table.signals.values() for part in parts])
    level = np.maximum(abs(amplitude), noise)
    # A root evens out the scatter of weak and strong lines. Recordings at mixed speeds need a stronger one.
    power = 0.5 if table.by_angle else 0.125
    root = level**power

    @cache
    def of_class(label: str, phases: bool) -> Moments:
        if phases:
            return _of_rows(
                table, table.label == label, np.hstack([amplitude.real, amplitude.imag]), np.tile(noise, 2)
            )
        return _of_rows(table, table.label == label, root, power * root * (noise / level))

    for first, second in itertools.combinations(dict.fromkeys(table.label.tolist()), 2):
        error = error_rate(of_class(first, False), of_class(second, False))
        if error is not None:
            if error >= INSEPARABLE and table.by_angle:
                by_phases = error_rate(of_class(first, True), of_class(second, True))
                error = by_phases if by_phases is not None and by_phases < _SECOND_TRY else error
            yield Pair(first, second, round(error, 4))
