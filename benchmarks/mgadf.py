"""MGADF images and textures beside their peers, with the outputs compared: python benchmarks/mgadf.py

Times are CPU times on one core. `benchmarks/forest.py` measures the forest.
"""

import time
from collections.abc import Callable

import numpy as np
import skimage.feature
from pyts.image import GramianAngularField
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


def show(task: str, ours: float, theirs: float, peer: str) -> None:
    print(f"{task}: {1e3 * ours:.3g} ms; {peer} {1e3 * theirs:.4g} ms; {theirs / ours:.1f} times")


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


if __name__ == "__main__":
    with threadpool_limits(1):
        images()
        textures()
