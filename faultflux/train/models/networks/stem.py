"""A network's first convolution: exact from the factors of a rank-one image, and well conditioned."""

import torch
from torch import Tensor, nn

Factors = tuple[Tensor, Tensor]  # (n, planes, height) and (n, planes, width); a plane is their outer product
Pair = tuple[int, int]


class Stem(nn.Module):
    """A plain convolution without padding, which also takes an image as its `Factors`.

    With the rows' patches P and the columns' patches Q, output channel c is P·W_c·Qᵀ. That costs 2k products
    an output for a kernel of k × k, and the image is never formed. With `directions`, the kernel is R·Z·Cᵀ,
    where `whiten` sets R and C, and the weights Z have so many rows and columns.
    """

    rows: Tensor | None
    columns: Tensor | None

    def __init__(
        self, planes: int, width: int, size: Pair, stride: Pair, directions: Pair | None = None
    ) -> None:
        super().__init__()
        self.size, self.stride = size, stride
        self.weight = nn.Parameter(nn.init.kaiming_normal_(torch.empty(width, planes, *directions or size)))
        self.bias = nn.Parameter(torch.zeros(width))
        for axis, name in enumerate(("rows", "columns")):
            self.register_buffer(name, torch.eye(size[axis], directions[axis]) if directions else None)

    @property
    def kernel(self) -> Tensor:
        if self.rows is None or self.columns is None:
            return self.weight
        return self.rows @ self.weight @ self.columns.T

    def forward(self, images: Tensor | Factors) -> Tensor:
        if isinstance(images, Tensor):
            images = images.contiguous(memory_format=torch.channels_last)
            return nn.functional.conv2d(images, self.kernel, self.bias, self.stride)
        rows, columns = (v.unfold(-1, k, s) for v, k, s in zip(images, self.size, self.stride))
        if self.rows is not None and self.columns is not None:
            rows, columns = rows @ self.rows, columns @ self.columns
        planes, height, width, channels = rows.shape[1], rows.shape[2], columns.shape[2], len(self.bias)
        left = torch.bmm(rows.transpose(0, 1).flatten(1, 2), self.weight.permute(1, 2, 0, 3).flatten(2))
        maps = self.bias.repeat(height)[:, None]
        for plane, part in enumerate(left.view(planes, -1, height * channels, columns.shape[3]).unbind()):
            maps = torch.baddbmm(maps, part, columns[:, plane].mT)
        return maps.view(-1, height, channels, width).transpose(2, 3).contiguous().permute(0, 3, 1, 2)


@torch.no_grad()
def whiten(stem: Stem, images: Tensor | Factors, floor: float) -> None:
    """Have the kernel learnt in coordinates where these images' patches are white.

    A fault is a ripple of a per cent or less on the supply's sine. In plain coordinates every step is spent
    on the sine. The result is an ordinary convolution; only the way to it differs. Directions with less than
    `floor` of the largest variance are not raised further.
    """
    assert stem.rows is not None and stem.columns is not None
    if isinstance(images, Tensor):  # about 32 columns and 32 rows of each image
        sides = [side[:, :, :: max(1, side.shape[2] // 32)] for side in (images.mT, images)]
    else:
        sides = list(images)
    for lines, basis, step in zip(sides, (stem.rows, stem.columns), stem.stride):
        patches = lines.unfold(-1, len(basis), step).reshape(-1, len(basis)).cpu().double()
        variances, directions = torch.linalg.eigh(patches.T @ patches)
        gains = (variances / variances[-1].clamp(min=1e-30)).clamp(min=0).add(floor).rsqrt()
        basis.copy_((directions * gains)[:, -basis.shape[1] :].float())
    rms = stem(images).square().mean().sqrt()
    stem.rows /= rms if rms > 0 else 1
