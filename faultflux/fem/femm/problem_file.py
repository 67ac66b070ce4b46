"""A machine at one operating point as a FEMM problem file (format 4.0), from the mesher's own drawing.

Lengths are written in mm. The rotor's blocks are group 1, so that its stress tensor can be integrated.
"""

import cmath
import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from faultflux.fem.field.material import stacked_table
from faultflux.fem.field.model import FieldPoint
from faultflux.fem.field.triangulate import merge_points, triangulate
from faultflux.fem.machines.drawing import SAME_POINT, Drawing, Edge, Material, Region, Sector, distinct_edges
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.units import MM, MU_0

ROTOR_GROUP = 1
GAP_ELEMENT, BODY_ELEMENT = 0.55, 0.016  # in gaps, and of the outer radius


class FemmCircuit(NamedTuple):
    """One of FEMM's series circuits. No two share a block."""

    name: str
    current: float  # A
    conductors: np.ndarray  # (coil sides,)


class _Label(NamedTuple):
    point: complex
    material: Material
    sources: list[int]  # the coil sides or the strip
    magnetisation: complex
    group: int


def copper_blocks(machine: Machine) -> np.ndarray:
    """(blocks, coil sides): 1 where a block of the file holds the side. One layer fills its slot."""
    return np.repeat(
        np.eye(machine.stator.slots * machine.winding.layers), 2 // machine.winding.layers, axis=1
    )


def _halves_differ(region: Region, machine: Machine) -> bool:
    split = region.material == Material.MAGNET or machine.winding.layers == 2
    return split and region.number[0] != region.number[1]


def _on_ray(edge: Edge, angle: float) -> bool:
    return all(abs((end * cmath.exp(-1j * angle)).imag) < SAME_POINT for end in edge[:2]) and not edge.sweep


def _is_ring(region: Region, sector: Sector) -> bool:
    """Whether it is one block all round the machine, as a yoke or the shaft is."""
    is_whole = region.material == Material.STEEL or region.outline[0].start == 0
    return is_whole and all(
        any(_on_ray(edge, ray) for edge in region.outline) for ray in (0, math.pi / sector.count)
    )


def _edges(machine: Machine, sector: Sector, turn: complex, shift: complex) -> Iterator[Edge]:
    """The outlines round the whole circle. A sector's borders are drawn only where they part two blocks."""
    solid = [region for region in sector.regions if region.material != Material.GAP]
    border = math.pi / sector.count
    if not sector.mirrored:
        for edge in _whole_pitch_edges(machine, solid, border):
            yield from _round_the_circle([edge], sector, turn, shift)
        return
    parted = {
        0.0: [region for region in solid if _halves_differ(region, machine)],
        border: [region for region in solid if not _is_ring(region, sector)],
    }
    middles = {
        ray: np.array([edge.at(np.array(0.5)) for edge in distinct_edges(regions)] if regions else [])
        for ray, regions in parted.items()
    }
    for edge in distinct_edges(solid):
        rays = [ray for ray in middles if _on_ray(edge, ray)]
        if rays and all(abs(middles[rays[0]] - edge.at(np.array(0.5))) > SAME_POINT):
            continue
        mirrored = Edge(edge.start.conjugate(), edge.end.conjugate(), -edge.sweep)
        yield from _round_the_circle([edge] if rays else [edge, mirrored], sector, turn, shift)


def _whole_pitch_edges(machine: Machine, solid: Sequence[Region], border: float) -> list[Edge]:
    """All but those within one block of copper, and those that the next pitch draws."""
    within = []
    for sides in _copper_sides(machine):
        block = [each for each in solid if each.material == Material.COPPER and each.number[0] in sides]
        middles = np.array([edge.at(np.array(0.5)) for region in block for edge in region.outline])
        within += [middle for middle in middles if (abs(middles - middle) < SAME_POINT).sum() > 1]
    return [
        edge
        for edge in distinct_edges(solid)
        if not (_on_ray(edge, -border) and (edge.start + edge.end).imag < 0)
        and all(abs(middle - edge.at(np.array(0.5))) > SAME_POINT for middle in within)
    ]


