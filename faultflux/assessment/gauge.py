"""How much of each kind of fault a recording shows, with an interval that holds nine times in ten.

The interval is conformal (Lei et al., 2018): its width is set on motors that were held out, as a multiple of
the error that the perceptrons themselves expect. So it widens where a drive hides a fault's size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faultflux.assessment.feature_table import FeatureScale, FeatureTable, bounded
from faultflux.assessment.perceptron import (
    Layers,
    activations,
    count_steps,
    descend,
    new_layers,
    with_spread,
)
from faultflux.assessment.twins import FaultTruth, in_between

_HELD_OUT_COVERAGE = 0.87  # of single perceptrons; the members together, which saw all motors, err less
_MEMBERS = 5
_KNEE = 0.3  # of the largest severity; errors count absolutely below it, and relatively above
_HIDDEN = (112, 56, 56)
_SPARSITY = 7e-4
_SOFTNESS = 0.1
_EPOCHS = 1.5  # over those of a classifier
_CLEAR = 1.4  # times the alarm, above which a fault is beyond doubt
_QUIET = 0.99  # the share of runs without a fault whose estimate stays below its alarm


@dataclass(frozen=True)
class FaultSeverity:
    """How much of one kind of fault a recording shows.

    Attributes
    ----------
    severity : float
        In the unit of that fault's key in a study. An eccentricity is the total, with the built-in share.
    low, high : float
        The interval that holds the true severity in 90 % of the recordings of unseen motors.
    present : bool
        Whether that is more than motors without this fault show.
    """

    severity: float
    low: float
    high: float
    present: bool


class GaugedRows(NamedTuple):
    """The rows of a table, followed by cases between them, as a gauge read them when they were held out."""

    values: np.ndarray
    source: np.ndarray  # the table's row that each is, or was made from
    readings: np.ndarray


@dataclass(frozen=True)
class FaultGauge:
    """A reading of a window is each kind's estimate, then the logarithm of each one's expected error."""

    kinds: tuple[str, ...]
    knee: np.ndarray  # (kinds,)
    members: tuple[Layers, ...]
    built_in: np.ndarray  # (kinds,) the most that a motor has without that fault
    alarm: np.ndarray  # (kinds,) the estimate from which a fault is present
    reach: np.ndarray  # (2, kinds): expected errors either way, for an absent and for a present fault

    @classmethod
    def fit(
        cls,
        table: FeatureTable,
        scale: FeatureScale,
        truth: FaultTruth,
        epochs: int,
        rng: np.random.Generator,
    ) -> tuple[FaultGauge, GaugedRows]:
        """From unscaled rows."""
        made, of_made, source = in_between(table.values, truth, rng)
        values, source = scale(np.vstack([table.values, made])), np.append(np.arange(len(table)), source)
        knee = _KNEE * truth.severities.max(axis=0) + 1e-12
        targets, inputs = _scaled(np.vstack([truth.severities, of_made]), knee), bounded(values)
        steps = count_steps(len(inputs), _EPOCHS * epochs)

        def perceptron(weights: np.ndarray, steps: int) -> Layers:
            layers = new_layers(inputs.shape[1], 2 * len(knee), rng, _HIDDEN)
            return descend(layers, inputs, weights, with_spread(targets, _SOFTNESS), rng, steps, _SPARSITY)

        readings, weights = np.empty((len(values), 2 * len(knee)), np.float32), table.weights[source]
        for held in (each[source] for each in table.folds):
            readings[held] = _read([perceptron(weights * ~held, 2 * steps // 3)], inputs[held])
        members = tuple(perceptron(weights, steps) for _ in range(_MEMBERS))
        alarm, reach = _alarm_and_reach(readings[: len(table)], table.run, truth, knee)
        return cls(truth.kinds, knee, members, truth.built_in, alarm, reach), GaugedRows(
            values, source, readings
        )

    def __call__(self, scaled: np.ndarray) -> np.ndarray:
        """(n, features) to the windows' readings."""
        return _read(self.members, bounded(scaled))

    def severities(self, readings: np.ndarray) -> dict[str, FaultSeverity]:
        """Of one recording, by kind."""
        estimate, spread = _pooled(readings)
        present = estimate > self.alarm
        reach = np.where(present, self.reach[1], self.reach[0]) * spread
        middle, low, high = self._severity(estimate + np.outer([0, -1, 1], reach))
        low *= present | (self.built_in > 0)  # an absent fault may be none at all
        return dict(
            zip(
                self.kinds, map(FaultSeverity, middle.tolist(), low.tolist(), high.tolist(), present.tolist())
            )
        )

    def by_window(self, readings: np.ndarray) -> np.ndarray:
        """(windows, kinds): the severities."""
        return self._severity(readings[:, : len(self.kinds)])

    def beyond_doubt(self, severities: dict[str, FaultSeverity]) -> list[str]:
        """The kinds whose whole interval is well above the alarm."""
        return [
            kind
            for kind, alarm in zip(self.kinds, self._severity(self.alarm))
            if severities[kind].low > _CLEAR * alarm
        ]

    def _severity(self, estimates: np.ndarray) -> np.ndarray:
        return self.knee * np.sinh(np.clip(estimates + 2, 0, 20) / 2)


def _alarm_and_reach(
    readings: np.ndarray, run: np.ndarray, truth: FaultTruth, knee: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From readings of windows that were held out."""
    firsts = np.flatnonzero(np.diff(run, prepend=-1))
    estimates, spreads = np.array(list(map(_pooled, np.split(readings, firsts[1:])))).swapaxes(0, 1)
    errors, without = abs(estimates - _scaled(truth.severities[firsts], knee)) / spreads, ~truth.given[firsts]
    alarm = np.maximum(_quantiles(estimates, without, _QUIET, -np.inf), _scaled(truth.built_in, knee))
    usual, present = _quantiles(errors, np.ones_like(without), _HELD_OUT_COVERAGE, 0.0), estimates > alarm
    return alarm, np.array(
        [_quantiles(errors, each, _HELD_OUT_COVERAGE, usual) for each in (~present, present)]
    )


def _scaled(severities: np.ndarray, knee: np.ndarray) -> np.ndarray:
    """From about -2 to 2."""
    return 2 * np.arcsinh(severities / knee) - 2


def _read(members: Sequence[Layers], inputs: np.ndarray) -> np.ndarray:
    return np.mean([activations(layers, inputs)[-1] for layers in members], axis=0).clip(-9, 20)


def _pooled(readings: np.ndarray) -> np.ndarray:
    """Windows of one recording share their error, so the spread does not shrink with their number."""
    estimates, spreads = np.split(readings, 2, axis=1)
    weights = np.exp(-2 * spreads)
    return np.array([np.average(each, axis=0, weights=weights) for each in (estimates, np.exp(spreads))])


def _quantiles(
    values: np.ndarray, chosen: np.ndarray, share: float, failing: np.ndarray | float
) -> np.ndarray:
    """Of the chosen values in each column, erring high as a conformal bound does."""
    found = np.full(values.shape[1], failing)
    for column in np.flatnonzero(chosen.any(axis=0)):
        own = values[chosen[:, column], column]
        found[column] = np.quantile(own, min(1, share * (1 + 1 / len(own))), method="higher")
    return found
