"""A network's first convolution: exact from the factors of a rank-one image, and well conditioned."""

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

Factors = tuple[Tensor, Tensor]  # (n, planes, height) and (n, planes, width); a plane is their outer product

_MOST_DIRECTIONS = 48  # a longer kernel is learnt within the strongest directions of its patches
_WHITENING_FLOOR = 1e-4  # of the largest variance among a patch's directions; weaker ones are not raised


class Stem(nn.Conv2d):
    """A plain convolution without padding, which also takes an image as its `Factors`.

    With the rows' patches P and the columns' patches Q, output channel c is P·W_c·Qᵀ. That costs 2k products
    an output for a kernel of k × k, and the image is never formed.
    """

    def forward(self, images: Tensor | Factors) -> Tensor:
        if isinstance(images, Tensor):
            return super().forward(images.contiguous(memory_format=torch.channels_last))
        rows, columns = (v.unfold(-1, k, s) for v, k, s in zip(images, self.kernel_size, self.stride))
        if parametrize.is_parametrized(self):  # whiten the patches, which is cheaper than forming the kernel
            whitened = self.get_submodule("parametrizations.weight.0")
            rows, columns = rows @ whitened.get_buffer("rows"), columns @ whitened.get_buffer("columns")
            weight: Tensor = self.get_parameter("parametrizations.weight.original")
        else:
            weight = self.weight
        count, height, width = len(rows), rows.shape[2], columns.shape[2]
        # The products are ordered so that the result is channels-last, and no gradient is transposed.
        kernel = weight.permute(1, 2, 3, 0).contiguous()  # (planes, k, k, channels)
        patches = columns.transpose(0, 1).flatten(1, 2)[:, None]  # (planes, 1, n * width, k)
        half = torch.bmm(patches.expand(*kernel.shape[:2], -1, -1).flatten(0, 1), kernel.flatten(0, 1))
        half = half.view(len(half), count, -1).transpose(0, 1)  # (n, planes * k, width * channels)
        bias = self.get_parameter("bias").repeat(width)
        maps = torch.baddbmm(bias, rows.transpose(1, 2).flatten(2).contiguous(), half)
        return maps.view(count, height, width, -1).permute(0, 3, 1, 2)


class _Whitened(nn.Module):
    """The kernel R·Z·Cᵀ of the weights Z that are trained."""

    rows: Tensor
    columns: Tensor

    def __init__(self, rows: Tensor, columns: Tensor) -> None:
        super().__init__()
        self.register_buffer("rows", rows)
        self.register_buffer("columns", columns)

    def forward(self, weight: Tensor) -> Tensor:
        return self.rows @ weight @ self.columns.T

    def right_inverse(self, kernel: Tensor) -> Tensor:
        """The first Z: as many of a new kernel's random numbers as it needs, at He's scale."""
        weight = kernel[:, :, : self.rows.shape[1], : self.columns.shape[1]]
        return (weight * (kernel.numel() / weight.numel()) ** 0.5).contiguous()


@torch.no_grad()
def whiten(stem: Stem, images: Tensor | Factors) -> None:
    """Train the kernel in coordinates where these images' patches are white, until `unwhiten`.

    A fault is a ripple of a per cent or less on the supply's sine. In plain coordinates every step is spent
    on the sine. The result is an ordinary convolution; only the way to it differs.
    """
    if isinstance(images, Tensor):  # about 32 columns and 32 rows of each image
        sides = [side[:, :, :: max(1, side.shape[2] // 32)] for side in (images.mT, images)]
    else:
        sides = list(images)
    inverse_roots = []
    for lines, size, step in zip(sides, stem.kernel_size, stem.stride):
        patches = lines.unfold(-1, size, step).reshape(-1, size).cpu().double()
        variances, directions = torch.linalg.eigh(patches.T @ patches)
        gains = (variances / variances[-1].clamp(min=1e-30)).clamp(min=0).add(_WHITENING_FLOOR).rsqrt()
        inverse_roots.append(
            (directions * gains)[:, -_MOST_DIRECTIONS:].float().contiguous().to(lines.device)
        )
    whitened = _Whitened(*inverse_roots)
    parametrize.register_parametrization(stem, "weight", whitened)
    rms = stem(images).square().mean().sqrt()
    whitened.rows /= rms if rms > 0 else 1


def unwhiten(stem: Stem) -> None:
    """Leave the stem as a plain convolution with the kernel that it has learnt."""
    if parametrize.is_parametrized(stem):
        parametrize.remove_parametrizations(stem, "weight")
