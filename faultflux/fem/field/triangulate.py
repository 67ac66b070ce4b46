"""Second-order triangles for one sector: constrained Delaunay, refined to a size field."""

import cmath
import math
from typing import NamedTuple

import numpy as np
import pythoncdt as cdt
from scipy.spatial import KDTree

from faultflux.fem.machines.drawing import (
    SAME_POINT,
    Drawing,
    Edge,
    Material,
    Sector,
    as_columns,
    circumcentre,
    distinct_edges,
    region_of,
)

GAP_ELEMENT = 1.9  # length of an element at the gap, in gaps
IN_TWO_LAYERS = 1.2  # the same, where the sliding circle halves the gap
GROWTH = 0.85  # of the element size with the distance from the gap or a detail
LARGEST_ELEMENT = 0.12  # of the outer radius
LARGEST_SWEEP = math.radians(50)  # of one curved edge
MOST_HALVINGS = 10  # of an arc's pieces beside a thin part
LEAST_JACOBIAN = 0.05  # in a curved element, over that of the straight one
LOCAL_EDGES = np.array([[0, 1], [1, 2], [0, 2]])  # scikit-fem's order


class SectorMesh(NamedTuple):
    nodes: np.ndarray  # (triangles, 6) complex: the corners, then the middles of LOCAL_EDGES
    region: np.ndarray  # (triangles,) index into the sector's regions


def _gap_element(drawing: Drawing) -> float:
    """m."""
    return drawing.gap * (GAP_ELEMENT if drawing.sliding_radius == drawing.rotor_radius else IN_TWO_LAYERS)


def sliding_segments(drawing: Drawing, size: float) -> int:
    """Equal segments on the sliding circle: a whole number in every half sector of both parts."""
    least = math.lcm(2 * drawing.stator.count, 2 * drawing.rotor.count)
    usual = max(1, math.ceil(2 * math.pi * drawing.sliding_radius / _gap_element(drawing) / least - 0.2))
    under_chords = math.pi * math.sqrt(drawing.sliding_radius / drawing.skin)  # they cut half of it
    return least * max(math.ceil(under_chords / least), round(usual / size))


class _SizeField:
    def __init__(self, drawing: Drawing, sector: Sector, size: float) -> None:
        self.drawing, self.size = drawing, size
        self.segments = sliding_segments(drawing, size)
        self.segment = 2 * math.pi * drawing.sliding_radius / self.segments
        self.details = sector.details

    def __call__(self, points: np.ndarray) -> np.ndarray:
        drawing = self.drawing
        from_gap = np.maximum(abs(drawing.across_gap(points) - 0.5) - 0.5, 0) * drawing.gap
        at_gap = min(_gap_element(drawing), 2 * self.segment / self.size)
        wanted = np.minimum(at_gap + GROWTH * from_gap, LARGEST_ELEMENT * drawing.outer_radius)
        for point, local in self.details:
            wanted = np.minimum(wanted, local + GROWTH * abs(points - point))
        return wanted * self.size

    def slides(self, edge: Edge) -> bool:
        """Whether it lies on the sliding circle, whose segments are fixed."""
        return bool(edge.sweep) and abs(abs(edge.start) - self.drawing.sliding_radius) < SAME_POINT

    def divide(self, edge: Edge) -> np.ndarray:
        """Where the edge's nodes lie, as shares of its length."""
        if self.slides(edge):
            return np.linspace(0, 1, round(abs(edge.sweep) * self.segments / (2 * math.pi)) + 1)
        share = np.linspace(0, 1, 201)
        points = edge.at(share)
        elements = np.append(0, np.cumsum(abs(np.diff(points)) / self((points[1:] + points[:-1]) / 2)))
        count = max(math.ceil(elements[-1] - 0.25), math.ceil(abs(edge.sweep) / LARGEST_SWEEP / self.size), 1)
        return np.interp(np.linspace(0, elements[-1], count + 1), elements, share)


