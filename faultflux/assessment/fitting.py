"""Fitting assessors on training and validation windows."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from faultflux.assessment.assessor import Assessor, HealthyClass
from faultflux.assessment.calibration import Calibration
from faultflux.assessment.envelope import OperatingEnvelope
from faultflux.assessment.expectation import fit_expectations
from faultflux.assessment.feature_table import FeatureTable, severities
from faultflux.assessment.features import FeatureExtractor
from faultflux.assessment.gauge import FaultGauge, GaugedRows
from faultflux.assessment.novelty import NoveltyDetector
from faultflux.assessment.plausibility import fit_plausibilities
from faultflux.assessment.sampling import deal_folds, split_by_run, thin_evenly
from faultflux.assessment.severity import SeverityRegressor
from faultflux.assessment.twins import FaultTruth
from faultflux.datasets.clamp_probes import PROBE_DRAWS, misread
from faultflux.datasets.splits import Split
from faultflux.datasets.windows import Windows

EPOCHS = 20
MOST_ROWS = 5_000  # windows that an assessor is fitted on
_MOST_SPARE_ROWS = 1_500  # and one for inputs that the model was not trained on
_MOST_CALIBRATION_WINDOWS = 1_500  # that the model is asked about
_LEAST_DEVIATION = 0.05  # of a healthy feature, on the scale of all classes
_USUAL = 0.995  # the share of healthy runs that the limit of their lines is set from
_FEW_GROUPS = 3.0  # its margin is this over the number of motors
_BATCH_VALUES = 1 << 21


class TrainingRows(NamedTuple):
    table: FeatureTable
    truth: FaultTruth
    envelope: OperatingEnvelope


def read_table(
    features: FeatureExtractor, windows: Windows, by: str, most: int, rng: np.random.Generator
) -> TrainingRows:
    """The unscaled features of about `most` windows, in folds that keep `by` whole.

    Simulated currents go through drawn probes, which are the same for a motor's twins in other classes.
    """
    windows = thin_evenly(windows, most)
    cut, truth, values, envelopes = windows.windowing, FaultTruth.of(windows), [], []
    probes = rng.random((truth.twin.max() + 1, PROBE_DRAWS))[truth.twin]
    size = max(1, _BATCH_VALUES // (cut.length * len(cut.channels)))
    for first, batch in zip(range(0, len(windows), size), windows.batches(size)):
        signals = cut.by_signal(batch)
        if features.matches_probes:
            signals["current"] = misread(
                signals["current"], cut.sample_rate, probes[first : first + size], rng
            )
        values.append(features(signals))
        envelopes.append(OperatingEnvelope.of(features, signals, values[-1]))
    labels, folds = truth.relabelled(windows.labels), deal_folds(windows, by, rng)
    stated = np.where(labels == windows.labels, severities(windows), np.nan)
    table = FeatureTable(np.concatenate(values), labels, stated, windows.run, folds)
    return TrainingRows(table, truth, functools.reduce(OperatingEnvelope.joined, envelopes))


def fit_assessor(
    features: FeatureExtractor, read: TrainingRows, classes: int, epochs: int, rng: np.random.Generator
) -> tuple[Assessor, FeatureTable, np.ndarray]:
    """An assessor without calibration or classifier; the scaled rows; and their held-out readings."""
    (scale, rows), truth = read.table.scaled(), read.truth
    gauge, gauged = None, GaugedRows(rows.values, np.arange(len(rows)), rows.values[:, :0])
    if truth.kinds:
        gauge, gauged = FaultGauge.fit(read.table, scale, truth, epochs, rng)
    plausibilities = tuple(fit_plausibilities(features, scale, rows, gauged, truth, rng))
    # A fleet that is wide enough for those has too many drives to leave a fingerprint in two harmonics.
    novelty = NoveltyDetector.fit(rows, features, scale, fingerprint=not plausibilities)
    assessor = Assessor(
        features,
        scale,
        novelty,
        read.envelope,
        SeverityRegressor.fit(rows, classes, epochs, rng),
        calibration=None,
        healthy=_with_limit(healthy_rows(rows, truth.healthy), rows, features, truth),
        gauge=gauge,
        expectations=tuple(fit_expectations(rows, gauged, features.topics, truth.groups, rng)),
        plausibilities=plausibilities,
    )
    return assessor, rows, gauged.readings[: len(rows)]


def healthy_rows(rows: FeatureTable, healthy: int | None) -> HealthyClass | None:
    if healthy is None or not len(own := rows.values[rows.labels == healthy]):
        return None
    return HealthyClass(healthy, own.mean(axis=0), own.std(axis=0) + _LEAST_DEVIATION)


def _with_limit(
    healthy: HealthyClass | None, rows: FeatureTable, features: FeatureExtractor, truth: FaultTruth
) -> HealthyClass | None:
    """Only a simulated fleet is known to span the healthy motors."""
    if not (healthy and truth.kinds):
        return healthy
    own = rows.labels == healthy.place
    excesses = [healthy.excess(run, features) for run in split_by_run(rows.values[own], rows.run[own])]
    margin = _FEW_GROUPS / truth.groups
    return dataclasses.replace(healthy, limit=float(np.quantile(excesses, _USUAL) * (1 + margin)))


def calibrated(
    assessor: Assessor, probabilities: np.ndarray, labels: np.ndarray, run: np.ndarray
) -> Assessor:
    """From a classifier's (windows, classes) for windows that it was not trained on."""
    calibration, healthy = Calibration.fit(probabilities, labels, run), assessor.healthy
    if healthy:
        if assessor.gauge:  # which says that the faults were simulated, and may be too small to show
            calibration = calibration.sparing(healthy.place, probabilities, labels, run)
        missed = calibration.of_windows(probabilities).argmax(axis=1) == healthy.place
        alike = [label for label in np.unique(labels).tolist() if missed[labels == label].mean() > 0.5]
        healthy = dataclasses.replace(healthy, lookalikes=tuple(set(alike) - {healthy.place}))
    return dataclasses.replace(assessor, calibration=calibration, healthy=healthy)


def fit_assessors(
    predict: Callable[[Windows], np.ndarray], extractors: Sequence[FeatureExtractor], split: Split, seed: int
) -> list[Assessor]:
    """An assessor for each extractor, around a fitted model: `predict` gives its (windows, classes).

    The first extractor is for the windows as they were trained on. Only its assessor is calibrated, as the
    model is tried on no other kind of input. The split's test windows are not used.
    """
    rng, known = np.random.default_rng(seed), split.train.joined(split.validation)
    sizes = [MOST_ROWS] + [_MOST_SPARE_ROWS] * (len(extractors) - 1)
    first, *others = (
        fit_assessor(
            each, read_table(each, known, split.by, most, rng), len(known.classes), EPOCHS // 2, rng
        )[0]
        for each, most in zip(extractors, sizes)
    )
    asked = thin_evenly(split.validation, _MOST_CALIBRATION_WINDOWS)
    return [
        calibrated(first, predict(asked), FaultTruth.of(asked).relabelled(asked.labels), asked.run),
        *others,
    ]
