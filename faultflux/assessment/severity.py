"""A fault's severity, given its class."""

from dataclasses import dataclass

import numpy as np

from faultflux.assessment.feature_table import FeatureTable, bounded
from faultflux.assessment.perceptron import Layers, activations, count_steps, descend, new_layers

_MEMBERS = 3
_SPARSITY = 1e-2
_HUBER = 0.1  # of a class's deviation; the loss is linear in larger errors


@dataclass(frozen=True)
class SeverityRegressor:
    """Perceptrons with one output a class. `least` and `most` are NaN for a class without severities."""

    least: np.ndarray
    most: np.ndarray
    members: tuple[Layers, ...]  # none if no class has more than one severity

    @classmethod
    def fit(
        cls, rows: FeatureTable, classes: int, epochs: int, rng: np.random.Generator
    ) -> SeverityRegressor:
        least, most = np.full((2, classes), np.nan)
        np.fmin.at(least, rows.labels, rows.severity)
        np.fmax.at(most, rows.labels, rows.severity)
        rows = rows[(most > least)[rows.labels] & np.isfinite(rows.severity)]
        if not len(rows):
            return cls(least, most, ())
        inputs, own = bounded(rows.values), np.eye(classes, dtype=np.float32)[rows.labels]
        shares = (rows.severity - least[rows.labels]) / (most - least)[rows.labels]
        targets = (4 * shares - 2).astype(np.float32)

        def gradient(outputs: np.ndarray, batch: np.ndarray) -> np.ndarray:
            return own[batch] * np.clip((outputs - targets[batch, None]) / _HUBER, -1, 1)

        steps = count_steps(len(rows), 2 * epochs)
        starts = (new_layers(inputs.shape[1], classes, rng) for _ in range(_MEMBERS))
        members = (descend(start, inputs, rows.weights, gradient, rng, steps, _SPARSITY) for start in starts)
        return cls(least, most, tuple(members))

    def __call__(self, scaled: np.ndarray) -> np.ndarray:
        """(n, classes): each window's severity, were it of that class. It keeps to the range trained on."""
        outputs = [activations(layers, bounded(scaled))[-1] for layers in self.members]
        share = np.clip((np.mean(outputs, axis=0) + 2) / 4, 0, 1) if outputs else np.zeros((len(scaled), 1))
        return self.least + share * (self.most - self.least)