def triangulate(drawing: Drawing, sector: Sector, size: float) -> SectorMesh:
    """Mesh a sector. `size` scales every element: 0.5 halves them.

    Beside a thin part, an arc's chord can cross the next outline, or its bulge can turn an element inside
    out. Such pieces of arc are halved until neither happens.
    """
    sizes, (edges, divided_as) = _SizeField(drawing, sector, size), _edges(sector)
    shares = [sizes.divide(edge) for edge in divided_as]
    for _ in range(MOST_HALVINGS):
        pieces = [edge.at(_with_middles(share)) for edge, share in zip(edges, shares)]
        borders = np.concatenate(pieces)
        if not len(unsound := _crossing(borders)):
            nodes = _fill(borders, drawing, sector, sizes)
            if not len(unsound := nodes[_is_folded(nodes), 3:].ravel()):
                centres = (4 * nodes[:, 3:].sum(axis=1) - nodes[:, :3].sum(axis=1)) / 9
                return SectorMesh(nodes, region_of(centres, sector.regions))
        for index, edge in enumerate(edges):
            if edge.sweep and not sizes.slides(edge):
                middles = _with_middles(shares[index])[np.isin(pieces[index][:, 2], unsound), 2]
                shares[index] = np.union1d(shares[index], middles)
    raise sector.nearly_touching(unsound[0])


def _edges(sector: Sector) -> tuple[list[Edge], list[Edge]]:
    """Its edges, and for each the one that is divided in its place. A whole pitch's two borders match."""
    if sector.mirrored:
        return (edges := distinct_edges(sector.regions)), edges
    border = cmath.exp(1j * math.pi / sector.count)

    def on_border(point: complex) -> bool:
        return abs(complex(point.real, abs(point.imag)) - abs(point) * border) < SAME_POINT

    corners = [edge.start for region in sector.regions for edge in region.outline]
    edges = distinct_edges(sector.regions, [corner.conjugate() for corner in corners if on_border(corner)])
    divided_as = edges.copy()
    for index, edge in enumerate(edges):
        if not edge.sweep and on_border(edge.start) and on_border((edge.start + edge.end) / 2):
            near, far = sorted(edge[:2], key=abs)
            edges[index], divided_as[index] = Edge(near, far), Edge(abs(near) * border, abs(far) * border)
    return edges, divided_as


def _with_middles(stops: np.ndarray) -> np.ndarray:
    """(pieces, 3): the start, the end and the middle of each piece between these stops."""
    return np.stack([stops[:-1], stops[1:], (stops[:-1] + stops[1:]) / 2], axis=1)


def _crossing(borders: np.ndarray) -> np.ndarray:
    """The middles of the pieces whose chords cross another's."""
    start, span = borders[:, 0], borders[:, 1] - borders[:, 0]
    beside = ((borders[:, :2, None] - start) / span * abs(span)).imag  # (pieces, ends, other pieces)
    straddles = (beside.min(axis=1) < -SAME_POINT) & (beside.max(axis=1) > SAME_POINT)
    return borders[(straddles & straddles.T).any(axis=1), 2]


def _is_folded(nodes: np.ndarray) -> np.ndarray:
    """Whether each element's Jacobian vanishes or turns negative, near a corner or at an edge's middle."""
    quadratic = np.empty((len(nodes), 3, 3), complex)  # its Bézier control points
    first, second = LOCAL_EDGES.T
    quadratic[:, range(3), range(3)] = nodes[:, :3]
    bulges = 2 * nodes[:, 3:] - (nodes[:, first] + nodes[:, second]) / 2
    quadratic[:, first, second] = quadratic[:, second, first] = bulges
    slopes = quadratic @ np.hstack([0.05 + 0.85 * np.eye(3), (1 - np.eye(3)) / 2])
    return (_doubled_area(slopes) / _doubled_area(nodes)[:, None]).min(axis=1) < LEAST_JACOBIAN


