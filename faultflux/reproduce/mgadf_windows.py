"""The windows and splits that all of the MGADF paper's comparisons share."""

import dataclasses
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faultflux.datasets.splits import Split, split_windows
from faultflux.datasets.windows import Windows, load_windows
from faultflux.errors import InputError
from faultflux.train.mgadf.encoders import WINDOW

LENGTHS = (64, 128, 256, 512)  # samples


@dataclass(frozen=True)
class SeededSplit:
    """A split under one seed, with the indices of its parts among all the windows."""

    split: Split
    seed: int
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def spread_windows(
    data: str | Path, count: int, signal: str | None, channels: Sequence[str | int] | None
) -> Windows:
    """About `count` evenly spaced windows, of the longest of `LENGTHS` that every recording holds."""
    samples = load_windows(data, 2, sys.maxsize, signal, channels, prefer="vibration").reader.samples
    if samples.min() < WINDOW:
        raise InputError(f"{data}: a run has {samples.min()} samples, and the paper's window needs {WINDOW}")
    length = max(length for length in LENGTHS if length <= samples.min())
    hop = max(1, int((samples - length).sum() // max(count - len(samples), 1)))
    windows = load_windows(data, length, hop, signal, channels, prefer="vibration")
    if len(names := windows.windowing.channels) != 3:
        raise InputError(
            f"{data}: MGADF fuses 3 channels, but '{windows.windowing.signal}' has {len(names)} "
            f"({', '.join(names)}); see --channels"
        )
    if len(windows) > 2 * count:  # each run gives at least one
        raise InputError(f"{data}: its {len(windows.runs)} runs are too many for about {count} windows")
    if len(windows.classes) < 2:
        raise InputError(f"{data}: every run has the label '{windows.classes[0]}'; the studies need two")
    return windows


def shortened(windows: Windows, length: int) -> Windows:
    """The first `length` samples of each window."""
    return dataclasses.replace(windows, windowing=dataclasses.replace(windows.windowing, length=length))


def seeded_splits(windows: Windows, seeds: int, kept_whole: Sequence[str | None]) -> list[SeededSplit]:
    """Each kind of split under each seed. The paper's is by "window", and None is by motor or run."""

    def position(part: Windows) -> np.ndarray:
        return part.run.astype(np.int64) * (windows.start.max() + 1) + part.start

    def seeded(by: str | None, seed: int) -> SeededSplit:
        split = split_windows(windows, by, seed=seed)
        parts = (split.train, split.validation, split.test)
        return SeededSplit(
            split, seed, *(np.searchsorted(position(windows), position(part)) for part in parts)
        )

    return [seeded(by, seed) for by in kept_whole for seed in range(seeds)]
