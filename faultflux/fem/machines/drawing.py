"""A cross-section as outlines, shared by the mesher and the FEMM file. Points are complex numbers, in m."""

import cmath
import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from faultflux.errors import InputError
from faultflux.units import MM

SAME_POINT = 1e-9  # m
THINNEST = 2e-5  # m, of any steel or air that the mesh must resolve
QUARTERS = 4  # of a magnet's length, each of which can be weakened by itself
ARC_STEP = 0.005  # rad, of the chords that stand for an arc when points are placed in regions


class Material(IntEnum):
    AIR = 0
    GAP = 1
    STEEL = 2
    COPPER = 3
    MAGNET = 4


class Edge(NamedTuple):
    start: complex
    end: complex
    sweep: float = 0.0  # rad, anticlockwise, of an arc; 0 for a straight line

    def at(self, share: np.ndarray) -> np.ndarray:
        """The points at these shares of the way along."""
        along = np.expm1(1j * self.sweep * share) / np.expm1(1j * self.sweep) if self.sweep else share
        return self.start + (self.end - self.start) * along


class Region(NamedTuple):
    material: Material
    outline: tuple[Edge, ...]
    number: tuple[int, int] = (0, 0)  # of a coil side in its slot or a strip in its pole: here, and mirrored
    magnetisation: complex = 0j  # unit vector, in a north pole
    radial: bool = False  # then `magnetisation` holds at its middle, and turns with the angle

    def contains(self, points: np.ndarray) -> np.ndarray:
        corners = np.concatenate(
            [edge.at(np.linspace(0, 1, 2 + int(abs(edge.sweep) / ARC_STEP))) for edge in self.outline]
        )
        rays = corners - points[:, None]
        return np.abs(np.angle(rays[:, 1:] * rays[:, :-1].conj()).sum(axis=1)) > math.pi


class ThinPart(NamedTuple):
    """What lies along a circle of the drawing, where another outline can come too close to be meshed."""

    key: str  # that widens it
    name: str
    radius: float  # m
    centre: complex = 0j


@dataclass(frozen=True)
class Sector:
    """One slot pitch or pole pitch, centred on +x, or its y >= 0 half. Later regions cover earlier ones."""

    count: int  # pitches in the circle
    regions: tuple[Region, ...]
    details: tuple[tuple[complex, float], ...] = ()  # (point, element size in m) where the field changes fast
    thin_parts: tuple[ThinPart, ...] = ()
    mirrored: bool = True  # whether it is that half

    def nearly_touching(self, point: complex) -> InputError:
        """The refusal of a place that cannot be meshed, by the part that lies there."""
        part = min(self.thin_parts, key=lambda part: abs(abs(point - part.centre) - part.radius))
        return InputError(
            f"{part.key}: two outlines nearly touch at {part.name}, {abs(point) / MM:.4g} mm from the axis; "
            "leave more room there"
        )


class Strip(NamedTuple):
    """A piece of magnet that can be weakened by itself."""

    magnet: int  # of those in its pole, from 0
    quarter: int  # of that magnet's length, from its outer end


class RotorShape(NamedTuple):
    sector: Sector
    strips: tuple[Strip, ...]  # of one pole, by their numbers
    sliding_radius: float  # m: its surface if that is one plain circle, or else the middle of the gap
    skin: float  # m, the least steel or air under the sliding circle


@dataclass(frozen=True)
class Drawing:
    """Radii are in m. The stator has the gap as far as the sliding circle, and the rotor any rest of it."""

    stator: Sector
    rotor: Sector
    strips: tuple[Strip, ...]
    sliding_radius: float
    skin: float
    rotor_radius: float  # at the gap
    bore_radius: float  # the stator's, at the gap
    stator_back: float  # away from the gap
    rotor_back: float

    @property
    def gap(self) -> float:
        return abs(self.bore_radius - self.rotor_radius)

    @property
    def outer_radius(self) -> float:
        return max(self.stator_back, self.rotor_back)

    @property
    def magnets_in_pole(self) -> int:
        return 1 + max(strip.magnet for strip in self.strips)

    def across_gap(self, points: np.ndarray) -> np.ndarray:
        """0 at the stator's surface, and 1 at the rotor's."""
        return (self.bore_radius - abs(points)) / (self.bore_radius - self.rotor_radius)


