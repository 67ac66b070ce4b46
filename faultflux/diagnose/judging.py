"""One recording's signals to a verdict: the input that suits it, resampling, windows and stretches."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from faultflux.assessment.assessor import Assessment, Assessor, WindowFindings
from faultflux.assessment.sampling import MOST_WINDOWS
from faultflux.datasets.clamp_probes import turned_round
from faultflux.datasets.ground_truth import healthy_class
from faultflux.datasets.resampling import common_rate, resample_signal
from faultflux.diagnose.channels import is_three_phase
from faultflux.diagnose.stretches import is_transient, states_of
from faultflux.errors import InputError
from faultflux.train.accepted_inputs import AcceptedInput, accepted_inputs
from faultflux.train.model_folder import TrainedModel

_LARGEST = 1e12  # a larger value overflows in single precision once it is squared twice
_LONGEST_HOP = 0.05  # s, or a window if that is longer


class JudgedStretch(NamedTuple):
    start: float  # s
    end: float
    windows: np.ndarray  # their numbers
    assessment: Assessment


class Judgement(NamedTuple):
    """The verdict on a recording, and what it rests on."""

    assessment: Assessment
    accepted: AcceptedInput
    stretches: tuple[JudgedStretch, ...] = ()
    deciding: np.ndarray = np.empty(0, int)  # the windows that the verdict is of
    times: np.ndarray = np.empty(0)  # s, of each window's middle
    findings: WindowFindings | None = None
    signals: Mapping[str, np.ndarray] = {}  # at the model's rate


def judge(trained: TrainedModel, signals: Mapping[str, np.ndarray], rate: float) -> Judgement:
    """`signals` are (samples, channels) in the model's units. They must hold an input that it accepts."""
    present = [each for each in accepted_inputs(trained) if each.signals <= signals.keys()]
    fast_enough = [each for each in present if rate >= each.least_rate]
    if not fast_enough:
        slowest = min(present, key=lambda each: each.slowest)
        reason = f"sampled at {rate:g} Hz, but the model needs {slowest.slowest:g}"
        return Judgement(Assessment(None, reason=reason), slowest)
    if max(abs(values).max(initial=0) for values in signals.values()) > _LARGEST:
        return Judgement(Assessment(None, reason=f"holds values over {_LARGEST:g}"), fast_enough[0])
    seconds = min(map(len, signals.values())) / rate
    if seconds < (shortest := min(each.seconds for each in fast_enough)):
        raise InputError(f"has {seconds:.3g} s of signal, but the model needs {shortest:.2g} s")
    cut = trained.settings.windowing
    own_bandwidth = common_rate([rate], cut.sample_rate)[1]
    if bandwidths := [bandwidth for bandwidth in (own_bandwidth, cut.bandwidth) if bandwidth]:
        resampled = {
            n: resample_signal(n, v, rate, cut.sample_rate, min(bandwidths)) for n, v in signals.items()
        }
    else:
        resampled = dict(signals)
    samples = min(map(len, resampled.values()))
    accepted = next((each for each in fast_enough if each.length <= samples), None)
    if accepted is None:
        raise InputError(f"has {seconds:.3g} s of signal, too little for a window once it is resampled")
    taken = {part.signal: resampled[part.signal][:samples] for part in accepted.parts}
    if accepted.assessor and accepted.assessor.features.matches_probes:
        taken |= {
            part.signal: turned_round(taken[part.signal]) for part in accepted.parts if is_three_phase(part)
        }
    return _by_stretches(trained, accepted, taken)