def _copper_sides(machine: Machine) -> list[list[int]]:
    """Those of each block in a slot."""
    return [[0], [1]] if machine.winding.layers == 2 else [[0, 1]]


def _round_the_circle(edges: Sequence[Edge], sector: Sector, turn: complex, shift: complex) -> Iterator[Edge]:
    for pitch in turn * np.exp(2j * math.pi * np.arange(sector.count) / sector.count):
        for start, end, sweep in edges:
            ends = start * pitch + shift, end * pitch + shift
            yield Edge(*ends, sweep) if sweep >= 0 else Edge(ends[1], ends[0], -sweep)


def _labels(
    machine: Machine, drawing: Drawing, sector: Sector, turn: complex, shift: complex
) -> Iterator[_Label]:
    patch, is_rotor = triangulate(drawing, sector, 1.0), sector is drawing.rotor
    first, second, third = patch.nodes[:, :3].T
    area = abs(((second - first).conj() * (third - first)).imag)
    each = len(drawing.strips) if is_rotor else 2
    for index, half, numbers, pitches in _blocks(machine, sector):
        region, inside = (
            sector.regions[index],
            patch.nodes[np.argmax(area * (patch.region == index)), 3:].mean(),
        )
        point, direction = (z.conjugate() if half else z for z in (inside, region.magnetisation))
        for pitch in range(pitches):
            place = turn * cmath.exp(2j * math.pi * pitch / sector.count)
            sources = [(pitch * each + number) % (sector.count * each) for number in numbers]
            north = direction * place * (-1) ** pitch
            yield _Label(point * place + shift, region.material, sources, north, ROTOR_GROUP * is_rotor)


def _blocks(machine: Machine, sector: Sector) -> Iterator[tuple[int, int, Collection[int], int]]:
    """For each block: a region in it, 1 if that is mirrored, its sources, and in how many pitches it is."""
    unlabelled = _copper_sides(machine)
    for index, region in enumerate(sector.regions):
        if region.material == Material.GAP:
            continue
        if not sector.mirrored and region.material == Material.COPPER:
            for sides in [sides for sides in unlabelled if region.number[0] in sides]:
                unlabelled.remove(sides)
                yield index, 0, sides, sector.count
        elif not sector.mirrored:
            yield index, 0, region.number[:1], sector.count
        elif any(_on_ray(edge, 0.0) for edge in region.outline) and not _halves_differ(region, machine):
            yield index, 0, set(region.number), 1 if _is_ring(region, sector) else sector.count
        else:
            yield from ((index, half, [region.number[half]], sector.count) for half in (0, 1))


def _properties(kind: str, entries: Sequence[dict[str, object]]) -> list[str]:
    lines = [f"[{kind}Props] = {len(entries)}"]
    for entry in entries:
        lines += [
            f"  <Begin{kind}>",
            *(f"    <{key}> = {value}" for key, value in entry.items()),
            f"  <End{kind}>",
        ]
    return lines


def _material(
    name: str, permeability: float = 1.0, coercivity: float = 0.0, curve: str = "0"
) -> dict[str, object]:
    linear = {"BlockName": f'"{name}"', "Mu_x": permeability, "Mu_y": permeability, "H_c": coercivity}
    return linear | {"LamType": 0, "LamFill": 1, "BHPoints": curve}


def _table(name: str, rows: Sequence[Sequence[float]]) -> list[str]:
    return [f"[Num{name}] = {len(rows)}", *("\t".join(f"{value:.15g}" for value in row) for row in rows)]


