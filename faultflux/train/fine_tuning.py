"""Preparing a few recordings for a model that has been trained already."""

import copy
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from faultflux.datasets.splits import enough_groups
from faultflux.datasets.windows import Windows, load_windows
from faultflux.errors import InputError
from faultflux.train.accepted_inputs import accepted_inputs
from faultflux.train.model_folder import TrainedModel
from faultflux.train.registry import FUSION, NETWORKS, DiagnosisModel, SelfAssessingModel


def windows_for(
    base: TrainedModel,
    data: str | Path,
    hop: int | None,
    signal: str | Sequence[str] | None,
    channels: Sequence[str | int] | None,
) -> tuple[Windows, DiagnosisModel]:
    """The dataset cut as `base` takes it, with the classes of the new model, and the model to start from."""
    settings = base.settings
    if settings.model not in (FUSION, *NETWORKS):
        raise InputError(f"--from: {settings.model} cannot be fine-tuned; fusion and the networks can")
    offered = load_windows(data, 2, 1 << 30, signal or "all")
    rate, samples = offered.windowing.sample_rate, offered.reader.samples.min()
    present = [each for each in accepted_inputs(base) if each.signals <= offered.windowing.signals.keys()]
    if not present:
        raise InputError(
            f"{data}: holds {offered.windowing.signal}, but the model takes {settings.windowing.signal}"
        )
    suited = [each for each in present if rate >= each.least_rate and samples / rate >= each.seconds]
    if not suited:
        needs = " or ".join(dict.fromkeys(each.needs for each in present))
        raise InputError(
            f"{data}: has {samples / rate:g} s at {rate:g} Hz in its shortest run; the model needs {needs}"
        )
    accepted = suited[0]
    cut = settings.windowing
    windows = load_windows(
        data, accepted.length, hop, [part.signal for part in accepted.parts], channels, rate=cut.sample_rate
    )
    for part, own in zip(accepted.parts, windows.windowing.signals.values()):
        if len(own.channels) != len(part.channels):
            raise InputError(
                f"{data}: '{own.signal}' has {len(own.channels)} channels, but the model takes "
                f"{len(part.channels)}; choose them with --channels"
            )
    start = copy.copy(base.model)
    if isinstance(start, SelfAssessingModel) and accepted.assessor:
        start.assessors = [accepted.assessor]
    common = settings.model == FUSION and set(settings.classes) & set(windows.classes)
    return _with_classes(windows, settings.classes if common else ()), start


def _with_classes(windows: Windows, more: Sequence[str]) -> Windows:
    classes = tuple(sorted({*windows.classes, *more}))
    place = np.array([classes.index(name) for name in windows.classes])
    return dataclasses.replace(windows, classes=classes, labels=place[windows.labels])


def best_split(windows: Windows) -> str:
    """The most honest split that so few recordings allow."""
    return next((by for by in (windows.default_grouping, "run") if enough_groups(windows, by)), "time")