def _doubled_area(corners: np.ndarray) -> np.ndarray:
    return ((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag


def _fill(borders: np.ndarray, drawing: Drawing, sector: Sector, sizes: _SizeField) -> np.ndarray:
    """(triangles, 6): the nodes of a mesh that has these pieces of outline among its edges."""
    points, fixed = merge_points(borders[:, :2])
    points = np.append(points, _inside_gap(drawing, sector, sizes))

    while True:
        triangles = _delaunay(points, fixed)
        added = _refinement(points, triangles, borders, sector, sizes)
        if not len(added):
            break
        points = np.append(points, added)

    ends = points[triangles[:, LOCAL_EDGES]]
    middles = ends.mean(axis=2)
    on_border = {tuple(sorted(pair)): middle for pair, middle in zip(fixed.tolist(), borders[:, 2])}
    for index in np.ndindex(middles.shape):
        pair = tuple(sorted(triangles[index[0], LOCAL_EDGES[index[1]]].tolist()))
        radii = abs(ends[index])
        if abs(drawing.across_gap(radii) - 0.5).max() < 0.5 + SAME_POINT / drawing.gap:
            middles[index] *= radii.mean() / abs(middles[index])  # straight in polar coordinates
        middles[index] = on_border.get(pair, middles[index])
    return np.hstack([points[triangles], middles])


def merge_points(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct points, and the index among them of each given one."""
    flat = points.ravel()
    pairs = KDTree(as_columns(flat)).query_pairs(SAME_POINT, output_type="ndarray")
    first = np.arange(len(flat))
    np.minimum.at(first, pairs[:, 1], pairs[:, 0])
    kept, index = np.unique(first, return_inverse=True)
    return flat[kept], index.reshape(points.shape)


def _inside_gap(drawing: Drawing, sector: Sector, sizes: _SizeField) -> np.ndarray:
    """Rows of points that give a refined gap more than one layer of elements."""
    if all(region.material != Material.GAP for region in sector.regions):
        return np.array([], complex)
    surface = drawing.rotor_radius if sector is drawing.rotor else drawing.bore_radius
    layers = max(1, round(abs(surface - drawing.sliding_radius) / drawing.gap / sizes.size))
    radii = np.linspace(drawing.sliding_radius, surface, layers + 1)[1:-1]
    half = sizes.segments // (2 * sector.count)
    angles = (np.arange(0 if sector.mirrored else -half, half) + 0.5) * 2 * math.pi / sizes.segments
    return np.outer(radii, np.exp(1j * angles)).ravel()


def _delaunay(points: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    mesh = cdt.Triangulation(
        cdt.VertexInsertionOrder.AS_PROVIDED, cdt.IntersectingConstraintEdges.NOT_ALLOWED, 0
    )
    mesh.insert_vertices(as_columns(points))  # type: ignore[call-overload]
    mesh.insert_edges(np.ascontiguousarray(fixed, np.uintc))  # type: ignore[call-overload]
    mesh.erase_outer_triangles()
    return mesh.triangles_array()["vertices"].astype(np.int64)


def _refinement(
    points: np.ndarray, triangles: np.ndarray, borders: np.ndarray, sector: Sector, sizes: _SizeField
) -> np.ndarray:
    """Circumcentres of oversized triangles that keep their distance from the outlines and each other."""
    origin = points[triangles[:, 0]]
    u, v = points[triangles[:, 1]] - origin, points[triangles[:, 2]] - origin
    centres = origin + circumcentre(u, v)
    wanted = sizes(centres)
    excess = abs(centres - origin) / wanted
    start, span = borders[:, 0], borders[:, 1] - borders[:, 0]
    local = (centres[:, None] - start) / span
    clearance = (abs(local - np.clip(local.real, 0, 1)) * abs(span)).min(axis=1)
    useful = (
        (excess > 0.68) & (clearance > 0.35 * wanted) & (abs(sizes.drawing.across_gap(centres) - 0.5) > 0.5)
    )
    useful[useful] = region_of(centres[useful], sector.regions) >= 0
    known = points
    for index in np.flatnonzero(useful)[np.argsort(-excess[useful], kind="stable")]:
        if abs(known - centres[index]).min() > 0.65 * wanted[index]:
            known = np.append(known, centres[index])
    return known[len(points) :]