def femm_problem(
    machine: Machine, point: FieldPoint, windings: Sequence[FemmCircuit], mesh_size: float = 1.0
) -> str:
    """The file's text. The currents are the windings'; those of `point` are not used."""
    drawing, offset = draw(machine), point.offset * draw(machine).gap
    parts = [
        (drawing.stator, cmath.exp(1j * lay_out(machine).first_slot), 0j),
        (drawing.rotor, cmath.exp(1j * point.angle), offset),
    ]
    edges = [edge for part in parts for edge in _edges(machine, *part)]
    labels = [label for part in parts for label in _labels(machine, drawing, *part)]
    widest = (1 if machine.has_outer_rotor else -1) * cmath.exp(1j * (cmath.phase(offset) + 1e-3))
    labels.append(_Label(widest * (drawing.bore_radius + drawing.rotor_radius) / 2, Material.GAP, [], 0j, 0))
    fine, coarse = GAP_ELEMENT * drawing.gap * mesh_size, BODY_ELEMENT * drawing.outer_radius * mesh_size

    magnet, levels = machine.magnet, sorted(set(point.strengths.tolist()), reverse=True)
    b, h = stacked_table(machine)
    curve = str(len(b)) + "".join(f"\n      {flux:.15g}\t{field:.15g}" for flux, field in zip(b, h))
    materials = [_material(name.lower()) for name in ("air", "gap")]
    materials += [_material("laminated steel", b[1] / h[1] / MU_0, curve=curve), _material("copper")]
    for level in levels:
        coercivity = level * magnet.remanence / (magnet.permeability * MU_0)
        materials.append(_material(f"magnet at {100 * level:.10g} %", magnet.permeability, coercivity))

    points, ends = merge_points(np.array([edge[:2] for edge in edges]))
    segments, arcs = [], []
    for edge, (start, end) in zip(edges, ends):
        if not edge.sweep:
            segments.append((start, end, -1, 0, 0, 0))
            continue
        radius = abs(edge.end - edge.start) / (2 * math.sin(edge.sweep / 2))
        near_gap = abs(radius - drawing.bore_radius) < drawing.outer_radius / 20
        step = min(math.degrees((fine if near_gap else coarse) / radius), 10 * mesh_size)
        outermost = abs(radius - drawing.outer_radius) < 1e-6
        arcs.append((start, end, math.degrees(edge.sweep), step, int(outermost), 0, 0))
    blocks = []
    for label in labels:
        kind, circuit, turns = int(label.material), 0, 1.0
        if label.material == Material.MAGNET:
            kind += levels.index(point.strengths[label.sources[0]])
        for number, winding in enumerate(windings if label.material == Material.COPPER else [], 1):
            if winding.conductors[label.sources].any():
                circuit, turns = number, winding.conductors[label.sources].sum()
        size = fine if label.material == Material.GAP else coarse
        direction = math.degrees(cmath.phase(label.magnetisation))
        place = label.point / MM
        blocks.append(
            (place.real, place.imag, kind + 1, size / MM, circuit, direction, label.group, turns, 0)
        )

    header = {"Format": "4.0", "Frequency": 0, "Precision": 1e-8, "MinAngle": 30, "DoSmartMesh": 0}
    header |= {"Depth": machine.stack_length, "LengthUnits": "millimeters", "ProblemType": "planar"}
    header |= {
        "Coordinates": "cartesian",
        "ACSolver": 0,
        "Comment": '"Written by faultflux"',
        "PointProps": 0,
    }
    circuits = [{"CircuitName": f'"{w.name}"', "TotalAmps_re": w.current, "CircuitType": 1} for w in windings]
    lines = [f"[{key}] = {value}" for key, value in header.items()]
    lines += _properties("Bdry", [{"BdryName": '"no flux"', "BdryType": 0, "A_0": 0}])
    lines += _properties("Block", materials) + _properties("Circuit", circuits)
    lines += _table("Points", [(z.real / MM, z.imag / MM, 0, 0) for z in points])
    lines += _table("Segments", segments) + _table("ArcSegments", arcs) + _table("Holes", [])
    return "\n".join([*lines, *_table("BlockLabels", blocks), ""])
