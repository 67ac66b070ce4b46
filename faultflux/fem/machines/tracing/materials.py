"""Which faces of a part are steel and magnets. A FEMM file says so; in a DXF file their shapes do."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from faultflux.fem.machines.drawing import Material
from faultflux.fem.machines.tracing.linework import Flaw
from faultflux.fem.machines.tracing.parts import MENDED, Part
from faultflux.fem.machines.tracing.planar import Shape, centroid, holds, inside, line, points_of, polygon

CLEARANCE = 0.005  # of the rotor's radius: a face this near a magnet holds it
HELD = 0.25  # of the magnets' outlines
ALIKE = 0.01  # faces whose areas and radii differ less are the same magnet, turned or mirrored
LARGE = 0.4  # of the largest face's area
MOST_OFFERED = 12


class TracedMagnet(NamedTuple):
    shape: Shape
    direction: complex  # unit vector at its middle, either way
    radial: bool


def labelled(part: Part, material: Material) -> list[Shape]:
    points = [block.point for block in part.lines.blocks if block.material == material]
    return [
        face for face in part.faces if shapely.intersects_xy(face, np.real(points), np.imag(points)).any()
    ]


def _surrounds_axis(face: Shape) -> bool:
    return holds(polygon(points_of(face.exterior)), 0j)


def _reach(shape: Shape) -> float:
    return float(abs(points_of(shape)).max())


def stator_steel(part: Part, is_inside: bool) -> Shape:
    """Of the large faces, those nearest the gap: a housing may be as large."""
    if steel := labelled(part, Material.STEEL):
        return shapely.union_all(steel)
    rings = [
        face
        for face in part.faces
        if not holds(face, 0j) or (is_inside and _reach(face) > 0.9 * part.lines.radius)
    ]
    largest = max((face.area for face in rings), default=0.0)
    large = [face for face in rings if face.area > LARGE * largest]
    depths = [-_reach(face) if is_inside else face.distance(shapely.Point(0, 0)) for face in large]
    steel = shapely.union_all(
        [face for face, at in zip(large, depths) if at < min(depths) + MENDED * part.lines.radius]
    )
    if not any(map(_surrounds_axis, shapely.get_parts(steel))):
        raise Flaw("the stator's lamination has no closed outline", part.loose_ends)
    return steel


def rotor_steel(part: Part, magnets: Sequence[TracedMagnet], is_inside: bool) -> Shape:
    """The largest faces beside the magnets. The one round the axis is a shaft, unless it holds them."""
    if steel := labelled(part, Material.STEEL):
        return shapely.union_all(steel)
    outlines = shapely.union_all([magnet.shape.boundary for magnet in magnets])
    beside = [face for face in part.faces if not any(face is magnet.shape for magnet in magnets)]

    def held(faces: Sequence[Shape]) -> float:
        near = shapely.union_all(faces).buffer(CLEARANCE * part.lines.radius, quad_segs=2)
        return outlines.intersection(near).length / outlines.length

    beside = [face for face in beside if not holds(face, 0j) or (is_inside and held([face]) > HELD)]
    beside = [face for face in beside if face.dwithin(outlines, CLEARANCE * part.lines.radius)]
    largest = max((face.area for face in beside), default=0.0)
    steel = [face for face in beside if face.area > LARGE * largest]
    if not steel or held(steel) < HELD:
        raise Flaw("the rotor's steel has no closed outline round its magnets", part.loose_ends)
    return shapely.union_all(steel)


def find_magnets(part: Part, magnetisation: str | None) -> list[TracedMagnet]:
    """The faces that are pointed at or drawn on a layer of magnets, and all that are their like."""
    faces = [face for face in part.faces if not _surrounds_axis(face)]
    blocks = [block for block in part.lines.blocks if block.material == Material.MAGNET]
    if missed := [block.point for block in blocks if not any(holds(face, block.point) for face in faces)]:
        raise Flaw("a magnet's point lies in no closed face of the rotor", missed[:1])
    layer = shapely.MultiLineString([line(curve.points) for curve in part.lines.curves if curve.of_magnet])
    on_layer = layer.buffer(MENDED * part.lines.radius, quad_segs=2)
    shapely.prepare(on_layer)
    given = [sum(block.direction for block in blocks if holds(face, block.point)) for face in faces]
    marks = np.array(
        [any(holds(face, b.point) for b in blocks) or on_layer.covers(face.exterior) for face in faces], bool
    )
    sizes = np.log([[face.area, abs(centroid(face))] for face in faces]).reshape(-1, 2)
    if not marks.any():
        raise Flaw(
            'has no closed face on a layer whose name holds "magnet". Put the magnets on one, or give '
            "magnet.points = [[x, y], ...] with a point in each magnet of one pole",
            _offered(faces),
        )
    if not any(given):
        marks = (abs(sizes[:, None] - sizes[marks]) < ALIKE).all(axis=2).any(axis=1)
    return [_magnetised(face, way, magnetisation) for face, way, mark in zip(faces, given, marks) if mark]


def _offered(faces: Sequence[Shape]) -> list[complex]:
    """A point in each different face, those most like a rectangle first."""
    ranked = sorted(faces, key=lambda face: -round(face.area / shapely.oriented_envelope(face).area, 2))
    different: dict[tuple[str, str], complex] = {}
    for face in ranked:
        different.setdefault((f"{face.area:.3g}", f"{abs(centroid(face)):.3g}"), inside(face))
    return list(different.values())[:MOST_OFFERED]


def _magnetised(shape: Shape, given: complex, magnetisation: str | None) -> TracedMagnet:
    """Without a direction, across its thickness: radially if it is an arc, and else along its short sides."""
    outward = cmath.exp(1j * cmath.phase(centroid(shape)))
    if given and not magnetisation:
        return TracedMagnet(shape, given / abs(given), False)
    points, box = points_of(shape.segmentize(shape.length / 200)) / outward, shapely.oriented_envelope(shape)
    thickness = np.ptp(abs(points))
    arc_length = np.ptp(np.angle(points)) * (abs(points).min() + thickness / 2)
    is_arc = thickness < arc_length and arc_length * thickness < box.area
    if is_arc or magnetisation == "radial":
        return TracedMagnet(shape, outward, magnetisation != "parallel")
    sides = sorted(np.diff(points_of(box)[:3]), key=abs)
    if math.isclose(*map(abs, sides), rel_tol=0.1):
        sides.sort(key=lambda side: -abs((side / outward).real))
    return TracedMagnet(shape, sides[0] / abs(sides[0]), False)
