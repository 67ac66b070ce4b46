"""What the figures of `faultflux reproduce mgadf` show. "Fig." means the paper's figure of that number."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from faultflux.datasets.windows import Windows
from faultflux.plots.explanations import draw_images
from faultflux.plots.scores import draw_confusion
from faultflux.plots.textures import ClassColours, draw_accuracies, draw_colours, draw_embeddings
from faultflux.reproduce.mgadf_comparisons import (
    ENCODERS,
    METHOD,
    NOISE_LEVELS,
    Comparisons,
    length_rows,
    per_cent,
)
from faultflux.train.mgadf import MGADF, GrayImage

_HISTOGRAM_WINDOWS = 32  # of each class
_EXAMPLES = 4  # recordings shown of each class


def draw_figures(folder: Path, comparisons: Comparisons) -> None:
    splits, windows = comparisons.setting()["splits"], comparisons.windows
    _draw_class_colours(folder / "colours.png", windows, comparisons.signals)
    _draw_encodings(folder / "encodings.png", comparisons.signals[:1])
    _draw_lengths(folder / "window-length.png", comparisons, splits)
    _draw_noise(folder / "noise.png", comparisons, splits)
    _draw_confusions(folder, comparisons, splits)
    embeddings = {splits[by]: panels for by, panels in comparisons.embeddings.items()}
    draw_embeddings(folder / "t-sne.png", windows.classes, embeddings)  # Fig. 13


def _draw_class_colours(path: Path, windows: Windows, signals: np.ndarray) -> None:
    """Figs. 10 to 12: each class's signal, colour histogram, and the first image of a few runs."""
    random, classes = np.random.default_rng(0), {}
    for label, name in enumerate(windows.classes):
        members = np.flatnonzero(windows.labels == label)
        firsts = members[np.unique(windows.run[members], return_index=True)[1]]
        shown = firsts[np.unique(np.linspace(0, len(firsts) - 1, _EXAMPLES).astype(int))]
        runs = [windows.runs[run]["name"] for run in windows.run[shown]]
        sample = _colour_images(signals[random.permutation(members)[:_HISTOGRAM_WINDOWS]])
        counts = np.array([np.bincount(sample[..., plane].ravel(), minlength=256) for plane in range(3)])
        images = dict(zip(runs, _colour_images(signals[shown])))
        classes[name] = ClassColours(signals[shown[0]], counts / sample[..., 0].size, images)
    draw_colours(path, windows.windowing.channels, classes)


def _draw_encodings(path: Path, window: np.ndarray) -> None:
    """Fig. 14."""
    pictures = {name: encoder(channel=0).transform(window)[0, 0] for name, encoder in ENCODERS.items()}
    draw_images(path, pictures | {"MGADF": _colour_images(window)[0]})


def _draw_lengths(path: Path, comparisons: Comparisons, splits: Mapping[str, str]) -> None:
    """Fig. 7."""
    scores = comparisons.scores["length"]
    lengths = length_rows(scores)
    curves = {split: [per_cent(scores[row][by]) for row in lengths] for by, split in splits.items()}
    draw_accuracies(path, "samples in a window", lengths, {METHOD: curves})


def _draw_noise(path: Path, comparisons: Comparisons, splits: Mapping[str, str]) -> None:
    """Fig. 16."""
    levels = [comparisons.scores[name] for name in ("classifier", *NOISE_LEVELS)]
    panels = {
        split: {row: [per_cent(level[row][by]) for level in levels] for row in levels[0]}
        for by, split in splits.items()
    }
    draw_accuracies(path, "added noise, as signal-to-noise ratio", ["none", *NOISE_LEVELS], panels)


def _draw_confusions(folder: Path, comparisons: Comparisons, splits: Mapping[str, str]) -> None:
    """The method's confusion matrix under each split, summed over the seeds."""
    for by, seeds in comparisons.scores["classifier"][METHOD].items():
        confusion = np.sum([seed["confusion"] for seed in seeds], axis=0)
        shown = {
            "model": METHOD,
            "classes": comparisons.windows.classes,
            "split_description": splits[by],
            "accuracy": confusion.trace() / confusion.sum(),
            "by_window": {"confusion": confusion},
        }
        draw_confusion(folder / f"confusion-by-{by}.png", shown)


def _colour_images(windows: np.ndarray) -> np.ndarray:
    return np.moveaxis(GrayImage(per_channel=True).transform(MGADF().transform(windows)), 1, -1)
