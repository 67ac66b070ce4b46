"""Entropy trees, grown for a whole range of minimum leaf sizes at once.

Leaf sizes mostly agree on a node's best split, so they share the node until they disagree. The features that
a node tries depend on its path alone, and entropies are whole numbers. So the tree of each leaf size is
exactly the one that would grow alone.

A tree is an array of `NODE`. Where leaf sizes disagree, the alternatives stand in a row, by rising leaf size.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import boolean, njit
from numba.extending import intrinsic

from faultflux.errors import InputError

NODE = np.dtype(
    [
        ("largest_leaf", np.int32),  # larger leaf sizes take the next node
        ("feature", np.int32),  # or LEAF
        ("threshold", np.float32),  # values up to it go left
        ("left", np.int32),  # a leaf's class
        ("right", np.int32),
    ]
)
LEAF = -1
_NO_SPLIT = np.iinfo(np.int64).max
_ENTROPY_SCALE = 2**30


class Training(NamedTuple):
    """Training rows, sorted once by each feature."""

    rank: np.ndarray  # (features, rows): a row's place in the order of that feature
    row_at: np.ndarray  # (features, places)
    value_at: np.ndarray  # (features, places)
    label: np.ndarray  # (rows,)
    classes: int
    n_log_n: np.ndarray  # for n up to rows, times _ENTROPY_SCALE


class _Scratch(NamedTuple):
    weight: np.ndarray  # (rows,): how often the bootstrap drew a row
    rows: np.ndarray  # the drawn rows; a node owns a stretch of them
    total: np.ndarray  # (classes,): the weight in the node
    left: np.ndarray  # (classes,): the weight left of a cut
    features: np.ndarray
    places: np.ndarray  # the node's places in the order of one feature
    words: np.ndarray  # a bit for each place
    summary: np.ndarray  # a bit for each word
    cuts: np.ndarray  # (leaf size, 5): entropy, serial number, feature, and the places on both sides


def sort_rows(features: np.ndarray, labels: np.ndarray, classes: int) -> Training:
    columns = np.ascontiguousarray(features.T, np.float32)
    row_at = np.argsort(columns, axis=1, kind="stable").astype(np.uint32)
    counts = np.arange(len(labels) + 1)
    return Training(
        np.argsort(row_at, axis=1).astype(np.uint32),
        row_at,
        np.take_along_axis(columns, row_at, axis=1),
        labels.astype(np.uint32),
        classes,
        np.rint(counts * np.log(np.maximum(counts, 1)) * _ENTROPY_SCALE).astype(np.int64),
    )


def _count_trailing_zeros(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, True))

    return word(word), generate


_lowest_bit: Any = intrinsic(_count_trailing_zeros)  # one instruction of the processor


@njit(cache=True)
def _scramble(key: int, salt: int) -> Any:
    """A non-negative random number from two others (SplitMix64)."""
    bits = np.uint64(key) + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(1))


@njit(cache=True, inline="always")
def _sort_places(rank: np.ndarray, rows: np.ndarray, scratch: _Scratch) -> None:
    """Sort without comparing: set a bit for each place, and read the bits back in order."""
    words, summary, places = scratch.words, scratch.summary, scratch.places
    one, six, low_bits = np.uint64(1), np.uint64(6), np.uint64(63)
    for index in range(len(rows)):
        place = np.uint64(rank[rows[index]])
        words[place >> six] |= one << (place & low_bits)
        summary[place >> six >> six] |= one << (place >> six & low_bits)
    count = np.uint64(0)
    for page in range(len(summary)):
        filled, summary[page] = summary[page], 0
        while filled:
            word = np.uint64(page) << six | _lowest_bit(filled)
            bits, words[word] = words[word], 0
            filled &= filled - one
            while bits:
                places[count] = word << six | _lowest_bit(bits)
                bits &= bits - one
                count += one


@njit(cache=True, inline="always")
def _scan(data: Training, scratch: _Scratch, size: int, feature: int, serial: int, largest: int) -> None:
    """Try each cut of one feature. `cuts[m]` keeps the best with min(left rows, right rows, largest) = m."""
    n_log_n, left, total = data.n_log_n, scratch.left, scratch.total
    cuts, places = scratch.cuts, scratch.places
    row_at, value_at = data.row_at[feature], data.value_at[feature]
    left_weight, right_weight, class_terms = np.uint64(0), np.uint64(0), 0
    for label in range(data.classes):
        left[label] = 0
        right_weight += total[label]
        class_terms += n_log_n[total[label]]
    for index in range(size - 1):
        place, following = places[index], places[index + 1]
        label, weight = data.label[row_at[place]], scratch.weight[row_at[place]]
        before, rest = left[label], total[label] - left[label]
        class_terms += n_log_n[before + weight] - n_log_n[before] + n_log_n[rest - weight] - n_log_n[rest]
        left[label] = before + weight
        left_weight += weight
        right_weight -= weight
        entropy = n_log_n[left_weight] + n_log_n[right_weight] - class_terms
        side = np.uint64(min(index + 1, size - 1 - index, largest))
        if entropy < cuts[side, 0] and value_at[place] < value_at[following]:
            cuts[side, 0], cuts[side, 1], cuts[side, 2] = entropy, serial + index, feature
            cuts[side, 3], cuts[side, 4] = place, following


@njit(cache=True, inline="always", error_model="numpy")
def _find_cuts(
    data: Training, scratch: _Scratch, rows: np.ndarray, key: int, tries: int, largest: int
) -> None:
    """Scan `tries` random features, not counting those that are constant in this node."""
    features, places = scratch.features, scratch.places
    for feature in range(len(features)):
        features[feature] = feature
    for drawn in range(len(features)):
        pick = drawn + _scramble(key, 2 + drawn) % (len(features) - drawn)
        feature, features[pick] = features[pick], features[drawn]
        _sort_places(data.rank[feature], rows, scratch)
        if data.value_at[feature, places[0]] < data.value_at[feature, places[len(rows) - 1]]:
            _scan(data, scratch, len(rows), feature, drawn * len(rows), largest)
            tries -= 1
            if tries == 0:
                break


@njit(cache=True, inline="always")
def _weigh(data: Training, scratch: _Scratch, rows: np.ndarray) -> tuple[int, bool]:
    """Total each class; return the heaviest, and whether it is alone."""
    total = scratch.total
    for label in range(data.classes):
        total[label] = 0
    for row in rows:
        total[data.label[row]] += scratch.weight[row]
    heaviest, present = 0, 0
    for label in range(data.classes):
        present += total[label] > 0
        if total[label] > total[heaviest]:
            heaviest = label
    return heaviest, present == 1


@njit(cache=True, inline="always")
def _best_cut(cuts: np.ndarray, smallest: int, largest: int) -> int:
    """The best entry that leaves at least `smallest` rows on both sides; in a tie, the first one tried."""
    best = largest
    for side in range(smallest, largest):
        if cuts[side, 0] < cuts[best, 0] or (
            cuts[side, 0] == cuts[best, 0] and cuts[side, 1] < cuts[best, 1]
        ):
            best = side
    return best


@njit(cache=True, inline="always")
def _partition(rows: np.ndarray, rank: np.ndarray, last_place: int) -> int:
    """Move the rows up to a place to the front, and count them."""
    count = 0
    for index in range(len(rows)):
        row = rows[index]
        rows[index], rows[count] = rows[count], row
        count += rank[row] <= last_place
    return count


@njit(cache=True, nogil=True)
def _grow(nodes: np.ndarray, data: Training, scratch: _Scratch, key: int, tries: int, leaves: tuple) -> int:
    """Fill `nodes` depth first, and count them. A task is one side of a split, for a range of leaf sizes."""
    cuts, count = scratch.cuts, 0
    # parent, side, start, end, key, smallest and largest leaf size, the last place that goes left
    tasks = [(-1, 0, 0, len(scratch.rows), key, leaves[0], leaves[1], 0)]
    while tasks:
        parent, side, start, end, key, smallest, largest, last_place = tasks.pop()
        if parent >= 0 and side == 0:  # only now: an alternative split reorders the same rows
            middle = start + _partition(scratch.rows[start:end], data.rank[nodes[parent].feature], last_place)
            tasks.append((parent, 1, middle, end, _scramble(key, 1), smallest, largest, 0))
            nodes[parent].left, end, key = count, middle, _scramble(key, 0)
        elif parent >= 0:
            nodes[parent].right = count
        rows = scratch.rows[start:end]
        heaviest, pure = _weigh(data, scratch, rows)
        for leaf in range(largest + 1):
            cuts[leaf, 0], cuts[leaf, 1] = _NO_SPLIT, 0
        if not pure and len(rows) >= 2 * smallest:
            _find_cuts(data, scratch, rows, key, tries, largest)
        while smallest <= largest:
            best, node = _best_cut(cuts, smallest, largest), nodes[count]
            node.largest_leaf, node.feature, node.left = best, LEAF, heaviest
            if cuts[best, 0] != _NO_SPLIT:
                node.feature = cuts[best, 2]
                low, high = (
                    data.value_at[node.feature, cuts[best, 3]],
                    data.value_at[node.feature, cuts[best, 4]],
                )
                node.threshold = (np.float64(low) + np.float64(high)) / 2
                if node.threshold == high:  # rounded up between adjacent floats
                    node.threshold = low
                tasks.append((count, 0, start, end, key, smallest, best, cuts[best, 3]))
            smallest, count = best + 1, count + 1
    return count


def grow_tree(
    data: Training, weight: np.ndarray, key: int, tries: int, leaves: tuple[int, int]
) -> np.ndarray:
    """The tree of the rows with a `weight`, for the leaf sizes from `leaves[0]` to `leaves[1]`.

    Each node takes the best cut of `tries` features; `key` seeds that draw.
    """
    rows = np.flatnonzero(weight).astype(np.uint32)
    words = len(weight) // 64 + 1
    scratch = _Scratch(
        weight.astype(np.uint64),
        rows,
        np.empty(data.classes, np.uint64),
        np.empty(data.classes, np.uint64),
        np.empty(len(data.rank), np.int64),
        np.empty(len(rows), np.uint32),
        np.zeros(words, np.uint64),
        np.zeros(words // 64 + 1, np.uint64),
        np.empty((leaves[1] + 1, 5), np.int64),
    )
    nodes = np.zeros(sum(2 * len(rows) // leaf + 1 for leaf in range(leaves[0], leaves[1] + 1)), NODE)
    return nodes[: _grow(nodes, data, scratch, key, tries, leaves)].copy()


@njit(cache=True, nogil=True)
def add_votes(
    votes: np.ndarray, nodes: np.ndarray, features: np.ndarray, rows: np.ndarray, smallest: int
) -> None:
    """Add one tree's vote on `rows` to votes[row, leaf size - smallest, class]."""
    for row in rows:
        leaf = smallest
        while leaf < smallest + votes.shape[1]:
            index, shared_until = 0, smallest + votes.shape[1] - 1
            while True:
                while nodes[index].largest_leaf < leaf:
                    index += 1
                node = nodes[index]
                shared_until = min(shared_until, node.largest_leaf)
                if node.feature == LEAF:
                    break
                index = node.left if features[row, node.feature] <= node.threshold else node.right
            for served in range(leaf, shared_until + 1):
                votes[row, served - smallest, node.left] += 1
            leaf = shared_until + 1


