"""Refusing windows and settings that the method cannot take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from faultflux.argument_types import checked_value, require_type, type_hints
from faultflux.errors import InputError
from faultflux.train.options import require_whole

SHORTEST_WINDOW = 8  # samples; a shorter last axis is taken for swapped axes
LONGEST_WINDOW = 1024  # samples; an image grows with the square


def check_parameter_types(estimator: BaseEstimator) -> None:
    """scikit-learn's constructors store what they are given, and leave the checks to `fit` or `transform`."""
    for name, value in estimator.get_params(deep=False).items():
        is_seed = name == "random_state"
        hint = int | np.random.RandomState | None if is_seed else type_hints(type(estimator).__init__)[name]
        require_type(name, value, hint)


def checked_table(estimator: BaseEstimator, X: ArrayLike, **options: Any) -> Any:
    """scikit-learn's `validate_data`, whose refusals become an `InputError`."""
    check_parameter_types(estimator)
    if isinstance(X, Mapping) and not issparse(X):
        raise InputError("X: must be an array of numbers, not a dict")
    try:
        return validate_data(estimator, X, **options)
    except ValueError as error:
        raise InputError(f"X or y: {error}") from None


def checked_images(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    check_parameter_types(estimator)
    return np.asarray(checked_value("images", X, np.ndarray))


def checked_windows(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """`X` as (windows, channels, samples). A table of (windows, samples) has one channel."""
    check_parameter_types(estimator)
    windows = np.asarray(checked_value("windows", X, np.ndarray))
    if windows.ndim == 2:
        windows = windows[:, np.newaxis]
    if windows.ndim != 3 or windows.shape[2] < max(SHORTEST_WINDOW, windows.shape[1]) or not windows.size:
        raise InputError(
            f"windows: need the axes (windows, channels, samples) and at least {SHORTEST_WINDOW} samples, "
            f"but the shape is {np.shape(X)}"
        )
    if windows.shape[2] > LONGEST_WINDOW:
        raise InputError(f"windows: {windows.shape[2]} samples are past the limit of {LONGEST_WINDOW}")
    if windows.dtype.kind not in "fiu":
        raise InputError(f"windows: need real numbers, not {windows.dtype}")
    if not (finite := np.isfinite(windows)).all():
        window, channel, sample = np.argwhere(~finite)[0]
        raise InputError(f"windows: sample {sample} of window {window}, channel {channel}, is not finite")
    return windows


def require_range(name: str, ends: Any, most: int) -> None:
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise InputError(f"{name}: must be a range [smallest, largest], not {ends!r}")
    require_whole(name, ends[1], require_whole(name, ends[0], 1, most), most)
