"""What all figures share. They are drawn without pyplot, so they need no display and leave no state."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib
from matplotlib.figure import Figure

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a user's label stays text, dollar signs and all
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextmanager
def drawing(
    path: Path | BinaryIO, width: float, height: float, title: str = "", dpi: int = 100
) -> Iterator[Figure]:
    """Draw a figure in the style of faultflux's own, in a `with` block that saves it at its end.

    Parameters
    ----------
    path : Path or binary file
        Where to save it. The suffix sets the format, which is otherwise PNG.
    width, height : float
        In inches.
    title : str
        Shown above the figure.
    dpi : int
        Pixels in an inch.

    Yields
    ------
    matplotlib.figure.Figure
        An empty one, with constrained layout.
    """
    with matplotlib.rc_context(STYLE):
        figure = Figure((width, height), layout="constrained")
        if title:
            figure.suptitle(title, wrap=True)
        yield figure
        figure.savefig(path, dpi=dpi)
