"""The odds that a recording is not of the fleet's machine, on one of its drives, with a known fault.

On a wide fleet, another machine lies within the spread of each feature, and only their pattern is wrong. Each
check's perceptrons learn it by telling the rows from one kind of counterexample
(Gutmann and Hyvärinen, 2010).
"""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from faultflux.assessment import counterexamples
from faultflux.assessment.counterexamples import Ripple
from faultflux.assessment.feature_table import FeatureScale, FeatureTable, bounded
from faultflux.assessment.features import FeatureExtractor, Topic
from faultflux.assessment.gauge import GaugedRows
from faultflux.assessment.perceptron import (
    Layers,
    activations,
    count_steps,
    cross_entropy,
    descend,
    new_layers,
)
from faultflux.assessment.twins import FaultTruth

_WIDE_FLEET = 200  # motors; with fewer, a perceptron would learn them by heart
_MOST_CASES = 30_000
_LINES = 20  # the strongest in the fleet; among more, a perceptron finds how its counterexamples were made
_ROUNDS = 2  # of variations of each case
_EPOCHS = 6
_SPARSITY = 2e-3
_KNEES = 0.02, 0.1, 0.1, 0.5  # for each part of a `Ripple`, the share of the fleet that is below its knee
_DOUBTED, _UNKNOWN = 0.98, 0.999  # the shares of held-out runs below a check's two limits
_UNKNOWN_FLUX = 0.996  # in place of the second: weak magnets and hot ones lie close together
_LEAST_ODDS = -4.0, 0.0  # of those limits, as logarithms
_STEEPNESS = 2.5  # of the doubt, which is a quarter at its limit

Change = Callable[[Ripple, Ripple, np.random.Generator], Ripple]


@dataclass(frozen=True)
class Plausibility:
    subject: str
    duty: np.ndarray  # columns of the features
    columns: tuple[np.ndarray, ...]  # for each part of a `Ripple`; a harmonic has two
    strongest: np.ndarray  # the lines that it looks at
    knees: tuple[np.ndarray, ...] = ()  # for each part, the sizes from which a logarithm is taken
    members: tuple[Layers, ...] = ()
    doubted: float = 0.0  # this and the next are logarithms of odds
    limit: float = 0.0

    def __call__(self, values: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        """Each window's novelty, which is 1 at the limit."""
        inputs = self._inputs(self._ripple(values), scaled)
        odds = np.mean([_odds(layers, inputs) for layers in self.members], axis=0)
        return np.sqrt(np.logaddexp(0, odds) / np.logaddexp(0, self.limit))

    def doubt(self, novelty: float) -> float:
        """The share of a verdict's probability that is spread over all classes."""
        odds = np.log(np.expm1(min(novelty**2 * np.logaddexp(0, self.limit), 50)) + 1e-30)
        return float(expit(_STEEPNESS * (odds - self.doubted) - np.log(3)))

    def _ripple(self, values: np.ndarray) -> Ripple:
        parts, *others = (values[:, each] for each in self.columns)
        return Ripple(parts[:, ::2] + 1j * parts[:, 1::2], *others)

    def _inputs(self, ripple: Ripple, scaled: np.ndarray) -> np.ndarray:
        harmonics, lines, between, flux = (part / knee for part, knee in zip(ripple, self.knees))
        phases = 2 * harmonics / (abs(harmonics) + 1)
        sizes = abs(harmonics), lines[:, self.strongest], np.median(lines, axis=1, keepdims=True), between
        parts = scaled[:, self.duty], phases.real, phases.imag, 10 * (flux - 1)
        return bounded(np.hstack([*parts, np.arcsinh(np.hstack(sizes)) / 1.5 - 1.5], dtype=np.float32))


def fit_plausibilities(
    features: FeatureExtractor,
    scale: FeatureScale,
    rows: FeatureTable,
    gauged: GaugedRows,
    truth: FaultTruth,
    rng: np.random.Generator,
) -> Iterator[Plausibility]:
    """Of the currents' ripple and of the voltage, where these features have them and the fleet is wide."""
    phasors, lines, between = (
        features.columns_of("current", topic) for topic in (Topic.PHASOR, Topic.LINE, Topic.BETWEEN)
    )
    if truth.groups < _WIDE_FLEET or not (len(phasors) and len(between)):
        return
    duty, flux, all_phasors = (
        np.flatnonzero(features.topics == topic) for topic in (Topic.DUTY, Topic.FLUX, Topic.PHASOR)
    )
    values, none = scale.undone(gauged.values, np.arange(gauged.values.shape[1])).astype(np.float32), duty[:0]
    twins = np.where(truth.healthy_twin < 0, np.arange(len(rows)), truth.healthy_twin)[gauged.source]
    strongest = np.argsort(-np.median(values[:, lines], axis=0))[:_LINES]
    of_ripple, of_voltage = (phasors, lines, between, none), (all_phasors, lines, none, flux)
    checks = [
        ("the lines of its machine", of_ripple, counterexamples.other_machine),
        ("the size of its harmonics", of_ripple, counterexamples.other_drive),
        ("the pattern of its fault's lines", of_ripple, counterexamples.other_fault),
        *[("its torque for each ampere", of_voltage, counterexamples.other_flux)] * bool(len(flux)),
    ]
    for subject, columns, unlike in checks:
        yield _fitted(
            Plausibility(subject, duty, columns, strongest), unlike, values, twins, rows, gauged, rng
        )


def _fitted(
    check: Plausibility,
    unlike: Change,
    values: np.ndarray,
    twins: np.ndarray,
    rows: FeatureTable,
    gauged: GaugedRows,
    rng: np.random.Generator,
) -> Plausibility:
    """`values` are the gauged rows unscaled, and `twins` the places of their healthy twins among them."""
    ripple, cases = check._ripple(values), rng.permutation(len(values))[:_MOST_CASES]
    knees = (np.quantile(abs(part), share, axis=0) + 1e-6 for part, share in zip(ripple, _KNEES))
    check = dataclasses.replace(check, knees=tuple(knees))
    own, healthy = (Ripple._make(part[each] for part in ripple) for each in (cases, twins[cases]))
    changes = [counterexamples.alike, unlike] * _ROUNDS
    inputs = np.vstack([check._inputs(change(own, healthy, rng), gauged.values[cases]) for change in changes])
    gradient = cross_entropy(np.repeat(np.arange(len(changes)) % 2, len(cases)), 2)
    actual, steps = check._inputs(ripple, gauged.values)[: len(rows)], count_steps(len(inputs), _EPOCHS)
    members, odds = [], np.empty(len(rows))
    for held in rows.halves:
        weights = np.tile(~held[gauged.source[cases]], len(changes))
        layers = new_layers(inputs.shape[1], 2, rng)
        members.append(descend(layers, inputs, weights, gradient, rng, steps, _SPARSITY))
        odds[held] = _odds(members[-1], actual[held])
    shares = _DOUBTED, _UNKNOWN_FLUX if unlike is counterexamples.other_flux else _UNKNOWN
    limits = np.maximum(np.quantile(rows.medians_by_run(odds), shares), _LEAST_ODDS)
    return dataclasses.replace(
        check, members=tuple(members), doubted=float(limits[0]), limit=float(limits[1])
    )


def _odds(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    return np.diff(activations(layers, inputs)[-1], axis=1)[:, 0]
