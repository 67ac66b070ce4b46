"""Preparing a few recordings for a model that has been trained already."""

from collections.abc import Sequence

from faultflux.datasets.pooling import Datasets
from faultflux.datasets.splits import enough_groups
from faultflux.datasets.windows import Windows
from faultflux.errors import InputError
from faultflux.train import recutting
from faultflux.train.model_folder import TrainedModel
from faultflux.train.registry import FUSION, NETWORKS, DiagnosisModel


def windows_for(
    base: TrainedModel,
    data: Datasets,
    hop: int | None,
    signal: str | Sequence[str] | None,
    channels: Sequence[str | int] | None,
) -> tuple[Windows, DiagnosisModel]:
    """The dataset cut as `base` takes it, with the classes of the new model, and the model to start from."""
    settings = base.settings
    if settings.model not in (FUSION, *NETWORKS):
        raise InputError(f"--from: {settings.model} cannot be fine-tuned; fusion and the networks can")
    windows, start = recutting.windows_for(base, data, hop, signal, channels)
    kept = settings.classes if settings.model == FUSION and {*settings.classes} & {*windows.classes} else ()
    return recutting.with_classes(windows, sorted({*windows.classes, *kept})), start


def best_split(windows: Windows) -> str:
    """The most honest split that so few recordings allow."""
    return next((by for by in (windows.default_grouping, "run") if enough_groups(windows, by)), "time")
