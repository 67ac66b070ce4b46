"""A blend of a linear discriminant and perceptrons, weighted by how they do on groups that were held out."""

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
_SHRINKAGE = 0.05  # added to the diagonal of the features' covariance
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

    def __call__(self, scaled: np.ndarray) -> np.ndarray:
        """(n, features) to probabilities."""
        inputs = bounded(scaled)
        logits = sum(member.weight * _evidence(member.layers, inputs) for member in self.members)
        return softmax(logits, axis=1).astype(float)

    def importances(self, rows: FeatureTable) -> np.ndarray:
        """Each feature's share in the blend's margins: the mean of |gradient × input| over these rows."""
        inputs, total = bounded(rows.values), np.zeros(rows.values.shape[1])
        for member in self.members:
            *hidden, outputs = activations(member.layers, inputs)
            own = np.eye(outputs.shape[1])[rows.labels]
            slope = own - softmax(np.where(own, -np.inf, outputs), axis=1)
            for weights, values in zip(member.layers[-2:0:-2], hidden[:0:-1]):
                slope = (slope @ weights.T) * (values > 0)
            effect = abs(slope @ member.layers[0].T * inputs).mean(axis=0)
            total += member.share * effect / (effect.sum() or 1)
        return total


def _evidence(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    return np.maximum(log_softmax(activations(layers, inputs)[-1], axis=1), _LEAST_LOG)


def _discriminant(rows: FeatureTable, classes: int) -> Layers:
    weights = rows.weights / rows.weights.sum()
    member = np.eye(classes)[rows.labels] * weights[:, None]
    present = member.any(axis=0)
    means = (member.T @ rows.values) / np.where(present, member.sum(axis=0), 1)[:, None]
    scatter = ((rows.values - means[rows.labels]) * np.sqrt(weights)[:, None]).astype(np.float32)
    covariance = scatter.T @ scatter + _SHRINKAGE * np.eye(scatter.shape[1])
    directions = linalg.solve(covariance, means.T, assume_a="pos")
    biases = np.where(present, -0.5 * np.sum(means.T * directions, axis=0), -1e6)
    return [directions.astype(np.float32), biases.astype(np.float32)]


def _blend(evidence: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and shares. They follow Brier's score only softly, as few motors cannot rank the kinds well."""
    sharpness = np.array([fit_sharpness(one, labels, len(labels)) for one in evidence])
    misses = softmax(sharpness[:, None, None] * evidence, axis=2) - np.eye(evidence.shape[2])[labels]
    shares = softmax(-4 * np.log((misses**2).sum(axis=2).mean(axis=1) + 0.01))
    shares *= shares >= _LEAST_SHARE
    shares /= shares.sum()
    weights = shares * sharpness
    return weights * fit_sharpness(np.tensordot(weights, evidence, 1), labels, len(labels)), shares


def fit_ensemble(
    rows: FeatureTable, classes: int, epochs: int, rng: np.random.Generator, start: dict[str, Layers]
) -> tuple[Ensemble, np.ndarray, dict[str, Any]]:
    """The classifier, its probabilities for each row when that was held out, and a record of the choice.

    `start` holds weights to begin from, for some kinds of perceptron.
    """
    rows = rows.with_values(bounded(rows.values))
    steps = count_steps(len(rows), epochs)

    def fit(kind: str, part: FeatureTable) -> Layers:
        if kind == DISCRIMINANT:
            return _discriminant(part, classes)
        layers = start.get(kind) or new_layers(part.values.shape[1], classes, rng)
        gradient = cross_entropy(part.labels, classes)
        return descend(layers, part.values, part.weights, gradient, rng, steps, **PERCEPTRONS[kind])

    kinds = [DISCRIMINANT, *PERCEPTRONS]
    evidence = np.zeros((len(kinds), len(rows), classes))
    for held in rows.folds:
        evidence[:, held] = [_evidence(fit(kind, rows[~held]), rows.values[held]) for kind in kinds]
    own = rows.fold != ALWAYS_TRAINED
    evidence, labels = evidence[:, own], rows.labels[own]
    weights, shares = _blend(evidence, labels)
    members = []
    for kind, share, weight in zip(kinds, shares, weights):
        count = (1 if kind == DISCRIMINANT else _MEMBERS) * bool(weight)
        members += [
            EnsembleMember(kind, float(share / count), float(weight / count), fit(kind, rows))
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
