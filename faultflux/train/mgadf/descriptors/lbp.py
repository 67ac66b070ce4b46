"""Local binary patterns on the square 3 × 3 neighbourhood (Eq. 16)."""

import numpy as np

from faultflux.train.mgadf.descriptors import compiled


@compiled
def _count_patterns(counts: np.ndarray, image: np.ndarray) -> None:
    """A bit is 1 where the neighbour is at least as bright. Bits run clockwise from the upper left."""
    codes = np.empty(image.shape[1] - 2, np.uint8)
    for y in range(image.shape[0] - 2):
        above, row, below = image[y], image[y + 1], image[y + 2]
        for x in range(len(codes)):
            centre = row[x + 1]
            upper = (above[x] >= centre) | (above[x + 1] >= centre) << 1 | (above[x + 2] >= centre) << 2
            lower = (below[x + 2] >= centre) << 4 | (below[x + 1] >= centre) << 5 | (below[x] >= centre) << 6
            codes[x] = upper | (row[x + 2] >= centre) << 3 | lower | (row[x] >= centre) << 7
        for code in codes:
            counts[code] += 1


def lbp(image: np.ndarray) -> np.ndarray:
    """The share of each of the 256 patterns among the inner pixels of a uint8 image."""
    counts = np.zeros(256, np.int64)
    _count_patterns(counts, image)
    return counts / counts.sum()
