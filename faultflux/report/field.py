"""A field solution: the mesh beside the flux density and flux lines."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.tri import Triangulation

from faultflux.fem.field.skfem_model import FieldPicture
from faultflux.plots.drawing import drawing

MATERIAL_COLOURS = ListedColormap(["white", "white", "#c9ced6", "#e9b27d", "#7fb3a3"])
QUARTERS = np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]])  # of a second-order triangle


def _triangles(picture: FieldPicture, corners: np.ndarray) -> Triangulation:
    return Triangulation(1e3 * picture.points.real, 1e3 * picture.points.imag, corners.reshape(-1, 3))


def draw_mesh(axes: Axes, picture: FieldPicture) -> None:
    """Draw the elements of a picture from `solve.field_picture`, coloured by material."""
    quarters = _triangles(picture, picture.elements[:, QUARTERS])
    axes.tripcolor(quarters, facecolors=np.repeat(picture.material, 4), cmap=MATERIAL_COLOURS, vmin=0, vmax=4)
    outlines = 1e3 * picture.points[picture.elements[:, [0, 3, 1, 4, 2, 5, 0, 0]]]
    outlines[:, -1] = np.nan
    axes.plot(outlines.real.ravel(), outlines.imag.ravel(), color="#333333", linewidth=0.2)
    axes.set(aspect="equal", xlabel="mm", title=f"{len(picture.elements)} second-order triangles")


def draw_flux(axes: Axes, picture: FieldPicture, colour_bar: bool = True) -> None:
    """Draw the flux density (T) and flux lines of a picture from `solve.field_picture`, with axes in mm."""
    quarters = _triangles(picture, picture.elements[:, QUARTERS])
    density = np.column_stack([picture.flux_density, picture.flux_density.mean(axis=1)]).ravel()
    colours = axes.tripcolor(quarters, facecolors=density, cmap="YlOrRd", vmin=0, vmax=2.2, rasterized=True)
    levels = np.linspace(-1, 1, 24) * (abs(picture.potential).max() or 1)  # not 0, which is the outline
    axes.tricontour(quarters, picture.potential, levels, colors="#222222", linewidths=0.5, linestyles="solid")
    axes.set(aspect="equal", xlabel="mm", title="Flux density and flux lines")
    if colour_bar:
        axes.figure.colorbar(colours, ax=axes, label="T", shrink=0.8)


def draw_field(path: Path, picture: FieldPicture, title: str) -> None:
    with drawing(path, 14, 7, title) as figure:
        left, right = figure.subplots(1, 2)
        draw_mesh(left, picture)
        draw_flux(right, picture)
