"""Choosing windows: an even sample of many, and folds for cross-validation."""

import numpy as np

from faultflux.datasets.windows import Windows

MOST_WINDOWS = 256  # of one recording, that are assessed at a time
_MOST_FOLDS = 4


def thin_evenly(windows: Windows, most: int) -> Windows:
    """At most about so many, in the order of their runs, and spread evenly over each class."""
    windows = windows[np.lexsort((windows.start, windows.run))]
    if len(windows) <= most:
        return windows
    members = sorted(
        (np.flatnonzero(windows.labels == label) for label in np.unique(windows.labels)), key=len
    )
    kept: list[np.ndarray] = []
    for number, member in enumerate(members):
        count = min(len(member), max(1, (most - sum(map(len, kept))) // (len(members) - number)))
        kept.append(member[np.linspace(0, len(member) - 1, count).astype(int)])
    return windows[np.sort(np.concatenate(kept))]


def deal_folds(windows: Windows, by: str, rng: np.random.Generator) -> np.ndarray:
    """For each window its fold. Folds hold whole groups, and share each class's groups evenly."""
    if by == "window":
        return rng.permutation(len(windows)) % _MOST_FOLDS
    if by == "time":
        return (windows.progress() * _MOST_FOLDS).astype(int)
    groups = windows.groups(by)
    of_class = sorted((np.unique(groups[windows.labels == k]) for k in np.unique(windows.labels)), key=len)
    counts = np.zeros(min(_MOST_FOLDS, max(2, len(of_class[-1]))), int)
    fold = np.full(groups.max() + 1, -1)
    for members in of_class:
        for group in rng.permutation(members[fold[members] < 0]):
            taken = np.bincount(fold[members] + 1, minlength=len(counts) + 1)[1:]
            fold[group] = np.lexsort((counts, taken))[0]
            counts[fold[group]] += 1
    return fold[groups]


def split_by_run(values: np.ndarray, run: np.ndarray) -> list[np.ndarray]:
    """The rows of each run, which follow one another."""
    return np.split(values, np.flatnonzero(np.diff(run)) + 1)
