"""What the compiled forest buys over scikit-learn's trees: python benchmarks/forest.py [DATA.h5 ...]

The job is that of `train --model mgadf-forest`: the beetles try 1,530 pairs of a number of trees and a
minimum leaf size, and the best forest answers for the test rows. All contenders get the same bootstrap
samples and the same optimiser, and run on one core.

- compiled: `BeetleForest`.
- scikit-learn, exact: a forest for each leaf size, grown only as far as the beetles ask.
- scikit-learn, pruned: one forest with leaves of one row, cut back for each larger leaf size. That is
  cheaper, but not the same method, since a split is chosen without regard to the leaf size.

Neither scikit-learn version grows a tree or scores a candidate twice, and both keep the winner's trees.
The inputs are synthetic features, scored out of bag, or else the fused textures of each dataset, scored on
its validation runs. Beyond 3,000 rows the exact version takes many minutes, and needs `--full`.
"""

import argparse
import functools
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from faultflux.datasets.splits import split_windows
from faultflux.datasets.windows import load_windows
from faultflux.train.mgadf import BeetleForest, Forest, FusedTextures

LEAF_SIZES = np.arange(1, 21)
MOST_EXACT_ROWS = 3000
TEST_ROWS = 4000

Labelled = tuple[np.ndarray, np.ndarray]  # float32 features, and class numbers


class Problem(NamedTuple):
    name: str
    train: Labelled
    validation: Labelled | None  # None scores out of bag
    test: Labelled
    texture_seconds: float = 0


class PeerForest:
    """scikit-learn's trees for `leaves[0]`, and their running error when cut back to each of `leaves`."""

    def __init__(self, problem: Problem, leaves: np.ndarray) -> None:
        self.features, self.labels = np.asfortranarray(problem.train[0]), problem.train[1]
        self.scored, self.truth = problem.validation or problem.train
        self.out_of_bag, self.leaves = problem.validation is None, leaves
        self.sizes, self.random = np.bincount(self.labels), np.random.default_rng(0)
        self.votes = np.zeros((len(self.truth), len(leaves), len(self.sizes)), np.int16)
        self.wrong = np.zeros((len(self.truth), len(leaves)), np.float32)
        self.voted_class = np.zeros((len(self.sizes), len(self.truth)), np.float32)
        self.trees, self.errors = [], []

    def error(self, trees: int, leaf: int) -> float:
        while len(self.trees) < trees:
            self._add_tree()
        return self.errors[trees - 1][leaf - self.leaves[0]]

    def predict(self, trees: int, leaf: int, features: np.ndarray) -> np.ndarray:
        votes, rows = np.zeros((len(features), len(self.sizes)), int), np.arange(len(features))
        for tree, answers in self.trees[:trees]:
            votes[rows, answers[tree.apply(features), leaf - self.leaves[0]]] += 1
        return votes.argmax(axis=1)

    def _add_tree(self) -> None:
        weight = self.random.multinomial(len(self.labels), 1 / (self.sizes[self.labels] * len(self.sizes)))
        learner = DecisionTreeClassifier(
            criterion="entropy",
            max_features="sqrt",
            min_samples_leaf=int(self.leaves[0]),
            random_state=int(self.random.integers(2**63)) % 2**32,
        )
        tree = learner.fit(self.features, self.labels, weight, check_input=False).tree_
        answers = self._answers(tree)
        self.trees.append((tree, answers))

        rows = np.flatnonzero(weight == 0) if self.out_of_bag else np.arange(len(self.truth))
        cast = answers[tree.apply(self.scored[rows])]
        self.votes[rows[:, np.newaxis], np.arange(len(self.leaves)), cast] += 1
        self.wrong[rows] = self.votes[rows].argmax(axis=2) != self.truth[rows, np.newaxis]
        self.voted_class[self.truth[rows], rows] = 1
        voted = np.maximum(self.voted_class.sum(axis=1, keepdims=True), 1)
        self.errors.append((self.voted_class @ self.wrong / voted).mean(axis=0, dtype=float))

    def _answers(self, tree) -> np.ndarray:
        """(nodes, leaf sizes): the class of the nearest node, on the way to the root, with that many rows."""
        nodes, splits = np.arange(tree.node_count), np.flatnonzero(tree.children_left >= 0)
        parent = np.zeros_like(nodes)
        parent[tree.children_left[splits]] = parent[tree.children_right[splits]] = splits
        stop = np.where(tree.n_node_samples >= self.leaves[:, np.newaxis], nodes, parent)
        while not np.array_equal(stop, higher := np.take_along_axis(stop, stop, axis=1)):
            stop = higher
        return tree.value[:, 0].argmax(axis=1).astype(np.uint8)[stop.T]


