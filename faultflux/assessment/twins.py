"""Windows of one simulated motor at one instant in several classes, and the cases that lie between them.

A motor is the same in every class, so the step from its healthy window to a faulty twin is the fault alone.
Small faults add up, and mostly in features of their own. So two such steps stand for a motor with both
faults, and a point between two severities for one in between. Only estimates of severity train on these.
"""

from dataclasses import dataclass

import numpy as np

from faultflux.datasets.ground_truth import fault_kinds, healthy_class, true_severity
from faultflux.datasets.windows import Windows

_FARTHEST = 1.3  # of the way from one severity to a greater one
_ROUNDS = 2  # cases made from each faulty window, at most


@dataclass(frozen=True)
class FaultTruth:
    """For each of some windows, what its run's faults truly are."""

    kinds: tuple[str, ...]  # none for recordings
    severities: np.ndarray  # (n, kinds), built-in shares included
    given: np.ndarray  # (n, kinds): whether the run's class has that fault
    twin: np.ndarray  # (n,) the same number for twins
    healthy: int | None  # the healthy class
    groups: int  # of motors or recordings

    @classmethod
    def of(cls, windows: Windows) -> FaultTruth:
        runs, of_window = np.unique(windows.run, return_inverse=True)
        held = [windows.runs[run] for run in runs]
        kinds = tuple(sorted({kind for run in held for kind in fault_kinds(run)})) * windows.generated
        severities = np.array([[true_severity(run, kind) for kind in kinds] for run in held], float)
        given = np.array([[kind in fault_kinds(run) for kind in kinds] for run in held], bool)
        places = [f"{run.get('motor')} {run.get('point', run['name'])}" for run in held]
        place = np.unique(places, return_inverse=True)[1][of_window]
        twin = np.unique(np.column_stack([place, windows.start]), axis=0, return_inverse=True)[1].ravel()
        label = healthy_class(windows.study, windows.classes)
        healthy = None if label is None else windows.classes.index(label)
        groups = len(np.unique(windows.groups()))
        return cls(kinds, severities[of_window], given[of_window], twin, healthy, groups)

    @property
    def built_in(self) -> np.ndarray:
        """(kinds,): the most that a motor has of each without that fault, with room for motors not seen."""
        return (self.severities * ~self.given).max(axis=0, initial=0) * (1 + 1 / self.groups)

    @property
    def healthy_twin(self) -> np.ndarray:
        """(n,): the place of each window's twin without a fault, or -1."""
        sound, places = np.flatnonzero(~self.given.any(axis=1)), np.full(self.twin.max() + 1, -1)
        places[self.twin[sound]] = sound
        return places[self.twin]

    def relabelled(self, labels: np.ndarray) -> np.ndarray:
        """With the healthy class for windows whose faults are within the healthy motors' own scatter."""
        if self.healthy is None or not self.kinds:
            return labels
        within = self.given.any(axis=1) & (self.severities <= self.built_in).all(axis=1)
        return np.where(within, self.healthy, labels)


def in_between(
    values: np.ndarray, truth: FaultTruth, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Further rows from these unscaled features: their values, severities, and the row each came from."""
    faulty = np.any(truth.given, axis=1)
    order = np.argsort(truth.twin, kind="stable")
    sizes = np.bincount(truth.twin)
    first = np.tile(np.flatnonzero(faulty), _ROUNDS)
    twin = truth.twin[first]
    second = order[(np.cumsum(sizes) - sizes)[twin] + rng.integers(sizes[twin])]
    healthy = truth.healthy_twin[first]

    given, other = truth.given[first], truth.given[second]
    lesser = np.all(other <= given, axis=1) & np.all(
        truth.severities[second] <= truth.severities[first], axis=1
    )
    lesser &= first != second
    both = ~np.any(given & other, axis=1) & faulty[second] & (healthy >= 0)
    first, second, start = (rows[lesser | both] for rows in (first, second, np.where(both, healthy, second)))
    share = rng.uniform(np.where(start == second, 0, 0.5), _FARTHEST)[:, None].astype(np.float32)

    def made(table: np.ndarray) -> np.ndarray:
        return table[second] + share * (table[first] - table[start])

    return made(values), made(truth.severities), first