@njit(cache=True, nogil=True)
def count_mistakes(mistakes: np.ndarray, votes: np.ndarray, labels: np.ndarray) -> None:
    """Add to mistakes[leaf size, true class] the rows voted into another; a tie goes to the first."""
    for row in range(votes.shape[0]):
        for leaf in range(votes.shape[1]):
            winner, most = labels[row], 0
            for label in range(votes.shape[2]):
                if votes[row, leaf, label] > most:
                    winner, most = label, votes[row, leaf, label]
            mistakes[leaf, labels[row]] += winner != labels[row]


def check_trees(nodes: np.ndarray, ends: np.ndarray, features: int, classes: int) -> None:
    """Refuse trees, such as those of a damaged file, on which `add_votes` would leave its arrays or loop."""
    sizes = np.diff(ends, prepend=0)
    sound = nodes.dtype == NODE and len(sizes) > 0 and sizes.min() > 0 and nodes.shape == (ends[-1],)
    if sound:
        size = np.repeat(sizes, sizes)
        index = np.arange(len(nodes)) - np.repeat(ends - sizes, sizes)
        feature, left, right = nodes["feature"], nodes["left"], nodes["right"]
        forward = (np.minimum(left, right) > index) & (np.maximum(left, right) < size)
        splits = (feature >= 0) & (feature < features) & forward
        leaves = (feature == LEAF) & (left >= 0) & (left < classes)
        sound = bool(((splits | leaves) & (nodes["largest_leaf"] >= 1)).all())
    if not sound:
        raise InputError("the forest's trees are damaged")
