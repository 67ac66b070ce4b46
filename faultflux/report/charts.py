"""The charts of a page, drawn by matplotlib as inline SVG.

Words stay text, in the reader's fonts. Titles and legends are left to the page, which can wrap a long label.
"""

import io
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, cast
from xml.etree import ElementTree

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from faultflux.plots.drawing import STYLE
from faultflux.report.rendering import number

COLOURS = BLUE, RED, *_ = "#2563a8", "#cf4050", "#2a9d78", "#d08a12", "#7b55b5", "#6b7280"
GRAY, BLACK, AMBER, BAND = "#98a1b0e0", "#39404e", "#e0a010", "#b9e2cd"

_INK, _GRID = "#5d6675", "#e3e6ec"
_SIZE = 3.6, 2.1  # inches; the page scales it to its column
_PLOT_AREA = 0.19, 0.19, 0.77, 0.78  # fixed, since a layout engine would draw each chart twice
_MOST_DOTS = 1200
_KINDS: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 0.9},
    "bold": {"linewidth": 1.5},
    "dashed": {"linewidth": 0.9, "linestyle": "--"},
    "stems": {"linewidth": 2.1, "solid_capstyle": "butt"},
    "specks": {"linestyle": "", "marker": "o", "markersize": 2.5, "markeredgewidth": 0, "alpha": 0.5},
    "dots": {"linestyle": "", "marker": "o", "markersize": 4.5, "markeredgewidth": 0, "alpha": 0.75},
}
_STYLE: dict[Any, Any] = STYLE | {
    "svg.fonttype": "none",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "path.simplify_threshold": 0.3,  # points; it keeps a long, noisy curve small
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8,
    "axes.edgecolor": _INK,
    "axes.labelcolor": _INK,
    "axes.spines.left": False,
    "xtick.color": _INK,
    "ytick.color": _INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.bottom": False,
    "ytick.left": False,
    "grid.color": _GRID,
}


class Series(NamedTuple):
    """One curve or set of points."""

    x: ArrayLike
    y: ArrayLike
    name: str = ""  # for the legend
    kind: str = "line"  # or "bold", "dashed", "stems", "dots" or "specks"
    colour: str = ""  # left out, the next of COLOURS


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    log: bool = False
    whole: bool = False  # ticks only at whole numbers

    def clipped(self, values: ArrayLike) -> np.ndarray:
        return np.clip(np.nan_to_num(np.asarray(values, float)), self.low, self.high)


class Panel(NamedTuple):
    """What one chart is to show."""

    title: str
    series: Sequence[Series]
    marks: Sequence[tuple[float, str]] = ()  # places along x to highlight, each with its tooltip
    band: tuple[float, float, str] | None = None  # a range of y to shade, and its name


class Chart(NamedTuple):
    """A drawn chart, for the macro `chart` of parts.html."""

    title: str
    legend: list[tuple[str, str]]  # names and colours
    mark_colour: str | None  # None without marks
    svg: str  # markup, in which all text is escaped


def linear_axis(title: str, arrays: Iterable[ArrayLike], margin: float = 0.04, whole: bool = False) -> Axis:
    """An axis that spans these values."""
    values = _finite(arrays)
    low, high = float(values.min()), float(values.max())
    room = margin * (high - low) if high - low > 1e-5 * abs(high) else 0.01 * abs(high) or 1.0
    return Axis(title, low - room, high + room, whole=whole)


def log_axis(title: str, arrays: Iterable[ArrayLike], most: float = 5.5) -> Axis:
    """A logarithmic axis from the greatest value down to the least, or by `most` powers of ten."""
    values = _finite(arrays)
    top = 2 * max(float(values.max()), 1e-30)
    return Axis(title, float(np.clip(values.min() / 1.5, top / 10**most, top / 100)), top, log=True)


def _finite(arrays: Iterable[ArrayLike]) -> np.ndarray:
    values = np.concatenate([np.ravel(array) for array in arrays], dtype=float)
    return values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)


