"""Splitting windows into training, validation and test sets.

    split = split_windows(windows)                            # whole motors, or whole recordings
    split = split_windows(windows, "run")                     # or any other attribute of the runs
    split = split_windows(windows, "window")                  # the papers' 60/20/20; it leaks
    split = split_windows(windows, "time")                    # the end of each run; it leaks too
    split = split_windows(windows, hold_out={"speed": 3000})  # test only at a speed never trained on
    for split in cross_validation(windows): ...

Every class is in each part. Where the data cannot give that, the split is refused.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultflux.argument_types import checked_arguments
from faultflux.datasets.hold_out import caption, matching_runs
from faultflux.datasets.windows import Windows
from faultflux.errors import InputError

TRAIN, VALIDATION, TEST, UNUSED = 0, 1, 2, -1
LEAK_WARNING = "leaks: overlapping windows of one run are on both sides"
_WITHIN_RUNS = ("window", "time")
_ORIGINS = {"dataset", "machine"}
_SHUFFLES = 50  # tried when motors hold uneven sets of classes


@dataclass(frozen=True)
class Split:
    """Windows divided into three sets.

    Attributes
    ----------
    train, validation, test : Windows
        The sets to fit on, to choose settings on, and to score on.
    by : str
        What was kept whole: "motor", "run" or another attribute; or "window" or "time", which keep nothing.
    held_out : str
        The condition that only the test set has, such as "speed = 3000"; or empty.
    leaks : bool
        Whether windows of one run are in several sets, which flatters a model.
    description : str
        What the test set is, in words, to be shown beside every score.
    """

    train: Windows
    validation: Windows
    test: Windows
    by: str
    held_out: str = ""

    def __repr__(self) -> str:
        sizes = (
            f"{len(self.train):,} training, {len(self.validation):,} validation and {len(self.test):,} test"
        )
        return f"<Split of {sizes} windows; the test set is {self.description}>"

    @property
    def leaks(self) -> bool:
        return self.by in _WITHIN_RUNS

    @property
    def description(self) -> str:
        """What the test set is. Show this beside every score."""
        if self.by == "time":
            return "the end of each run (leaks: every run is on both sides)"
        if self.leaks:
            return f"shuffled windows ({LEAK_WARNING})"
        unseen = f"unseen {self.by}s" if self.by in ("motor", "run") else f"unseen values of {self.by}"
        if self.by == "motor" and not all(run.get("is_named", True) for run in self.test.runs):
            unseen += " or recordings"
        if self.held_out:
            unseen += f" at unseen {self.held_out}"
        tolerances = (self.test.study or {}).get("variation")
        if self.by == "motor" and isinstance(tolerances, dict) and not any(tolerances.values()):
            unseen += " (but all alike: the study has no variation)"
        return unseen


@checked_arguments
def split_windows(
    windows: Windows,
    by: str | None = None,
    hold_out: Mapping[str, Any] | None = None,
    seed: int = 0,
    validation: float = 0.2,
    test: float = 0.2,
) -> Split:
    """Divide windows into training, validation and test sets, each of which has every class.

    Parameters
    ----------
    windows : Windows
        From `load_windows`.
    by : str, optional
        What to keep whole: "motor", "run" or any other attribute of the runs. By default it is "motor", or
        "run" for recordings that name no motors. "window" shuffles the windows, and "time" tests on the end
        of each run; both leak.
    hold_out : mapping, optional
        From an attribute to a value, a list of values, or a range written "0.1..0.3". Runs that match are
        never trained or validated on, and only they are tested on: those of the test motors when `by` is
        "motor", and all of them when it is "run". A ramp that passes through such a value is left out.
        A "dataset" or "machine" is tested whole, unless it shares motors with the rest.
    seed : int
        From 0 to 2**32 - 1. It decides which motor or run goes where.
    validation, test : float
        The shares of those sets.

    Returns
    -------
    Split

    Raises
    ------
    InputError
        If a class has too few motors or runs for three sets.
    """
    by = by or windows.default_grouping
    if not (validation > 0 and test > 0 and validation + test < 1):
        raise InputError(f"the validation and test shares, {validation} and {test}, must leave some to train")
    shares = [1 - validation - test, validation, test]
    rng = _generator(seed)
    if not hold_out:
        return _split(
            windows, _in_time(windows, shares) if by == "time" else _deal(windows, by, shares, rng), by
        )
    if by in _WITHIN_RUNS:
        raise InputError(f"--hold-out keeps runs whole, so it does not go with --split {by}")
    part = _hold_out(windows, by, hold_out, shares, rng)
    return _split(windows, part, by, caption(hold_out))


def cross_validation(
    windows: Windows, by: str | None = None, folds: int = 5, seed: int = 0, validation: float = 0.2
) -> list[Split]:
    """Divide windows several times, so that each is tested once.

    Parameters
    ----------
    windows : Windows
        From `load_windows`.
    by : str, optional
        What to keep whole: "motor", "run" or any other attribute of the runs. By default it is "motor", or
        "run" for recordings that name no motors.
    folds : int
        How many splits to make.
    seed : int
        From 0 to 2**32 - 1.
    validation : float
        The validation set's share of what a fold does not test.

    Returns
    -------
    list of Split
    """
    by = by or windows.default_grouping
    if by == "time":
        raise InputError("--folds does not go with --split time, which tests the end of each run")
    if folds < 2:
        raise InputError(f"folds: must be at least 2, not {folds}")
    rng = _generator(seed)
    _refuse_too_few(windows, by, max(folds, 3 + (folds == 2)), f"{folds} folds need")
    fold = _deal(windows, by, [1 / folds] * folds, rng)
    splits = []
    for tested in range(folds):
        part = np.full(len(windows), TEST)
        part[fold != tested] = _deal(windows[fold != tested], by, [1 - validation, validation], rng)
        splits.append(_split(windows, part, by))
    return splits


def enough_groups(windows: Windows, by: str) -> bool:
    """Whether every class has a group for each of the three parts."""
    return _membership(windows, _groups(windows, by)).sum(axis=0)[windows.labels].min() >= 3


def _generator(seed: int) -> np.random.Generator:
    if not 0 <= seed < 2**32:  # what scikit-learn takes, since a model is given its split's seed
        raise InputError(f"seed: must be from 0 to {2**32 - 1}, not {seed}")
    return np.random.default_rng(seed)


def _in_time(windows: Windows, shares: Sequence[float]) -> np.ndarray:
    part = np.searchsorted(np.cumsum(shares)[:-1], windows.progress(), side="right")
    for label in np.unique(windows.labels):
        if len(set(part[windows.labels == label])) < len(shares):
            raise InputError(
                f"{windows.source}: the runs of class '{windows.classes[label]}' are too short to split in "
                f"time; they need about two windows of {windows.windowing.length} samples"
            )
    return part


def _split(windows: Windows, part: np.ndarray, by: str, held_out: str = "") -> Split:
    return Split(windows[part == TRAIN], windows[part == VALIDATION], windows[part == TEST], by, held_out)


def _groups(windows: Windows, by: str) -> np.ndarray:
    if by == "window":
        return np.arange(len(windows))
    kept_whole = "specimen" if by == "motor" and len(windows.paths) > 1 else by
    return np.unique(windows.groups(kept_whole), return_inverse=True)[1]


def _membership(windows: Windows, groups: np.ndarray) -> np.ndarray:
    """Whether each group holds each class."""
    member = np.zeros((groups.max() + 1, len(windows.classes)), bool)
    member[groups, windows.labels] = True
    return member


def _refuse_too_few(windows: Windows, by: str, least: int, purpose: str) -> None:
    counts = _membership(windows, _groups(windows, by)).sum(axis=0)
    for label in np.unique(windows.labels):
        if counts[label] < least:
            things = f"{by}s" if by in ("motor", "run", "window") else f"values of {by}"
            hint = "; --split run tests on other runs of the same motors" if by == "motor" else ""
            raise InputError(
                f"{windows.source}: too few {things} to split by {by}: class '{windows.classes[label]}' has "
                f"{counts[label]}, and {purpose} at least {least}{hint}"
            )


def _quotas(count: int, shares: Sequence[float]) -> np.ndarray:
    """Whole numbers in these shares, none of them 0."""
    quotas = np.ones(len(shares), int)
    wanted = count * np.array(shares) / sum(shares)
    quotas += np.maximum(0, wanted - len(shares)).astype(int)
    for _ in range(count - quotas.sum()):
        quotas[np.argmax(wanted - quotas + 1e-9 * np.arange(len(shares)))] += 1
    return quotas


def _deal(windows: Windows, by: str, shares: Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """For each window, its part. Each class's groups are divided in about these shares."""
    parts = ", validation and test" if len(shares) > 2 else " and validation"
    _refuse_too_few(windows, by, len(shares), f"training{parts} need")
    groups = _groups(windows, by)
    member = _membership(windows, groups)
    member = member[:, member.any(axis=0)]
    quotas = np.array([_quotas(count, shares) for count in member.sum(axis=0)]).T  # (parts, classes)
    part = np.empty(len(member), int)
    if member.sum(axis=1).max() == 1:
        for holds, quota in zip(member.T, quotas.T):
            part[holds] = rng.permutation(np.repeat(np.arange(len(shares)), quota))
        return part[groups]
    for _ in range(_SHUFFLES):
        lacking = quotas.copy()
        for group in rng.permutation(len(member)):
            part[group] = np.argmax((lacking / quotas)[:, member[group]].sum(axis=1))
            lacking[part[group]] -= member[group]
        if (lacking < quotas).all():
            return part[groups]
    raise InputError(f"{windows.source}: no split by {by} puts every class in every part; try --split run")


