"""The six texture features of Tamura, Mori and Yamawaki (1978), as the MGADF paper writes them (Eq. 5 to 12).

Images are uint8, and mirrored where a neighbourhood passes the border. Each feature is first summed in
tiles, which serves both the whole image and the regularity.
"""

import numpy as np

from faultflux.train.mgadf.descriptors import compiled
from faultflux.train.mgadf.descriptors.orientation import PI, orientation

NAMES = ("coarseness", "contrast", "directionality", "line_likeness", "regularity", "roughness")
LEVELS = 5  # coarseness compares squares of 2, 4, ... 2^LEVELS pixels
MARGIN = 2**LEVELS
DIRECTIONS = 16  # bins over π, centred on multiples of π / 16
REGULARITY_FACTOR = 0.25
FULL_SCALE = np.array([2**LEVELS, 127.5, np.pi, 1])  # of the first four features

_NO_EDGE = DIRECTIONS  # the bin of a pixel whose gradient is under the threshold
_ANGLES = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
_LINE_WEIGHTS = np.cos(2 * np.subtract.outer(_ANGLES, _ANGLES)).ravel()  # the cosines of Eq. 10
_GRAYS = np.arange(256.0)


@compiled
def _double_squares(sums: np.ndarray, half: int) -> None:
    """From sums over squares of side `half`, by their upper left corner, to squares of twice that side."""
    row = np.empty(sums.shape[1] - half, np.int32)
    for y in range(sums.shape[0] - half):
        upper, lower = sums[y], sums[y + half]
        upper_right, lower_right = upper[half:], lower[half:]
        for x in range(len(row)):
            row[x] = upper[x] + upper_right[x] + lower[x] + lower_right[x]
        for x in range(len(row)):
            upper[x] = row[x]


@compiled
def _keep_strongest(strongest: np.ndarray, sums: np.ndarray, level: int) -> None:
    """Enter E_k of Eq. 6. A value is E·4^LEVELS, then three bits that favour the smaller level in a tie."""
    side = 1 << level
    near, centred = MARGIN - side, MARGIN - side // 2
    shift, bits = np.int32(2 * (LEVELS - level) + 3), np.int32(LEVELS - level)
    for y in range(strongest.shape[0]):
        left, right = sums[y + centred][near:], sums[y + centred][MARGIN:]
        above, below = sums[y + near][centred:], sums[y + MARGIN][centred:]
        row = strongest[y]
        for x in range(len(row)):
            difference = max(abs(np.int32(right[x] - left[x])), abs(np.int32(below[x] - above[x])))
            row[x] = max(row[x], np.int32(difference << shift | bits))


