"""Plane geometry on shapely, with points as complex numbers."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely
from shapely import Polygon, affinity

from faultflux.fem.machines.drawing import as_columns
from faultflux.fem.machines.tracing.linework import arc

Shape = Any  # any of shapely's geometries


def points_of(shape: Shape) -> np.ndarray:
    return shapely.get_coordinates(shape) @ [1, 1j]


def line(points: Sequence[complex] | np.ndarray) -> Shape:
    return shapely.LineString(as_columns(np.asarray(points)))


def polygon(points: Sequence[complex] | np.ndarray) -> Shape:
    return Polygon(line(points).coords)


def wedge(first: float, second: float, half_angle: float) -> Shape:
    """Between two radii, and so far (rad) to either side of +x. Both arcs have a point on that axis."""
    half = arc(0, 1, 0, half_angle)
    round_trip = np.append(half[:0:-1].conj(), half)
    return polygon(np.append(first * round_trip, second * round_trip[::-1])).buffer(0)


def ring(first: float, second: float) -> Shape:
    inner, outer = (polygon(arc(0, radius, 0, 2 * math.pi)[:-1]) for radius in sorted((first, second)))
    return outer - inner


def between(shape: Shape, low: float, high: float, across: complex = 1) -> Shape:
    """The part of it whose places along the direction `across` lie between these."""
    far = 2j * abs(points_of(shape)).max()
    return shape & polygon(across * np.array([low - far, high - far, high + far, low + far]))


def turned(shape: Shape, angle: float) -> Shape:
    return affinity.rotate(shape, angle, origin=(0, 0), use_radians=True)


def centroid(shape: Shape) -> complex:
    return complex(points_of(shape.centroid)[0])


def inside(shape: Shape) -> complex:
    return complex(points_of(shape.representative_point())[0])


def holds(shape: Shape, point: complex) -> bool:
    return bool(shapely.intersects_xy(shape, point.real, point.imag))


def pieces(shape: Shape) -> list[Shape]:
    """Its separate areas."""
    return [part for part in shapely.get_parts(shape) if part.area]


def faces_between(lines: Iterable[Shape], grid: float, thinnest: float) -> list[Shape]:
    """The areas that these lines enclose. Each one that is too thin joins its longest neighbour."""
    faces = pieces(shapely.polygonize([shapely.union_all(list(lines), grid_size=grid)]))
    is_thin = np.array([2 * face.area / face.length < thinnest for face in faces], bool)
    tree, owner = shapely.STRtree(faces), np.arange(len(faces))
    for _ in range(3):  # a sliver's neighbours may all be slivers
        for sliver in np.flatnonzero(is_thin):
            shared = {
                k: faces[k].intersection(faces[sliver]).length
                for k in tree.query(faces[sliver])
                if not is_thin[k]
            }
            if any(shared.values()):
                owner[sliver], is_thin[sliver] = owner[max(shared, key=shared.__getitem__)], False
    groups = [[faces[k] for k in np.flatnonzero(owner == own)] for own in np.unique(owner[~is_thin])]
    return [shapely.union_all(group) for group in groups]