def _hold_out(
    windows: Windows, by: str, hold_out: Mapping[str, Any], shares: list[float], rng: np.random.Generator
) -> np.ndarray:
    in_all, in_any = np.ones(len(windows), bool), np.zeros(len(windows), bool)
    varies = np.zeros(len(windows.classes), bool)
    for key, wanted in hold_out.items():
        tested, avoided = matching_runs(windows, key, wanted)
        in_all &= tested[windows.run]
        in_any |= avoided[windows.run]
        varies |= _membership(windows, windows.groups(key)).sum(axis=0) > 1
    if lost := set(windows.labels.tolist()) - set(windows.labels[~in_any].tolist()):
        raise InputError(
            f"{windows.source}: holding out {dict(hold_out)} leaves no run of class "
            f"'{windows.classes[min(lost)]}' to train on"
        )
    # A class with nothing to hold out, as the healthy one has no severity, is still tested for false alarms.
    constant = ~varies[windows.labels]
    part = np.full(len(windows), UNUSED)
    groups = _groups(windows, by)
    if by in hold_out:
        in_any |= np.isin(groups, groups[in_all])  # the same specimen in another dataset
    by_origin = bool(hold_out.keys() & _ORIGINS)
    constant &= not by_origin  # another dataset's runs would flatter the score
    if by_origin and not np.isin(groups[in_all], groups[~in_any]).any():
        part[in_all], part[~in_any] = TEST, _deal(windows[~in_any], by, shares[:TEST], rng)
    elif by == "run" or by in hold_out:
        part[in_all] = TEST
        if (rest := ~in_any & ~constant).any():
            part[rest] = _deal(windows[rest], by, shares[:TEST], rng)
        if constant.any():
            part[constant] = _deal(windows[constant], by, shares, rng)
    else:
        dealt = _deal(windows, by, shares, rng)
        part = np.where(np.where(dealt == TEST, in_all | constant, ~in_any), dealt, UNUSED)
    complete = all(len(set(windows.labels[part == kind])) == len(set(windows.labels)) for kind in (0, 1))
    if not complete or not (in_all & (part == TEST)).any():
        raise InputError(
            f"{windows.source}: too few runs are left to hold out both {dict(hold_out)} and whole values of "
            f"{by}; try --split run"
        )
    return part
