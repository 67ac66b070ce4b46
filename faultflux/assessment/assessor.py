"""Calibration, severity and novelty together, for one kind of input: its signals, length and bandwidth."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from faultflux.assessment.calibration import Calibration
from faultflux.assessment.envelope import OperatingEnvelope
from faultflux.assessment.feature_table import FeatureScale, FeatureTable
from faultflux.assessment.features import FeatureExtractor, Signals
from faultflux.assessment.novelty import NoveltyDetector
from faultflux.assessment.severity import SeverityRegressor


@dataclass(frozen=True)
class Assessment:
    """What is said of one recording."""

    probabilities: np.ndarray | None  # None if it was not even classified
    severities: np.ndarray | None = None  # were it of each class
    novelty: float | None = None
    reason: str | None = None  # why it is unknown, if it is
    calibrated: bool = False


@dataclass(frozen=True)
class Assessor:
    """The names of its fields, and of theirs, are keys of a stored model."""

    features: FeatureExtractor
    scale: FeatureScale
    novelty: NoveltyDetector
    envelope: OperatingEnvelope
    severity: SeverityRegressor
    calibration: Calibration | None
    # Only for a model that classifies these very features:
    classifier: Callable[[np.ndarray], np.ndarray] | None = None  # scaled features to probabilities
    memory: FeatureTable | None = None  # some training rows, for fine-tuning

    def assess(self, signals: Signals, probabilities: np.ndarray | None = None) -> Assessment:
        """One recording's windows. Without a classifier of its own, it takes the model's `probabilities`."""
        values = self.features(signals)
        scaled = self.scale(values)
        probabilities = self.classifier(scaled) if self.classifier else probabilities
        assert probabilities is not None
        pooled = self.calibration(probabilities) if self.calibration else probabilities.mean(axis=0)
        novelty = self.novelty(scaled, self.scale)
        reason = self.envelope.breach(self.features, signals, values)
        if not reason and not novelty <= 1:
            reason = f"unlike the training data: its distance from it is {novelty:.1f} times the limit"
        return Assessment(
            pooled, np.median(self.severity(scaled), axis=0), novelty, reason, bool(self.calibration)
        )
