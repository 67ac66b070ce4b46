import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier

from faultflux.errors import InputError
from faultflux.train.mgadf import BeetleForest, Forest
from faultflux.train.mgadf.tree_growth import grow_tree, sort_rows
from faultflux.train.mgadf.trees import add_votes

X, Y = make_classification(1500, 16, n_informative=6, n_classes=4, flip_y=0.05, random_state=0)
X = X.astype(np.float32)
TRAIN, TEST = slice(300), slice(300, None)
SMALL_SEARCH = {"trees": (3, 30), "leaf_sizes": (2, 9), "iterations": 10}


def classes_by_leaf_size(features, labels, weight, tries, leaves):
    tree = grow_tree(sort_rows(features, labels, 4), weight, 1, tries, leaves)
    votes = np.zeros((len(labels), leaves[1] - leaves[0] + 1, 4), np.int32)
    add_votes(votes, tree, features, np.arange(len(labels)), leaves[0])
    assert (votes.sum(axis=2) == 1).all()
    return votes.argmax(axis=2)


@pytest.mark.parametrize("leaf", [25, 60, 200])  # smaller nodes have ties, which each library breaks its way
def test_a_tree_equals_scikit_learns(leaf):
    features, labels = make_classification(5000, 6, n_informative=4, n_classes=4, flip_y=0.3, random_state=1)
    features = features.astype(np.float32).round(2)
    weight = np.random.default_rng(0).multinomial(5000, np.full(5000, 1 / 5000))
    peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=leaf, random_state=0)
    expected = peer.fit(features, labels, weight).predict(features)
    ours = classes_by_leaf_size(features, labels, weight, 6, (leaf, leaf))[:, 0]
    assert np.array_equal(ours[weight > 0], expected[weight > 0])


@given(
    arrays(np.float32, (40, 5), elements=st.integers(0, 6), fill=st.nothing()),
    arrays(np.int64, 40, elements=st.integers(0, 3), fill=st.nothing()),
)
def test_leaf_sizes_grown_together_equal_those_grown_alone(features, labels):
    weight = np.arange(40) % 3
    alone = [classes_by_leaf_size(features, labels, weight, 2, (leaf, leaf)) for leaf in range(1, 16)]
    assert np.array_equal(classes_by_leaf_size(features, labels, weight, 2, (1, 15)), np.hstack(alone))


def test_a_full_tree_separates_adjacent_floats():
    features = (np.float32(1) + np.finfo(np.float32).eps * np.arange(8, dtype=np.float32))[:, np.newaxis]
    labels = np.arange(8) % 4
    assert np.array_equal(classes_by_leaf_size(features, labels, np.ones(8, int), 1, (1, 1))[:, 0], labels)


def test_the_forest_scores_as_scikit_learns_and_knows_its_error():
    forest = Forest().fit(X[TRAIN], Y[TRAIN])
    peer = RandomForestClassifier(criterion="entropy", random_state=0).fit(X[TRAIN], Y[TRAIN])
    assert forest.score(X[TEST], Y[TEST]) == pytest.approx(peer.score(X[TEST], Y[TEST]), abs=0.02)
    assert 1 - forest.oob_error_ == pytest.approx(forest.score(X[TEST], Y[TEST]), abs=0.06)


@pytest.mark.parametrize(("trees", "leaf"), [(1, 2), (7, 5), (30, 9)])
def test_a_look_up_equals_fitting_that_forest(trees, leaf):
    forest = Forest(trees, leaf).fit(X[TRAIN], Y[TRAIN])
    out_of_bag = BeetleForest(**SMALL_SEARCH).fit(X[TRAIN], Y[TRAIN])
    assert out_of_bag.errors_[trees - 1, leaf - 2] == forest.oob_error_
    validated = BeetleForest(**SMALL_SEARCH).fit(X[TRAIN], Y[TRAIN], X_val=X[TEST], y_val=Y[TEST])
    accuracy = balanced_accuracy_score(Y[TEST], forest.predict(X[TEST]))
    assert validated.errors_[trees - 1, leaf - 2] == pytest.approx(1 - accuracy)


def test_the_search_ends_with_the_forest_that_it_chose():
    tuned = BeetleForest(**SMALL_SEARCH).fit(X[TRAIN], Y[TRAIN])
    chosen = Forest(tuned.n_estimators_, tuned.min_samples_leaf_).fit(X[TRAIN], Y[TRAIN])
    assert np.array_equal(tuned.predict_proba(X[TEST]), chosen.predict_proba(X[TEST]))
    assert tuned.search_[-1] == pytest.approx(tuned.oob_error_)
    assert tuned.oob_error_ <= np.quantile(tuned.errors_[2:], 0.02)


def test_among_equal_errors_the_fullest_forest_wins():
    assert BeetleForest().search(lambda trees, leaf: 0.0)[:2] == (500, 1)


def test_grouped_validation_sees_through_what_fools_the_out_of_bag_error():
    random = np.random.default_rng(0)
    recording = np.arange(60).repeat(8)
    features = random.normal(size=(60, 9))[recording] + 0.05 * random.normal(size=(480, 9))
    labels = recording % 2
    assert BeetleForest(**SMALL_SEARCH).fit(features, labels).errors_[-1, 0] < 0.02
    assert BeetleForest(**SMALL_SEARCH).fit(features, labels, groups=recording).errors_[-1, 0] > 0.35


@pytest.mark.parametrize(
    ("forest", "extras", "message"),
    [
        (Forest(n_estimators=0), {}, "n_estimators"),
        (BeetleForest(trees=(50, 10)), {}, "trees"),
        (BeetleForest(), {"groups": Y}, "validation needs two"),
        (BeetleForest(), {"X_val": X}, "need both"),
        (BeetleForest(), {"X_val": X, "y_val": Y + 1}, r"\[4\]"),
    ],
)
def test_bad_settings_are_refused(forest, extras, message):
    with pytest.raises(InputError, match=message):
        forest.fit(X, Y, **extras)


@pytest.mark.parametrize(
    ("field", "value"), [("left", 0), ("right", 10**6), ("feature", 16), ("largest_leaf", 0)]
)
def test_damaged_trees_are_refused(field, value):
    forest = Forest(2).fit(X[TRAIN], Y[TRAIN])
    forest.nodes_[field][0] = value
    with pytest.raises(InputError, match="damaged"):
        forest.predict(X[TEST])
