"""The MGADF method beside its peers, on one core, with the outputs compared: python benchmarks/mgadf.py

`--full` also runs the paper-sized search with a forest for every trial, which takes 15 minutes.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import skimage.feature
from pyts.image import GramianAngularField
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from faultflux.train import mgadf

RANDOM = np.random.default_rng(0)
WINDOWS = np.sin(RANDOM.uniform(0.1, 2, (16, 3, 1)) * np.arange(256)) + 0.3 * RANDOM.normal(size=(16, 3, 256))


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def best_of(*jobs: Callable[[], object], rounds: int = 7, calls: int = 1) -> np.ndarray:
    """The least CPU time of each job; they take turns."""
    times = [
        [cpu_seconds(lambda job=job: [job() is None for _ in range(calls)]) for job in jobs]
        for _ in range(rounds)
    ]
    return np.min(times, axis=0) / calls


def show(task: str, ours: float, theirs: float, peer: str, unit: str = "ms") -> None:
    scale = 1e3 if unit == "ms" else 1
    print(f"{task}: {scale * ours:.3g} {unit}; {peer} {scale * theirs:.4g} {unit}; {theirs / ours:.1f} times")


def images() -> None:
    ours, peer = mgadf.MGADF(), GramianAngularField(method="difference")
    np.testing.assert_allclose(ours.transform(WINDOWS)[0], peer.transform(WINDOWS[0]), atol=1e-6)
    for count in (1, 16, 64):
        windows = np.resize(WINDOWS, (count, 3, 256))
        series = windows.reshape(-1, 256)
        times = best_of(
            lambda x=windows: ours.transform(x), lambda x=series: peer.transform(x), calls=64 // count
        )
        show(f"MGADF image, {count} a call", *times / count, "pyts")


def textures() -> None:
    gray = mgadf.GrayImage().transform(mgadf.MGADF().transform(WINDOWS))[:, 0]

    def peer_hog() -> list[np.ndarray]:
        return [skimage.feature.hog(image, 9, (16, 16), (2, 2), "L2-Hys") for image in gray]

    def circle(image: np.ndarray, radius: float) -> np.ndarray:
        return skimage.feature.local_binary_pattern(image, 8, radius)[1:-1, 1:-1].astype(np.uint8)

    np.testing.assert_allclose(mgadf.HOG().transform(gray), peer_hog(), atol=1e-5)
    show("HOG", *best_of(lambda: mgadf.HOG().transform(gray), peer_hog) / len(gray), "scikit-image")

    # The square pattern takes two of scikit-image's circles. Only one is timed.
    circles = circle(gray[0], 1), circle(gray[0], 2**0.5)
    codes = sum((circles[bit % 2] >> bit & 1) << (3 - bit) % 8 for bit in range(8)).ravel()
    np.testing.assert_allclose(
        mgadf.LBP().transform(gray)[0], np.bincount(codes, minlength=256) / codes.size, 1e-6
    )
    times = best_of(
        lambda: mgadf.LBP().transform(gray), lambda: [np.bincount(circle(x, 1).ravel()) for x in gray]
    )
    show("LBP", *times / len(gray), "scikit-image")

    tamura, whole = best_of(
        lambda: mgadf.Tamura().transform(gray), lambda: mgadf.WindowTextures().transform(WINDOWS)
    )
    print(f"Tamura: {1e3 * tamura / len(gray):.3g} ms")
    print(f"a window to all its features: {1e3 * whole / len(gray):.3g} ms")


def features(rows: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(rows, 50, n_informative=12, n_classes=4, class_sep=2, random_state=0)


def whole_search(rows: int, trees: tuple[int, int]) -> None:
    """Both searches run to the end, and must take the same course."""
    X, y = features(rows)
    forest, found = mgadf.BeetleForest(trees), []
    ours = cpu_seconds(lambda: forest.fit(X, y))
    plain = cpu_seconds(
        lambda: found.extend(forest.search(lambda *size: mgadf.Forest(*size).fit(X, y).oob_error_))
    )
    np.testing.assert_equal(found, [forest.n_estimators_, forest.min_samples_leaf_, forest.search_])
    show(f"search of {rows} rows and {trees[0]} to {trees[1]} trees", ours, plain, "a forest a trial", "s")


def sampled_search(rows: int) -> None:
    """The plain search's time is scaled up from a random sample of its trials."""
    X, y = features(rows)
    forest, trials = mgadf.BeetleForest(), []
    ours = cpu_seconds(lambda: forest.fit(X, y))
    forest.search(lambda trees, leaf: trials.append((trees, leaf)) or forest.errors_[trees - 1, leaf - 1])
    sample = RANDOM.choice(trials, 6, replace=False).tolist()

    def own(trees: int, leaf: int) -> None:
        assert mgadf.Forest(trees, leaf).fit(X, y).oob_error_ == forest.errors_[trees - 1, leaf - 1]

    def peer(trees: int, leaf: int) -> None:
        fitted = RandomForestClassifier(trees, criterion="entropy", min_samples_leaf=leaf, oob_score=True)
        print(
            f"  out-of-bag error, {trees} trees, leaf {leaf}: {forest.errors_[trees - 1, leaf - 1]:.3f}; "
            f"scikit-learn {1 - fitted.set_params(random_state=0).fit(X, y).oob_score_:.3f}"
        )

    for name, fit, sizes in (
        ("a forest a trial", own, sample),
        ("scikit-learn's forest a trial", peer, sample[:1]),
    ):
        seconds = cpu_seconds(lambda fit=fit, sizes=sizes: [fit(*size) for size in sizes])
        whole = seconds * np.sum(trials, axis=0)[0] / np.sum(sizes, axis=0)[0]
        show(
            f"search of {rows} rows and 10 to 500 trees",
            ours,
            whole,
            f"{name}, from {len(sizes)} of {len(trials)},",
            "s",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    full = parser.parse_args().full
    with threadpool_limits(1):
        images()
        textures()
        mgadf.BeetleForest((1, 2), iterations=0).fit(*features(50))  # loads the compiled code
        whole_search(200, (10, 50))
        sampled_search(2160)
        if full:
            whole_search(2160, (10, 500))
