"""Features of training windows as a table, and the scale that they are put on."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from faultflux.assessment.sampling import split_by_run
from faultflux.datasets.windows import Windows

ALWAYS_TRAINED = -1  # the fold of rows that are never held out
_FARTHEST = 8  # deviations; a classifier sees no feature farther from its mean


@dataclass(frozen=True)
class FeatureTable:
    """A row for each window."""

    values: np.ndarray  # (n, features)
    labels: np.ndarray
    severity: np.ndarray  # NaN where it is not stated
    run: np.ndarray
    fold: np.ndarray  # of the cross-validation, or `ALWAYS_TRAINED`

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, selection: np.ndarray) -> FeatureTable:
        return FeatureTable(*(column[selection] for column in vars(self).values()))

    def joined(self, other: FeatureTable) -> FeatureTable:
        return FeatureTable(*map(np.concatenate, zip(vars(self).values(), vars(other).values())))

    def with_values(self, values: np.ndarray) -> FeatureTable:
        return dataclasses.replace(self, values=values)

    def scaled(self) -> tuple[FeatureScale, FeatureTable]:
        """The scale that suits these rows, and the rows on it."""
        scale = FeatureScale.fit(self.values)
        return scale, self.with_values(scale(self.values))

    def medians_by_run(self, values: np.ndarray) -> np.ndarray:
        """Of one value for each row."""
        return np.array([np.median(own) for own in split_by_run(values, self.run)])

    @property
    def folds(self) -> list[np.ndarray]:
        """A mask of the rows that each fold holds out."""
        return [self.fold == fold for fold in np.unique(self.fold[self.fold != ALWAYS_TRAINED])]

    @property
    def halves(self) -> list[np.ndarray]:
        """Likewise for two folds, where more would cost too much."""
        return [self.fold % 2 == half for half in (0, 1)]

    @property
    def weights(self) -> np.ndarray:
        """Every class weighs the same. Within one, so do its new rows and its remembered ones."""
        kind = 2 * self.labels + (self.fold == ALWAYS_TRAINED)
        kinds_in_class = np.bincount(np.unique(kind) // 2)
        return 1 / (np.bincount(kind)[kind] * kinds_in_class[self.labels])


@dataclass(frozen=True)
class FeatureScale:
    """Logarithmic above a `knee` and linear below it, then standardised. A constant feature becomes 0."""

    knee: np.ndarray
    centre: np.ndarray
    gain: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> FeatureScale:
        sizes = abs(values)
        knee = np.maximum(np.median(sizes, axis=0), 1e-3 * sizes.mean(axis=0) + 1e-12).astype(np.float32)
        compressed = np.arcsinh(values / knee)
        spread = compressed.std(axis=0)
        gain = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.02), 0)
        return cls(knee, compressed.mean(axis=0), gain.astype(np.float32))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (np.arcsinh(values / self.knee) - self.centre) * self.gain

    def undone(self, scaled: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The features in these columns, as they were before scaling."""
        gain = np.where(self.gain > 0, self.gain, 1)[columns]
        return self.knee[columns] * np.sinh(scaled[:, columns] / gain.astype(float) + self.centre[columns])


def bounded(scaled: np.ndarray) -> np.ndarray:
    return np.clip(scaled, -_FARTHEST, _FARTHEST)


def severities(windows: Windows) -> np.ndarray:
    """For each window its run's `severity`, or else its first attribute of numbers with that in its name."""
    keys = {key for run in windows.runs for key in run if "severity" in key.lower()}
    for key in sorted(keys, key=lambda key: (key != "severity", key)):
        values = np.array(
            [v if isinstance(v, int | float) else np.nan for v in windows.run_values(key)], float
        )
        if np.isfinite(values).any():
            return np.where(np.isfinite(values), values, np.nan)[windows.run]
    return np.full(len(windows), np.nan)
