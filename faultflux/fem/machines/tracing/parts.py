"""From lines as people draw them to the closed faces of a whole stator and a whole rotor."""

import cmath
import math
from collections import Counter
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from faultflux.fem.machines.drawing import as_columns, circumcentre
from faultflux.fem.machines.tracing.linework import Curve, Flaw, Linework
from faultflux.fem.machines.tracing.planar import Shape, faces_between, holds, line, points_of

# Of a part's radius.
GRID = 2e-6
THINNEST = 6e-5
JOINED = 4e-4  # how far two ends may lie apart and be one
MENDED = 7e-4  # how far a loose end may miss a line
WIDEST_GAP = 0.15

WHOLE = math.radians(3)  # a drawing with no wider empty angle is of the whole circle


class Part(NamedTuple):
    """A stator or rotor round the whole circle."""

    lines: Linework
    faces: list[Shape]
    loose_ends: list[complex]

    def refuse_open_outlines(self, steel: Shape) -> None:
        """A hole whose outline has a gap would be taken for steel."""
        if within := [end for end in self.loose_ends if holds(steel, end)]:
            raise Flaw("an outline in the steel is not closed, and ends loosely", within)


def axis_of(lines: Linework) -> complex:
    """The centre that the longest and widest arcs share. Near the origin, it is the origin."""
    arcs = [
        curve.points[np.arange(3) * (len(curve.points) - 1) // 3]
        for curve in lines.curves
        if len(curve.points) > 3
    ]
    first, second, third = np.reshape(arcs, (-1, 3)).T
    u, v = second - first, third - first
    bent = abs((u.conj() * v).imag) > 1e-9 * abs(u * v)
    if not bent.any():
        return 0j
    first, u, v = first[bent], u[bent], v[bent]
    centres = first + circumcentre(u, v)
    size = np.ptp(lines.points.real) + np.ptp(lines.points.imag)
    weights = abs(u) * np.minimum(abs(centres - first), size)
    shares = [
        weights[abs(centres - centre) < MENDED * size].sum() for centre in centres[np.argsort(-weights)[:200]]
    ]
    best = complex(centres[np.argsort(-weights)[np.argmax(shares)]])
    return best if abs(best) > MENDED * size else 0j


def _is_radial(curve: Curve, tolerance: float) -> bool:
    farthest = curve.points[np.argmax(abs(curve.points))]
    return bool(abs((curve.points * farthest.conjugate()).imag).max() <= tolerance * abs(farthest))


def _radii(curve: Curve) -> tuple[float, float]:
    return shapely.distance(line(curve.points), shapely.Point(0, 0)), float(abs(curve.points).max())


def split_at_gap(lines: Linework) -> tuple[Linework, Linework]:
    """The inner and the outer part. The gap is the thin, empty ring with the most arcs along its sides."""
    tolerance = MENDED * lines.radius
    shaping = [curve for curve in lines.curves if not _is_radial(curve, tolerance)]
    lowest, highest = np.reshape(sorted(map(_radii, shaping)), (-1, 2)).T
    starts, ends = (
        np.concatenate([[], *(curve.points[each] for curve in shaping)]) for each in np.s_[:-1, 1:]
    )

    def arcs_along(radius: float) -> float:
        near = (abs(abs(starts) - radius) < tolerance) & (abs(abs(ends) - radius) < tolerance)
        return float(abs(np.angle(ends[near] / starts[near])).sum())

    rings = {}
    for inner, outer in zip(np.maximum.accumulate(highest), lowest[1:]):
        if THINNEST * 5 * outer < outer - inner < WIDEST_GAP * outer:
            less, more = sorted(map(arcs_along, (inner, outer)))
            rings[(inner + outer) / 2] = (less + 0.05 * more) / math.sqrt(max(outer - inner, 5 * tolerance))
    if not any(rings.values()):
        raise Flaw("has no air gap between a stator and a rotor. If it has only one, name it in that table")
    gap, spans = max(rings, key=rings.__getitem__), [(curve, *_radii(curve)) for curve in lines.curves]
    return (
        Linework(
            [each for each, _, high in spans if high < gap], [b for b in lines.blocks if abs(b.point) < gap]
        ),
        Linework(
            [each for each, low, _ in spans if low > gap], [b for b in lines.blocks if abs(b.point) > gap]
        ),
    )


def _unfolded(lines: Linework, count: int, key: str) -> Linework:
    """A sector, repeated round the circle without its borders. Half a pitch is mirrored first."""
    tolerance = MENDED * lines.radius
    shaping = [line(curve.points) for curve in lines.curves if not _is_radial(curve, tolerance)]
    points = points_of(shapely.segmentize(shaping, lines.radius / 200))
    angles = np.sort(np.angle(points[abs(points) > lines.radius / 20]))
    empty = np.diff(angles, append=angles[:1] + 2 * math.pi)
    if not len(empty) or empty.max() < WHOLE:
        return lines
    span, first = 2 * math.pi - empty.max(), angles[(np.argmax(empty) + 1) % len(angles)]
    halves = max(round(span * count / math.pi), 1)
    if abs(span * count / math.pi - halves) > 0.2:
        raise Flaw(
            f"spans {math.degrees(span):.4g} degrees, which is no whole or half pitch for {key} = {count}. "
            "Or it lacks its lamination's outline, if ends are loose",
            _mended(lines)[1],
        )
    back, span = cmath.exp(-1j * (first + (span - halves * math.pi / count) / 2)), halves * math.pi / count
    within = [
        curve
        for curve in lines.curves
        if all(abs((curve.points * back * cmath.exp(-1j * ray)).imag).max() > tolerance for ray in (0, span))
    ]
    sector = lines._replace(curves=within)
    if halves % 2:
        sector, span = sector.joined(sector.moved(back**-2, mirrored=True)), 2 * span
    turns = np.exp(1j * span * np.arange(1, math.ceil(2 * math.pi / span - 1e-6)))
    return sector.joined(*map(sector.moved, turns))


def whole_part(drawn: Linework, count: int, key: str) -> Part:
    """Of a part with so many slots or poles, which the machine's key `key` gives."""
    lines = _unfolded(drawn, count, key)
    mended, loose_ends = _mended(lines)
    return Part(lines, faces_between(mended, GRID * lines.radius, THINNEST * lines.radius), loose_ends)


def _with_joined_ends(lines: Linework) -> list[np.ndarray]:
    """Each curve's points, with ends that lie close together moved to one of them, an arc's first."""
    curves = sorted((curve.points.copy() for curve in lines.curves), key=len, reverse=True)
    ends = np.array([points[[0, -1]] for points in curves]).ravel()
    tree, joined = KDTree(as_columns(ends)), np.full(len(ends), np.nan, complex)
    for index, near in enumerate(tree.query_ball_point(tree.data, JOINED * lines.radius)):
        if np.isnan(joined[index]):
            joined[near] = np.where(np.isnan(joined[near]), ends[index], joined[near])
    for points, pair in zip(curves, joined.reshape(-1, 2)):
        points[[0, -1]] = pair
    return [points for points in curves if np.ptp(points.real) or np.ptp(points.imag)]


def _mended(lines: Linework) -> tuple[list[Shape], list[complex]]:
    """The lines, with each end that just misses another led to it, and the ends that stay loose."""
    radius = lines.radius
    noded = shapely.get_parts(
        shapely.union_all([line(each) for each in _with_joined_ends(lines)], grid_size=GRID * radius)
    )
    curves = [Curve(points_of(piece)) for piece in noded]
    ends = Counter(end for curve in curves for end in curve.points[[0, -1]].tolist())
    of_rays = {
        end for each in curves if _is_radial(each, GRID * radius) for end in each.points[[0, -1]].tolist()
    }
    tree, bridges, loose = shapely.STRtree(noded), [], []
    for end in (end for end, meeting in ends.items() if meeting == 1):
        spot = shapely.Point(end.real, end.imag)
        near = [
            noded[k] for k in tree.query(spot, "dwithin", MENDED * radius) if not noded[k].intersects(spot)
        ]
        reaches = [points_of(shapely.shortest_line(spot, piece))[1] - end for piece in near]
        if reach := min(reaches, key=abs, default=0):
            bridges.append(line([end, end + reach * (1 + 2 * GRID * radius / abs(reach))]))
        elif end not in of_rays:  # which is a centre line, or the border of a sector
            loose.append(end)
    return [*noded, *bridges], loose
