"""A network with its encoder as one ONNX graph, from windows to probabilities."""

import json
import logging
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from faultflux import __version__
from faultflux.errors import InputError
from faultflux.train import TrainedModel
from faultflux.train.models.networks.torch_model import TorchModel

INPUT, OUTPUT = "windows", "probabilities"
_TOLERANCE = 2e-3  # of a probability, between onnxruntime and torch


class _Pipeline(nn.Module):
    def __init__(self, model: TorchModel) -> None:
        super().__init__()
        self.model, self.network = model, model.network

    def forward(self, windows: Tensor) -> Tensor:
        return self.model.probabilities(windows).mean(dim=1)


def write_onnx(path: Path, trained: TrainedModel) -> None:
    """Of a network on the CPU. The file is then run, and refused if it does not answer as the model does."""
    model, settings, cut = trained.model, trained.settings, trained.settings.windowing
    if not isinstance(model, TorchModel):
        raise InputError(f"{settings.model} is no network, and only those go into ONNX")
    if not model.inputs.encoder.fits_onnx:
        raise InputError(
            f"ONNX cannot hold the encoder '{settings.encoder}'; it holds dq-ripple, autocorrelation, "
            "autocorrelation-fixed, array, and a module of your own that takes the windows"
        )
    windows = model.inputs.scale * _tones(len(cut.channels), cut.length)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # or it lists the packages that it lacks
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            _Pipeline(model).eval(),
            (torch.from_numpy(windows[:3]),),
            input_names=[INPUT],
            output_names=[OUTPUT],
            dynamic_shapes=({0: torch.export.Dim("n")},),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    about: dict[str, object] = {
        "classes": settings.classes,
        "signal": cut.signal,
        "channels": cut.channels,
        "units": cut.units,
    }
    about |= {"sample_rate": cut.sample_rate, "bandwidth": cut.bandwidth, "faultflux_version": __version__}
    program.model.metadata_props.update({key: json.dumps(value) for key, value in about.items()})
    program.save(path, external_data=False)
    (found,) = onnxruntime.InferenceSession(path.read_bytes()).run(None, {INPUT: windows})
    if not (error := abs(found - trained.predict_proba(windows)).max()) < _TOLERANCE:
        raise InputError(f"under onnxruntime, the exported model's probabilities are off by {error:.2g}")


def _tones(channels: int, length: int, count: int = 8) -> np.ndarray:
    """Balanced phases that turn either way, with a deviation of 1 and a little noise."""
    random = np.random.default_rng(0)
    turns = (
        np.linspace(-0.02, 0.03, count)[:, None, None] * np.arange(length) - np.arange(channels)[:, None] / 3
    )
    return (np.sqrt(2) * np.cos(2 * np.pi * turns) + random.normal(0, 0.01, turns.shape)).astype(np.float32)
