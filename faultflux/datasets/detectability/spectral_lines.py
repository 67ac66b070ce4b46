"""The sampled runs as a table: for each signal, the amplitude and the noise of each spectral line."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import h5py
import numpy as np

from faultflux.datasets.detectability.excerpts import (
    LEAST_TURNS,
    Excerpt,
    SharedSignal,
    read_excerpts,
    run_numbers,
    shared_signals,
)
from faultflux.datasets.detectability.sampling import SampledRun
from faultflux.datasets.spectra import (
    is_three_phase,
    order_spectrum,
    short_spectra,
    space_vector,
    whole_turns,
)
from faultflux.store.dataset import run_attributes, stored_study

SEGMENT = 256  # samples at the lowest rate
HIGHEST_ORDER = 120
RESOLUTION = 2e-5  # of a signal's amplitude: the least noise, so that ideal sensors do not reveal rounding
REPEATABILITY = 3e-4  # likewise, where a run's halves share what its starting angle does to the dead time

Spectra = dict[str, list[np.ndarray]]  # by signal: amplitudes and noise powers, as (2, channels, lines)


class SpectralLines(NamedTuple):
    """One signal. The arrays are (rows, channels, lines); amplitudes by angle are complex."""

    amplitude: np.ndarray
    noise: np.ndarray  # rms
    places: np.ndarray  # (lines,) orders, or Hz
    channels: tuple[str, ...]  # "" is the space vector


class LineTable(NamedTuple):
    """A row is an excerpt of one run. A class with a single motor or recording has two for each run."""

    label: np.ndarray
    fold: np.ndarray
    point: np.ndarray
    severity: np.ndarray  # NaN where a run states none
    signals: dict[str, list[SpectralLines]]
    by_angle: bool
    halved: frozenset[str]  # the classes whose folds are the halves of their runs
    runs: int
    seconds: float  # of a row, the median
    units: dict[str, str]  # by signal
    point_names: dict[int, str]  # empty where runs state no operating point


def read_line_table(
    file: h5py.File, sampled: Sequence[SampledRun], wanted: Sequence[str] | None
) -> LineTable:
    shared, folds = shared_signals(file, sampled, wanted), defaultdict(set)
    for run in sampled:
        folds[run.label].add(run.fold)
    halved = frozenset(label for label in folds if len(folds[label]) == 1)

    def analysed(analyse: Callable[[Excerpt], Spectra | None]) -> list[tuple]:
        return [
            (*excerpt.run, excerpt.severity, min(map(len, excerpt.arrays.values())) / excerpt.rate, found)
            for excerpt in read_excerpts(file, sampled, shared, halved)
            if (found := analyse(excerpt))
        ]

    rows, step = analysed(_by_angle) if "angle" in shared else [], 1.0
    by_angle = bool(shared.pop("angle", None)) and len({row[1] for row in rows}) >= min(2, len(folds))
    if sampled and not by_angle:  # there is no angle, or the rotor hardly turns
        step = min(run_numbers(file, run, b"sample_rate")[0] for run in sampled) / SEGMENT
        rows = analysed(lambda excerpt: _in_time(excerpt, step))
    names, label, fold, point, severity, seconds = (np.array([row[k] for row in rows]) for k in range(6))
    varied = any(stored_study(file).get("variation", {}).values())
    least = REPEATABILITY if varied and halved == set(folds) else RESOLUTION
    signals = {
        name: _stacked(name, shared[name], [row[6][name] for row in rows], step, least)
        for name in shared
        if rows
    }
    length = float(np.median(seconds)) if rows else 0.0
    units = {name: signal.units for name, signal in shared.items()}
    point_names = {
        place: str(run_attributes(file, name, ["operating_point"]).get("operating_point", ""))
        for place, name in {run.point: run.name for run in sampled}.items()
    }
    return LineTable(
        label, fold, point, severity, signals, by_angle, halved, len(set(names)), length, units, point_names
    )


def _by_angle(excerpt: Excerpt) -> Spectra | None:
    """The noise is what lies between the orders, or with too few turns, on them: most are empty."""
    if not (turns := whole_turns(excerpt.arrays.pop("angle"))):
        return None
    highest, found = min(turns.highest_order, HIGHEST_ORDER), {}
    for name, values in excerpt.arrays.items():
        signed = is_three_phase(name, values)
        orders = np.arange(-highest * signed, highest + 1)
        spectrum = order_spectrum(space_vector(values) if signed else values, turns)
        between = (
            np.arange(2, turns.revolutions - 1) if turns.revolutions >= LEAST_TURNS else np.zeros(1, int)
        )
        noise = (abs(spectrum[:, turns.revolutions * orders[:, None] + between]) ** 2).mean(axis=2)
        lines = spectrum[:, turns.revolutions * orders] * np.exp(-1j * orders * turns.first_angle)
        found[name] = [np.array([lines, noise], np.complex64)]
    return found


def _in_time(excerpt: Excerpt, step: float) -> Spectra | None:
    """Bands `step` Hz apart at any rate. Their noise is how much they move within the recording."""
    length, highest, found = round(excerpt.rate / step), int(0.4 * SEGMENT), {}
    for name, values in excerpt.arrays.items():
        if len(values) < 1.5 * length:
            return None
        parts = [short_spectra(values, length)[..., : highest + 1]]
        if is_three_phase(name, values):
            parts.append(short_spectra(space_vector(values), length)[..., np.arange(-highest, highest + 1)])
        found[name] = [np.array([part.mean(axis=0), part.var(axis=0, ddof=1) / len(part)]) for part in parts]
    return found


def _stacked(
    name: str, signal: SharedSignal, rows: list[list[np.ndarray]], step: float, least: float
) -> list[SpectralLines]:
    stacked = []
    for part in zip(*rows):
        signed = len(signal.channels) == 3 and part[0].shape[1] == 1
        count = min(row.shape[2] for row in part)  # the fastest run has the fewest orders
        starts = [(row.shape[2] - count) // 2 * signed for row in part]
        amplitude, power = np.stack([row[..., at : at + count] for row, at in zip(part, starts)], axis=1)
        power = power.real
        if np.iscomplexobj(amplitude):  # the median of five orders passes over a strong line's skirts
            padded = np.pad(power, ((0, 0), (0, 0), (2, 2)), "reflect")
            power = np.sort(np.lib.stride_tricks.sliding_window_view(padded, 5, axis=2))[..., 2]
        floor = least**2 * (abs(amplitude) ** 2).sum(axis=2, keepdims=True) + 1e-30
        noise, channels = np.sqrt(np.maximum(power, floor)), ("",) if signed else signal.channels
        if name == "group_voltage":  # which group a fault is near differs from motor to motor
            amplitude = np.stack([abs(amplitude).mean(axis=1), abs(amplitude).std(axis=1)], axis=1)
            noise, channels = noise.mean(axis=1, keepdims=True).repeat(2, axis=1), ("mean", "imbalance")
        places = step * (np.arange(count) - count // 2 * signed)
        stacked.append(SpectralLines(amplitude, noise, places, channels))
    return stacked
