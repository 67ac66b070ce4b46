"""A batch of windows, as a NumPy array or as a torch tensor on any device."""

import reprlib
import sys
from typing import Any

import numpy as np

from faultflux.errors import InputError

Array = Any  # np.ndarray or torch.Tensor


def array_library(windows: Array) -> Any:
    """NumPy or torch, whichever these windows belong to."""
    torch = sys.modules.get("torch")
    if not (isinstance(windows, np.ndarray) or (torch and torch.is_tensor(windows))):
        raise InputError(f"windows: must be a NumPy array or a tensor, not {reprlib.repr(windows)}")
    if windows.ndim != 3 or windows.shape[1] > windows.shape[2]:
        raise InputError(f"windows: expected (n, channels, length), not {tuple(windows.shape)}")
    return np if isinstance(windows, np.ndarray) else torch


def standardised(windows: Array) -> tuple[Array, Array]:
    """(x - μ) / σ and σ of each window and channel. A constant window gives zeros."""
    xp = array_library(windows)
    shifted = windows - windows[..., :1]  # exact for a constant, where the mean would be rounded
    centred = shifted - shifted.mean(axis=-1, keepdims=True)
    deviation = xp.sqrt((centred * centred).mean(axis=-1, keepdims=True))
    return centred / xp.where(deviation > 0, deviation, 1), deviation
