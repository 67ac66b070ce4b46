"""Images to texture features, as scikit-learn transformers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from faultflux.errors import InputError, suggest
from faultflux.train.mgadf.checks import checked_images, checked_windows
from faultflux.train.mgadf.descriptors.hog import BLOCK, hog
from faultflux.train.mgadf.descriptors.lbp import lbp
from faultflux.train.mgadf.descriptors.tamura import tamura
from faultflux.train.mgadf.encoders import MGADF, ImageEncoder
from faultflux.train.mgadf.estimators import StatelessTransformer
from faultflux.train.mgadf.gray import GrayImage
from faultflux.train.options import require_whole

PIXELS_AT_ONCE = 2**19  # of each plane; the images of a batch stay in the processor's cache


class Texture(StatelessTransformer):
    """The base of the texture families, which describe a gray image by a row of features."""

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Describe each image.

        Parameters
        ----------
        X : array_like
            Whole gray levels from 0 to 255, of shape (n, rows, columns) or (n, planes, rows, columns).

        Returns
        -------
        ndarray
            Shape (n, features), in float32. The features of several planes follow one another.
        """
        images = checked_images(self, X)
        self._check_parameters()
        smallest = self._smallest_side()
        if images.ndim not in (3, 4) or min(images.shape[-2:]) < smallest or not images.size:
            raise InputError(
                f"images: {type(self).__name__} needs the axes (images, [planes,] rows, columns) and "
                f"{smallest} pixels a side, but the shape is {images.shape}"
            )
        if images.dtype != np.uint8 and not np.isin(images, np.arange(256)).all():
            raise InputError("images: need whole gray levels from 0 to 255, which GrayImage gives")
        planes = np.ascontiguousarray(images, np.uint8).reshape(-1, *images.shape[-2:])
        features = np.stack([self._describe(plane) for plane in planes], dtype=np.float32)
        return features.reshape(len(images), -1)

    def _check_parameters(self) -> None:
        pass

    def _smallest_side(self) -> int:
        return 3

    def _describe(self, image: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Tamura(Texture):
    """The six texture features of Tamura, Mori and Yamawaki (1978), by Eq. 5 to 12 of the MGADF paper.

    They are coarseness, contrast, directionality, line-likeness, regularity and roughness, in this order.

    Parameters
    ----------
    threshold : float
        The weakest Prewitt gradient that counts as an edge, in gray levels.
    line_distance : int
        How far line-likeness looks along an edge, in pixels.
    tiles : int
        Regularity compares `tiles` × `tiles` parts of the image.
    """

    def __init__(self, threshold: float = 12, line_distance: int = 4, tiles: int = 4) -> None:
        self.threshold = threshold
        self.line_distance = line_distance
        self.tiles = tiles

    def _check_parameters(self) -> None:
        require_whole("line_distance", self.line_distance, 1, 64)
        require_whole("tiles", self.tiles, 1, 64)

    def _smallest_side(self) -> int:
        return self.tiles

    def _describe(self, image: np.ndarray) -> np.ndarray:
        return tamura(image, self.threshold, self.line_distance, self.tiles)


class HOG(Texture):
    """The histograms of oriented gradients of Dalal and Triggs (2005), with scikit-image's values.

    Overlapping blocks of 2 × 2 cells are normalised by L2-Hys. An image of 256 × 256 pixels gives 8,100
    features by default.

    Parameters
    ----------
    bins : int
        The number of unsigned directions, up to 36.
    cell : int
        The side of a square cell, in pixels.
    """

    def __init__(self, bins: int = 9, cell: int = 16) -> None:
        self.bins = bins
        self.cell = cell

    def _check_parameters(self) -> None:
        require_whole("bins", self.bins, 1, 36)
        require_whole("cell", self.cell, 2)

    def _smallest_side(self) -> int:
        return BLOCK * self.cell

    def _describe(self, image: np.ndarray) -> np.ndarray:
        return hog(image, self.bins, self.cell)


class LBP(Texture):
    """The local binary patterns of Ojala, Pietikäinen and Harwood (1996), by Eq. 16 of the MGADF paper.

    Each pixel is compared with its eight neighbours in a 3 × 3 square. The features are the shares of the
    256 possible outcomes.
    """

    def _describe(self, image: np.ndarray) -> np.ndarray:
        return lbp(image)


FAMILIES: dict[str, type[Texture]] = {"tamura": Tamura, "hog": HOG, "lbp": LBP}


class WindowTextures(StatelessTransformer):
    """Windows to the texture features of their gray images, with few images in memory at a time.

    Parameters
    ----------
    encoder : ImageEncoder, optional
        Makes the images; `MGADF` by default.
    families : sequence of str or Texture
        Any of ``"tamura"``, ``"hog"`` and ``"lbp"``, or a `Tamura`, `HOG` or `LBP` with its own settings.
    per_channel : bool
        Describe each plane of an image, instead of their gray mixture.
    """

    def __init__(
        self,
        encoder: ImageEncoder | None = None,
        families: Sequence[str | Texture] = tuple(FAMILIES),
        per_channel: bool = False,
    ) -> None:
        self.encoder = encoder
        self.families = families
        self.per_channel = per_channel

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Turn windows (n, channels, samples) into features (n, features), family after family."""
        windows = checked_windows(self, X)
        features = np.empty((len(windows), sum(self.block_sizes(windows))), np.float32)
        step = max(1, PIXELS_AT_ONCE // windows.shape[2] ** 2)
        for start in range(0, len(windows), step):
            features[start : start + step] = np.hstack(self._blocks(windows[start : start + step]))
        return features

    def block_sizes(self, X: ArrayLike) -> tuple[int, ...]:
        """The number of columns that each family gives for such windows."""
        return tuple(block.shape[1] for block in self._blocks(np.asarray(X)[:1]))

    def _blocks(self, windows: np.ndarray) -> list[np.ndarray]:
        encoder = MGADF() if self.encoder is None else self.encoder
        gray = GrayImage(encoder.limits(), self.per_channel).transform(encoder.transform(windows))
        return [texture.transform(gray) for texture in self._textures()]

    def _textures(self) -> list[Texture]:
        if isinstance(self.families, str) or not self.families:
            raise InputError(f"families: need a list of one or more of {', '.join(FAMILIES)}")
        for family in self.families:
            if isinstance(family, str) and family not in FAMILIES:
                raise InputError(f"families: no texture '{family}'; {suggest(family, FAMILIES)}")
        return [FAMILIES[family]() if isinstance(family, str) else family for family in self.families]
