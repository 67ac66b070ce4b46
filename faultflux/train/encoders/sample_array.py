"""The plainest image of Li et al. (2022): the samples, row by row."""

from faultflux.errors import InputError
from faultflux.train.encoders.batches import Array, array_library

ARRAY_WIDTH = 25


def array_image(windows: Array) -> Array:
    """The samples in rows of 25 (Eq. 19).

    Parameters
    ----------
    windows : array or tensor of shape (n, channels, length)
        The length must be a multiple of 25.

    Returns
    -------
    array or tensor of shape (n, channels, length / 25, 25)
        30 × 25 for a window of 750.
    """
    array_library(windows)
    if windows.shape[-1] % ARRAY_WIDTH:
        raise InputError(
            f"window: the array image needs a multiple of {ARRAY_WIDTH}, not {windows.shape[-1]}"
        )
    return windows.reshape(*windows.shape[:2], -1, ARRAY_WIDTH)
