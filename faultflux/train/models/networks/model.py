"""An encoder and a network as a model: windows become images batch by batch, on the network's device."""

import copy
import dataclasses
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from faultflux.datasets.windows import Windows
from faultflux.errors import InputError
from faultflux.train.models.networks.architectures import Architecture, Network, plan
from faultflux.train.models.networks.explanations import Explanation, explain
from faultflux.train.models.networks.stem import Factors, unwhiten, whiten
from faultflux.train.models.networks.training_loop import Batch, TrainingLoop
from faultflux.train.options import require_flag, require_number, require_whole
from faultflux.train.registry import NETWORKS, Settings, TrainingTask, get_encoder

_WEIGHTS = "network.safetensors"
_MOST_VALIDATION_IMAGES = 3000  # scored after each epoch
_LONGEST_WINDOW = 2048  # samples; a batch of square images grows with its square
_SAMPLE_WINDOWS = 300  # that set the scale and whiten the stem
_SAMPLE_IMAGES = 30  # of those, where whole images must be formed


class NetworkModel:
    network: Network

    def __init__(
        self,
        settings: Settings,
        epochs: int = 20,
        images_per_epoch: int = 0,  # 0: as many as the training set has
        batch_size: int = 32,
        learning_rate: float = 1e-3,
        rotation: float = 0.25,  # the share of autocorrelation images turned by 90° in training
        stack_channels: bool = False,  # one image of all channels, in place of one image a channel
        whitening: bool = True,
        bf16: bool = False,
    ) -> None:
        require_whole("epochs", epochs, 1)
        require_whole("images_per_epoch", images_per_epoch, 0)
        require_whole("batch_size", batch_size, 1)
        require_number("learning_rate", learning_rate, 1e-12, 1)
        require_number("rotation", rotation, 0, 1)
        for key, flag in (("stack_channels", stack_channels), ("whitening", whitening), ("bf16", bf16)):
            require_flag(key, flag)
        require_whole("window", settings.windowing.length, 2, _LONGEST_WINDOW)
        self.settings, self.encoder = settings, get_encoder(settings.encoder)
        self.epochs, self.images_per_epoch, self.batch_size = epochs, images_per_epoch, batch_size
        self.learning_rate, self.rotation, self.whitening, self.bf16 = (
            learning_rate,
            rotation,
            whitening,
            bf16,
        )
        self.views = 1 if stack_channels else len(settings.windowing.channels) // self.encoder.channels
        self.scale = 1.0  # windows are divided by it
        self.device = torch.device("cpu")

    def images(self, views: np.ndarray) -> Tensor:
        """(n, the channels of one image, length) to images on the device."""
        windows = self.encoder.views(views / np.float32(self.scale))
        encoded = self.encoder.encode(self._on_device(windows) if self.encoder.takes_tensors else windows)
        return self._on_device(encoded).float().reshape(len(views), -1, *encoded.shape[2:])

    def inputs(self, views: np.ndarray, turned: np.ndarray | None = None) -> Tensor | Factors:
        """What the network takes: the factors of rank-one images, or else the images."""
        if self.encoder.factor is None:
            return self.images(views)
        vectors = self.encoder.factor(self._on_device(views / np.float32(self.scale)))
        if turned is None:
            return vectors, vectors
        return torch.where(self._on_device(turned)[:, None, None], vectors.flip(-1), vectors), vectors

    def _on_device(self, values: np.ndarray | Tensor) -> Tensor:
        """Apple's GPU has no float64. Only CUDA has read a temporary when a non-blocking copy returns."""
        tensor = torch.as_tensor(values)
        tensor = tensor.float() if tensor.is_floating_point() else tensor
        return tensor.to(self.device, non_blocking=self.device.type == "cuda")

    def batches(
        self, windows: Windows, count: int, epoch: int | None = None, first: int = 0
    ) -> Iterator[Batch]:
        """An epoch's balanced batches from the `first` on. Without an epoch, none of the images is turned."""
        rng = np.random.default_rng([self.settings.seed, 0 if epoch is None else epoch + 1])
        drawn = windows.balanced(count, rng)
        view = rng.integers(self.views, size=len(drawn))
        turned = rng.random(len(drawn)) < (0 if epoch is None else self.rotation)
        for start in range(first * self.batch_size, len(drawn), self.batch_size):
            batch = slice(start, start + self.batch_size)
            views = self._views(drawn[batch].read())[np.arange(len(view[batch])), view[batch]]
            yield self.inputs(views, turned[batch]), self._on_device(drawn.labels[batch])

    def _views(self, windows: np.ndarray) -> np.ndarray:
        return windows.reshape(len(windows), self.views, -1, windows.shape[-1])

    def build(self, train: Windows) -> None:
        """Set the scale and make a new network, from a sample of the training windows."""
        rng = np.random.default_rng(self.settings.seed)
        sample = train.balanced(_SAMPLE_WINDOWS, rng).read()
        if self.encoder.keeps_amplitude:
            self.scale = float(np.sqrt(sample.var(axis=-1, dtype=float).mean())) or 1.0
        rank_one = self.encoder.factor is not None
        views = self._views(sample if rank_one else sample[:_SAMPLE_IMAGES])
        views = views[np.arange(len(views)), np.arange(len(views)) % self.views]
        layout = plan(self.settings.model, self.images(views[:1]).shape[1:], len(train.classes), rank_one)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.settings.seed)
            self._set_network(layout)
        if self.whitening:
            whiten(self.network.stem, self.inputs(views))

    def _go_on_from(self, base: "NetworkModel") -> None:
        """Take a trained network's weights. The output of a class that it did not know starts from 0."""
        self.scale, classes = base.scale, self.settings.classes
        self._set_network(dataclasses.replace(base.network.layout, classes=len(classes)))
        weights = dict(base.network.state_dict())
        moved = torch.as_tensor(np.equal.outer(classes, base.settings.classes)).float()
        for name in ("head.4.weight", "head.4.bias"):
            weights[name] = moved @ weights[name].cpu()
        self.network.load_state_dict(weights)

    def _set_network(self, layout: Architecture) -> None:
        self.network = Network(layout, self.bf16).to(self.device)
        self.network.body.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def fit(self, job: TrainingTask) -> dict[str, Any]:
        self.device = choose_device(job.device)
        if isinstance(job.start, NetworkModel):
            self._go_on_from(job.start)
        else:
            self.build(job.train)
        classes = len(self.settings.classes)
        count = max(1, (self.images_per_epoch or len(job.train) * self.views) // classes) * classes
        checked = min(len(job.validation) * self.views, _MOST_VALIDATION_IMAGES, max(count // 4, 200))
        fitting = TrainingLoop(
            self.network,
            lambda epoch, first: self.batches(job.train, count, epoch, first),
            lambda: self.batches(job.validation, checked),
            self.epochs,
            math.ceil(count / self.batch_size),
            self.learning_rate,
            job.workspace and job.workspace / "checkpoint.safetensors",
            job.progress,
        )
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):
            record = fitting.run()
        unwhiten(self.network.stem)
        parameters = sum(weights.numel() for weights in self.network.parameters())
        return record | {"parameters": parameters, "device": self.device.type}

    @torch.no_grad()
    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        views = windows.reshape(len(windows) * self.views, -1, windows.shape[-1])
        starts = range(0, len(views), self.batch_size)
        logits = torch.cat([self.network(self.inputs(views[at : at + self.batch_size])) for at in starts])
        return logits.softmax(dim=1).reshape(len(windows), self.views, -1).cpu().numpy()

    def explain(self, windows: np.ndarray, labels: np.ndarray) -> Explanation:
        """Feature maps, and Grad-CAM for these labels, on the first image of each window."""
        views, (black, white) = self._views(windows)[:, 0], self.encoder.span
        shades = (self.images(views) - black) / (white - black)
        return explain(self.network, self.inputs(views), self._on_device(labels), shades)

    def save(self, folder: Path) -> None:
        weights = {name: value.cpu().contiguous() for name, value in self.network.state_dict().items()}
        metadata = {"layout": json.dumps(dataclasses.asdict(self.network.layout)), "scale": repr(self.scale)}
        (folder / _WEIGHTS).write_bytes(safetensors.torch.save(weights, metadata))

    def load(self, folder: Path) -> None:
        path = folder / _WEIGHTS
        try:
            with safetensors.safe_open(path, "pt") as file:
                stored, self.scale = json.loads(file.metadata()["layout"]), float(file.metadata()["scale"])
            layout: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
            self._set_network(Architecture(**layout))
            self.network.load_state_dict(safetensors.torch.load_file(path))
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: the network cannot be read ({error})") from None

    def moved_to(self, device: str | None) -> "NetworkModel":
        moved = copy.copy(self)
        moved.device = choose_device(device)
        moved.network = copy.deepcopy(self.network).to(moved.device)
        return moved


def choose_device(name: str | None) -> torch.device:
    """The named device, or else the GPU when there is one."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device: '{name}' cannot be used ({str(error).splitlines()[0]})") from None


MODELS = dict.fromkeys(NETWORKS, NetworkModel)
