"""The MGADF method as a scikit-learn pipeline, scored on recordings that it has not seen.

The signals are a toy: three sensors near a shaft that runs true, is misaligned, or has a knocking bearing.
For a dataset of yours, `faultflux.datasets.windows.load_windows("data.h5", 256).arrays()` gives the arrays.
"""

from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline

from faultflux.report.explanations import draw_images
from faultflux.train.mgadf import MGADF, BeetleForest, FusedTextures

CLASSES = ("healthy", "misaligned", "knocking")
RECORDINGS, WINDOWS, LENGTH = 8, 10, 256  # of a class, of a recording, of a window


def record(label: str, random: np.random.Generator) -> np.ndarray:
    """One recording at a speed of its own, as (windows, sensors, samples)."""
    sample = np.arange(WINDOWS * LENGTH)
    angle = random.uniform(0.05, 0.08) * sample + np.array([[0], [np.pi / 2], [1]])
    signal = np.sin(angle) + 0.1 * random.normal(size=angle.shape)
    if label == "misaligned":
        signal += 0.8 * np.sin(2 * angle)
    if label == "knocking":
        signal += 2 * np.exp(-(3.6 * angle[0] % (2 * np.pi))) * np.sin(1.9 * sample)
    return signal.reshape(3, WINDOWS, LENGTH).swapaxes(0, 1)


def main(picture: Path = Path("mgadf-images.png")) -> float:
    random = np.random.default_rng(0)
    windows = np.concatenate([record(label, random) for label in CLASSES for _ in range(RECORDINGS)])
    labels = np.repeat(CLASSES, RECORDINGS * WINDOWS)
    recording = np.arange(len(windows)) // WINDOWS
    train, test = next(GroupShuffleSplit(test_size=0.25, random_state=0).split(windows, labels, recording))

    method = make_pipeline(FusedTextures(), BeetleForest())
    method.fit(windows[train], labels[train], beetleforest__groups=recording[train])
    accuracy = method.score(windows[test], labels[test])
    forest = method[-1]
    print(f"{forest.n_estimators_} trees, leaves of {forest.min_samples_leaf_}: {accuracy:.1%} on new runs")

    images = MGADF().transform(windows[:: RECORDINGS * WINDOWS])
    draw_images(picture, dict(zip(CLASSES, np.clip(images.transpose(0, 2, 3, 1) / 2 + 0.5, 0, 1))))
    return accuracy


if __name__ == "__main__":
    main()
