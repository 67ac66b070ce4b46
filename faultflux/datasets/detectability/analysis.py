"""Sampled runs -> spectral lines -> each fault against the healthy class, and each class against each."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from json import JSONDecodeError
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from faultflux.argument_types import checked_arguments
from faultflux.datasets.detectability.results import (
    INSEPARABLE,
    BestLine,
    ClassPair,
    Detectability,
    Visibility,
    first_to_show,
)
from faultflux.datasets.detectability.sampling import sample_runs
from faultflux.datasets.detectability.separation import ClassStatistics, class_statistics, error_rate, shifts
from faultflux.datasets.detectability.signature import sweep_signature
from faultflux.datasets.detectability.spectral_lines import LineTable, SpectralLines, read_line_table
from faultflux.datasets.ground_truth import healthy_class
from faultflux.errors import InputError, suggest
from faultflux.store.dataset import open_dataset, stored_study

_SECOND_TRY = 0.05  # the error that phases must beat; two tries at INSEPARABLE would double the luck
_MOST_SEVERITIES = 24
_MOST_RUNS = 1000
_QUICK_RUNS = 120


@checked_arguments
def detectability(
    path: str | Path,
    signals: Sequence[str] | None = None,
    healthy: str | None = None,
    most_runs: int = _MOST_RUNS,
) -> Detectability:
    """Find what the measurable signals show of each fault, before any training.

    Each class's spectral lines are compared with the healthy class's, and each two classes are told apart by
    Fisher's linear discriminant. Lines are chosen without the motor on which they are scored.

    Parameters
    ----------
    path : str or Path
        The dataset.
    signals : sequence of str, optional
        By default, all that are measurable in every run.
    healthy : str, optional
        The class that faults are compared with. By default it is the study's first class without a fault, or
        the recordings' class that is named "healthy", "normal" or the like.
    most_runs : int
        About how many runs to read.

    Returns
    -------
    Detectability
    """
    table, evident = _read(path, signals, most_runs, _MOST_SEVERITIES)
    classes = tuple(dict.fromkeys(table.label.tolist()))
    if healthy is not None and healthy not in classes:
        raise InputError(f"{path}: no class '{healthy}'; {suggest(healthy, classes)}")
    healthy = evident if healthy is None else healthy
    with threadpool_limits(1):
        faults = tuple(found for name in table.signals if healthy for found in _faults(table, healthy, name))
        pairs = tuple(_pairs(table, faults))
    folds = len({fold for label, fold in zip(table.label, table.fold) if label not in table.halved}) or 1
    return Detectability(classes, healthy, faults, pairs, table.by_angle, table.runs, folds, table.seconds)


@checked_arguments
def inseparable_classes(path: str | Path) -> list[ClassPair]:
    """Find the pairs of classes that no measurable signal tells apart.

    It reads 120 runs, and calls `detectability` only if those leave a doubt.

    Parameters
    ----------
    path : str or Path
        The dataset.

    Returns
    -------
    list of ClassPair
        Those with an error of 0.25 or more.
    """
    if all(pair.separable for pair in _pairs(_read(path, None, _QUICK_RUNS, 1)[0])):
        return []
    return detectability(path).inseparable


def _read(
    path: str | Path, signals: Sequence[str] | None, runs: int, severities: int
) -> tuple[LineTable, str | None]:
    with open_dataset(path) as file:
        try:
            table = read_line_table(file, sample_runs(file, runs, severities), signals)
        except (LookupError, OSError, JSONDecodeError) as error:
            raise InputError(f"{path}: is damaged ({error})") from None
        return table, healthy_class(stored_study(file), list(dict.fromkeys(table.label.tolist())))


def _columns(parts: Sequence[SpectralLines]) -> tuple[np.ndarray, np.ndarray]:
    """Amplitudes and noise, as (rows, lines)."""
    amplitude = np.hstack([part.amplitude.reshape(len(part.amplitude), -1) for part in parts])
    return amplitude, np.hstack([part.noise.reshape(len(part.noise), -1) for part in parts])


def _statistics(table: LineTable, rows: np.ndarray, values: np.ndarray, noise: np.ndarray) -> ClassStatistics:
    shape = max(table.fold.max() + 1, 2), table.point.max() + 1
    return class_statistics(values[rows], noise[rows], table.fold[rows], table.point[rows], shape)


def _faults(table: LineTable, healthy: str, signal: str) -> Iterator[Visibility]:
    parts = table.signals[signal]
    amplitude, noise = _columns(parts)
    names = [(channel, float(place)) for part in parts for channel in part.channels for place in part.places]
    sound = _statistics(table, table.label == healthy, magnitude := abs(amplitude), noise)

    for label in dict.fromkeys(table.label[table.label != healthy].tolist()):
        rows = table.label == label
        if not (whole := shifts(sound, _statistics(table, rows, magnitude, noise))):
            continue
        over_noise, over_scatter = lines = [BestLine(each.ratio, *names[each.line], {}) for each in whole]
        levels = np.unique(table.severity[rows & np.isfinite(table.severity)]).tolist()
        for level in levels if len(levels) > 1 else ():
            at_level = rows & (table.severity == level)
            own = None
            if len(set(table.fold[at_level])) > 1:  # a severity that several motors have chooses its own line
                own = shifts(sound, _statistics(table, at_level, magnitude, noise))
            for place, (line, each) in enumerate(zip(lines, whole)):
                if len(shared := each.by_row[at_level[rows] & np.isfinite(each.by_row)]):
                    line.by_severity[level] = own[place].ratio if own else max(float(shared.mean()), 0.0)
        found = Visibility(label, signal, over_noise, None if healthy in table.halved else over_scatter)
        if over_noise.by_severity:
            found = found._replace(signature=sweep_signature(table, found, magnitude, names, sound))
        yield found


def _pairs(table: LineTable, faults: Sequence[Visibility] = ()) -> Iterator[ClassPair]:
    """By magnitudes, since a fault may lie anywhere. Failing that by phases, which tell where it lies."""
    if not table.signals:
        return
    amplitude, noise = _columns([part for parts in table.signals.values() for part in parts])
    level = np.maximum(abs(amplitude), noise)
    # A root evens out the scatter of weak and strong lines. Recordings at mixed speeds need a stronger one.
    power = 0.5 if table.by_angle else 0.125
    root = level**power
    swept = first_to_show(faults)

    @cache
    def of_class(label: str, severity: float | None, phases: bool) -> ClassStatistics:
        rows = (table.label == label) & (True if severity is None else table.severity == severity)
        if phases:
            return _statistics(table, rows, np.hstack([amplitude.real, amplitude.imag]), np.tile(noise, 2))
        return _statistics(table, rows, root, power * root * (noise / level))

    def error_at(first: tuple[str, float | None], second: tuple[str, float | None]) -> float | None:
        error = error_rate(of_class(*first, False), of_class(*second, False))
        if error is not None and error >= INSEPARABLE and table.by_angle:
            by_phases = error_rate(of_class(*first, True), of_class(*second, True))
            return by_phases if by_phases is not None and by_phases < _SECOND_TRY else error
        return error

    cases = {
        label: [(label, severity) for severity in _compared_severities(table, swept.get(label))]
        for label in dict.fromkeys(table.label.tolist())
    }
    for first, second in itertools.combinations(cases, 2):
        found = (error_at(*each) for each in dict.fromkeys(zip(cases[first], cases[second])))
        if errors := [error for error in found if error is not None]:
            yield ClassPair(first, second, round(float(np.mean(errors)), 4))


def _compared_severities(table: LineTable, sweep: Visibility | None) -> list[float | None]:
    """The smallest, middle and largest that show and that several folds have. None is the whole class.

    A sweep is meant to start where nothing shows. And as one class it is so wide on the fault's lines that
    a linear rule prefers lines of noise.
    """
    if sweep is None or sweep.smallest_severity is None:
        return [None] * 3
    rows = table.label == sweep.label
    levels = [
        level
        for level in sorted(sweep.noise.by_severity)
        if level >= sweep.smallest_severity and len(set(table.fold[rows & (table.severity == level)])) > 1
    ]
    return [levels[0], levels[len(levels) // 2], levels[-1]] if levels else [None] * 3
