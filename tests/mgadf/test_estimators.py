import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils.estimator_checks import check_estimator

from faultflux.errors import InputError
from faultflux.train import mgadf

RANDOM = np.random.default_rng(0)
LABELS = np.array(["slow", "fast"] * 30)
PHASE = RANDOM.uniform(0, 7, (60, 3, 1)) + np.where(LABELS == "slow", 0.2, 0.6)[:, None, None] * np.arange(32)
WINDOWS = np.sin(PHASE) + 0.1 * RANDOM.normal(size=PHASE.shape)
CLASSIFIERS = [
    mgadf.Forest(10),
    mgadf.BeetleForest((5, 10), (1, 3), beetles=5, iterations=1),
    mgadf.SupportVectorMachine(),
    mgadf.BackPropagationNetwork(epochs=60),
    mgadf.RBFNetwork(centres=8),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [*CLASSIFIERS, mgadf.BlockPCA()], ids=lambda e: type(e).__name__)
def test_keeps_scikit_learns_rules(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda e: type(e).__name__)
def test_a_rare_class_is_not_drowned(classifier):
    labels = (np.arange(2000) % 20 == 0).astype(int)
    features = (np.random.default_rng(0).normal(size=(2000, 1)) + 1.5 * labels[:, np.newaxis]).round()
    assert classifier.fit(features, labels).predict([[-1], [1]]).tolist() == [0, 1]


def test_the_steps_chain_in_a_pipeline():
    textures = make_union(mgadf.Tamura(), mgadf.HOG(), mgadf.LBP())
    steps = make_pipeline(mgadf.MGADF(), mgadf.GrayImage(), textures, mgadf.BlockPCA((6, 36, 256), 10))
    fused = mgadf.FusedTextures(n_components=10)
    np.testing.assert_allclose(steps.fit_transform(WINDOWS), fused.fit_transform(WINDOWS), atol=1e-5)
    method = make_pipeline(fused, mgadf.BeetleForest(trees=(10, 20), iterations=2))
    assert cross_val_score(method, WINDOWS, LABELS, groups=np.arange(60) // 10, cv=GroupKFold(2)).min() > 0.9


def test_block_pca_equals_scikit_learns_on_weighted_columns():
    features = RANDOM.normal(size=(200, 4)) @ RANDOM.normal(size=(4, 30)) * RANDOM.uniform(1e-3, 1e3, 30)
    weighted = (features - features.mean(axis=0)) / features.std(axis=0) / np.sqrt([2] * 2 + [28] * 28)
    ours = mgadf.BlockPCA((2, 28), 4).fit_transform(features)
    np.testing.assert_allclose(abs(ours), abs(PCA(4).fit_transform(weighted)), atol=1e-8)
    assert ours.var(axis=0).sum() == pytest.approx(2)


def test_a_column_that_was_constant_in_training_counts_for_nothing():
    features = np.c_[RANDOM.normal(size=(50, 3)), np.full(50, 0.1)].astype(np.float32)
    pca = mgadf.BlockPCA().fit(features)
    np.testing.assert_allclose(pca.transform(features + [0, 0, 0, 9]), pca.transform(features), atol=1e-6)


def test_textures_fitted_on_a_sample_transform_every_window_in_order():
    textures = mgadf.FusedTextures(max_fit_windows=20)
    np.testing.assert_allclose(textures.fit_transform(WINDOWS), textures.transform(WINDOWS), atol=1e-5)
    with pytest.raises(InputError, match=r"was \(3, 32\)"):
        textures.transform(np.tile(WINDOWS, 2))
