"""The four networks of Li et al. (2022), none with a normalisation layer. The paper gives no widths."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from faultflux.train.models.networks.stem import Factors, Stem

_STRIDES_A_SIDE = 32  # the stem takes about this many, whatever the image's size
# The stem's kernel, in strides. It tells a fault's line from the supply's harmonics only if it spans a
# period of the current, and only the factors of a rank-one image make such a kernel affordable.
_KERNEL, _RANK_ONE_KERNEL = 2, 12

# name: (kind of module, the stem's width, each module's width, each module's stride)
_PLANS = {
    "cnn4": ("plain", 24, (24, 32, 48), (2, 2, 1)),
    "resnet9": ("projected", 24, (24, 32, 48), (2, 2, 1)),
    "pyramid-resnet9": ("padded", 24, (32, 40, 48), (2, 2, 1)),
    "resnet15": ("projected", 24, (24, 24, 32, 32, 48, 48), (2, 1, 2, 1, 1, 1)),
}


@dataclass(frozen=True)
class Architecture:
    """A network's shape. It is stored with the weights, so a model outlives a change of the plans."""

    planes: int
    classes: int
    kernel: tuple[int, int]  # of the stem, in pixels
    stride: tuple[int, int]
    module: str  # "plain": one convolution; "projected" or "padded": two, and that kind of shortcut
    stem_width: int
    widths: tuple[int, ...]
    strides: tuple[int, ...]
    dense: tuple[int, int] = (128, 64)
    directions: tuple[int, int] | None = None  # within which the stem's kernel lies, if it was whitened


def plan(
    name: str, image_shape: tuple[int, ...], classes: int, rank_one: bool = False, directions: int = 0
) -> Architecture:
    """The layout of a named network for images of (planes, height, width). `directions` whitens its stem."""
    planes, *sides = image_shape
    down, across = (max(1, round(side / _STRIDES_A_SIDE)) for side in sides)
    reach = _RANK_ONE_KERNEL if rank_one else _KERNEL
    height, width = (min(side, max(3, reach * step)) for side, step in zip(sides, (down, across)))
    within = (min(height, directions), min(width, directions)) if directions else None
    return Architecture(planes, classes, (height, width), (down, across), *_PLANS[name], directions=within)


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, projected: bool) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.second = nn.Conv2d(outputs, outputs, 3, 1, 1)
        reshapes = inputs != outputs or stride > 1
        self.projection = nn.Conv2d(inputs, outputs, 1, bias=False) if projected and reshapes else None
        self.stride, self.added = stride, outputs - inputs

    def forward(self, maps: Tensor) -> Tensor:
        shortcut = maps
        if self.stride > 1:
            shortcut = nn.functional.avg_pool2d(maps, self.stride, ceil_mode=True)
        if self.projection is not None:
            shortcut = self.projection(shortcut)
        elif self.added:
            shortcut = nn.functional.pad(shortcut, (0, 0, 0, 0, 0, self.added))
        return self.second(self.first(maps).relu_()).add_(shortcut).relu_()


class Network(nn.Module):
    """Images, or their `Factors`, to the classes' logits."""

    def __init__(self, layout: Architecture, bf16: bool = False) -> None:
        super().__init__()
        self.layout, self.bf16 = layout, bf16
        self.stem = Stem(layout.planes, layout.stem_width, layout.kernel, layout.stride, layout.directions)
        self.body = nn.Sequential()
        for inputs, outputs, stride in zip(
            (layout.stem_width, *layout.widths), layout.widths, layout.strides
        ):
            if layout.module == "plain":
                self.body.append(nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(True)))
            else:
                self.body.append(_Residual(inputs, outputs, stride, layout.module == "projected"))
        self.head = nn.Sequential(
            nn.Linear(layout.widths[-1], layout.dense[0]),
            nn.ReLU(True),
            nn.Linear(*layout.dense),
            nn.ReLU(True),
            nn.Linear(layout.dense[1], layout.classes),
        )
        self._initialise()

    @torch.no_grad()
    def _initialise(self) -> None:
        """He's rule, with weak residual branches in place of normalisation (Zhang, Dauphin and Ma, 2019)."""
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)
                if layer.bias is not None:
                    layer.bias.zero_()
        for module in self.body:
            if isinstance(module, _Residual):
                module.second.weight /= len(self.body)
        self.head.get_parameter("4.weight").mul_(0.1)

    def forward(self, images: Tensor | Factors) -> Tensor:
        maps = self.stem(images).relu()  # always in fp32: bf16 would round a fault's ripple away
        with torch.autocast(maps.device.type, torch.bfloat16, enabled=self.bf16):
            return self.head(self.body(maps).mean(dim=(2, 3))).float()
