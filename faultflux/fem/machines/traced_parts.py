"""The shapes of a stator and a rotor that were traced from a drawing, each one whole pitch."""

import cmath
import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from faultflux.fem.machines.drawing import (
    QUARTERS,
    SAME_POINT,
    Edge,
    Material,
    Region,
    RotorShape,
    Sector,
    Strip,
    ThinPart,
    as_columns,
    distinct_edges,
    given,
    region_of,
)
from faultflux.fem.machines.parameters import Face, Machine
from faultflux.fem.machines.winding import has_stacked_layers
from faultflux.units import MM

WIDEST_NECK = 4  # gaps; wider steel needs no elements of its own
DETAIL = 1.5  # an element's size at a neck of steel over its width, and at a corner of the gap over the gap
SAMPLES = 4  # along an outline, in the length of a gap


def traced_stator(machine: Machine, sliding_radius: float, back_radius: float) -> Sector:
    faces = given(machine.stator.faces, "stator.drawing")
    sides = [face.quarter // 2 if has_stacked_layers(machine) else face.quarter % 2 for face in faces]
    return _sector(machine, faces, sides, machine.stator.slots, machine.stator.bore_radius * MM)


def traced_rotor(machine: Machine, radius: float, back: float) -> RotorShape:
    faces, gap = given(machine.rotor.faces, "rotor.drawing"), machine.rotor.air_gap * MM
    magnets = 1 + max(face.magnet for face in faces)
    strips = tuple(Strip(magnet, quarter) for magnet in range(magnets) for quarter in range(QUARTERS))
    numbers = [face.pole * len(strips) + face.magnet * QUARTERS + face.quarter for face in faces]
    sliding = (radius + machine.stator.bore_radius * MM) / 2
    return RotorShape(_sector(machine, faces, numbers, machine.rotor.poles, radius), strips, sliding, gap / 2)


def _sector(
    machine: Machine, faces: Sequence[Face], numbers: Sequence[int], count: int, surface: float
) -> Sector:
    regions, gap = tuple(map(_region, faces, numbers)), machine.rotor.air_gap * MM
    edges = distinct_edges(regions)
    tips = [
        end for edge in edges for end in edge[:2] if not edge.sweep and abs(abs(end) - surface) < SAME_POINT
    ]
    details = [(tip, DETAIL * gap) for tip in tips] + _necks(regions, edges, count, gap)
    return Sector(
        count, regions, tuple(details), (ThinPart("drawing", "a thin part", surface),), mirrored=False
    )


def _region(face: Face, number: int) -> Region:
    points = [complex(x, y) * MM for x, y, _ in face.corners]
    edges = map(Edge, points, points[1:] + points[:1], [math.radians(sweep) for *_, sweep in face.corners])
    north = cmath.exp(1j * math.radians(face.direction)) * (face.material == "magnet")
    return Region(Material[face.material.upper()], tuple(edges), (number, number), north, face.radial)


def _necks(
    regions: Sequence[Region], edges: Sequence[Edge], count: int, gap: float
) -> list[tuple[complex, float]]:
    """Places where steel is narrow, as in a bridge, with an element size for each. There it saturates."""
    sides = [
        edge.at(np.linspace(0, 1, 2 + int(SAMPLES * abs(edge.end - edge.start) / gap))) for edge in edges
    ]
    sides = [side for side in sides if abs(abs(np.angle(side[abs(side) > 0])) - math.pi / count).max() > 1e-9]
    points = np.concatenate(sides)
    tree = KDTree(as_columns(points))
    pairs = tree.query_pairs(WIDEST_NECK * gap, output_type="ndarray")
    first, second = points[pairs.T]
    middles, widths = (first + second) / 2, abs(first - second)
    clearance = tree.query(as_columns(middles))[0]
    across = np.flatnonzero((clearance > 0.497 * widths) & (widths > 1.5 * gap / SAMPLES))
    is_steel = np.array([region.material == Material.STEEL for region in regions] + [False])
    necks: list[tuple[complex, float]] = []
    for k in sorted(across[is_steel[region_of(middles[across], regions)]], key=widths.__getitem__):
        if all(abs(middles[k] - place) > size for place, size in necks):
            necks.append((complex(middles[k]), DETAIL * float(widths[k])))
    return necks
