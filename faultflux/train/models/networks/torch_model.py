"""Any torch module as a model: how it is fitted, asked, stored and moved to a device."""

import copy
import dataclasses
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from faultflux.datasets.windows import Windows
from faultflux.errors import InputError
from faultflux.train.models.networks.inputs import Augmentation, NetworkInputs, choose_device
from faultflux.train.models.networks.training_loop import Batch, TrainingLoop
from faultflux.train.options import require_flag, require_number, require_whole
from faultflux.train.registry import Settings, TrainingTask, encoder_of

_WEIGHTS = "network.safetensors"
_EPOCH_IMAGES = 2000  # where the number of epochs is left to the training
_MOST_VALIDATION_IMAGES = 3000  # scored after each epoch
_SAMPLE_WINDOWS = 300  # that set the scale, and that a new network is made for


class TorchModel:
    """A kind of network adds `_create` and `_restore`. The keywords are options of `train`."""

    network: nn.Module
    takes_factors = False

    def __init__(
        self,
        settings: Settings,
        epochs: int | None = None,  # None: until it has converged
        images_per_epoch: int = 0,  # 0: as many as the training set has, or without `epochs` 2,000
        batch_size: int = 32,
        learning_rate: float = 1e-3,
        noise: float | None = None,  # None: the encoder's
        stack_channels: bool = False,  # one image of all channels, in place of one image a channel
    ) -> None:
        encoder = encoder_of(settings)
        noise = encoder.noise if noise is None else noise
        if epochs is not None:
            require_whole("epochs", epochs, 1)
        require_whole("images_per_epoch", images_per_epoch, 0)
        require_whole("batch_size", batch_size, 1)
        require_number("learning_rate", learning_rate, 1e-12, 1)
        require_number("noise", noise, 0, 10)
        require_flag("stack_channels", stack_channels)
        self.settings, self.augmentation = settings, Augmentation(noise=noise)
        self.epochs, self.images_per_epoch = epochs, images_per_epoch
        self.batch_size, self.learning_rate = batch_size, learning_rate
        views = 1 if stack_channels else len(settings.windowing.channels) // encoder.channels
        self.inputs = NetworkInputs(encoder, views, self.takes_factors)

    def _create(self, views: np.ndarray) -> nn.Module:
        """A new network on the device, for images such as these views give."""
        raise NotImplementedError

    def _restore(self, description: Mapping[str, str]) -> nn.Module:
        """One that the stored weights fit."""
        raise NotImplementedError

    def _description(self) -> dict[str, str]:
        return {}

    def build(self, train: Windows, start: Any = None) -> None:
        """Set the scale and make a new network, from a sample of the training windows."""
        sample = train.balanced(_SAMPLE_WINDOWS, np.random.default_rng(self.settings.seed)).read()
        self.inputs = dataclasses.replace(self.inputs, scale=self.inputs.encoder.scale_of(sample))
        self.network = self._create(self.inputs.one_view(sample, np.arange(len(sample)) % self.inputs.views))

    def batches(
        self, windows: Windows, count: int, epoch: int | None = None, first: int = 0
    ) -> Iterator[Batch]:
        """An epoch's batches from the `first` on. Without an epoch, the windows are left as they are."""
        number, changes = (0, Augmentation()) if epoch is None else (epoch + 1, self.augmentation)
        return self.inputs.batches(
            windows, count, self.batch_size, [self.settings.seed, number], changes, first
        )

    def fit(self, job: TrainingTask) -> dict[str, Any]:
        device = choose_device(job.device)
        self.inputs = dataclasses.replace(self.inputs, device=device)
        classes, views = len(self.settings.classes), self.inputs.views
        count = self.images_per_epoch or (len(job.train) * views if self.epochs else _EPOCH_IMAGES)
        count = max(1, count // classes) * classes
        checked = min(len(job.validation) * views, _MOST_VALIDATION_IMAGES, max(count // 3, 200))
        resumes = job.workspace and not self.settings.own.names  # a user's code may have changed since
        with (
            torch.random.fork_rng(None if device.type == "cuda" else []),
            torch.backends.cudnn.flags(enabled=True, deterministic=True),
        ):
            (torch if device.type == "cuda" else torch.default_generator).manual_seed(self.settings.seed)
            self.build(job.train, job.start)
            record = TrainingLoop(
                self.network,
                lambda epoch, first: self.batches(job.train, count, epoch, first),
                lambda: self.batches(job.validation, checked),
                self.epochs,
                math.ceil(count / self.batch_size),
                self.learning_rate,
                job.workspace / "checkpoint.safetensors" if job.workspace and resumes else None,
                job.progress,
            ).run()
        parameters = sum(weights.numel() for weights in self.network.parameters())
        return record | {"parameters": parameters, "device": device.type}

    def probabilities(self, windows: np.ndarray | Tensor) -> Tensor:
        """(n, channels, length) to (n, views, classes)."""
        channels, length = len(self.settings.windowing.channels), self.settings.windowing.length
        logits = self.network(self.inputs(windows.reshape(-1, channels // self.inputs.views, length)))
        return logits.softmax(dim=1).reshape(-1, self.inputs.views, len(self.settings.classes))

    @torch.no_grad()
    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        self.network.eval()
        step = max(1, self.batch_size // self.inputs.views)
        found = [self.probabilities(windows[first : first + step]) for first in range(0, len(windows), step)]
        return torch.cat(found).cpu().numpy()

    def save(self, folder: Path) -> None:
        weights = {
            name: value.cpu().contiguous().clone() for name, value in self.network.state_dict().items()
        }
        description = self._description() | {"scale": repr(self.inputs.scale)}
        (folder / _WEIGHTS).write_bytes(safetensors.torch.save(weights, description))

    def load(self, folder: Path) -> None:
        path = folder / _WEIGHTS
        try:
            with safetensors.safe_open(path, "pt") as file:
                self.inputs = dataclasses.replace(self.inputs, scale=float(file.metadata()["scale"]))
                self.network = self._restore(file.metadata())
            self.network.load_state_dict(safetensors.torch.load_file(path))
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: the network cannot be read ({error})") from None

    def moved_to(self, device: str | None) -> TorchModel:
        moved = copy.copy(self)
        moved.inputs = dataclasses.replace(self.inputs, device=choose_device(device))
        moved.network = copy.deepcopy(self.network).to(moved.inputs.device)
        return moved
