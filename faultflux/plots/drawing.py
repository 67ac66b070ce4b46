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
    """Yield a figure of this size in inches, and write it to `path`."""
    with matplotlib.rc_context(STYLE):
        figure = Figure((width, height), layout="constrained")
        if title:
            figure.suptitle(title, wrap=True)
        yield figure
        figure.savefig(path, dpi=dpi)
