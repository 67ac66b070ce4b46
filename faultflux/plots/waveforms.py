"""Figures of a drive's signals in time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from faultflux.plots.drawing import drawing
from faultflux.store.dataset import Run


def _plot(axes: Axes, run: Run, name: str, seconds: float = np.inf, channels: int | None = None) -> None:
    signal = run.signals[name]
    time = np.arange(len(signal.values)) / run.attrs["sample_rate"]
    values = np.column_stack([signal.values])[time < seconds, :channels]
    axes.plot(1e3 * time[time < seconds], values, linewidth=0.8, label=run.attrs["label"])
    axes.set_ylabel(f"{name} ({signal.units})")


def draw_drive(path: Path, runs: Mapping[str, Run], seconds: float = 0.03) -> None:
    """A column for each named run: the first `seconds` of its currents, and all its speed and torque."""
    with drawing(path, 4.2 * len(runs), 5.5) as figure:
        grid = figure.subplots(3, len(runs), sharey="row", squeeze=False)
        for (current, speed, torque), (title, run) in zip(grid.T, runs.items()):
            _plot(current, run, "current", seconds)
            _plot(speed, run, "speed")
            _plot(torque, run, "torque")
            current.set_title(title)
            torque.set_xlabel("time (ms)")


def draw_torques(path: Path, panels: Sequence[Sequence[Run]], seconds: float, title: str = "") -> None:
    """In each panel, its runs' torques over one another, and below them the first phase's current."""
    with drawing(path, 4.2 * len(panels), 4.8, title) as figure:
        grid = figure.subplots(2, len(panels), sharex=True, sharey="row", squeeze=False)
        for (torque, current), runs in zip(grid.T, panels):
            for run in runs:
                _plot(torque, run, "torque", seconds)
                _plot(current, run, "current", seconds, channels=1)
            torque.legend(ncols=len(runs), loc="lower center", bbox_to_anchor=(0.5, 1))
            current.set_xlabel("time (ms)")