def draw_charts(x: Axis, y: Axis, panels: Iterable[Panel]) -> list[Chart]:
    """A chart for each panel. They share their axes, which cost as much to make as to draw."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the browser has fonts of its own
        axes = _empty_axes(x, y)
        return [_chart(axes, x, y, panel) for panel in panels]


def _empty_axes(x: Axis, y: Axis) -> Axes:
    axes = Figure(_SIZE, frameon=False).add_axes(_PLOT_AREA, facecolor="none")
    axes.set(xscale="log" if x.log else "linear", xlim=(x.low, x.high))
    axes.set(yscale="log" if y.log else "linear", ylim=(y.low, y.high))
    for own, axis in ((axes.xaxis, x), (axes.yaxis, y)):
        ticks = _ticks(axis)
        own.set_ticks(ticks, [number(value, 7) for value in ticks])
        own.set_label_text(_printable(axis.title))
        own.set_minor_locator(NullLocator())
    # Whatever has a fixed place need not be measured for each chart.
    axes.xaxis.set_label_coords(0.5, -0.13)
    axes.yaxis.set_label_coords(-0.19, 0.5)
    axes.set_title("", y=1)
    axes.grid(axis="y")
    axes.set_axisbelow(True)
    return axes


def _ticks(axis: Axis) -> np.ndarray:
    slack = 1e-9 * (axis.low if axis.log else axis.high - axis.low)
    linear = MaxNLocator(6, steps=[1, 2, 5, 10], integer=axis.whole, min_n_ticks=1 if axis.whole else 2)
    values = np.asarray((LogLocator(numticks=7) if axis.log else linear).tick_values(axis.low, axis.high))
    values[abs(values) < slack] = 0
    return values[(values >= axis.low - slack) & (values <= axis.high + slack)]


def _printable(text: str) -> str:
    """Without the control characters, which XML cannot hold."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)


def _chart(axes: Axes, x: Axis, y: Axis, panel: Panel) -> Chart:
    marks = [(at, name) for at, name in panel.marks if x.low <= at <= x.high]
    bands = [[(at, y.low), (at, y.high)] for at, _ in marks]
    highlights = LineCollection(bands, colors=AMBER, alpha=0.2, linewidths=3.6, zorder=0, gid="marks")
    drawn: list[Artist] = [axes.add_collection(highlights, autolim=False)]
    if marks:
        drawn += axes.plot([at for at, _ in marks], [y.high] * len(marks), "o", markersize=3.5, color=AMBER)
    legend = []
    if panel.band:
        drawn.append(axes.axhspan(*y.clipped(panel.band[:2]), color=BAND, linewidth=0, zorder=0))
        legend.append((panel.band[2], BAND))
    for place, series in enumerate(panel.series):
        colour = series.colour or COLOURS[place % len(COLOURS)]
        kind = "dots" if np.size(series.y) == 1 and series.kind != "stems" else series.kind
        drawn += axes.plot(*_points(series, x, y), color=colour, **_KINDS[kind])
        legend += [(series.name, colour)] if series.name else []
    description = _printable(f"{panel.title}: {y.title} against {x.title}")
    with matplotlib.rc_context({"svg.hashsalt": description}):  # the same page each time, with distinct ids
        FigureCanvasSVG(cast(Figure, axes.figure)).print_svg(document := io.StringIO())
    for artist in drawn:
        artist.remove()
    svg = _inline(document.getvalue(), description, [name for _, name in marks])
    return Chart(panel.title, legend, AMBER if marks else None, svg)


def _points(series: Series, x: Axis, y: Axis) -> tuple[np.ndarray, np.ndarray]:
    across, up = x.clipped(series.x), y.clipped(series.y)
    if series.kind == "stems":  # as one broken line, which is far smaller than a line for each
        return across.repeat(3), np.column_stack(np.broadcast_arrays(y.low, up, np.nan)).ravel()
    if series.kind in ("dots", "specks"):
        return across[:_MOST_DOTS], up[:_MOST_DOTS]
    return across, up


def _inline(document: str, description: str, tooltips: Sequence[str]) -> str:
    """An SVG document as an element that scales with its column, and that shares a page with others."""
    root = ElementTree.fromstring(document)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    for band, text in zip(root.iterfind(".//g[@id='marks']/path"), tooltips):
        ElementTree.SubElement(band, "title").text = text
        band.set("pointer-events", "stroke")
    figure = next(root.iter("g"))  # without the metadata, the clipping, and a style sheet for the whole page
    for element in figure.iter():
        element.attrib.pop("clip-path", None)
        if element.tag == "g":
            element.attrib.pop("id", None)
        if outline := element.get("d"):  # a tenth of a point is fine enough
            element.set("d", " ".join(re.sub(r"(?<=\.\d)\d+", "", outline).split()))
    svg = ElementTree.Element(
        "svg", {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    )
    svg.append(figure)
    return re.sub(r">\s+<", "><", ElementTree.tostring(svg, encoding="unicode"))
