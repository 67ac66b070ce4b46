"""Calibration, severity and novelty together, for one kind of input: its signals, length and bandwidth."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from faultflux.assessment.calibration import Calibration
from faultflux.assessment.envelope import OperatingEnvelope
from faultflux.assessment.expectation import Expectation
from faultflux.assessment.feature_table import FeatureScale, FeatureTable
from faultflux.assessment.features import FeatureExtractor, NoveltyRole, Signals, Topic
from faultflux.assessment.gauge import FaultGauge, FaultSeverity
from faultflux.assessment.novelty import NoveltyDetector, of_recording
from faultflux.assessment.plausibility import Plausibility
from faultflux.assessment.severity import SeverityRegressor

_MOST_TELLING = 8
_TELLING = 2.5  # deviations of the healthy windows
_HIGHEST_LINES = 3
_MOST_DOUBT = 0.7
_FOR_SEVERITIES = 2.0  # the novelty up to which the severities of known faults are still given


@dataclass(frozen=True)
class Assessment:
    """What is said of one recording, or of a stretch of it."""

    probabilities: np.ndarray | None  # None if it was not even classified
    severities: np.ndarray | None = None  # were it of each class
    novelty: float | None = None
    reason: str | None = None  # why it is unknown, if it is
    calibrated: bool = False
    faults: dict[str, FaultSeverity] = field(default_factory=dict)
    evidence: dict[str, float] = field(default_factory=dict)  # features above the healthy ones, in deviations


@dataclass(frozen=True)
class WindowFindings:
    """What an assessor finds in each of a recording's windows. Every array has a row for each."""

    probabilities: np.ndarray
    values: np.ndarray  # its features
    readings: np.ndarray  # of the gauge
    dead: dict[str, np.ndarray]  # of each signal, its channels
    distances: dict[str, np.ndarray]  # over their limits, for each check: (windows, ways to be usual)

    def __getitem__(self, rows: np.ndarray) -> WindowFindings:
        dead, distances = ({key: x[rows] for key, x in each.items()} for each in (self.dead, self.distances))
        return WindowFindings(
            self.probabilities[rows], self.values[rows], self.readings[rows], dead, distances
        )

    @classmethod
    def joined(cls, parts: Sequence[WindowFindings]) -> WindowFindings:
        def join(columns: Sequence[Any]) -> Any:
            if isinstance(columns[0], dict):
                return {key: join([each[key] for each in columns]) for key in columns[0]}
            return np.concatenate(columns)

        return cls(*map(join, zip(*(vars(part).values() for part in parts))))

    @property
    def novelty(self) -> np.ndarray:
        return np.max([each.min(axis=1) for each in self.distances.values()], axis=0)


@dataclass(frozen=True)
class HealthyClass:
    place: int  # among the classes
    mean: np.ndarray  # of its scaled features
    deviation: np.ndarray
    lookalikes: tuple[int, ...] = ()  # classes that this kind of input mostly does not tell from it
    limit: float = math.inf  # of a healthy recording's `excess`

    def above(self, scaled: np.ndarray, features: FeatureExtractor) -> np.ndarray:
        """In deviations, of the lines; or without any, of all features of a shape. Others are 0."""
        lines = features.topics == Topic.LINE
        counted = (features.roles == NoveltyRole.SHAPE) & (lines if lines.any() else True)
        return (scaled - self.mean) / self.deviation * counted

    def excess(self, scaled: np.ndarray, features: FeatureExtractor) -> float:
        """How far the few highest lines of a recording's windows stand above those of healthy motors."""
        return float(np.sort(self.above(scaled.mean(axis=0), features))[-_HIGHEST_LINES:].mean())


@dataclass(frozen=True)
class Assessor:
    """The names of its fields, and of theirs, are keys of a stored model."""

    features: FeatureExtractor
    scale: FeatureScale
    novelty: NoveltyDetector
    envelope: OperatingEnvelope
    severity: SeverityRegressor
    calibration: Calibration | None
    # Only for a model that classifies these very features, from them and the gauge's readings:
    classifier: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    memory: FeatureTable | None = None  # some training rows, for fine-tuning
    # Only where the training data allowed them:
    healthy: HealthyClass | None = None
    gauge: FaultGauge | None = None
    expectations: tuple[Expectation, ...] = ()
    plausibilities: tuple[Plausibility, ...] = ()

    def readings(self, scaled: np.ndarray) -> np.ndarray:
        return self.gauge(scaled) if self.gauge else scaled[:, :0]

    def examine(self, signals: Signals, probabilities: np.ndarray | None = None) -> WindowFindings:
        """Without a classifier of its own, it takes the model's `probabilities` for these windows."""
        values = self.features(signals)
        scaled = self.scale(values)
        readings = self.readings(scaled)
        probabilities = self.classifier(scaled, readings) if self.classifier else probabilities
        assert probabilities is not None
        distances = {subject: found.T for subject, found in self.novelty(scaled, self.scale).items()}
        distances |= {each.subject: each(scaled, readings)[:, None] for each in self.expectations}
        distances |= {each.subject: each(values, scaled)[:, None] for each in self.plausibilities}
        return WindowFindings(
            probabilities, values, readings, self.envelope.dead_channels(signals), distances
        )

    def assess(self, found: WindowFindings) -> Assessment:
        """Windows that are taken to be of one state of one motor."""
        scaled, probabilities = self.scale(found.values), found.probabilities
        pooled = self.calibration(probabilities) if self.calibration else probabilities.mean(axis=0)
        novelties = {subject: of_recording(each.T) for subject, each in found.distances.items()}
        subject, novelty = max(novelties.items(), key=lambda each: each[1])
        doubts = [each.doubt(novelties[each.subject]) for each in self.plausibilities]
        doubt = min(max(doubts, default=0.0), _MOST_DOUBT)
        pooled = (1 - doubt) * pooled + doubt / len(pooled)
        reason = self.envelope.breach(self.features, found.dead, found.values)
        is_readable = not reason and novelty <= _FOR_SEVERITIES
        faults = self.gauge.severities(found.readings) if self.gauge and is_readable else {}
        if not reason and not novelty <= 1:
            reason = f"unlike the training data in {subject}: its distance is {novelty:.1f} times the limit"
        if not reason and self.healthy and pooled.argmax() == self.healthy.place:
            reason = self._against_health(self.healthy, scaled, faults)
        severities = np.median(self.severity(scaled), axis=0)
        return Assessment(
            pooled, severities, novelty, reason, bool(self.calibration), faults, self._evidence(scaled)
        )

    def _against_health(
        self, healthy: HealthyClass, scaled: np.ndarray, faults: dict[str, FaultSeverity]
    ) -> str | None:
        """Why a recording that is nearest to the healthy class is not healthy, if it is not."""
        if self.gauge and (shown := self.gauge.beyond_doubt(faults)):
            return f"shows {shown[0].replace('_', ' ')}, though less than any class that the model knows"
        if (excess := healthy.excess(scaled, self.features)) > healthy.limit:
            return f"fits no known fault, but has lines {excess:.1f} deviations above those of healthy motors"
        return None

    def _evidence(self, scaled: np.ndarray) -> dict[str, float]:
        if not self.healthy:
            return {}
        above = self.healthy.above(scaled.mean(axis=0), self.features)
        telling = [column for column in np.argsort(-above)[:_MOST_TELLING] if above[column] > _TELLING]
        return {self.features.names[column]: float(above[column]) for column in telling}
