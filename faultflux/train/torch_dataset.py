"""Windows as a PyTorch `Dataset`, for models of your own."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.utils.data import Dataset

from faultflux.argument_types import checked_arguments
from faultflux.datasets.windows import Windows


class WindowDataset(Dataset[tuple[Tensor, int]]):
    """Windows as a PyTorch ``Dataset``.

    An item is a float32 tensor (channels, length) and its class's index in ``windows.classes``. The dataset
    holds no open file, so it is safe with workers, forked or spawned.

    Parameters
    ----------
    windows : Windows
        Such as ``split.train``.
    transform : callable, optional
        Takes a batch (n, channels, length), as the functions of :mod:`faultflux.train.encoders` do.
    """

    @checked_arguments
    def __init__(self, windows: Windows, transform: Callable[[Tensor], Tensor] | None = None) -> None:
        self.windows, self.transform = windows, transform

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[Tensor, int]]:
        """A whole batch in one pass over the file; `DataLoader` calls this."""
        chosen = self.windows[list(indices)]
        values = torch.from_numpy(chosen.read())
        return list(zip(self.transform(values) if self.transform else values, chosen.labels.tolist()))
