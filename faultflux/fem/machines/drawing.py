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
    """The y >= 0 half of one slot pitch or pole pitch, centred on +x. Later regions cover earlier ones."""

    count: int  # pitches in the circle
    regions: tuple[Region, ...]
    details: tuple[tuple[complex, float], ...] = ()  # (point, element size in m) where the field changes fast
    thin_parts: tuple[ThinPart, ...] = ()

    def nearly_touching(self, point: complex) -> InputError:
        """The refusal of a place that cannot be meshed, by the part that lies there."""
        part = min(self.thin_parts, key=lambda part: abs(abs(point - part.centre) - part.radius))
        return InputError(
            f"{part.key}: two outlines nearly touch at {part.name}, {abs(point) / MM:.4g} mm from the axis; "
            "leave more room there"
        )


@dataclass(frozen=True)
class Drawing:
    stator: Sector  # with the gap
    rotor: Sector
    rotor_radius: float  # m
    bore_radius: float  # m
    outer_radius: float  # m
    bridge: float  # m, the least steel under the rotor's surface
    strips: int  # pieces of magnet in one pole, numbered anticlockwise

    @property
    def gap(self) -> float:
        return self.bore_radius - self.rotor_radius


def require(holds: bool, key: str, cause: str) -> None:
    """Refuse a shape that cannot be drawn, by the machine's key that is to blame."""
    if not holds:
        raise ValueError(f"{key}: {cause}")


def outline(*corners: complex | tuple[complex, complex]) -> tuple[Edge, ...]:
    """A closed outline. A corner given as (point, centre) is left along an arc about that centre."""
    points = [corner[0] if isinstance(corner, tuple) else corner for corner in corners]
    edges = []
    for corner, start, end in zip(corners, points, points[1:] + points[:1]):
        sweep = cmath.phase((end - corner[1]) / (start - corner[1])) if isinstance(corner, tuple) else 0.0
        if abs(end - start) > SAME_POINT:
            edges.append(Edge(complex(start), complex(end), sweep))
    return tuple(edges)


def distinct_edges(regions: Iterable[Region]) -> list[Edge]:
    """Every edge once, with straight ones cut where a corner lies on them."""
    edges = [edge for region in regions for edge in region.outline]
    corners = np.array([edge.start for edge in edges])
    pieces = []
    for edge in edges:
        local = (corners - edge.start) / (edge.end - edge.start)
        tolerance = SAME_POINT / abs(edge.end - edge.start)
        inside = (abs(local.imag) < tolerance) & (abs(local.real - 0.5) < 0.5 - tolerance) & (not edge.sweep)
        stops = [edge.start, *corners[inside][np.argsort(local.real[inside])], edge.end]
        pieces += [Edge(a, b, edge.sweep) for a, b in zip(stops, stops[1:]) if abs(b - a) > SAME_POINT]
    middles = np.array([piece.at(np.array(0.5)) for piece in pieces])
    return [piece for k, piece in enumerate(pieces) if not np.any(abs(middles[:k] - middles[k]) < SAME_POINT)]
