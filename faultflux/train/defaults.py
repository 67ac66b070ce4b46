"""The model, encoder, signals and window that `train` takes where none is named."""

from collections.abc import Callable, Sequence
from typing import Any

from faultflux.datasets.pooling import Datasets
from faultflux.datasets.windows import Windows, load_windows
from faultflux.errors import InputError
from faultflux.train.registry import (
    FUSION,
    MODEL_MODULES,
    NETWORKS,
    NO_IMAGE,
    OWN_ENCODER,
    OWN_ESTIMATOR,
    OWN_MODULE,
    OWN_WINDOW,
    SAMPLES,
    get_encoder,
    get_model,
)


def model_name(model: Any, encoder: Any) -> str:
    """By default `fusion`, unless an encoder was given: it takes none."""
    if model is None:
        return "resnet9" if encoder else FUSION
    if model in (OWN_ESTIMATOR, OWN_MODULE):
        raise InputError(f"model: in place of '{model}', pass the object itself to `train`")
    if isinstance(model, str):
        return model
    return OWN_ESTIMATOR if hasattr(model, "fit") and not hasattr(model, "forward") else OWN_MODULE


def windows_for_new(
    data: Datasets,
    model: str,
    encoder: str | Callable | None,
    window: int | None,
    hop: int | None,
    signal: str | Sequence[str] | None,
    channels: Sequence[str | int] | None,
) -> tuple[str, Windows]:
    """The name of the model's encoder, and the dataset cut for it."""
    get_model(model)
    if model == FUSION:
        if encoder:
            raise InputError("--encoder: fusion takes no images; choose another --model")
        length = _fusion_window if window is None else window
        return NO_IMAGE, load_windows(data, length, hop, signal or (None if channels else "all"), channels)
    name = OWN_ENCODER if callable(encoder) else encoder or MODEL_MODULES[model][1]
    if callable(encoder) or name == SAMPLES:
        return name, load_windows(data, OWN_WINDOW if window is None else window, hop, signal, channels)
    encoding = get_encoder(name)
    windows = load_windows(
        data, encoding.window if window is None else window, hop, signal, channels, encoding.signal
    )
    is_three_phase = windows.windowing.signal == "current" and len(set(windows.windowing.channels)) == 3
    return "dq-ripple" if model in NETWORKS and not encoder and is_three_phase else name, windows


def _fusion_window(rate: float, shortest: int) -> int:
    """0.2 s, within 256 to 8,192 samples, and at most two thirds of the shortest run."""
    return max(16, min(max(round(0.2 * rate), 256), 8192, 2 * shortest // 3))
