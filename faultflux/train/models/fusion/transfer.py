"""Fine-tuning: a trained classifier meets a few recordings from another source, such as a real motor."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from faultflux.assessment.assessor import Assessor
from faultflux.assessment.feature_table import ALWAYS_TRAINED, FeatureScale, FeatureTable
from faultflux.assessment.fitting import healthy_rows, read_table
from faultflux.assessment.novelty import NoveltyDetector
from faultflux.assessment.perceptron import Layers
from faultflux.assessment.severity import SeverityRegressor
from faultflux.train.features.extractor import DriveFeatures
from faultflux.train.models.fusion.ensemble import PERCEPTRONS, Ensemble
from faultflux.train.models.fusion.fitting import MOST_MAIN_ROWS, with_classifier
from faultflux.train.registry import TrainingTask


def fine_tuned_assessor(
    base: Assessor, base_classes: Sequence[str], job: TrainingTask, epochs: int, rng: np.random.Generator
) -> tuple[Assessor, dict[str, Any]]:
    """Go on from `base`'s weights. Where its classes are kept, its remembered rows are trained on again."""
    assert base.memory is not None and isinstance(base.classifier, Ensemble)
    assert isinstance(base.features, DriveFeatures)
    classes = job.train.classes
    features = dataclasses.replace(base.features, parts=tuple(job.train.windowing.signals.values()))
    rows, truth, envelope = read_table(
        features, job.train.joined(job.validation), job.by, MOST_MAIN_ROWS, rng
    )
    place = np.array([classes.index(name) if name in classes else -1 for name in base_classes])
    if place.max() < 0:  # another task: only the hidden layers carry over
        scale, rows = rows.scaled()
    else:
        old = base.memory
        memory = FeatureTable(
            old.values.astype(np.float32),
            place[old.labels],
            old.severity,
            old.run,
            np.full(len(old), ALWAYS_TRAINED),
        )
        scale = _aligned(base.scale, rows.with_values(base.scale(rows.values)), memory)
        rows, envelope = rows.with_values(scale(rows.values)), envelope.joined(base.envelope)
        rows = rows.joined(memory).joined(_carried_over(rows, memory, rng))
    start = {
        m.kind: _for_classes(m.layers, place, len(classes))
        for m in base.classifier.members
        if m.kind in PERCEPTRONS
    }
    # A few recordings show too little of how far a known one may lie, and of their machine's harmonics.
    novelty = NoveltyDetector.fit(rows, features, scale, fingerprint=False)
    novelty = dataclasses.replace(novelty, limit=max(novelty.limit, base.novelty.limit))
    severity = SeverityRegressor.fit(rows, len(classes), epochs, rng)
    healthy = int(place[base.healthy.place]) if base.healthy and place.max() >= 0 else truth.healthy
    assessor = Assessor(
        features, scale, novelty, envelope, severity, None, healthy=healthy_rows(rows, healthy)
    )
    return with_classifier(assessor, rows, rows.values[:, :0], len(classes), epochs, rng, start)


def _aligned(scale: FeatureScale, rows: FeatureTable, memory: FeatureTable) -> FeatureScale:
    """The scale without the offset between the two sources, which would else tell their classes apart.

    The offset is the mean step to a new row from the nearest old one of its class, which is at a like
    operating point and severity.
    """
    steps = []
    for label in np.intersect1d(rows.labels, memory.labels):
        new, old = rows.values[rows.labels == label], memory.values[memory.labels == label]
        steps.append((new - _nearest(old, new)).mean(axis=0))
    offset = np.mean(steps, axis=0) / np.where(scale.gain > 0, scale.gain, 1)
    return FeatureScale(
        scale.knee, scale.centre + offset, scale.gain / np.maximum(rows.values.std(axis=0) / 2, 1)
    )


def _carried_over(rows: FeatureTable, memory: FeatureTable, rng: np.random.Generator) -> FeatureTable:
    """The classes that were not recorded, as they might be: a new row plus an old step to such a class."""
    missing = memory[~np.isin(memory.labels, rows.labels)]
    values = missing.values.copy()
    shared = rows[np.isin(rows.labels, memory.labels)]
    drawn = shared[rng.integers(len(shared), size=len(missing))]
    for label in np.unique(drawn.labels):
        own = drawn.labels == label
        values[own] += drawn.values[own] - _nearest(memory.values[memory.labels == label], values[own])
    return missing.with_values(values)


def _nearest(among: np.ndarray, to: np.ndarray) -> np.ndarray:
    return among[np.argmin((among**2).sum(axis=1) - 2 * to @ among.T, axis=1)]


def _for_classes(layers: Layers, place: np.ndarray, classes: int) -> Layers:
    """The same perceptron with each output moved to its class's `place`; new classes start from 0."""
    moved = np.equal.outer(place, np.arange(classes)).astype(np.float32)
    return [*layers[:-2], layers[-2] @ moved, layers[-1] @ moved]