def require(holds: bool, key: str, cause: str) -> None:
    """Refuse a shape that cannot be drawn, by the machine's key that is to blame."""
    if not holds:
        raise ValueError(f"{key}: {cause}")


def given[Value](value: Value | None, key: str) -> Value:
    """A key that this shape needs."""
    if value is None:
        raise ValueError(f"{key}: is required")
    return value


def ring_piece(first: float, second: float, *angles: float) -> tuple[Edge, ...]:
    """Between two radii, from the first of these angles (rad) to the last. Its arcs have a corner at each."""
    turns = [cmath.exp(1j * angle) for angle in angles]
    there, back = ([radius * turn for turn in way] for radius, way in ((first, turns), (second, turns[::-1])))
    return outline(
        *((point, 0j) for point in there[:-1]), there[-1], *((point, 0j) for point in back[:-1]), back[-1]
    )


def disc(radius: float, *angles: float) -> Region:
    """The air of a shaft or hub, from the first of these angles (rad) to the last."""
    *starts, end = (radius * cmath.exp(1j * angle) for angle in angles)
    return Region(Material.AIR, outline(0j, *((point, 0j) for point in starts), end))


def gap_layer(surface: float, sliding: float, *angles: float) -> Region:
    """The rotor's share of the gap. Its surface has a corner at each of these angles (rad)."""
    *starts, end = (surface * cmath.exp(1j * angle) for angle in angles)
    arcs = [(point, 0j) for point in starts]
    return Region(Material.GAP, outline(*arcs, end, (sliding / surface * end, 0j), sliding))


def outline(*corners: complex | tuple[complex, complex]) -> tuple[Edge, ...]:
    """A closed outline. A corner given as (point, centre) is left along an arc about that centre."""
    points = [corner[0] if isinstance(corner, tuple) else corner for corner in corners]
    edges = []
    for corner, start, end in zip(corners, points, points[1:] + points[:1]):
        sweep = cmath.phase((end - corner[1]) / (start - corner[1])) if isinstance(corner, tuple) else 0.0
        if abs(end - start) > SAME_POINT:
            edges.append(Edge(complex(start), complex(end), sweep))
    return tuple(edges)


def as_columns(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def circumcentre(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Of each triangle with the corners 0, u and v."""
    return (abs(u) ** 2 * v - abs(v) ** 2 * u) / (2j * (u.conj() * v).imag)


def region_of(points: np.ndarray, regions: Iterable[Region]) -> np.ndarray:
    """The topmost region at each point; -1 outside."""
    found = np.full(len(points), -1)
    for index, region in enumerate(regions):
        found[region.contains(points)] = index
    return found


def distinct_edges(regions: Iterable[Region], cuts: Iterable[complex] = ()) -> list[Edge]:
    """Every edge once, with straight ones cut where a corner or one of `cuts` lies on them."""
    edges = [edge for region in regions for edge in region.outline]
    corners = np.array([*(edge.start for edge in edges), *cuts])
    pieces = []
    for edge in edges:
        local = (corners - edge.start) / (edge.end - edge.start)
        tolerance = SAME_POINT / abs(edge.end - edge.start)
        inside = (abs(local.imag) < tolerance) & (abs(local.real - 0.5) < 0.5 - tolerance) & (not edge.sweep)
        stops = [edge.start, *corners[inside][np.argsort(local.real[inside])], edge.end]
        pieces += [Edge(a, b, edge.sweep) for a, b in zip(stops, stops[1:]) if abs(b - a) > SAME_POINT]
    middles = np.array([piece.at(np.array(0.5)) for piece in pieces])
    return [piece for k, piece in enumerate(pieces) if not np.any(abs(middles[:k] - middles[k]) < SAME_POINT)]
