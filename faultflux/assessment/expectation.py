"""Whether some features of a recording are what its others lead one to expect.

In a wide fleet, speed, load and drive spread every feature far. A fault of an untrained kind, or another
machine, can hide in that spread. It stands out against what is expected at the recording's own duty, and for
the severities that were read from it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from faultflux.assessment.feature_table import FeatureTable, bounded
from faultflux.assessment.features import Topic
from faultflux.assessment.gauge import GaugedRows
from faultflux.assessment.perceptron import (
    Layers,
    count_steps,
    descend,
    estimate_and_spread,
    new_layers,
    with_spread,
)

# What is checked, in words; its topics; and the topics that it is expected from.
_HARMONICS = Topic.HARMONIC, Topic.PHASOR
_CHECKS = (
    ("the harmonics of its supply", _HARMONICS, (Topic.DUTY,)),
    ("its spectral lines", (Topic.LINE,), (Topic.DUTY, *_HARMONICS)),
    ("its voltage for its speed", (Topic.FLUX,), (Topic.DUTY, *_HARMONICS)),
)
_EPOCHS = 12
_SOFTNESS = 0.2
_SHRINKAGE = 0.1  # added to the variance of every residual, which is about 1
_USUAL = 0.998  # the share of held-out runs that a limit is set from
_FEW_GROUPS = 3.0  # the limit's margin is this over the root of the number of motors
_LEAST_MARGIN = 0.25


@dataclass(frozen=True)
class Expectation:
    subject: str
    given: np.ndarray  # the columns of the features that it goes by, beside a gauge's readings
    expected: np.ndarray
    members: tuple[Layers, ...]
    whitening: np.ndarray  # (expected, expected), of the residuals over their spreads
    limit: float

    def __call__(self, scaled: np.ndarray, readings: np.ndarray) -> np.ndarray:
        """Each window's distance from what is expected, over the limit."""
        inputs = _inputs(scaled, self.given, readings)
        return (
            _distances(_residuals(self.members, inputs, scaled[:, self.expected]), self.whitening)
            / self.limit
        )


def fit_expectations(
    rows: FeatureTable, gauged: GaugedRows, topics: np.ndarray, groups: int, rng: np.random.Generator
) -> Iterator[Expectation]:
    """Those that these features allow. `groups` is the number of motors or recordings."""
    for subject, effects, causes in _CHECKS:
        given, expected = np.flatnonzero(np.isin(topics, causes)), np.flatnonzero(np.isin(topics, effects))
        if not (len(given) and len(expected)):
            continue
        inputs, targets = _inputs(gauged.values, given, gauged.readings), gauged.values[:, expected]
        gradient, steps = with_spread(targets, _SOFTNESS), count_steps(len(inputs), _EPOCHS)
        members, residuals = [], np.empty_like(targets)
        for held in (half[gauged.source] for half in rows.halves):
            layers = new_layers(inputs.shape[1], 2 * len(expected), rng)
            members.append(descend(layers, inputs, rows.weights[gauged.source] * ~held, gradient, rng, steps))
            residuals[held] = _residuals(members[-1:], inputs[held], targets[held])
        clipped = np.clip(residuals, -6, 6)
        covariance = clipped.T @ clipped / len(clipped) + _SHRINKAGE * np.eye(len(expected))
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T.astype(np.float32)
        distances = rows.medians_by_run(_distances(residuals[: len(rows)], whitening))
        limit = np.quantile(distances, _USUAL) * (1 + max(_FEW_GROUPS / np.sqrt(groups), _LEAST_MARGIN))
        yield Expectation(subject, given, expected, tuple(members), whitening, float(limit) + 1e-6)


def _inputs(scaled: np.ndarray, given: np.ndarray, readings: np.ndarray) -> np.ndarray:
    estimates = readings[:, : readings.shape[1] // 2]
    return np.hstack([bounded(scaled[:, given]), estimates], dtype=np.float32)


def _residuals(members: Sequence[Layers], inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    estimates, spreads = estimate_and_spread(members, inputs)
    return (targets - estimates) / spreads


def _distances(residuals: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    return np.sqrt(((residuals @ whitening) ** 2).mean(axis=1))
