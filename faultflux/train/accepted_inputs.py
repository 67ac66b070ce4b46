"""The kinds of recording that a trained model can judge."""

from dataclasses import dataclass

from faultflux.assessment.assessor import Assessor
from faultflux.datasets.resampling import FLAT
from faultflux.datasets.windowing import SignalChannels
from faultflux.train.model_folder import TrainedModel

_ROUNDING = 0.999  # rates found from time columns are not exact
_SLOWEST_WITHOUT_ASSESSOR = 0.25  # of the model's rate


@dataclass(frozen=True)
class AcceptedInput:
    """The signals, length and sample rate that a recording needs for one of a model's assessors."""

    parts: tuple[SignalChannels, ...]
    length: int  # samples at the model's rate
    sample_rate: float  # Hz, the model's
    slowest: float  # Hz, the lowest rate of a recording
    assessor: Assessor | None  # None for a model that was stored without assessors, as those of format 1 were

    @property
    def signals(self) -> set[str]:
        return {part.signal for part in self.parts}

    @property
    def least_rate(self) -> float:
        return self.slowest * _ROUNDING

    @property
    def seconds(self) -> float:
        return self.length / self.sample_rate * _ROUNDING

    @property
    def needs(self) -> str:
        return f"{self.length / self.sample_rate:g} s at {self.slowest:g} Hz"


def accepted_inputs(trained: TrainedModel) -> list[AcceptedInput]:
    """The most telling first."""
    cut = trained.settings.windowing
    inputs = [
        AcceptedInput(
            each.features.parts, each.features.length, cut.sample_rate, each.features.top / FLAT, each
        )
        for each in trained.assessors
    ]
    slowest = _SLOWEST_WITHOUT_ASSESSOR * cut.sample_rate
    return inputs or [AcceptedInput(tuple(cut.signals.values()), cut.length, cut.sample_rate, slowest, None)]
