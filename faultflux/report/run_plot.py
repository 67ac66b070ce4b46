"""One run of a dataset as a figure."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from faultflux.argument_types import checked_arguments
from faultflux.errors import InputError, suggest
from faultflux.files import written_new
from faultflux.plots.drawing import STYLE
from faultflux.store.dataset import open_dataset, read_run

_MOST_NAMED = 6  # channels in a legend


@checked_arguments
def plot_run(
    data: str | Path,
    run: str,
    output: str | Path | None = None,
    *,
    signal: Sequence[str] = (),
    start: float = 0.0,
    end: float = np.inf,
    force: bool = False,
) -> Figure:
    """Plot a run's signals against time, one above the other.

    Parameters
    ----------
    data : str or Path
        The dataset.
    run : str
        The run's name, as in the index of :func:`faultflux.datasets.run_table`.
    output : str or Path, optional
        A picture to write, such as ``run.png``. Without it the figure is pyplot's, so a notebook or
        ``pyplot.show()`` shows it.
    signal : str or sequence of str
        By default, all.
    start, end : float
        In s from the run's first sample.
    force : bool
        Replace `output` if it exists.

    Returns
    -------
    matplotlib.figure.Figure
    """
    with open_dataset(data) as file:
        found = read_run(file, run)
    for name in (names := list(signal or found.signals)):
        if name not in found.signals:
            raise InputError(f"{data}: run '{run}' has no signal '{name}'; {suggest(name, found.signals)}")
    with matplotlib.rc_context(STYLE):
        figure = _empty_figure(8, 0.8 + 1.4 * len(names), shown=output is None)
        for axes, name in zip(figure.subplots(len(names), sharex=True, squeeze=False)[:, 0], names):
            own = found.signals[name]
            time = np.arange(len(own.values)) / found.attrs["sample_rate"]
            if not (within := (start <= time) & (time <= end)).any():
                raise InputError(f"{data}: run '{run}' has no sample from {start:g} to {end:g} s")
            lines = axes.plot(time[within], own.values[within], linewidth=0.7)
            axes.set_ylabel(f"{name} ({own.units})" if own.units else name)
            if 1 < len(lines) <= _MOST_NAMED:
                axes.legend(lines, own.channels, loc="center left", bbox_to_anchor=(1, 0.5))
        axes.set_xlabel("time (s)")
        about = (found.attrs.get(key) for key in ("label", "operating_point"))
        figure.suptitle(f"{run}: " + ", ".join(str(each) for each in about if each))
        if output is not None:
            _save(figure, Path(output), force)
    return figure


def _empty_figure(width: float, height: float, shown: bool) -> Figure:
    if not shown:
        return Figure((width, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def _save(figure: Figure, path: Path, force: bool) -> None:
    if (form := path.suffix[1:].lower()) not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{path}: name a picture, such as a .png, .svg or .pdf file")
    with written_new(path, force) as draft:
        figure.savefig(draft, format=form)
