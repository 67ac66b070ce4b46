"""Figures of encoded images, feature maps and Grad-CAM."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from faultflux.plots.drawing import drawing

_CHANNELS_SHOWN = 3


def draw_images(path: Path, pictures: Mapping[str, np.ndarray]) -> None:
    """Draw pictures in a row, and write the figure.

    Parameters
    ----------
    path : Path
        The file to write; its suffix chooses the format.
    pictures : mapping of str to ndarray
        By title. Each is gray, (height, width), or in colour, (height, width, 3).
    """
    with drawing(path, 2.2 * len(pictures), 2.5) as figure:
        for axes, (name, picture) in zip(
            figure.subplots(1, len(pictures), squeeze=False)[0], pictures.items()
        ):
            axes.imshow(picture, cmap="gray", aspect="auto")
            axes.set(title=name, xticks=[], yticks=[])


def draw_feature_maps(
    path: Path, labels: Sequence[str], pictures: np.ndarray, feature_maps: Mapping[int, np.ndarray]
) -> None:
    """A row for each window: its image, then the liveliest channels of each layer, each on one scale."""
    columns = [("image", pictures)]
    for number, maps in feature_maps.items():
        liveliest = np.argsort(-maps.var(axis=(0, 2, 3)))[:_CHANNELS_SHOWN]
        columns += [(f"conv {number}, #{channel + 1}", maps[:, channel]) for channel in liveliest]
    with drawing(path, 1.05 * len(columns), 0.3 + 1.05 * len(labels)) as figure:
        grid = figure.subplots(
            len(labels), len(columns), squeeze=False, subplot_kw={"xticks": [], "yticks": []}
        )
        for column, (title, maps) in zip(grid.T, columns):
            column[0].set_title(title)
            for axes, values in zip(column, maps):
                axes.imshow(values, cmap="gray", vmin=0, vmax=maps.max(), aspect="auto")
        for axes, label in zip(grid[:, 0], labels):
            axes.set_ylabel(label)


def draw_grad_cam(path: Path, labels: Sequence[str], pictures: np.ndarray, heat: np.ndarray) -> None:
    """A column for each window: its image, what speaks for its true class, and the two overlaid."""
    with drawing(path, 0.3 + 1.7 * len(labels), 5.3) as figure:
        grid = figure.subplots(3, len(labels), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
        for (plain, alone, overlaid), label, picture, weights in zip(grid.T, labels, pictures, heat):
            plain.set_title(label)
            for axes in (plain, overlaid):
                axes.imshow(picture, aspect="auto")
            for axes, alpha in ((alone, 1), (overlaid, 0.5)):
                axes.imshow(weights, cmap="hot", vmin=0, vmax=1, alpha=alpha, aspect="auto")
        for axes, name in zip(grid[:, 0], ("image", "Grad-CAM", "overlay")):
            axes.set_ylabel(name)
