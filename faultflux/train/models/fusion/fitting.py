"""An assessor with a classifier of its own, which is what the fusion model has for each kind of input."""

from typing import Any

import numpy as np

from faultflux.assessment.assessor import Assessor
from faultflux.assessment.calibration import Calibration
from faultflux.assessment.envelope import OperatingEnvelope
from faultflux.assessment.feature_table import ALWAYS_TRAINED, FeatureScale, FeatureTable
from faultflux.assessment.novelty import NoveltyDetector
from faultflux.assessment.perceptron import Layers
from faultflux.assessment.severity import SeverityRegressor
from faultflux.train.features.extractor import DriveFeatures
from faultflux.train.models.fusion.ensemble import fit_ensemble

MOST_MAIN_ROWS = 16_000  # windows that the classifier of all signals is fitted on
_MEMORY_ROWS = 1_500


def fit_with_classifier(
    features: DriveFeatures,
    scale: FeatureScale,
    rows: FeatureTable,
    envelope: OperatingEnvelope,
    classes: int,
    epochs: int,
    rng: np.random.Generator,
    start: dict[str, Layers],
) -> tuple[Assessor, dict[str, Any]]:
    """The assessor, from scaled rows, and a record of it. `start` is as in `fit_ensemble`."""
    classifier, held_out, record = fit_ensemble(rows, classes, epochs, rng, start)
    own = rows[rows.fold != ALWAYS_TRAINED]
    calibration = Calibration.fit(held_out, own.labels, own.run)
    memory = rows[np.sort(np.argsort(rng.exponential(1 / rows.weights))[:_MEMORY_ROWS])]
    memory = memory.with_values(memory.values.astype(np.float16))
    severity = SeverityRegressor.fit(rows, classes, epochs, rng)
    novelty = NoveltyDetector.fit(rows, features, scale)
    assessor = Assessor(features, scale, novelty, envelope, severity, calibration, classifier, memory)
    signals = [part.signal for part in features.parts]
    return assessor, {"signals": signals, "window": features.length, "top": features.top} | record
