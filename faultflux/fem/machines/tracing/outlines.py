"""A pitch's areas as faces that share their edges, each a line or an arc, and that repeat exactly."""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from scipy.cluster.hierarchy import fclusterdata

from faultflux.fem.machines.drawing import as_columns
from faultflux.fem.machines.tracing.pitches import Pitch
from faultflux.fem.machines.tracing.planar import (
    Shape,
    faces_between,
    holds,
    inside,
    pieces,
    points_of,
    wedge,
)

# Of the air gap.
GRID = 1e-4
FIT = 0.006  # how far a fitted edge may lie from what was drawn
SMALLEST = 0.025  # of an edge, and across a face
ON_CIRCLE = 0.04  # what is so near the gap's side or the yoke's back is moved onto it

LONGEST_SWEEP = math.radians(100)


def faces_of(pitch: Pitch, sliding: float, surface: float, back: float) -> list[dict[str, Any]]:
    """As in a machine's table, largest first. The radii are of the gap's middle, its side and the back."""
    gap, half = 2 * abs(surface - sliding), math.pi / pitch.in_circle
    circles = [radius for radius in (sliding, surface, back) if radius]
    tiles = _tiles(pitch, wedge(sliding, back if back > sliding else 0, half), sliding, gap)
    borders = shapely.line_merge(shapely.union_all([tile.boundary for tile, _ in tiles]))
    corners = {
        corner
        for chain in shapely.get_parts(borders)
        for corner in _corners(points_of(chain), FIT * gap, sliding)
    }
    placed = _placed(np.array(list(corners)), circles, half, gap)
    faces, sweeps = [], dict[frozenset[complex], float]()
    for tile, keys in tiles:
        ring = points_of(tile.exterior)[:-1]
        stops = [k for k, point in enumerate(ring.tolist()) if point in placed]
        outline = []
        for first, last in zip(stops, [*stops[1:], stops[0] + len(ring)]):
            run = ring.take(range(first, last + 1), mode="wrap")
            start, end = placed[run[0]], placed[run[-1]]
            if start != end:
                way = 1 if (start.real, start.imag) < (end.real, end.imag) else -1
                sweep = way * sweeps.setdefault(
                    frozenset(run.tolist()), way * _sweep(run, start, end, circles, gap)
                )
                outline.append([start.real, start.imag, math.degrees(sweep)])
        if len(outline) > 2 or len({abs(edge[2]) for edge in outline}) > 1:
            faces.append((shapely.Polygon(tile.exterior).area, keys | {"corners": outline}))
    return [face for _, face in sorted(faces, key=lambda each: -each[0])]


def _tiles(pitch: Pitch, window: Shape, sliding: float, gap: float) -> list[tuple[Shape, dict[str, Any]]]:
    """Areas that fill the window without overlap. The air along the sliding circle is the gap."""
    areas = [area for area in pitch.areas if area.shape.intersects(window)]
    lines = [window.boundary, *(area.shape.boundary & window.buffer(gap / 100) for area in areas)]
    of_area = defaultdict(list)
    for face in faces_between(lines, GRID * gap, SMALLEST * gap / 2):
        if holds(window, point := inside(face)):
            covering = [index for index, area in enumerate(areas) if holds(area.shape, point)]
            of_area[max(covering, default=-1)].append(face)
    tiles = []
    for index, faces in of_area.items():
        for tile in pieces(shapely.union_all(faces)):
            slides = abs(abs(points_of(tile)) - sliding).min() < FIT * gap
            tiles.append(
                (tile, areas[index].keys if index >= 0 else {"material": "gap" if slides else "air"})
            )
    return tiles


def _bend(run: np.ndarray) -> tuple[float, float]:
    """The sweep (rad) of the arc through a run's ends and its point farthest from the chord, and how far."""
    local = (run - run[0]) / (run[-1] - run[0])
    if not (height := abs(local.imag).max()):
        return 0.0, 0.0
    peak = local[np.argmax(abs(local.imag))]
    return 2 * cmath.phase((1 - peak) / peak), height * abs(run[-1] - run[0])


def _fits(run: np.ndarray, tolerance: float) -> bool:
    """Whether one line or arc follows these points and the chords between them."""
    if run[0] == run[-1]:
        return False
    sweep, height = _bend(run)
    if height < tolerance:
        return bool(abs(np.diff(run)).sum() < abs(run[-1] - run[0]) + 4 * tolerance)
    centre = run[0] - (run[-1] - run[0]) / np.expm1(1j * sweep)
    misses = abs(np.append(run, (run[1:] + run[:-1]) / 2) - centre) - abs(run[0] - centre)
    return abs(sweep) < LONGEST_SWEEP and bool(abs(misses).max() < tolerance)


def _corners(chain: np.ndarray, tolerance: float, sliding: float) -> list[complex]:
    """The fewest of its points between which lines and arcs follow it. The sliding circle has one on +x."""
    steps = np.diff(chain)
    is_sharp = abs(np.angle(steps[1:] / steps[:-1])) > math.radians(15)
    is_sharp &= np.minimum(abs(steps[1:]), abs(steps[:-1])) > tolerance / 4
    forced = np.flatnonzero(is_sharp | (abs(chain[1:-1] - sliding) < tolerance)) + 1
    kept = [0]
    for stop in [*forced, len(chain) - 1]:
        while (start := kept[-1]) < stop:
            ends = range(stop, start + 1, -1)
            kept.append(next((end for end in ends if _fits(chain[start : end + 1], tolerance)), start + 1))
    return chain[kept].tolist()


def _placed(corners: np.ndarray, circles: Sequence[float], half: float, gap: float) -> dict[complex, complex]:
    """Where each corner goes: close ones join, and those on the two borders get the same radii."""
    groups = fclusterdata(as_columns(corners), SMALLEST * gap, "distance")
    points = np.array([corners[groups == group].mean() for group in groups])
    points[abs(points) < SMALLEST * gap] = 0
    points[abs(points - circles[0]) < SMALLEST * gap] = circles[0]
    side = np.where(points.imag < 0, -1, 1)
    on_border = abs(points - abs(points) * np.exp(1j * side * half)) < SMALLEST * gap
    radii = abs(points[on_border])
    rings = fclusterdata(radii[:, None], SMALLEST * gap, "distance")
    points[on_border] = [radii[rings == ring].mean() for ring in rings] * np.exp(1j * side[on_border] * half)
    for radius in circles:
        near = abs(abs(points) - radius) < ON_CIRCLE * gap
        points[near] *= radius / abs(points[near])
    return dict(zip(corners.tolist(), points.tolist()))


def _sweep(run: np.ndarray, start: complex, end: complex, circles: Sequence[float], gap: float) -> float:
    """Of the edge that stands for these points, once its ends are placed."""
    middles = np.append(run, (run[1:] + run[:-1]) / 2)
    for radius in circles:
        is_on = math.isclose(abs(start), radius) and math.isclose(abs(end), radius)
        if is_on and abs(abs(middles) - radius).max() < ON_CIRCLE * gap:
            return cmath.phase(end / start)
    sweep, height = _bend(run)
    return sweep if height > FIT * gap else 0.0
