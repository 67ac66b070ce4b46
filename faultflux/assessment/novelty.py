"""How unlike the training data a recording is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from faultflux.assessment.feature_table import FeatureScale, FeatureTable
from faultflux.assessment.features import FeatureExtractor, NoveltyRole
from faultflux.assessment.fingerprint import HarmonicFingerprint

_COMPONENTS = 64
_NOISE = 0.1  # the least variance in any direction, of features whose own variance is 1
_USUAL = (0.9, 0.998)  # a limit is the larger of two margins over the distances that such shares keep to
_MARGINS, _FINGERPRINT_MARGINS = (1.5, 1.1), (2.0, 1.2)


@dataclass(frozen=True)
class PrincipalComponents:
    """Probabilistic principal components (Tipping and Bishop, 1999)."""

    mean: np.ndarray
    axes: np.ndarray  # (features, components)
    variances: np.ndarray  # along the axes, and last in every other direction

    @classmethod
    def fit(cls, values: np.ndarray) -> PrincipalComponents:
        mean = values.mean(axis=0)
        centred = values - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(values))
        kept = min(_COMPONENTS, len(values) // 4 + 1, len(mean) - 1)
        variances = np.append(variances[-kept:], variances[:-kept].mean())
        return cls(mean, axes[:, -kept:], variances + _NOISE)

    def distances(self, values: np.ndarray) -> np.ndarray:
        """(1, windows): Mahalanobis's, as the root of the mean over the features."""
        centred = values - self.mean
        along = (centred @ self.axes) ** 2
        rest = np.maximum((centred**2).sum(axis=1) - along.sum(axis=1), 0)
        return np.sqrt(np.column_stack([along, rest]) @ (1 / self.variances) / len(self.mean))[None]


@dataclass(frozen=True)
class NoveltyDetector:
    """Two distances from the training data, each with its limit: over all features, and of the harmonics."""

    columns: np.ndarray  # the features that count
    spread: PrincipalComponents
    limit: float
    marks: np.ndarray  # see `FeatureExtractor.fingerprint_columns`
    fingerprint: HarmonicFingerprint | None
    fingerprint_limit: float

    @classmethod
    def fit(
        cls, rows: FeatureTable, features: FeatureExtractor, scale: FeatureScale, fingerprint: bool
    ) -> NoveltyDetector:
        """Each limit is set on the runs that the folds hold out."""
        columns = np.flatnonzero(features.roles != NoveltyRole.NOISE)
        values = rows.values[:, columns]
        distances = _held_out(rows, values, lambda kept: PrincipalComponents.fit(values[kept]))
        spread_limit = _limit(distances, _MARGINS)
        whole = columns, PrincipalComponents.fit(values), spread_limit
        marks = features.fingerprint_columns
        if not (fingerprint and len(marks)):
            return cls(*whole, marks, None, 1.0)
        marked = _fingerprint_rows(rows.values, marks, scale)
        distances = _held_out(
            rows, marked, lambda kept: HarmonicFingerprint.fit(marked[kept], rows.labels[kept])
        )
        limit = _limit(distances, _FINGERPRINT_MARGINS)
        return cls(*whole, marks, HarmonicFingerprint.fit(marked, rows.labels), limit)

    def __call__(self, scaled: np.ndarray, scale: FeatureScale) -> dict[str, np.ndarray]:
        """For each check, by what it is of, the distances (ways to be usual, windows) over their limit."""
        found = {"its features": self.spread.distances(scaled[:, self.columns]) / self.limit}
        if self.fingerprint:
            distances = self.fingerprint.distances(_fingerprint_rows(scaled, self.marks, scale))
            found["its 5th and 7th harmonics"] = distances / self.fingerprint_limit
        return found


def of_recording(distances: np.ndarray) -> float:
    """That of the median window, by the way in which it is most usual."""
    return float(np.sqrt(np.median(distances**2, axis=1).min()))


def _limit(distances: list[float], margins: tuple[float, float]) -> float:
    return float(max(np.quantile(distances, _USUAL) * margins)) + 1e-6


def _fingerprint_rows(scaled: np.ndarray, marks: np.ndarray, scale: FeatureScale) -> np.ndarray:
    point = np.log(np.maximum(scale.undone(scaled, marks[:2]), 1e-12))
    return np.column_stack([point, scaled[:, marks[2:]]])


def _held_out(
    rows: FeatureTable,
    values: np.ndarray,
    fit: Callable[[np.ndarray], PrincipalComponents | HarmonicFingerprint],
) -> list[float]:
    distances = []
    for held in rows.folds:
        found, runs = fit(~held).distances(values[held]), rows.run[held]
        distances += [of_recording(found[:, runs == run]) for run in np.unique(runs)]
    return distances
