"""One pitch of a part, turned to lie about +x, which stands for all the others."""

import math
from typing import Any, NamedTuple

import numpy as np

from faultflux.fem.machines.tracing.linework import Flaw
from faultflux.fem.machines.tracing.planar import (
    Shape,
    inside,
    pieces,
    points_of,
    turned,
    wedge,
)

UNEVEN = 0.02  # of the steel near the gap, that may differ from one pitch to the next


class Area(NamedTuple):
    shape: Shape
    keys: dict[str, Any]  # of its faces in a machine's table


class Pitch(NamedTuple):
    in_circle: int  # such pitches
    areas: list[Area]  # later ones cover earlier ones, and all else is air


def refuse_uneven(steel: Shape, band: Shape, count: int, key: str) -> None:
    """`band` is where the steel shapes the field."""
    near = steel & band
    differing = near ^ turned(near, 2 * math.pi / count)
    if differing.area > UNEVEN * max(near.area, band.area / 3):
        raise Flaw(
            f"its steel does not repeat {count} times, as {key} says, or a line has a gap",
            [inside(max(pieces(differing), key=lambda piece: piece.area))],
        )


def usual_pitch(steel: Shape, first: float, count: int) -> float:
    """The angle of a pitch with the middle amount of steel, so that a bolt hole or keyway is left out."""
    window = wedge(0, 2 * abs(points_of(steel)).max(), math.pi / count)
    angles = first + 2 * math.pi * np.arange(count) / count
    return float(angles[np.argsort([(steel & turned(window, angle)).area for angle in angles])[count // 2]])
