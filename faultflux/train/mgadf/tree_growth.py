"""Growing an entropy tree (Eq. 22 to 25) for a whole range of minimum leaf sizes at once.

Leaf sizes mostly agree on a node's best split, so they share the node until they disagree. The features that
a node tries depend on its path alone, and entropies are whole numbers. So the tree of each leaf size is
exactly the one that would grow alone. `benchmarks/forest.py` measures what this buys over scikit-learn.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from faultflux.kernels import kernel
from faultflux.train.mgadf.trees import LEAF, NODE

# `order` counts the splits that a node has tried; the earlier of two equal ones wins
_SPLIT = np.dtype([("entropy", "i8"), ("order", "i8"), ("feature", "i4"), ("threshold", "f4")])
_NO_SPLIT = np.iinfo(np.int64).max
_ENTROPY_SCALE = 2**30
_lowest_bit: Any = trailing_zeros  # one instruction of the processor


class SortedRows(NamedTuple):
    """A training set, sorted once by each feature."""

    values: np.ndarray  # (features, rows)
    rank: np.ndarray  # (features, rows): a row's position in the order of that feature
    row_at: np.ndarray  # (features, positions)
    labels: np.ndarray  # (rows,)
    classes: int
    n_log_n: np.ndarray  # for n up to rows, times _ENTROPY_SCALE


class _GrowthArrays(NamedTuple):
    weight: np.ndarray  # (rows,): how often the bootstrap drew a row
    total: np.ndarray  # (classes,): the weight in the node
    left: np.ndarray  # (classes,): the weight left of a threshold
    sorted_rows: np.ndarray  # the node's rows in the order of one feature
    rank_bits: np.ndarray  # a bit for each rank, in words of 64
    word_bits: np.ndarray  # a bit for each of those words
    splits: np.ndarray  # [m]: the best _SPLIT with min(left rows, right rows, largest leaf size) = m


def sort_rows(features: np.ndarray, labels: np.ndarray, classes: int) -> SortedRows:
    values = np.ascontiguousarray(features.T, np.float32)
    row_at = np.argsort(values, axis=1, kind="stable").astype(np.uint32)
    rank, counts = np.argsort(row_at, axis=1).astype(np.uint32), np.arange(len(labels) + 1)
    n_log_n = np.rint(counts * np.log(np.maximum(counts, 1)) * _ENTROPY_SCALE).astype(np.int64)
    return SortedRows(values, rank, row_at, labels.astype(np.uint32), classes, n_log_n)


def grow_tree(
    data: SortedRows, weight: np.ndarray, seed: int, tries: int, leaves: tuple[int, int]
) -> np.ndarray:
    """The tree of the rows with a `weight`, for the leaf sizes from `leaves[0]` to `leaves[1]`.

    Each node takes the best split of `tries` random features.
    """
    rows = np.flatnonzero(weight).astype(np.uint32)
    total, left = np.empty((2, data.classes), np.uint64)
    rank_bits, word_bits = (np.zeros(len(weight) // span + 1, np.uint64) for span in (64, 64**2))
    work = _GrowthArrays(
        weight.astype(np.uint64),
        total,
        left,
        rows.copy(),
        rank_bits,
        word_bits,
        np.empty(leaves[1] + 1, _SPLIT),
    )
    nodes = np.zeros(sum(2 * len(rows) // leaf + 1 for leaf in range(leaves[0], leaves[1] + 1)), NODE)
    return nodes[: _grow(nodes, data, work, rows, seed, tries, leaves)].copy()


@kernel(nogil=True)
def _grow(
    nodes: np.ndarray,
    data: SortedRows,
    work: _GrowthArrays,
    rows: np.ndarray,
    seed: int,
    tries: int,
    leaves: tuple,
) -> int:
    """Fill `nodes` depth first, and count them."""
    count, branches = 0, [(-1, False, rows, seed, leaves[0], leaves[1])]
    while branches:
        parent, is_left, rows, seed, smallest, largest = branches.pop()
        if is_left:
            nodes[parent].left = count
        elif parent >= 0:
            nodes[parent].right = count
        work.total[:] = 0
        for row in rows:
            work.total[data.labels[row]] += work.weight[row]
        for split in work.splits[: largest + 1]:
            split.entropy, split.order, split.feature, split.threshold = _NO_SPLIT, 0, LEAF, 0
        if len(rows) >= 2 * smallest and work.total.max() < work.total.sum():
            _find_splits(data, work, rows, seed, tries, largest)
        while smallest <= largest:
            best = _best_split(work.splits, smallest, largest)
            node, split = nodes[count], work.splits[best]
            node.largest_leaf, node.feature, node.threshold = best, split.feature, split.threshold
            if split.feature == LEAF:
                node.left = work.total.argmax()
            else:
                left, right = _partition(rows, data.values[split.feature], split.threshold)
                branches.append((count, False, right, _split_mix(seed, 1), smallest, best))
                branches.append((count, True, left, _split_mix(seed, 0), smallest, best))
            smallest, count = best + 1, count + 1
    return count


@kernel(inline="always", error_model="numpy")
def _find_splits(
    data: SortedRows, work: _GrowthArrays, rows: np.ndarray, seed: int, tries: int, largest: int
) -> None:
    """Scan `tries` random features, not counting those that are constant in this node."""
    features, ordered = np.arange(len(data.values)), work.sorted_rows[: len(rows)]
    for drawn in range(len(features)):
        pick = drawn + _split_mix(seed, 2 + drawn) % (len(features) - drawn)
        feature, features[pick] = features[pick], features[drawn]
        _sort(data, work, rows, feature)
        if data.values[feature, ordered[0]] < data.values[feature, ordered[-1]]:
            _scan(data, work, ordered, feature, drawn * len(rows), largest)
            tries -= 1
            if tries == 0:
                break


@kernel(inline="always")
def _sort(data: SortedRows, work: _GrowthArrays, rows: np.ndarray, feature: int) -> None:
    """Fill `sorted_rows` without comparing: set a bit for each rank, and read the bits back in order."""
    rank_bits, word_bits, count = work.rank_bits, work.word_bits, np.uint64(0)
    one, six, low_bits = np.uint64(1), np.uint64(6), np.uint64(63)  # unsigned indices compile to faster code
    for row in rows:
        rank = np.uint64(data.rank[feature, row])
        rank_bits[rank >> six] |= one << (rank & low_bits)
        word_bits[rank >> six >> six] |= one << (rank >> six & low_bits)
    for page in range(len(word_bits)):
        filled, word_bits[page] = word_bits[page], 0
        while filled:
            word = np.uint64(page) << six | _lowest_bit(filled)
            bits, rank_bits[word], filled = rank_bits[word], 0, filled & filled - one
            while bits:
                work.sorted_rows[count] = data.row_at[feature, word << six | _lowest_bit(bits)]
                bits, count = bits & bits - one, count + one


@kernel(inline="always")
def _scan(
    data: SortedRows, work: _GrowthArrays, rows: np.ndarray, feature: int, order: int, largest: int
) -> None:
    """Try each threshold between the sorted `rows`, and keep the best ones in `splits`."""
    n_log_n, left, total, splits = data.n_log_n, work.left, work.total, work.splits
    left_weight, right_weight, class_terms = np.uint64(0), np.uint64(0), 0
    for label in range(data.classes):
        left[label] = 0
        right_weight += total[label]
        class_terms += n_log_n[total[label]]
    for index in range(len(rows) - 1):
        label, weight = data.labels[rows[index]], work.weight[rows[index]]
        before, rest = left[label], total[label] - left[label]
        class_terms += n_log_n[before + weight] - n_log_n[before] + n_log_n[rest - weight] - n_log_n[rest]
        left[label], left_weight, right_weight = before + weight, left_weight + weight, right_weight - weight
        entropy = n_log_n[left_weight] + n_log_n[right_weight] - class_terms
        split = splits[np.uint64(min(index + 1, len(rows) - 1 - index, largest))]
        if entropy < split.entropy:
            low, high = data.values[feature, rows[index]], data.values[feature, rows[index + 1]]
            if low < high:
                middle = np.float32((np.float64(low) + high) / 2)  # rounds to `high` between adjacent floats
                split.entropy, split.order, split.feature = entropy, order + index, feature
                split.threshold = middle if middle < high else low


@kernel(inline="always")
def _best_split(splits: np.ndarray, smallest: int, largest: int) -> int:
    """The index of the best split that leaves at least `smallest` rows on both sides."""
    best = largest
    for size in range(smallest, largest):
        if (splits[size].entropy, splits[size].order) < (splits[best].entropy, splits[best].order):
            best = size
    return best


@kernel(inline="always")
def _partition(rows: np.ndarray, values: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows with a value up to `threshold`, and the others."""
    parted, count = rows.copy(), 0
    for index, row in enumerate(rows):
        parted[index], parted[count] = parted[count], row
        count += values[row] <= threshold
    return parted[:count], parted[count:]


@kernel()
def _split_mix(seed: int, salt: int) -> Any:
    """A non-negative random number from two others, by the generator SplitMix64."""
    bits = np.uint64(seed) + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(1))
