"""Windows to what a network takes: scaled, encoded and on its device, batch by batch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from faultflux.datasets.noise import add_noise
from faultflux.datasets.windows import Windows
from faultflux.errors import InputError
from faultflux.train.models.networks.stem import Factors
from faultflux.train.models.networks.training_loop import Batch
from faultflux.train.registry import Encoder


@dataclass(frozen=True)
class Augmentation:
    """What is done to training windows, and to no others."""

    rotation: float = 0.0  # the share of rank-one images that are turned by 90°
    noise: float = 0.0  # the most, as an rms over a channel's own


@dataclass(frozen=True)
class NetworkInputs:
    encoder: Encoder
    views: int  # images of one window
    as_factors: bool  # whether the network takes a rank-one image as its factors
    scale: float = 1.0  # windows are divided by it
    device: torch.device = torch.device("cpu")

    def __call__(self, views: np.ndarray | Tensor, turned: np.ndarray | None = None) -> Tensor | Factors:
        """From (n, the channels of one image, length)."""
        if self.encoder.factors is None or not self.as_factors:
            return self.images(views)
        rows, columns = self.encoder.factors(self.on_device(views) / self.scale)
        if turned is None or not turned.any():
            return rows, columns
        is_turned = self.on_device(turned)[:, None, None]
        return torch.where(is_turned, columns.flip(-1), rows), torch.where(is_turned, rows, columns)

    def images(self, views: np.ndarray | Tensor) -> Tensor:
        windows = self.encoder.views(
            (self.on_device(views) if self.encoder.takes_tensors else views) / self.scale
        )
        encoded = self.on_device(self.encoder.encode(windows))
        return encoded.reshape(views.shape[0], -1, *encoded.shape[2:])

    def on_device(self, values: np.ndarray | Tensor) -> Tensor:
        """Apple's GPU has no float64. Only CUDA has read a temporary when a non-blocking copy returns."""
        tensor = torch.as_tensor(values)
        tensor = tensor.float() if tensor.is_floating_point() else tensor
        return tensor.to(self.device, non_blocking=self.device.type == "cuda")

    def one_view(self, windows: np.ndarray, view: np.ndarray) -> np.ndarray:
        """Of each window, the channels of the image with this number."""
        return windows.reshape(len(windows), self.views, -1, windows.shape[-1])[np.arange(len(windows)), view]

    def batches(
        self, windows: Windows, count: int, size: int, seed: list[int], changes: Augmentation, first: int = 0
    ) -> Iterator[Batch]:
        """About `count` images in balanced batches, from the `first` on. The seed alone decides them."""
        random = np.random.default_rng(seed)
        drawn = windows.balanced(count, random)
        view, turned = (
            random.integers(self.views, size=len(drawn)),
            random.random(len(drawn)) < changes.rotation,
        )
        noise = changes.noise * (1 - random.random((len(drawn), 1, 1)))
        for start in range(first * size, len(drawn), size):
            batch = slice(start, start + size)
            views = self.one_view(drawn[batch].read(), view[batch])
            if changes.noise:
                views = add_noise(views, -20 * np.log10(noise[batch]), np.random.default_rng([*seed, start]))
            yield self(views, turned[batch]), self.on_device(drawn.labels[batch])


def choose_device(name: str | None) -> torch.device:
    """The named device, or else the GPU when there is one."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device: '{name}' cannot be used ({str(error).splitlines()[0]})") from None
