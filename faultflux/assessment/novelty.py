"""How unlike the training data a recording is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from faultflux.assessment.feature_table import FeatureScale, FeatureTable
from faultflux.assessment.features import FeatureExtractor, NoveltyRole
from faultflux.assessment.fingerprint import HarmonicFingerprint

_COMPONENTS = 64
_NOISE = 0.1  # the least variance in any direction, of features whose own variance is 1
_USUAL = 0.9  # a limit is a margin times the distance that this share of the held-out runs keep to
_MARGIN = 1.5
_FINGERPRINT_MARGINS = (2.0, 1.3)  # over that distance, and over the one that 99 % keep to


@dataclass(frozen=True)
class PrincipalComponents:
    """Probabilistic principal components (Tipping and Bishop, 1999)."""

    mean: np.ndarray
    axes: np.ndarray  # (features, components)
    variances: np.ndarray  # along the axes, and last in every other direction

    @classmethod
    def fit(cls, values: np.ndarray) -> "PrincipalComponents":
        mean = values.mean(axis=0)
        centred = values - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(values))
        kept = min(_COMPONENTS, len(values) // 4 + 1, len(mean) - 1)
        variances = np.append(variances[-kept:], variances[:-kept].mean())
        return cls(mean, axes[:, -kept:], variances + _NOISE)

    def distance(self, values: np.ndarray) -> float:
        """Mahalanobis's for a recording's median window, as the root of the mean over the features."""
        centred = values - self.mean
        along = (centred @ self.axes) ** 2
        rest = np.maximum((centred**2).sum(axis=1) - along.sum(axis=1), 0)
        return float(
            np.sqrt(np.median(np.column_stack([along, rest]) @ (1 / self.variances)) / len(self.mean))
        )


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
    def fit(cls, rows: FeatureTable, features: FeatureExtractor, scale: FeatureScale) -> "NoveltyDetector":
        """Each limit is set on the runs that the folds hold out."""
        columns = np.flatnonzero(features.roles != NoveltyRole.NOISE)
        values = rows.values[:, columns]
        distances = _held_out(rows, values, lambda kept: PrincipalComponents.fit(values[kept]))
        spread_limit = float(_MARGIN * np.quantile(distances, _USUAL)) + 1e-6
        whole = columns, PrincipalComponents.fit(values), spread_limit
        marks = features.fingerprint_columns
        if not len(marks):
            return cls(*whole, marks, None, 1.0)
        marked = _fingerprint_rows(rows.values, marks, scale)
        distances = _held_out(
            rows, marked, lambda kept: HarmonicFingerprint.fit(marked[kept], rows.labels[kept])
        )
        limit = float(max(np.quantile(distances, [_USUAL, 0.99]) * _FINGERPRINT_MARGINS)) + 1e-6
        return cls(*whole, marks, HarmonicFingerprint.fit(marked, rows.labels), limit)

    def __call__(self, scaled: np.ndarray, scale: FeatureScale) -> float:
        """Of one recording's windows; above 1 it is unknown."""
        novelty = self.spread.distance(scaled[:, self.columns]) / self.limit
        if self.fingerprint is None:
            return novelty
        return max(
            novelty,
            self.fingerprint.distance(_fingerprint_rows(scaled, self.marks, scale)) / self.fingerprint_limit,
        )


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
        fitted, own, runs = fit(~held), values[held], rows.run[held]
        distances += [fitted.distance(own[runs == run]) for run in np.unique(runs)]
    return distances
