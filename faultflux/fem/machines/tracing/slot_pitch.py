"""A slot pitch of a drawn stator, with its conductors in four quarters."""

import cmath
import math

import numpy as np
import shapely
from scipy.optimize import brentq

from faultflux.fem.machines.drawing import Material
from faultflux.fem.machines.tracing.linework import Flaw
from faultflux.fem.machines.tracing.materials import labelled
from faultflux.fem.machines.tracing.parts import MENDED, Part
from faultflux.fem.machines.tracing.pitches import Area, Pitch, refuse_uneven, usual_pitch
from faultflux.fem.machines.tracing.planar import (
    Shape,
    between,
    centroid,
    line,
    pieces,
    points_of,
    ring,
    turned,
)

WIDENING = 0.25  # a slot's width over its depth, beyond that of parallel teeth, from which it is a wedge
DEPTHS = 200  # at which a slot's width is taken
MOUTH = 8, 80  # the least and the most of those that hold no conductors


def slot_pitch(part: Part, steel: Shape, slots: int, bore: float, back: float) -> Pitch:
    """The slots are the hollows that begin nearest the gap, and are as large as any there."""
    gap_side, away = bore + 0.3 * (back - bore), math.copysign(1, back - bore)
    hollows = [
        each
        for each in pieces(ring(bore + 10 * MENDED * (back - bore), back) - steel)
        if each.intersects(ring(bore, gap_side))
    ]
    found = [each for each in hollows if each.area > 0.5 * max(hollow.area for hollow in hollows)]
    if len(found) != slots:
        raise Flaw(f"has {len(found)} slots round the circle, but stator.slots is {slots}", part.loose_ends)
    deepest = away * (away * abs(points_of(found[0]))).max()
    refuse_uneven(steel, ring(bore, deepest), slots, "stator.slots")
    angle = usual_pitch(steel, cmath.phase(centroid(found[0])), slots)
    slot = min(found, key=lambda each: abs(cmath.phase(centroid(each) * cmath.exp(-1j * angle))))
    layers = [turned(face, -angle) for face in _conductors(part, slot, bore)]
    copper = shapely.union_all(layers) if layers else _slot_body(turned(slot, -angle), away, slots)
    low, _, high, _ = copper.bounds
    cut = brentq(lambda x: between(copper, low - 1, x).area - copper.area / 2, low, high)
    if len(layers) == 2 and abs(centroid(layers[0]).imag) < abs(centroid(layers[0]).real - cut):
        cut = (max(each.bounds[0] for each in layers) + min(each.bounds[2] for each in layers)) / 2
    areas, width = [Area(turned(steel, -angle), {"material": "steel"})], high - low + copper.length
    for ends, is_near in (((low - 1, cut), away > 0), ((cut, high + 1), away < 0)):
        for side in (0, 1):
            shape = between(between(copper, *ends), (side - 1) * width, side * width, 1j)
            areas.append(Area(shape, {"material": "copper", "quarter": 2 * is_near + side}))
    return Pitch(slots, areas)


def _conductors(part: Part, slot: Shape, bore: float) -> list[Shape]:
    """The faces of a slot that are labelled as copper, or else its large ones that do not reach the bore."""
    within = [face for face in part.faces if face.intersects(slot) and (face & slot).area > 0.9 * face.area]
    if copper := labelled(part._replace(faces=within), Material.COPPER):
        return copper
    closed = [face for face in within if abs(abs(points_of(face)) - bore).min() > MENDED * bore]
    large = [face for face in closed if face.area > 0.2 * slot.area]
    return large if sum(face.area for face in large) > 0.5 * slot.area else []


def _slot_body(slot: Shape, away: float, slots: int) -> Shape:
    """Without a line across its neck, the conductors begin where a slot stops widening fast."""
    low, _, high, _ = slot.bounds
    places = np.linspace(low, high, DEPTHS + 1)[:: int(away)]
    widths = np.array(
        [(slot & line([complex(x, -slot.length), complex(x, slot.length)])).length for x in places]
    )
    widening = np.diff(widths)[: MOUTH[1]] / abs(places[1] - places[0]) - away * 2 * math.tan(math.pi / slots)
    start = places[np.flatnonzero(widening > WIDENING).max(initial=MOUTH[0] - 1) + 1]
    return between(slot, *sorted((start, places[-1] + away)))
