"""A drawing's file in mm about the machine's axis, and the picture of what is wrong with it."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from shapely.errors import GEOSException

from faultflux.fem.machines.drawing import Material, as_columns
from faultflux.fem.machines.tracing.linework import MOST_BYTES, Block, Flaw, Linework
from faultflux.fem.machines.tracing.parts import axis_of

UNITS = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "inch": 25.4}
RADII = 2.5, 1500.0  # mm, between which a drawing's is believed
LARGEST_IN_INCHES = 250.0  # mm; a larger one may be in mm, on a template that says inches
MOST_NAMED = 6


class DrawingFile(NamedTuple):
    path: Path
    lines: Linework
    unit: float  # mm
    axis: complex  # in the file's own coordinates

    @contextmanager
    def marking_flaws(self) -> Iterator[None]:
        """Name the file, the places in its own coordinates, and a picture of them."""
        try:
            yield
        except GEOSException as error:
            raise ValueError(f"{self.path}: its outlines cross themselves ({error})") from None
        except Flaw as flaw:
            places = self._in_sector(flaw.places) / self.unit + self.axis
            named = ", ".join(f"[{at.real:z.5g}, {at.imag:z.5g}]" for at in places[:MOST_NAMED])
            named += ", ..." * (len(places) > MOST_NAMED)
            where = f"Look at {named}, marked in" if named else "It is drawn in"
            raise ValueError(f"{self.path}: {flaw}. {where} {self._picture(places)}") from None

    def _in_sector(self, places: Sequence[complex]) -> np.ndarray:
        """Those within the drawn sector, if any are."""
        points, drawn = np.array(places, complex), np.exp(1j * np.angle(self.lines.points))
        within = np.array([abs(drawn - np.exp(1j * np.angle(point))).min() < 0.01 for point in points], bool)
        return points[within] if within.any() else points

    def _picture(self, places: np.ndarray) -> str:
        from matplotlib.collections import LineCollection
        from matplotlib.figure import Figure

        figure = Figure((9, 9), layout="constrained")
        axes, curves = figure.add_subplot(aspect=1), self.lines.moved(1 / self.unit, self.axis).curves
        segments = [as_columns(curve.points) for curve in curves]
        axes.add_collection(LineCollection(segments, colors="#39404e", linewidths=0.7))
        axes.plot(places.real, places.imag, "o", color="#cf4050", fillstyle="none", markersize=11)
        with tempfile.NamedTemporaryFile(prefix="faultflux-", suffix=".png", delete=False) as file:
            figure.savefig(file, format="png", dpi=150)
        return file.name


def read_drawing(path: Path, unit: str | None, magnets: Sequence[tuple[float, float]]) -> DrawingFile:
    """`magnets` are points in the file's own coordinates."""
    try:
        lines, stated = _read(path)
        if not lines.curves or not np.isfinite(lines.points).all():
            raise ValueError("has no lines or arcs, or some that lie nowhere")
        lines = lines.joined(Linework([], [Block(complex(*point), Material.MAGNET) for point in magnets]))
        axis = axis_of(lines)
        millimetres = UNITS[unit] if unit else _believed(stated, lines.moved(shift=-axis).radius)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    keys = lines.keys or {}
    if "stack_length" in keys and stated:
        lines = lines._replace(keys=keys | {"stack_length": keys["stack_length"] * millimetres / stated})
    return DrawingFile(path, lines.moved(millimetres, -axis * millimetres), millimetres, axis)


def _read(path: Path) -> tuple[Linework, float | None]:
    if not path.is_file():
        raise ValueError("no such file")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"is larger than the limit of {MOST_BYTES:,} bytes")
    match path.suffix.lower():
        case ".dxf":
            from faultflux.fem.machines.tracing.dxf_file import read_dxf

            return read_dxf(path)
        case ".fem":
            from faultflux.fem.machines.tracing.femm_file import read_femm

            return read_femm(path)
    raise ValueError("a drawing is a .dxf or .fem file")


def _believed(stated: float | None, radius: float) -> float:
    """The stated unit if it gives a motor's size, or else mm or m. Programs state one that nobody chose."""
    believable = [unit for unit in (stated, 1.0, 1000.0) if unit and RADII[0] < unit * radius < RADII[1]]
    if not believable or (believable[0] == UNITS["inch"] and believable[0] * radius > LARGEST_IN_INCHES):
        raise ValueError(
            f"its radius of {radius:.4g} has no sure unit; set drawing_unit to one of {', '.join(UNITS)}"
        )
    return believable[0]