def compiled(problem: Problem) -> tuple[int, int, np.ndarray]:
    X_val, y_val = problem.validation or (None, None)
    forest = BeetleForest().fit(*problem.train, X_val=X_val, y_val=y_val)
    return forest.n_estimators_, forest.min_samples_leaf_, forest.predict(problem.test[0])


def exact(problem: Problem) -> tuple[int, int, np.ndarray]:
    forest = functools.cache(lambda leaf: PeerForest(problem, np.array([leaf])))
    trees, leaf, _ = BeetleForest().search(lambda trees, leaf: forest(leaf).error(trees, leaf))
    return trees, leaf, forest(leaf).predict(trees, leaf, problem.test[0])


def pruned(problem: Problem) -> tuple[int, int, np.ndarray]:
    forest = PeerForest(problem, LEAF_SIZES)
    trees, leaf, _ = BeetleForest().search(forest.error)
    return trees, leaf, forest.predict(trees, leaf, problem.test[0])


def untuned(problem: Problem) -> tuple[int, int, np.ndarray]:
    forest = Forest().fit(*problem.train)
    return forest.n_estimators, forest.min_samples_leaf, forest.predict(problem.test[0])


def synthetic() -> Iterator[Problem]:
    for rows in (200, 2160, 10_000):  # the paper trains on 2,160
        X, y = make_classification(
            rows + TEST_ROWS, 50, n_informative=12, n_classes=4, class_sep=2, random_state=0
        )
        X = X.astype(np.float32)
        yield Problem("synthetic", (X[:rows], y[:rows]), None, (X[rows:], y[rows:]))


def textures_of(path: str) -> Problem:
    split = split_windows(load_windows(path, 256, prefer="vibration"))
    start, textures = time.process_time(), FusedTextures()
    train = textures.fit_transform(split.train.read()), split.train.labels
    validation, test = (
        (textures.transform(part.read()), part.labels) for part in (split.validation, split.test)
    )
    return Problem(path, train, validation, test, time.process_time() - start)


def compare(problem: Problem, full: bool) -> None:
    rows, textures = len(problem.train[1]), problem.texture_seconds
    print(f"{problem.name}, {rows} rows" + (f"; their textures take {textures:.1f} s" if textures else ""))
    contenders = {"compiled": compiled, "compiled, untuned": untuned, "scikit-learn, pruned": pruned}
    if full or rows <= MOST_EXACT_ROWS:
        contenders["scikit-learn, exact"] = exact
    seconds = {}
    for name, contender in contenders.items():
        start = time.process_time()
        trees, leaf, predicted = contender(problem)
        seconds[name] = time.process_time() - start
        ratio = f"{seconds[name] / seconds['compiled']:6.2f} times"
        if textures:
            ratio += (
                f", {(seconds[name] + textures) / (seconds['compiled'] + textures):5.2f} with the textures"
            )
        accuracy = balanced_accuracy_score(problem.test[1], predicted)
        print(
            f"  {name:21}{seconds[name]:7.2f} s {ratio}; {accuracy:.1%} by {trees} trees, leaf {leaf}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="*", metavar="DATA.h5", help="datasets of three channels")
    parser.add_argument("--full", action="store_true", help="run the exact version on large inputs too")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        toy = np.random.default_rng(0).normal(size=(20, 3, 256))  # loads the compiled code
        BeetleForest((1, 2), iterations=0).fit(FusedTextures().fit_transform(toy), np.arange(20) % 2)
        for problem in map(textures_of, arguments.data) if arguments.data else synthetic():
            compare(problem, arguments.full)
