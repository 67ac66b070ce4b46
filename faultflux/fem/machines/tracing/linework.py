"""What a drawing's file holds, whatever its format."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from faultflux.fem.machines.drawing import Edge, Material

ARC_STEP = math.radians(0.5)  # of the chords that stand for an arc until it is fitted again
MOST_CURVES = 50_000
MOST_BYTES = 50_000_000


class Flaw(ValueError):
    """What cannot be mended, with the places to mark in a picture."""

    def __init__(self, cause: str, places: Iterable[complex] = ()) -> None:
        super().__init__(cause)
        self.places = list(places)


class Curve(NamedTuple):
    points: np.ndarray
    of_magnet: bool = False  # whether it is on a layer of magnets


class Block(NamedTuple):
    """A point that tells the material of the face round it."""

    point: complex
    material: Material
    direction: complex = 0j  # of a magnetisation, either way; 0 leaves it to the magnet's shape


class Linework(NamedTuple):
    curves: Sequence[Curve]
    blocks: Sequence[Block] = ()
    keys: dict[str, Any] | None = None  # of a machine, that the file brings

    @property
    def points(self) -> np.ndarray:
        return np.concatenate([curve.points for curve in self.curves])

    @property
    def radius(self) -> float:
        return float(abs(self.points).max())

    def moved(self, factor: complex = 1, shift: complex = 0, mirrored: bool = False) -> Linework:
        """Mirrored in the x axis, then scaled and turned, then shifted."""

        def turned(points: Any) -> Any:
            return factor * (points.conjugate() if mirrored else points)

        return self._replace(
            curves=[curve._replace(points=turned(curve.points) + shift) for curve in self.curves],
            blocks=[Block(turned(at) + shift, material, turned(way)) for at, material, way in self.blocks],
        )

    def joined(self, *others: Linework) -> Linework:
        return self._replace(
            curves=[curve for each in (self, *others) for curve in each.curves],
            blocks=[block for each in (self, *others) for block in each.blocks],
        )


def along(edge: Edge) -> np.ndarray:
    return edge.at(np.linspace(0, 1, 2 + int(abs(edge.sweep) / ARC_STEP)))


def arc(centre: complex, radius: float, first: float, last: float) -> np.ndarray:
    """From one angle (rad) to another."""
    return centre + radius * np.exp(1j * np.linspace(first, last, 2 + int(abs(last - first) / ARC_STEP)))
