"""The model, encoder, signals and window that `train` takes where none is named."""

from collections.abc import Sequence
from pathlib import Path

from faultflux.datasets.windows import Windows, load_windows
from faultflux.errors import InputError
from faultflux.train.registry import FUSION, MODEL_MODULES, NO_IMAGE, get_encoder, get_model


def default_model(encoder: str | None) -> str:
    """`fusion`, unless an image was named: it takes none."""
    return "resnet9" if encoder else FUSION


def windows_for_new(
    data: str | Path,
    model: str,
    encoder: str | None,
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
    encoder = encoder or MODEL_MODULES[model][1]
    encoding = get_encoder(encoder)
    length = encoding.window if window is None else window
    return encoder, load_windows(data, length, hop, signal, channels, prefer=encoding.signal)


def _fusion_window(rate: float, shortest: int) -> int:
    """0.2 s, within 256 to 8,192 samples, and at most two thirds of the shortest run."""
    return max(16, min(max(round(0.2 * rate), 256), 8192, 2 * shortest // 3))
