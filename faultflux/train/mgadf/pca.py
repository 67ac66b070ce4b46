"""Principal component analysis of the texture features, in which every family weighs the same."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from faultflux.errors import InputError
from faultflux.train.mgadf.checks import checked_table, checked_windows
from faultflux.train.mgadf.textures import WindowTextures
from faultflux.train.options import require_whole

ROWS_AT_ONCE = 256
MOST_FIT_VALUES = 2**26  # 268 MB of features; only long windows reach it


class BlockPCA(TransformerMixin, BaseEstimator):
    """Principal component analysis (Eq. 17 to 21 of the MGADF paper) of equally weighted blocks of columns.

    The columns are standardised, and each block is scaled to a total variance of 1. So thousands of HOG
    features do not drown Tamura's six. A column that is constant in `fit` is ignored.

    Parameters
    ----------
    block_sizes : sequence of int, optional
        The number of columns in each block. By default all columns are one block.
    n_components : int
        The most components to keep.
    random_state : int
        Seeds the randomised singular value decomposition.
    """

    def __init__(
        self, block_sizes: Sequence[int] | None = None, n_components: int = 50, random_state: int = 0
    ) -> None:
        self.block_sizes = block_sizes
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the components of `X`, of shape (n, features)."""
        features = checked_table(self, X, dtype=[np.float32, np.float64])
        sizes = [features.shape[1]] if self.block_sizes is None else self.block_sizes
        if sum(sizes) != features.shape[1]:
            raise InputError(f"block_sizes: {sizes} do not add up to the {features.shape[1]} columns")
        require_whole("n_components", self.n_components, 1)
        self.mean_ = features.mean(axis=0, dtype=np.float64).astype(features.dtype)
        centred = features - self.mean_
        deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
        varies = deviation > 8 * np.finfo(features.dtype).eps * np.abs(self.mean_)
        block = np.repeat(np.arange(len(sizes)), sizes)
        weight = np.zeros_like(deviation)
        np.divide(1, deviation * np.sqrt(np.bincount(block, varies)[block]), out=weight, where=varies)
        centred *= weight
        count = max(1, min(self.n_components, len(centred) - 1, varies.sum()))
        _, _, components = randomized_svd(centred, count, n_iter=4, random_state=self.random_state)
        self.projection_ = (components * weight).T
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Project `X` on the components, which gives the shape (n, components)."""
        check_is_fitted(self)
        features = checked_table(self, X, dtype=[np.float32, np.float64], reset=False)
        batches = gen_batches(len(features), ROWS_AT_ONCE)
        return np.concatenate([(features[rows] - self.mean_) @ self.projection_ for rows in batches])


class FusedTextures(TransformerMixin, BaseEstimator):
    """Windows to the principal components of their textures: steps 2 to 4 of the MGADF paper.

    This is `WindowTextures` followed by a `BlockPCA` with a block for each family, in bounded memory.

    Parameters
    ----------
    textures : WindowTextures, optional
        By default, all three families of the gray MGADF image.
    n_components : int
        The most components to keep.
    max_fit_windows : int
        The components are found from at most this many windows, drawn at random.
    random_state : int
        Seeds that draw and the PCA.
    """

    def __init__(
        self,
        textures: WindowTextures | None = None,
        n_components: int = 50,
        max_fit_windows: int = 4000,
        random_state: int = 0,
    ) -> None:
        self.textures = textures
        self.n_components = n_components
        self.max_fit_windows = max_fit_windows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the components from windows of shape (n, channels, samples)."""
        self._fit(checked_windows(self, X))
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """`fit` and `transform`, computing each window's textures only once."""
        windows = checked_windows(self, X)
        sampled, features = self._fit(windows)
        scores = np.empty((len(windows), self.pca_.projection_.shape[1]), np.float32)
        scores[sampled] = self.pca_.transform(features)
        if not sampled.all():
            scores[~sampled] = self.transform(windows[~sampled])
        return scores

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Turn windows, shaped like those in `fit`, into an array of shape (n, components)."""
        check_is_fitted(self)
        windows = checked_windows(self, X)
        if windows.shape[1:] != self.window_shape_:
            raise InputError(
                f"windows: (channels, samples) is {windows.shape[1:]}, but was {self.window_shape_} in fit"
            )
        batches = gen_batches(len(windows), ROWS_AT_ONCE)
        return np.concatenate(
            [self.pca_.transform(self.textures_.transform(windows[rows])) for rows in batches]
        )

    def _fit(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Find the components; return the mask of the windows used, and their textures."""
        self.textures_ = WindowTextures() if self.textures is None else self.textures
        self.window_shape_ = windows.shape[1:]
        sizes = self.textures_.block_sizes(windows)
        most = min(require_whole("max_fit_windows", self.max_fit_windows, 2), MOST_FIT_VALUES // sum(sizes))
        sampled = check_random_state(self.random_state).permutation(len(windows)) < most
        features = self.textures_.transform(windows[sampled])
        self.pca_ = BlockPCA(sizes, self.n_components, self.random_state).fit(features)
        return sampled, features
