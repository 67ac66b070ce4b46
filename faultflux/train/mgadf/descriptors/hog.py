"""Histograms of oriented gradients (Dalal and Triggs, 2005), with the values of scikit-image's `hog`."""

import numpy as np

from faultflux.train.mgadf.descriptors import compiled
from faultflux.train.mgadf.descriptors.orientation import PI, orientation

BLOCK = 2  # cells along a block's side
CLIP = 0.2  # of L2-Hys
EPSILON = 1e-5  # keeps a flat block at zero
_EDGE_SLACK = np.float32(2e-6)  # in bins: a gradient right on an edge, as at 45° or 90°, belongs above it


@compiled
def _add_gradients(histograms: np.ndarray, image: np.ndarray, cell: int) -> None:
    """Add each pixel's gradient magnitude to the bin of its direction in its cell (Eq. 13 to 15)."""
    height, width = image.shape
    rows, columns, bins = histograms.shape
    bins_per_radian = np.float32(bins) / PI
    right, magnitude = np.zeros(width, np.float32), np.empty(width, np.float32)
    bin_of = np.empty(width, np.uint8)
    for y in range(rows * cell):
        inside = 1 if 0 < y < height - 1 else 0  # no gradient across the border
        above, row, below = image[y - inside], image[y], image[y + inside]
        for x in range(width - 2):
            right[x + 1] = np.float32(row[x + 2]) - np.float32(row[x])
        for x in range(width):
            down = np.float32(below[x]) - np.float32(above[x])
            magnitude[x] = np.sqrt(down * down + right[x] * right[x])
            bin_of[x] = np.int32(orientation(down, right[x]) * bins_per_radian + _EDGE_SLACK)
        cells = histograms[y // cell]
        for offset in range(cell):  # across the cells, so that no sum waits for the one before
            for column in range(columns):
                pixel = np.uint32(column * cell + offset)
                cells[column, bin_of[pixel]] += magnitude[pixel]


def _normalise(blocks: np.ndarray) -> np.ndarray:
    return blocks / np.sqrt(np.einsum("...i,...i", blocks, blocks) + EPSILON**2)[..., np.newaxis]


def hog(image: np.ndarray, bins: int = 9, cell: int = 16) -> np.ndarray:
    """The L2-Hys blocks of a uint8 image, row by row; `cell` is a cell's side in pixels."""
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    cells = np.zeros((rows, columns, bins), np.float32)
    _add_gradients(cells, image, cell)
    cells /= cell**2
    corners = [
        cells[top : rows - BLOCK + 1 + top, left : columns - BLOCK + 1 + left]
        for top in range(BLOCK)
        for left in range(BLOCK)
    ]
    return _normalise(np.minimum(_normalise(np.concatenate(corners, axis=-1)), CLIP)).ravel()
