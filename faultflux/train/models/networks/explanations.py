"""What a network looks at: feature maps, and Grad-CAM (Selvaraju et al., 2017)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from faultflux.train.models.networks.architectures import Network
from faultflux.train.models.networks.stem import Factors


@dataclass(frozen=True)
class Explanation:
    pictures: np.ndarray  # (n, height, width, 3), from 0 to 1
    feature_maps: dict[int, np.ndarray]  # by the convolution's number, from 1: (n, channels, rows, columns)
    heat: np.ndarray  # (n, height, width), from 0 to 1


def explain(network: Network, inputs: Tensor | Factors, labels: Tensor, images: Tensor) -> Explanation:
    """The maps after the first, third and last convolution, and Grad-CAM at the last.

    Convolutions are counted along the main path, without the shortcuts' projections. `images` are the
    inputs as they are shown, from 0 to 1.
    """
    maps = {1: network.stem(inputs).relu()}
    latest, each = maps[1], 1 if network.layout.module == "plain" else 2
    for number, module in enumerate(network.body, 1):
        latest = module(latest)
        if 1 + number * each == 3 or number == len(network.body):
            maps[1 + number * each] = latest
    logits = network.head(latest.mean(dim=(2, 3)))
    (slopes,) = torch.autograd.grad(logits.gather(1, labels[:, None]).sum(), latest)
    heat = (slopes.mean(dim=(2, 3), keepdim=True) * latest.detach()).sum(dim=1, keepdim=True).relu()
    heat = nn.functional.interpolate(heat, images.shape[2:], mode="bilinear")[:, 0]
    heat /= heat.amax(dim=(1, 2), keepdim=True).clamp(min=1e-30)
    planes = images[:, :3] if images.shape[1] >= 3 else images[:, :1].expand(-1, 3, -1, -1)
    pictures = planes.clamp(0, 1).permute(0, 2, 3, 1)
    return Explanation(
        pictures.cpu().numpy(),
        {number: values.detach().cpu().numpy() for number, values in maps.items()},
        heat.cpu().numpy(),
    )
