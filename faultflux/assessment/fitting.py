"""Fitting assessors on training and validation windows."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from faultflux.assessment.assessor import Assessor
from faultflux.assessment.calibration import Calibration
from faultflux.assessment.envelope import OperatingEnvelope
from faultflux.assessment.feature_table import FeatureTable, severities
from faultflux.assessment.features import FeatureExtractor
from faultflux.assessment.novelty import NoveltyDetector
from faultflux.assessment.sampling import deal_folds, thin_evenly
from faultflux.assessment.severity import SeverityRegressor
from faultflux.datasets.splits import Split
from faultflux.datasets.windows import Windows

EPOCHS = 20
MOST_ROWS = 5_000  # windows that an assessor is fitted on
_MOST_CALIBRATION_WINDOWS = 1_500  # that the model is asked about
_BATCH_VALUES = 1 << 21


def read_table(
    features: FeatureExtractor, windows: Windows, by: str, most: int, rng: np.random.Generator
) -> tuple[FeatureTable, OperatingEnvelope]:
    """The unscaled features of about `most` windows, in folds that keep `by` whole, and their envelope."""
    windows = thin_evenly(windows, most)
    cut, values, envelopes = windows.windowing, [], []
    for batch in windows.batches(max(1, _BATCH_VALUES // (cut.length * len(cut.channels)))):
        signals = cut.by_signal(batch)
        values.append(features(signals))
        envelopes.append(OperatingEnvelope.of(features, signals, values[-1]))
    folds = deal_folds(windows, by, rng)
    table = FeatureTable(np.concatenate(values), windows.labels, severities(windows), windows.run, folds)
    return table, functools.reduce(OperatingEnvelope.joined, envelopes)


def fit_assessors(
    predict: Callable[[Windows], np.ndarray], extractors: Sequence[FeatureExtractor], split: Split, seed: int
) -> list[Assessor]:
    """An assessor for each extractor, around a fitted model: `predict` gives its (windows, classes).

    The first extractor is for the windows as they were trained on. Only its assessor is calibrated, as the
    model is tried on no other kind of input. The split's test windows are not used.
    """
    rng, known = np.random.default_rng(seed), split.train.joined(split.validation)
    asked = thin_evenly(split.validation, _MOST_CALIBRATION_WINDOWS)
    calibration = Calibration.fit(predict(asked), asked.labels, asked.run)
    assessors: list[Assessor] = []
    for features in extractors:
        rows, envelope = read_table(features, known, split.by, MOST_ROWS, rng)
        scale, rows = rows.scaled()
        severity = SeverityRegressor.fit(rows, len(known.classes), EPOCHS, rng)
        novelty = NoveltyDetector.fit(rows, features, scale)
        assessors.append(
            Assessor(features, scale, novelty, envelope, severity, None if assessors else calibration)
        )
    return assessors
