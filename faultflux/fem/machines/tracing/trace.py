"""A machine's table that names drawings, turned into one that holds their faces and needs no file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from faultflux.fem.machines.drawing import Material
from faultflux.fem.machines.drawing_keys import DrawingKeys
from faultflux.fem.machines.tracing.linework import Flaw, Linework
from faultflux.fem.machines.tracing.materials import find_magnets, rotor_steel, stator_steel
from faultflux.fem.machines.tracing.outlines import ON_CIRCLE, faces_of
from faultflux.fem.machines.tracing.parts import split_at_gap, whole_part
from faultflux.fem.machines.tracing.planar import Shape, points_of
from faultflux.fem.machines.tracing.pole_pitch import pole_pitch
from faultflux.fem.machines.tracing.sheets import read_drawing
from faultflux.fem.machines.tracing.slot_pitch import slot_pitch

DIGITS = 4  # of a radius in mm


def traced(table: dict[str, Any], keys: DrawingKeys, folder: Path) -> dict[str, Any]:
    """`table` is the machine's without the keys that name drawings. Its own values go before a file's."""
    stator_path, rotor_path = keys.files(folder)
    rotor_file = read_drawing(rotor_path, keys.drawing_unit, keys.points)
    if stator_path == rotor_path:
        stator_file = rotor_file
        with rotor_file.marking_flaws():
            stator_lines, rotor_lines = _stator_and_rotor(rotor_file.lines)
    else:
        stator_file = read_drawing(stator_path, keys.drawing_unit, ())
        stator_lines, rotor_lines = stator_file.lines, rotor_file.lines
    is_outer = rotor_lines.radius > stator_lines.radius

    with stator_file.marking_flaws():
        stator = whole_part(stator_lines, keys.slots, "stator.slots")
        lamination = stator_steel(stator, is_inside=is_outer)
        stator.refuse_open_outlines(lamination)
    with rotor_file.marking_flaws():
        rotor = whole_part(rotor_lines, keys.poles, "rotor.poles")
        magnets = find_magnets(rotor, keys.magnetisation)
        core = rotor_steel(rotor, magnets, is_inside=not is_outer)
        rotor.refuse_open_outlines(core)
        solid = shapely.union_all([core, *(magnet.shape for magnet in magnets)])
        inner, outer = (lamination, solid) if is_outer else (solid, lamination)
        if (gap := _extent(outer)[0] - _extent(inner)[1]) <= 0:
            raise Flaw("the rotor reaches into the stator; check that both have one axis and one unit")
        (hub, inner_surface), (outer_surface, rim) = (_circles(each, gap) for each in (inner, outer))
        bore, surface = (inner_surface, outer_surface) if is_outer else (outer_surface, inner_surface)
        stator_back, rotor_back = (hub, rim) if is_outer else (rim, hub)
        pole = pole_pitch(core, magnets, keys.poles, surface, is_inside=not is_outer)
    with stator_file.marking_flaws():
        slot = slot_pitch(stator, lamination, keys.slots, bore, stator_back)

    sliding, sides = (bore + surface) / 2, ("inner_radius", "outer_radius")
    drawn: dict[str, dict[str, Any]] = {
        "stator": {"bore_radius": bore, sides[not is_outer]: stator_back or None},
        "rotor": {"air_gap": round(abs(bore - surface), DIGITS), sides[is_outer]: rotor_back or None},
        "magnet": {"shape": "drawn"},
    }
    drawn["stator"]["faces"] = faces_of(slot, sliding, bore, stator_back)
    drawn["rotor"]["faces"] = faces_of(pole, sliding, surface, rotor_back)
    return _merged(table, rotor_file.lines.keys or {}, stator_file.lines.keys or {}, drawn)


def _stator_and_rotor(lines: Linework) -> tuple[Linework, Linework]:
    inner, outer = split_at_gap(lines)
    materials = [block.material for block in outer.blocks]
    is_outer = Material.MAGNET in materials or any(curve.of_magnet for curve in outer.curves)
    return (inner, outer) if is_outer else (outer, inner)


def _extent(shape: Shape) -> tuple[float, float]:
    return shape.distance(shapely.Point(0, 0)), float(abs(points_of(shape)).max())


def _circles(shape: Shape, gap: float) -> list[float]:
    """Its least and greatest radius, as most of its outline there has them. The least is 0 if it is solid."""
    radii, circles = abs(points_of(shape)), []
    for extreme in _extent(shape):
        near = radii[abs(radii - extreme) < ON_CIRCLE * gap]
        circles.append(round(float(np.median(near)) if len(near) else extreme, DIGITS))
    return circles


def _merged(
    table: dict[str, Any], of_rotor: Mapping[str, Any], of_stator: Mapping[str, Any], drawn: Mapping[str, Any]
) -> dict[str, Any]:
    for name, found in drawn.items():
        if twice := sorted(table[name].keys() & found.keys()):
            raise ValueError(f"{name}.{twice[0]}: the drawing sets it; leave it out")
    magnet = {} if "grade" in table["magnet"] else of_rotor.get("magnet", {})
    merged = {**of_rotor, **of_stator, **table, "magnet": magnet | table["magnet"]}
    return merged | {name: merged[name] | found for name, found in drawn.items()}