def _by_stretches(
    trained: TrainedModel, accepted: AcceptedInput, signals: Mapping[str, np.ndarray]
) -> Judgement:
    length, rate, assessor = accepted.length, accepted.sample_rate, accepted.assessor
    spare = len(next(iter(signals.values()))) - length
    hop = np.clip(spare / (MOST_WINDOWS - 1), length / 2, max(length, _LONGEST_HOP * rate))
    starts = np.linspace(0, spare, int(spare / hop + 1e-6) + 1).astype(int)
    batches = (
        {
            name: np.ascontiguousarray(values[firsts[:, None] + np.arange(length)].swapaxes(1, 2), np.float32)
            for name, values in signals.items()
        }
        for firsts in np.split(starts, range(MOST_WINDOWS, len(starts), MOST_WINDOWS))
    )

    def classified(windows: Mapping[str, np.ndarray]) -> np.ndarray:
        return trained.predict_proba(np.concatenate(list(windows.values()), axis=1))

    if assessor is None:
        return Judgement(Assessment(np.concatenate(list(map(classified, batches))).mean(axis=0)), accepted)
    parts, transients = [], []
    for windows in batches:
        parts.append(assessor.examine(windows, None if assessor.classifier else classified(windows)))
        has_drive = assessor.features.matches_probes
        transients.append(
            is_transient(windows["current"]) if has_drive else np.zeros(len(parts[-1].values), bool)
        )
    found, times = WindowFindings.joined(parts), (starts + length / 2) / rate
    usable = _usable(assessor, found, np.concatenate(transients))
    stretches = _stretches(assessor, found, usable, times, hop / rate, length / rate)
    deciding = _deciding(trained, assessor, stretches)
    whole = deciding[0].assessment if len(deciding) == 1 else None
    chosen = np.concatenate([stretch.windows for stretch in deciding])
    verdict = whole or assessor.assess(found[chosen])
    return Judgement(verdict, accepted, tuple(stretches), chosen, times, found, signals)


def _usable(assessor: Assessor, found: WindowFindings, transient: np.ndarray) -> np.ndarray:
    """The numbers of the windows to judge: without standstill and transients, if others are left."""
    idle = assessor.envelope.idle(assessor.features, found.values)
    for channels in found.dead.values():
        idle &= ~channels.any(axis=1)
    if idle.all():
        return np.arange(len(idle))
    running, steady = ~idle, ~idle & ~transient
    return np.flatnonzero(steady if 2 * steady.sum() > running.sum() else running)


def _stretches(
    assessor: Assessor,
    found: WindowFindings,
    usable: np.ndarray,
    times: np.ndarray,
    hop: float,
    length: float,
) -> list[JudgedStretch]:
    """Windows are `hop` seconds apart, and `length` seconds long."""
    probabilities = found.probabilities[usable]
    if assessor.calibration:
        probabilities = assessor.calibration.of_windows(probabilities)
    cut = np.split(usable, np.flatnonzero(np.diff(states_of(found[usable], probabilities, hop))) + 1)
    assessed = [(windows, assessor.assess(found[windows])) for windows in cut]
    stretches = []
    for _, group in itertools.groupby(assessed, lambda each: _state(each[1])):
        (windows, assessment), *others = group
        if others:
            windows = np.concatenate([windows, *(each for each, _ in others)])
            assessment = assessor.assess(found[windows])
        start = times[windows[0]] - (hop if windows[0] else length) / 2
        end = times[windows[-1]] + (hop if windows[-1] < len(times) - 1 else length) / 2
        stretches.append(JudgedStretch(float(start), float(end), windows, assessment))
    return stretches


def _state(assessment: Assessment) -> int | None:
    """Its class, or None if it is unknown."""
    return (
        None
        if assessment.reason or assessment.probabilities is None
        else int(assessment.probabilities.argmax())
    )


def _deciding(
    trained: TrainedModel, assessor: Assessor, stretches: list[JudgedStretch]
) -> list[JudgedStretch]:
    """Those of the last known fault; or else the longest unknown one; or else all, which are healthy."""
    classes = trained.settings.classes
    label = classes[assessor.healthy.place] if assessor.healthy else healthy_class(None, classes)
    states = [_state(stretch.assessment) for stretch in stretches]
    faults = [state for state in states if state is not None and classes[state] != label]
    if not faults and None in states:
        return [
            max(
                (each for each, state in zip(stretches, states) if state is None),
                key=lambda each: len(each.windows),
            )
        ]
    return [stretch for stretch, state in zip(stretches, states) if not faults or state == faults[-1]]
