"""A blend of a linear discriminant and perceptrons, weighted by how they do on groups that were held out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg
from scipy.special import log_softmax, softmax

from faultflux.assessment.calibration import fit_sharpness
from faultflux.assessment.feature_table import ALWAYS_TRAINED, FeatureTable, bounded
from faultflux.assessment.perceptron import (
    Layers,
    activations,
    count_steps,
    cross_entropy,
    descend,
    new_layers,
)

# A fault that is one line needs few inputs, or else the training motors are learnt by heart. One that colours
# a whole spectrum needs them all.
PERCEPTRONS: dict[str, dict[str, float]] = {
    "dense perceptron": {"dropout": 0.3},
    "lean perceptron": {"sparsity": 3e-3},
    "sparse perceptron": {"sparsity": 3e-2},
}
DISCRIMINANT = "discriminant"
BEST_LINES = "discriminant of few features"  # for classes that lie close, but scatter far less
BY_SEVERITY = "by severity"  # a small perceptron on a gauge's readings
_SHRINKAGE = 0.05  # added to the diagonal of the features' covariance
_LINES_IN_A_CLASS = 0.5  # features of `BEST_LINES`
_BESIDE_GAUGE = 0.25  # of the epochs, where a gauge has done most of the work
_ENOUGH_STEPS = 600  # but no fewer than these
_LEAST_SHARE = 0.05  # of the blend, for a kind to be kept
_MEMBERS = 2  # of each kind of perceptron
_LEAST_LOG = -50.0  # a discriminant's log-probabilities reach thousands, and would outvote every other member


@dataclass(frozen=True)
class EnsembleMember:
    kind: str
    share: float  # of the blend
    weight: float  # on its log-probabilities: its share over its temperature
    layers: Layers


@dataclass(frozen=True)
class Ensemble:
    members: tuple[EnsembleMember, ...]

    def __call__(self, scaled: np.ndarray, readings: np.ndarray) -> np.ndarray:
        """(n, features) and a gauge's readings of them, to probabilities."""
        inputs = bounded(scaled)
        logits = sum(
            member.weight * _evidence(member.layers, readings if member.kind == BY_SEVERITY else inputs)
            for member in self.members
        )
        return softmax(logits, axis=1).astype(float)

    def importances(self, rows: FeatureTable, gauge: Sequence[Layers]) -> np.ndarray:
        """Each feature's share in the blend's margins: the mean of |gradient × input| over these rows.

        The share of the member that goes by severity is passed on to the gauge's own perceptrons.
        """
        inputs, total = bounded(rows.values), np.zeros(rows.values.shape[1])
        for member in self.members:
            if member.kind == BY_SEVERITY:
                estimates = np.eye(len(gauge[0][-1]))[: len(gauge[0][-1]) // 2]
                effect = np.sum(
                    [_effect(layers, inputs, each) for layers in gauge for each in estimates], axis=0
                )
            else:
                outputs = activations(member.layers, inputs)[-1]
                own = np.eye(outputs.shape[1])[rows.labels]
                effect = _effect(member.layers, inputs, own - softmax(outputs - 1e9 * own, axis=1))
            total += member.share * effect / (effect.sum() or 1)
        return total


def _effect(layers: Layers, inputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Of each input, on the sum of the outputs with these weights."""
    for weights, values in zip(layers[-2:0:-2], activations(layers, inputs)[-2:0:-1]):
        slope = (slope @ weights.T) * (values > 0)
    return abs(slope @ layers[0].T * inputs).mean(axis=0)


def _evidence(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    return np.maximum(log_softmax(activations(layers, inputs)[-1], axis=1), _LEAST_LOG)


def _discriminant(rows: FeatureTable, classes: int, shrinkage: float) -> Layers:
    weights = rows.weights / rows.weights.sum()
    member = np.eye(classes)[rows.labels] * weights[:, None]
    present = member.any(axis=0)
    means = (member.T @ rows.values) / np.where(present, member.sum(axis=0), 1)[:, None]
    scatter = ((rows.values - means[rows.labels]) * np.sqrt(weights)[:, None]).astype(np.float32)
    covariance = scatter.T @ scatter + shrinkage * np.eye(scatter.shape[1])
    directions = linalg.solve(covariance, means.T, assume_a="pos")
    biases = np.where(present, -0.5 * np.sum(means.T * directions, axis=0), -1e6)
    return [directions.astype(np.float32), biases.astype(np.float32)]


def _of_best_lines(rows: FeatureTable, classes: int) -> Layers:
    """On the features that scatter least within a class, and so with hardly any shrinkage."""
    within = np.mean(
        [rows.values[rows.labels == label].var(axis=0) for label in np.unique(rows.labels)], axis=0
    )
    shares = (within + 1e-9) / (rows.values.var(axis=0) + 1e-9)
    best = np.argsort(shares)[: math.ceil(_LINES_IN_A_CLASS * classes)]
    few, biases = _discriminant(
        rows.with_values(rows.values[:, best]), classes, _SHRINKAGE * within[best].mean() + 1e-6
    )
    directions = np.zeros((rows.values.shape[1], classes), np.float32)
    directions[best] = few
    return [directions, biases]


def _blend(evidence: np.ndarray, labels: np.ndarray, runs: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights and shares. They follow Brier's score, the more sharply the more runs there are."""
    sharpness = np.array([fit_sharpness(one, labels, len(labels)) for one in evidence])
    misses = softmax(sharpness[:, None, None] * evidence, axis=2) - np.eye(evidence.shape[2])[labels]
    shares = softmax(-min(4 + runs / 500, 12) * np.log((misses**2).sum(axis=2).mean(axis=1) + 0.01))
    shares *= shares >= _LEAST_SHARE
    shares /= shares.sum()
    weights = shares * sharpness
    return weights * fit_sharpness(np.tensordot(weights, evidence, 1), labels, len(labels)), shares


def fit_ensemble(
    rows: FeatureTable,
    readings: np.ndarray,
    classes: int,
    epochs: int,
    rng: np.random.Generator,
    start: dict[str, Layers],
) -> tuple[Ensemble, np.ndarray, dict[str, Any]]:
    """The classifier, its probabilities for each row when that was held out, and a record of the choice.

    `readings` are a gauge's, held out, and may have no columns. `start` holds weights to begin from, for some
    kinds of perceptron.
    """
    rows = rows.with_values(bounded(rows.values))
    steps = count_steps(len(rows), epochs)
    if readings.size:
        steps = max(min(steps, _ENOUGH_STEPS), round(_BESIDE_GAUGE * steps))

    def fit(kind: str, part: FeatureTable) -> Layers:
        if kind == DISCRIMINANT:
            return _discriminant(part, classes, _SHRINKAGE)
        if kind == BEST_LINES:
            return _of_best_lines(part, classes)
        layers = start.get(kind) or new_layers(part.values.shape[1], classes, rng)
        gradient = cross_entropy(part.labels, classes)
        return descend(layers, part.values, part.weights, gradient, rng, steps, **PERCEPTRONS.get(kind, {}))

    kinds = [DISCRIMINANT, BEST_LINES, *PERCEPTRONS, *[BY_SEVERITY] * bool(readings.size)]
    tables = dict.fromkeys(kinds, rows) | {BY_SEVERITY: rows.with_values(readings)}
    evidence = np.zeros((len(kinds), len(rows), classes))
    for held in rows.folds:
        evidence[:, held] = [
            _evidence(fit(kind, tables[kind][~held]), tables[kind].values[held]) for kind in kinds
        ]
    own = rows.fold != ALWAYS_TRAINED
    evidence, labels = evidence[:, own], rows.labels[own]
    weights, shares = _blend(evidence, labels, len(np.unique(rows.run[own])))
    members = []
    for kind, share, weight in zip(kinds, shares, weights):
        count = (_MEMBERS if kind in PERCEPTRONS else 1) * bool(weight)
        members += [
            EnsembleMember(kind, float(share / count), float(weight / count), fit(kind, tables[kind]))
            for _ in range(count)
        ]
    held_out = softmax(np.tensordot(weights, evidence, 1), axis=1)
    record = {
        "validation_accuracy": float(np.mean(held_out.argmax(axis=1) == labels)),
        "members": [
            {
                "kind": kind,
                "share": float(share),
                "validation_accuracy": float(np.mean(one.argmax(axis=1) == labels)),
            }
            for kind, share, one in zip(kinds, shares, evidence)
        ],
    }
    return Ensemble(tuple(members)), held_out, record