def _best_sizes(padded: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """S_best of each pixel, in pixels."""
    sums, strongest = padded.astype(np.int32), np.zeros(shape, np.int32)
    for level in range(1, LEVELS + 1):
        _double_squares(sums, 2 ** (level - 1))
        _keep_strongest(strongest, sums, level)
    return np.uint8(2**LEVELS) >> (strongest.astype(np.uint8) & 7)


@compiled
def _find_edges(angles: np.ndarray, bins: np.ndarray, padded: np.ndarray, threshold: np.float32) -> None:
    """Each pixel's edge direction d of Eq. 9, from Prewitt gradients, and its bin."""
    height, width = angles.shape
    total, fall = np.empty(width + 2, np.float32), np.empty(width + 2, np.float32)
    for y in range(height):
        ring = MARGIN - 1  # where the pixels around the image start
        above, row = padded[y + ring][ring:], padded[y + ring + 1][ring:]
        below = padded[y + ring + 2][ring:]
        for x in range(width + 2):
            total[x] = np.float32(above[x]) + np.float32(row[x]) + np.float32(below[x])
            fall[x] = np.float32(below[x]) - np.float32(above[x])
        for x in range(width):
            right, down = total[x + 2] - total[x], fall[x] + fall[x + 1] + fall[x + 2]
            angle = orientation(right, -down)  # the gradient, turned by π / 2
            nearest = np.int32(angle * (np.float32(DIRECTIONS) / PI) + np.float32(0.5)) & (DIRECTIONS - 1)
            is_edge = abs(right) + abs(down) >= threshold + threshold
            angles[y, x] = angle if is_edge else np.float32(0)
            bins[y, x] = nearest if is_edge else _NO_EDGE


@compiled
def _fill_deviations(deviations: np.ndarray, angles: np.ndarray) -> None:
    """|d - μ| of Eq. 8, where μ is the mean of d over 3 × 3 pixels."""
    height, width = angles.shape
    total = np.empty(width + 2, np.float32)
    for y in range(height):
        above, row, below = angles[max(y - 1, 0)], angles[y], angles[min(y + 1, height - 1)]
        for x in range(width):
            total[x + 1] = above[x] + row[x] + below[x]
        total[0], total[width + 1] = total[1], total[width]
        for x in range(width):
            deviations[y, x] = abs(row[x] - (total[x] + total[x + 1] + total[x + 2]) * np.float32(1 / 9))


def _framed(bins: np.ndarray, distance: int) -> tuple[np.ndarray, np.ndarray]:
    """The bins in a frame of no edge, and for each bin the step along its edge in the flattened frame."""
    framed = np.full((bins.shape[0] + distance, bins.shape[1] + 2 * distance), _NO_EDGE, np.uint8)
    framed[:-distance, distance:-distance] = bins
    down, right = np.rint(distance * np.sin(_ANGLES)), np.rint(distance * np.cos(_ANGLES))
    return framed, np.append(down * framed.shape[1] + right + distance, 0).astype(np.uint32)


@compiled
def _count_in_tiles(
    grays: np.ndarray,
    pairs: np.ndarray,
    image: np.ndarray,
    bins: np.ndarray,
    framed: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Count gray levels, and the pairs of a pixel's bin and the bin further along its edge."""
    (height, width), tiles = image.shape, len(grays)
    flat = framed.reshape(framed.size)
    for y in range(height):
        for column in range(tiles):
            tile_grays, tile_pairs = grays[y * tiles // height, column], pairs[y * tiles // height, column]
            start, end = -(-column * width // tiles), -(-(column + 1) * width // tiles)
            origin = np.uint64(y * framed.shape[1])
            for x in range(np.uint64(start), np.uint64(end)):
                tile_grays[image[y, x]] += 1
                tile_pairs[bins[y, x], flat[origin + x + steps[bins[y, x]]]] += 1


def _sum_in_tiles(values: np.ndarray, tiles: int) -> np.ndarray:
    rows, columns = (np.arange(side) * tiles // side == np.arange(tiles)[:, None] for side in values.shape)
    return (rows.astype(np.float32) @ values.astype(np.float32, copy=False) @ columns.T.astype(float)).ravel()


def _with_whole(tiles: np.ndarray) -> np.ndarray:
    """Sums over each tile, followed by the sum over the image."""
    return np.concatenate([tiles, tiles.sum(axis=0, keepdims=True)])


def _contrast(shares: np.ndarray) -> np.ndarray:
    """σ / kurtosis^(1/4) of each histogram (Eq. 7), which is σ² / μ4^(1/4); 0 for a flat image."""
    squares = (_GRAYS - (shares @ _GRAYS)[:, np.newaxis]) ** 2
    variance, fourth_moment = (shares * squares).sum(axis=1), (shares * squares * squares).sum(axis=1)
    return variance / np.where(fourth_moment > 0, fourth_moment, 1) ** 0.25


def tamura(image: np.ndarray, threshold: float = 12, line_distance: int = 4, tiles: int = 4) -> np.ndarray:
    """The features in the order of `NAMES`. `threshold` is the (|ΔH| + |ΔV|) / 2 of the weakest edge."""
    padded = np.pad(image, MARGIN, mode="symmetric")
    angles, deviations = np.empty(image.shape, np.float32), np.empty(image.shape, np.float32)
    bins = np.empty(image.shape, np.uint8)
    _find_edges(angles, bins, padded, np.float32(threshold))
    _fill_deviations(deviations, angles)
    grays = np.zeros((tiles, tiles, 256), np.int32)
    pairs = np.zeros((tiles, tiles, DIRECTIONS + 1, DIRECTIONS + 1), np.int32)
    _count_in_tiles(grays, pairs, image, bins, *_framed(bins, line_distance))

    grays = _with_whole(grays.reshape(tiles**2, -1))
    pairs = _with_whole(pairs[..., :_NO_EDGE, :_NO_EDGE].reshape(tiles**2, -1))
    pixels = grays.sum(axis=1)
    coarseness = _with_whole(_sum_in_tiles(_best_sizes(padded, image.shape), tiles)) / pixels
    contrast = _contrast(grays / pixels[:, np.newaxis])
    directionality = _with_whole(_sum_in_tiles(deviations, tiles)) / pixels
    line_likeness = pairs @ _LINE_WEIGHTS / np.maximum(pairs.sum(axis=1), 1)
    features = np.column_stack([coarseness, contrast, directionality, line_likeness])
    of_tiles, of_image = features[:-1], features[-1]
    regularity = 1 - REGULARITY_FACTOR * (of_tiles.std(axis=0) / FULL_SCALE).sum()
    roughness = coarseness[-1] + contrast[-1]
    return np.array([*of_image, regularity, roughness])
