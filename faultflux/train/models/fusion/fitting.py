"""An assessor with a classifier of its own, which is what the fusion model has for each kind of input."""

import dataclasses
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from faultflux.assessment.assessor import Assessor
from faultflux.assessment.feature_table import ALWAYS_TRAINED, FeatureTable
from faultflux.assessment.features import FeatureExtractor
from faultflux.assessment.fitting import calibrated, fit_assessor, read_table
from faultflux.assessment.perceptron import Layers
from faultflux.datasets.windows import Windows
from faultflux.train.models.fusion.ensemble import fit_ensemble

MOST_MAIN_ROWS = 24_000  # windows that a classifier of whole windows at the full rate is fitted on
_MEMORY_ROWS = 1_500


def fit_head(
    features: FeatureExtractor, known: Windows, by: str, most: int, epochs: int, rng: np.random.Generator
) -> tuple[Assessor, dict[str, Any]]:
    """On about `most` windows. Linear algebra keeps to one thread, so the number of cores changes nothing."""
    with threadpool_limits(1):
        fitted = fit_assessor(
            features, read_table(features, known, by, most, rng), len(known.classes), epochs, rng
        )
        return with_classifier(*fitted, len(known.classes), epochs, rng, {})


def with_classifier(
    assessor: Assessor,
    rows: FeatureTable,
    readings: np.ndarray,
    classes: int,
    epochs: int,
    rng: np.random.Generator,
    start: dict[str, Layers],
) -> tuple[Assessor, dict[str, Any]]:
    """The whole assessor, and a record of it. The arguments after it are those of `fit_ensemble`."""
    classifier, held_out, record = fit_ensemble(rows, readings, classes, epochs, rng, start)
    own, features = rows[rows.fold != ALWAYS_TRAINED], assessor.features
    memory = rows[np.sort(np.argsort(rng.exponential(1 / rows.weights))[:_MEMORY_ROWS])]
    memory = memory.with_values(memory.values.astype(np.float16))
    assessor = calibrated(assessor, held_out, own.labels, own.run)
    record = {
        "signals": [part.signal for part in features.parts],
        "window": features.length,
        "top": features.top,
    } | record
    return dataclasses.replace(assessor, classifier=classifier, memory=memory), record
