"""A random forest, and the one whose size the Dung Beetle Optimizer tunes."""

import math
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold

from faultflux.errors import InputError
from faultflux.train.mgadf.beetles import check_budget, dung_beetle_minimize
from faultflux.train.mgadf.checks import require_range
from faultflux.train.mgadf.estimators import BalancedClassifier
from faultflux.train.mgadf.tree_growth import grow_tree, sort_rows
from faultflux.train.mgadf.trees import add_votes, check_trees, tally
from faultflux.train.options import require_whole

FOLDS = 3  # of the grouped validation
MOST_TREES = 10_000
LARGEST_LEAF = 200  # rows
_TIE_BREAK = 1e-10  # far below the error of one row

LabelledRows = tuple[np.ndarray, np.ndarray]  # features, and each row's class number


def _balanced_error(tallies: np.ndarray) -> np.ndarray:
    """The share of wrong majorities as a mean over the classes; 1 where no row has a vote."""
    right, wrong = np.moveaxis(tallies, -3, 0)
    classes = np.count_nonzero(right + wrong, axis=-1)
    return np.where(classes, (wrong / np.maximum(right + wrong, 1)).sum(axis=-1) / np.maximum(classes, 1), 1)


class _ForestBase(BalancedClassifier):
    """Growing trees on bootstrap samples, and their majority vote (Eq. 27)."""

    random_state: int

    def _bagged_trees(
        self, train: LabelledRows, held_out: LabelledRows | None, count: int, leaves: tuple[int, int]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each tree, and the `tally` of all votes so far on `held_out`, or else out of bag.

        A larger `count` only appends trees.
        """
        (features, labels), (scored, truth) = train, held_out or train
        data, sizes = sort_rows(features, labels, len(self.classes_)), np.bincount(labels)
        chance = 1 / (sizes[labels] * np.count_nonzero(sizes))  # each class is drawn equally often
        votes = np.zeros((len(truth), leaves[1] - leaves[0] + 1, len(self.classes_)), np.int32)
        random = np.random.default_rng(self.random_state)
        for _ in range(count):
            weight = random.multinomial(len(labels), chance)
            tree = grow_tree(data, weight, int(random.integers(2**63)), math.isqrt(features.shape[1]), leaves)
            rows = np.arange(len(truth)) if held_out else np.flatnonzero(weight == 0)
            add_votes(votes, tree, scored, rows, leaves[0])
            yield tree, tally(votes, truth)

    def _grow(self, train: LabelledRows, count: int, leaf: int) -> None:
        trees, tallies = zip(*self._bagged_trees(train, None, count, (leaf, leaf)))
        self.nodes_, self.tree_ends_ = np.concatenate(trees), np.cumsum([len(tree) for tree in trees])
        self.oob_error_ = _balanced_error(tallies[-1]).item()

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        """The share of the trees that vote for each class."""
        check_trees(self.nodes_, self.tree_ends_, features.shape[1], len(self.classes_))
        votes, rows = np.zeros((len(features), 1, len(self.classes_)), np.int32), np.arange(len(features))
        for tree in np.split(self.nodes_, self.tree_ends_[:-1]):
            add_votes(votes, tree, features, rows, 1)
        return votes[:, 0] / len(self.tree_ends_)


class Forest(_ForestBase):
    """The random forest of Breiman (2001), with entropy splits and a majority vote.

    A bootstrap sample draws each class equally often, and a node tries √features.

    Parameters
    ----------
    n_estimators : int
        The number of trees, up to 10,000.
    min_samples_leaf : int
        The fewest distinct training rows in a leaf, up to 200.
    random_state : int
        Seeds the samples and the features tried.

    Attributes
    ----------
    oob_error_ : float
        The out-of-bag error (Eq. 28 of the MGADF paper), as a mean over the classes.
    """

    def __init__(self, n_estimators: int = 100, min_samples_leaf: int = 1, random_state: int = 0) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_whole("n_estimators", self.n_estimators, 1, MOST_TREES)
        require_whole("min_samples_leaf", self.min_samples_leaf, 1, LARGEST_LEAF)

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        self._grow((features, labels), self.n_estimators, int(self.min_samples_leaf))


class BeetleForest(_ForestBase):
    """The `Forest` whose size the Dung Beetle Optimizer picks: DBO-RF, section 3.3 of the MGADF paper.

    One pass grows the largest forest for all leaf sizes together. Each trial of the optimiser is then a
    look-up, and equals fitting that `Forest`.

    Parameters
    ----------
    trees : (int, int)
        The smallest and largest number of trees.
    leaf_sizes : (int, int)
        The smallest and largest minimum leaf size, in rows.
    beetles, iterations : int
        The budget of `dung_beetle_minimize`.
    random_state : int
        Seeds the trees and the optimiser.

    Attributes
    ----------
    n_estimators_, min_samples_leaf_ : int
        The optimiser's choice.
    errors_ : ndarray
        The error of every candidate, at ``[trees - 1, leaf size - leaf_sizes[0]]``.
    search_ : ndarray
        The least error at the start and after each iteration.
    oob_error_ : float
        The out-of-bag error of the chosen forest. All errors are means over the classes.
    """

    def __init__(
        self,
        trees: tuple[int, int] = (10, 500),
        leaf_sizes: tuple[int, int] = (1, 20),
        beetles: int = 30,
        iterations: int = 50,
        random_state: int = 0,
    ) -> None:
        self.trees = trees
        self.leaf_sizes = leaf_sizes
        self.beetles = beetles
        self.iterations = iterations
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_range("trees", self.trees, MOST_TREES)
        require_range("leaf_sizes", self.leaf_sizes, LARGEST_LEAF)
        check_budget(self.beetles, self.iterations)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Tune the forest, and grow the chosen one on all of `X`.

        With neither `groups` nor `X_val`, the out-of-bag error is minimised, as in the paper. That error is
        too low where rows are windows of the same recordings.

        Parameters
        ----------
        X, y : array_like
            The features, of shape (n, features), and the class of each row.
        groups : array_like, optional
            Each row's recording or motor. The error is then that on held-out groups, in three folds.
        X_val, y_val : array_like, optional
            A validation set on which to measure the error. It takes precedence over `groups`.
        """
        train = self._checked_training_set(X, y)
        leaves = int(self.leaf_sizes[0]), int(self.leaf_sizes[1])
        tallies = [
            [counts for _, counts in self._bagged_trees(*fold, self.trees[1], leaves)]
            for fold in self._folds(*train, groups, X_val, y_val)
        ]
        self.errors_ = _balanced_error(np.sum(tallies, axis=0))
        self.n_estimators_, self.min_samples_leaf_, self.search_ = self.search(
            lambda count, leaf: self.errors_[count - 1, leaf - leaves[0]]
        )
        self._grow(train, self.n_estimators_, self.min_samples_leaf_)
        return self

    def search(self, error: Callable[[int, int], float]) -> tuple[int, int, np.ndarray]:
        """Minimise ``error(trees, leaf size)``; return those two, and the least error of each iteration.

        Among equal errors, more trees and smaller leaves win: easy data scores 0 with the crudest forest.
        """

        def objective(position: np.ndarray) -> float:
            count, leaf = round(position[0]), round(position[1])
            return error(count, leaf) + _TIE_BREAK * (1 - count / self.trees[1] + leaf / self.leaf_sizes[1])

        bounds = [self.trees, self.leaf_sizes]
        best = dung_beetle_minimize(objective, bounds, self.beetles, self.iterations, self.random_state)
        return round(best.position[0]), round(best.position[1]), best.history.round(9)

    def _folds(
        self,
        features: np.ndarray,
        labels: np.ndarray,
        groups: ArrayLike | None,
        X_val: ArrayLike | None,
        y_val: ArrayLike | None,
    ) -> Iterator[tuple[LabelledRows, LabelledRows | None]]:
        """The rows to grow on and the rows to score; None scores out of bag."""
        if X_val is not None or y_val is not None:
            if X_val is None or y_val is None or np.shape(y_val) != np.shape(X_val)[:1]:
                raise InputError("X_val and y_val: need both, with one label for each row")
            if unknown := np.setdiff1d(y_val, self.classes_).tolist():
                raise InputError(f"y_val: the classes {unknown} are not in the training data")
            yield (features, labels), (self._checked_features(X_val), np.searchsorted(self.classes_, y_val))
        elif groups is None:
            yield (features, labels), None
        else:
            if (groups := np.asarray(groups)).shape != labels.shape:
                raise InputError(f"groups: need one for each of the {len(labels)} rows, not {groups.shape}")
            counts = [len(np.unique(groups[labels == label])) for label in range(len(self.classes_))]
            if min(counts) < 2:
                rarest = self.classes_[np.argmin(counts)]
                raise InputError(f"groups: class '{rarest}' is in one; validation needs two")
            for kept, held in StratifiedGroupKFold(min(FOLDS, *counts)).split(labels, labels, groups):
                yield (features[kept], labels[kept]), (features[held], labels[held])
