"""Decision trees as plain arrays, which a file can hold without a pickle, and their votes.

A tree is an array of `NODE`, root first. One array can serve a range of minimum leaf sizes: where they
disagree on a split, the alternatives follow one another, by rising leaf size.
"""

import numpy as np

from faultflux.errors import InputError
from faultflux.kernels import kernel

NODE = np.dtype(
    [
        ("largest_leaf", np.int32),  # larger leaf sizes take the next node
        ("feature", np.int32),  # or LEAF
        ("threshold", np.float32),  # values up to it go left
        ("left", np.int32),  # in a leaf, its class
        ("right", np.int32),
    ]
)
LEAF = -1


@kernel(nogil=True)
def add_votes(
    votes: np.ndarray, tree: np.ndarray, features: np.ndarray, rows: np.ndarray, smallest: int
) -> None:
    """Add one tree's vote on `rows` to votes[row, leaf size - smallest, class]."""
    largest = smallest + votes.shape[1] - 1
    for row in rows:
        leaf = smallest
        while leaf <= largest:
            index, same_path_until = 0, largest
            while True:
                while tree[index].largest_leaf < leaf:
                    index += 1
                node = tree[index]
                same_path_until = min(same_path_until, node.largest_leaf)
                if node.feature == LEAF:
                    break
                index = node.left if features[row, node.feature] <= node.threshold else node.right
            for size in range(leaf, same_path_until + 1):
                votes[row, size - smallest, node.left] += 1
            leaf = same_path_until + 1


@kernel(nogil=True)
def tally(votes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Count the right and the wrong majorities, as (2, leaf sizes, true classes).

    A tie goes to the first class, and a row without a vote is left out.
    """
    counts = np.zeros((2, votes.shape[1], votes.shape[2]), np.int64)
    for row in range(len(votes)):
        for leaf in range(votes.shape[1]):
            winner, most = 0, 0
            for label in range(votes.shape[2]):
                if votes[row, leaf, label] > most:
                    winner, most = label, votes[row, leaf, label]
            counts[int(winner != labels[row]), leaf, labels[row]] += most > 0
    return counts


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
