"""Figures of texture images: colour histograms, t-SNE maps and accuracy curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faultflux.plots.drawing import drawing

_PRIMARIES = ("tab:red", "tab:green", "tab:blue")
_MARKERS = "os^Dv"  # tell classes apart once the ten colours repeat


class ClassColours(NamedTuple):
    """What the colour images of one class look like."""

    window: np.ndarray  # (3, samples)
    shares: np.ndarray  # (3, 256): of the pixels, at each level of red, green and blue
    images: Mapping[str, np.ndarray]  # (height, width, 3), by title


def draw_colours(path: Path, channels: Sequence[str], rows: Mapping[str, ClassColours]) -> None:
    """A row for each class: its signal, its colour histogram and its images."""
    columns = 2 + max(len(row.images) for row in rows.values())
    with drawing(path, 2 * columns + 1, 0.4 + 1.8 * len(rows)) as figure:
        grid = figure.subplots(
            len(rows), columns, squeeze=False, width_ratios=[1.5, 1.3] + [1] * (columns - 2)
        )
        for (trace, histogram, *frames), (label, (window, shares, images)) in zip(grid, rows.items()):
            for colour, signal, levels in zip(_PRIMARIES, window, shares):
                trace.plot(signal - signal.mean(), color=colour, linewidth=0.6)
                histogram.plot(100 * levels, color=colour, linewidth=0.8)
            trace.set_ylabel(label)
            histogram.set(ylabel="% of pixels", ylim=(0, None))
            for frame in frames:
                frame.set_axis_off()
            for frame, (name, image) in zip(frames, images.items()):
                frame.imshow(image)
                frame.set_title(name[-32:], fontsize=6)
        grid[-1, 0].set_xlabel("sample")
        grid[-1, 1].set_xlabel("colour level")
        figure.legend(grid[0, 0].lines, channels, loc="outside upper left", ncols=3)


def draw_embeddings(
    path: Path, classes: Sequence[str], rows: Mapping[str, Mapping[str, tuple[np.ndarray, np.ndarray]]]
) -> None:
    """A grid of maps; each is (points, 2) and each point's index into `classes`."""
    columns = max(map(len, rows.values()))
    with drawing(path, 2.2 * columns + 1.4, 2.3 * len(rows)) as figure:
        grid = figure.subplots(len(rows), columns, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
        for line, (row, panels) in zip(grid, rows.items()):
            line[0].set_ylabel(row)
            for axes, (title, (points, labels)) in zip(line, panels.items()):
                axes.set_title(title)
                for label in range(len(classes)):
                    marker = _MARKERS[label // 10 % len(_MARKERS)]
                    axes.plot(*points[labels == label].T, marker, markersize=2, markeredgewidth=0)
        figure.legend(grid[0, 0].lines, classes, loc="outside right center", markerscale=3)


def draw_accuracies(
    path: Path,
    quantity: str,
    steps: Sequence[str],
    panels: Mapping[str, Mapping[str, Sequence[Sequence[float]]]],
) -> None:
    """A curve holds the accuracies (%) of all seeds at each of `steps`. Its band spans those seeds."""
    with drawing(path, 2 + 3.4 * len(panels), 3.2) as figure:
        grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, curves) in zip(grid, panels.items()):
            for name, seeds in curves.items():
                axes.plot(steps, np.mean(seeds, axis=1), ".-", label=name)
                axes.fill_between(steps, np.min(seeds, axis=1), np.max(seeds, axis=1), alpha=0.12)
            axes.set(title=title, xlabel=quantity, ylim=(0, 102))
        grid[0].set_ylabel("accuracy (%)")
        figure.legend(handles=grid[0].lines, loc="outside right center")
