"""The sampled runs as a table: for each signal, the amplitude and the noise of each spectral line."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import h5py
import numpy as np

from faultflux.datasets.detectability.sampling import Pick
from faultflux.datasets.detectability.stretches import (
    LEAST_TURNS,
    Source,
    Stretch,
    find_sources,
    read_stretches,
    run_numbers,
)
from faultflux.datasets.spectra import (
    is_three_phase,
    order_spectrum,
    short_spectra,
    space_vector,
    whole_turns,
)
from faultflux.store.dataset import stored_study

SEGMENT = 256  # samples at the lowest rate
HIGHEST_ORDER = 120
RESOLUTION = 2e-5  # of a signal's amplitude: the least noise, so that ideal sensors do not reveal rounding
REPEATABILITY = 3e-4  # likewise, where a run's halves share what its starting angle does to the dead time

Spectra = dict[str, list[np.ndarray]]  # by signal: amplitudes and noise powers, as (2, channels, lines)


class Lines(NamedTuple):
    """One signal. The arrays are (rows, channels, lines); amplitudes by angle are complex."""

    amplitude: np.ndarray
    noise: np.ndarray  # rms
    places: np.ndarray  # (lines,) orders, or Hz
    channels: tuple[str, ...]  # "" is the space vector


class Table(NamedTuple):
    """A row is a stretch of one run. A class with a single motor or recording has two for each run."""

    label: np.ndarray
    fold: np.ndarray
    point: np.ndarray
    severity: np.ndarray  # NaN where a run states none
    signals: dict[str, list[Lines]]
    by_angle: bool
    halved: frozenset[str]  # the classes whose folds are the halves of their runs
    runs: int
    seconds: float  # of a row, the median


def read_table(file: h5py.File, picks: Sequence[Pick], wanted: Sequence[str] | None) -> Table:
    sources, folds = find_sources(file, picks, wanted), defaultdict(set)
    for pick in picks:
        folds[pick.label].add(pick.fold)
    halved = frozenset(label for label in folds if len(folds[label]) == 1)

    def analysed(analyse: Callable[[Stretch], Spectra | None]) -> list[tuple]:
        return [
            (*stretch.pick, stretch.severity, min(map(len, stretch.arrays.values())) / stretch.rate, found)
            for stretch in read_stretches(file, picks, sources, halved)
            if (found := analyse(stretch))
        ]

    rows, step = analysed(_by_angle) if "angle" in sources else [], 1.0
    by_angle = bool(sources.pop("angle", None)) and len({row[1] for row in rows}) >= min(2, len(folds))
    if picks and not by_angle:  # there is no angle, or the rotor hardly turns
        step = min(run_numbers(file, pick, b"sample_rate")[0] for pick in picks) / SEGMENT
        rows = analysed(lambda stretch: _in_time(stretch, step))
    names, label, fold, point, severity, seconds = (np.array([row[k] for row in rows]) for k in range(6))
    varied = any(stored_study(file).get("variation", {}).values())
    least = REPEATABILITY if varied and halved == set(folds) else RESOLUTION
    signals = {
        name: _stacked(name, sources[name], [row[6][name] for row in rows], step, least)
        for name in sources
        if rows
    }
    length = float(np.median(seconds)) if rows else 0.0
    return Table(label, fold, point, severity, signals, by_angle, halved, len(set(names)), length)


def _by_angle(stretch: Stretch) -> Spectra | None:
    """The noise is what lies between the orders, or with too few turns, on them: most are empty."""
    if not (turns := whole_turns(stretch.arrays.pop("angle"))):
        return None
    highest, found = min(turns.highest_order, HIGHEST_ORDER), {}
    for name, values in stretch.arrays.items():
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


def _in_time(stretch: Stretch, step: float) -> Spectra | None:
    """Bands `step` Hz apart at any rate. Their noise is how much they move within the recording."""
    length, highest, found = round(stretch.rate / step), int(0.4 * SEGMENT), {}
    for name, values in stretch.arrays.items():
        if len(values) < 1.5 * length:
            return None
        parts = [short_spectra(values, length)[..., : highest + 1]]
        if is_three_phase(name, values):
            parts.append(short_spectra(space_vector(values), length)[..., np.arange(-highest, highest + 1)])
        found[name] = [np.array([part.mean(axis=0), part.var(axis=0, ddof=1) / len(part)]) for part in parts]
    return found


def _stacked(
    name: str, source: Source, rows: list[list[np.ndarray]], step: float, least: float
) -> list[Lines]:
    stacked = []
    for part in zip(*rows):
        signed = len(source.channels) == 3 and part[0].shape[1] == 1
        count = min(row.shape[2] for row in part)  # the fastest run has the fewest orders
        starts = [(row.shape[2] - count) // 2 * signed for row in part]
        amplitude, power = np.stack([row[..., at : at + count] for row, at in zip(part, starts)], axis=1)
        power = power.real
        if np.iscomplexobj(amplitude):  # the median of five orders passes over a strong line's skirts
            padded = np.pad(power, ((0, 0), (0, 0), (2, 2)), "reflect")
            power = np.sort(np.lib.stride_tricks.sliding_window_view(padded, 5, axis=2))[..., 2]
        floor = least**2 * (abs(amplitude) ** 2).sum(axis=2, keepdims=True) + 1e-30
        noise, channels = np.sqrt(np.maximum(power, floor)), ("",) if signed else source.channels
        if name == "group_voltage":  # which group a fault is near differs from motor to motor
            amplitude = np.stack([abs(amplitude).mean(axis=1), abs(amplitude).std(axis=1)], axis=1)
            noise, channels = noise.mean(axis=1, keepdims=True).repeat(2, axis=1), ("mean", "imbalance")
        places = step * (np.arange(count) - count // 2 * signed)
        stacked.append(Lines(amplitude, noise, places, channels))
    return stacked
