"""Figures of a training's results. Each names its split, since a score means little without one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from faultflux.plots.drawing import drawing

Results = Mapping[str, Any]  # as in a model's results.json


def draw_confusion(path: Path, results: Results) -> None:
    classes, counts = results["classes"], np.array(results["by_window"]["confusion"])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(3.2 + 0.4 * len(classes), 20)
    title = f"{results['model']}: {results['accuracy']:.1%} on {results['split_description']}"
    with drawing(path, side + 0.5, side, title) as figure:
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            if count:
                colour = "white" if shares[row, column] > 0.5 else "black"
                axes.text(column, row, str(count), ha="center", va="center", color=colour)
        axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right")
        axes.set_yticks(range(len(classes)), classes)
        axes.set(xlabel="predicted (windows)", ylabel="true")


def draw_conditions(path: Path, results: Results) -> None:
    """Accuracy at each operating point, or for each condition that recordings state."""
    tables = results["by_condition"]
    keys = ["operating_point"] if "operating_point" in tables else list(tables)
    names = [
        str(row["value"]) if key == "operating_point" else f"{key} = {row['value']}"
        for key in keys
        for row in tables[key]
    ]
    with drawing(path, 7, min(1.4 + 0.22 * len(names), 40), results["split_description"]) as figure:
        axes = figure.subplots()
        axes.barh(range(len(names)), [100 * row["accuracy"] for key in keys for row in tables[key]])
        axes.axvline(100 * results["chance"], color="black", linestyle=":")
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(0, 100), ylim=(len(names) - 0.4, -0.6), xlabel="accuracy (%); the dots mark chance")


def draw_curves(path: Path, trainings: Mapping[str, Results]) -> None:
    """Accuracy and loss by epoch, in a column for each training. Darker ground is a lower learning rate."""
    title = next(iter(trainings.values()))["split_description"]
    with drawing(path, 2.5 + 2.3 * len(trainings), 4.6, title) as figure:
        grid = figure.subplots(2, len(trainings), sharex="col", squeeze=False)
        for column, (name, results) in zip(grid.T, trainings.items()):
            history = results["fit"]["history"]
            epochs = [row["epoch"] for row in history]
            rates = sorted({row["learning_rate"] for row in history}, reverse=True)
            for axes, key in zip(column, ("accuracy", "loss")):
                axes.plot(epochs, [row[key] for row in history], ".-", label="training")
                axes.plot(epochs, [row[f"validation_{key}"] for row in history], ".-", label="validation")
                axes.axvline(results["fit"]["best_epoch"], color="black", linestyle=":", label="epoch kept")
                for epoch, row in zip(epochs, history):
                    shade = 0.05 * rates.index(row["learning_rate"])
                    axes.axvspan(epoch - 0.5, epoch + 0.5, color="black", alpha=shade, linewidth=0)
            column[0].set(title=name, ylim=(0, 1.02))
            column[1].set(xlabel="epoch", ylim=(0, None))
            column[1].xaxis.set_major_locator(MaxNLocator(integer=True))
        grid[0, 0].set_ylabel("accuracy, by image")
        grid[1, 0].set_ylabel("loss")
        grid[1, 0].legend()
