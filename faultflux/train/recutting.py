"""Other datasets, cut as a trained model takes them."""

import copy
import dataclasses
from collections.abc import Sequence

import numpy as np

from faultflux.datasets.pooling import Datasets
from faultflux.datasets.windows import Windows, load_windows
from faultflux.errors import InputError
from faultflux.store.channels import columns_by_name
from faultflux.train.accepted_inputs import AcceptedInput, accepted_inputs
from faultflux.train.model_folder import TrainedModel
from faultflux.train.registry import DiagnosisModel, SelfAssessingModel


def windows_for(
    trained: TrainedModel,
    data: Datasets,
    hop: int | None = None,
    signal: str | Sequence[str] | None = None,
    channels: Sequence[str | int] | None = None,
) -> tuple[Windows, DiagnosisModel]:
    """The windows, and the model as it takes them: fusion has a head for data that holds less."""
    offered, cut = load_windows(data, 2, 1 << 30, signal or "all"), trained.settings.windowing
    accepted = _accepted_input(trained, offered)
    first = accepted.parts[0]
    if channels is None and columns_by_name(first.channels, offered.windowing.signals[first.signal].channels):
        channels = first.channels
    signals = [part.signal for part in accepted.parts]
    windows = load_windows(
        data, accepted.length, hop, signals, channels, rate=cut.sample_rate, bandwidth=cut.bandwidth
    )
    for part, own in zip(accepted.parts, windows.windowing.signals.values()):
        if len(own.channels) != len(part.channels):
            raise InputError(
                f"{windows.source}: '{own.signal}' has {len(own.channels)} channels, but the model takes "
                f"{len(part.channels)}; choose them with --channels"
            )
        if own.units and part.units and own.units != part.units:
            raise InputError(
                f"{windows.source}: '{own.signal}' is in {own.units}, but the model takes {part.units}"
            )
    model = copy.copy(trained.model)
    if isinstance(model, SelfAssessingModel) and accepted.assessor:
        model.assessors = [accepted.assessor]
        model.settings = dataclasses.replace(trained.settings, windowing=windows.windowing)
    return windows, model


def with_classes(windows: Windows, classes: Sequence[str]) -> Windows:
    """Those of these classes, with their labels as places among them."""
    place = np.array([classes.index(name) if name in classes else -1 for name in windows.classes])
    relabelled = dataclasses.replace(windows, classes=tuple(classes), labels=place[windows.labels])
    return relabelled[relabelled.labels >= 0]


def _accepted_input(trained: TrainedModel, offered: Windows) -> AcceptedInput:
    held, taken = offered.windowing, trained.settings.windowing
    present = [each for each in accepted_inputs(trained) if each.signals <= held.signals.keys()]
    if not isinstance(trained.model, SelfAssessingModel):
        present = [each for each in present if each.signals == taken.signals.keys()]
    if not present:
        raise InputError(f"{offered.source}: holds {held.signal}, but the model takes {taken.signal}")
    rate, seconds = held.sample_rate, offered.reader.samples.min() / held.sample_rate
    for each in present:
        if rate >= each.least_rate and seconds >= each.seconds:
            return each
    needs = " or ".join(dict.fromkeys(each.needs for each in present))
    raise InputError(
        f"{offered.source}: has {seconds:g} s at {rate:g} Hz in its shortest run; the model needs {needs}"
    )
