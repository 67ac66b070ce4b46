"""What is said of a recording, in the model's own class names."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from faultflux.assessment.assessor import Assessment
from faultflux.assessment.gauge import FaultSeverity
from faultflux.diagnose.judging import Judgement
from faultflux.store.dataset import UNKNOWN
from faultflux.train.model_folder import TrainedModel


@dataclass(frozen=True)
class Stretch:
    """A part of a recording in which the motor's state does not change.

    Attributes
    ----------
    start, end : float
        In s from the recording's first sample.
    label : str
        The likeliest class, or ``"unknown"``.
    probability : float
        That of the likeliest class.
    faults : dict of str to FaultSeverity
        As in a `Diagnosis`.
    """

    start: float
    end: float
    label: str
    probability: float
    faults: dict[str, FaultSeverity]


@dataclass(frozen=True)
class Diagnosis:
    """What a model says of one recording, or of one run of a dataset.

    Attributes
    ----------
    file : str
        The recording or the dataset.
    run : str or None
        The run's name, within a dataset.
    label : str
        The likeliest class, or ``"unknown"``. Of a recording that changes, it is the last known fault; this
        and the other attributes then describe the stretches with that fault.
    probabilities : dict of str to float
        By class. They assume that the recording is of one of the model's classes, and are all equal if it
        could not be classified.
    severity : float or None
        In the unit of the training runs' severity. None if the recording is unknown, or if its class was
        trained without severities.
    reason : str or None
        Why it is unknown.
    novelty : float or None
        Its distance from the training data, over the limit: above 1 it is unknown. None if not measured.
    calibrated : bool
        Whether the probabilities were calibrated on unseen recordings of this kind.
    signals : tuple of str
        The signals that were judged.
    faults : dict of str to FaultSeverity
        For each kind of fault that the model knows, such as ``"static_eccentricity"``. Empty if it was
        trained on recordings, or if this one is far from all that it knows.
    stretches : tuple of Stretch
        The recording's course in time, without standstill. There is more than one if its state changes.
    changes : tuple of float
        The times of those changes, in s.
    evidence : dict of str to float
        The features that lie farthest above those of healthy motors, in standard deviations.
    cannot_show : tuple of str
        Faults and classes that these signals would not reveal.
    """

    file: str
    run: str | None
    label: str
    probabilities: dict[str, float]
    severity: float | None
    reason: str | None
    novelty: float | None
    calibrated: bool
    signals: tuple[str, ...]
    faults: dict[str, FaultSeverity] = field(default_factory=dict)
    stretches: tuple[Stretch, ...] = ()
    changes: tuple[float, ...] = ()
    evidence: dict[str, float] = field(default_factory=dict)
    cannot_show: tuple[str, ...] = ()


def diagnosis_of(trained: TrainedModel, file: str, run: str | None, judgement: Judgement) -> Diagnosis:
    classes, assessment = trained.settings.classes, judgement.assessment

    def read(assessment: Assessment) -> tuple[str, np.ndarray]:
        weights = (
            np.ones(len(classes))
            if assessment.probabilities is None
            else assessment.probabilities.astype(float)
        )
        return UNKNOWN if assessment.reason else classes[weights.argmax()], weights / weights.sum()

    stretches = []
    for start, end, _, own in judgement.stretches:
        label, probabilities = read(own)
        stretches.append(Stretch(start, end, label, float(probabilities.max()), own.faults))
    label, probabilities = read(assessment)
    severities = None if assessment.reason else assessment.severities
    severity = np.nan if severities is None else severities[probabilities.argmax()]
    signals = tuple(part.signal for part in judgement.accepted.parts if assessment.probabilities is not None)
    return Diagnosis(
        file,
        run,
        label,
        dict(zip(classes, probabilities.tolist())),
        float(severity) if np.isfinite(severity) else None,
        assessment.reason,
        assessment.novelty,
        assessment.calibrated and not trained.results.get("leaks"),
        signals,
        assessment.faults,
        tuple(stretches),
        tuple((one.end + other.start) / 2 for one, other in itertools.pairwise(stretches)),
        assessment.evidence,
        _hidden(classes, judgement) if signals else (),
    )


def _hidden(classes: tuple[str, ...], judgement: Judgement) -> tuple[str, ...]:
    """Under current control, equally weak poles lower only the voltage."""
    assessor = judgement.accepted.assessor
    alike = [classes[place] for place in assessor.healthy.lookalikes] if assessor and assessor.healthy else []
    return (*["uniform demagnetization"] * ("voltage" not in judgement.accepted.signals), *alike)
