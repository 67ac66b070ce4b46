"""One slot pitch and one pole, cut from the whole parts and turned to lie about +x."""

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy.optimize import brentq

from faultflux.fem.machines.drawing import Material
from faultflux.fem.machines.tracing.linework import Flaw, arc
from faultflux.fem.machines.tracing.materials import TracedMagnet, labelled
from faultflux.fem.machines.tracing.parts import MENDED, Part
from faultflux.fem.machines.tracing.planar import (
    Shape,
    centroid,
    inside,
    line,
    pieces,
    points_of,
    polygon,
    turned,
    wedge,
)

UNEVEN = 0.02  # of the steel near the gap, that may differ from one pitch to the next
QUARTERS = 4
WIDENING = 0.25  # a slot's width over its depth, beyond that of parallel teeth, from which it is a wedge


class Area(NamedTuple):
    shape: Shape
    keys: dict[str, Any]  # of its faces in a machine's table


class Pitch(NamedTuple):
    in_circle: int  # such pitches
    areas: list[Area]  # later ones cover earlier ones, and all else is air


def _ring(first: float, second: float) -> Shape:
    inner, outer = (polygon(arc(0, radius, 0, 2 * math.pi)[:-1]) for radius in sorted((first, second)))
    return outer - inner


def _refuse_uneven(steel: Shape, band: Shape, count: int, key: str) -> None:
    """`band` is where the steel shapes the field."""
    near = steel & band
    differing = near ^ turned(near, 2 * math.pi / count)
    if differing.area > UNEVEN * max(near.area, band.area / 3):
        raise Flaw(
            f"its steel does not repeat {count} times, as {key} says, or a line has a gap",
            [inside(max(pieces(differing), key=lambda piece: piece.area))],
        )


def _usual_pitch(steel: Shape, first: float, count: int) -> float:
    """The angle of a pitch with the middle amount of steel, so that a bolt hole or keyway is left out."""
    window = wedge(0, 2 * abs(points_of(steel)).max(), math.pi / count)
    angles = first + 2 * math.pi * np.arange(count) / count
    return float(angles[np.argsort([(steel & turned(window, angle)).area for angle in angles])[count // 2]])


def _between(shape: Shape, low: float, high: float, across: complex = 1) -> Shape:
    """The part of it whose places along the direction `across` lie between these."""
    far = 2j * abs(points_of(shape)).max()
    return shape & polygon(across * np.array([low - far, high - far, high + far, low + far]))


def slot_pitch(part: Part, steel: Shape, slots: int, bore: float, back: float) -> Pitch:
    """The slots are the hollows that begin nearest the gap, and are as large as any there."""
    gap_side, away = bore + 0.3 * (back - bore), math.copysign(1, back - bore)
    hollows = [
        each
        for each in pieces(_ring(bore + 10 * MENDED * (back - bore), back) - steel)
        if each.intersects(_ring(bore, gap_side))
    ]
    found = [each for each in hollows if each.area > 0.5 * max(hollow.area for hollow in hollows)]
    if len(found) != slots:
        raise Flaw(f"has {len(found)} slots round the circle, but stator.slots is {slots}", part.loose_ends)
    deepest = away * (away * abs(points_of(found[0]))).max()
    _refuse_uneven(steel, _ring(bore, deepest), slots, "stator.slots")
    angle = _usual_pitch(steel, cmath.phase(centroid(found[0])), slots)
    slot = min(found, key=lambda each: abs(cmath.phase(centroid(each) * cmath.exp(-1j * angle))))
    layers = [turned(face, -angle) for face in _conductors(part, slot, bore)]
    copper = shapely.union_all(layers) if layers else _slot_body(turned(slot, -angle), away, slots)
    low, _, high, _ = copper.bounds
    cut = brentq(lambda x: _between(copper, low - 1, x).area - copper.area / 2, low, high)
    if len(layers) == 2 and abs(centroid(layers[0]).imag) < abs(centroid(layers[0]).real - cut):
        cut = (max(each.bounds[0] for each in layers) + min(each.bounds[2] for each in layers)) / 2
    areas, width = [Area(turned(steel, -angle), {"material": "steel"})], high - low + copper.length
    for ends, is_near in (((low - 1, cut), away > 0), ((cut, high + 1), away < 0)):
        for side in (0, 1):
            shape = _between(_between(copper, *ends), (side - 1) * width, side * width, 1j)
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
    places = np.linspace(low, high, 201)[:: int(away)]
    widths = np.array(
        [(slot & line([complex(x, -slot.length), complex(x, slot.length)])).length for x in places]
    )
    widening = np.diff(widths)[:80] / abs(places[1] - places[0]) - away * 2 * math.tan(math.pi / slots)
    start = places[np.flatnonzero(widening > WIDENING).max(initial=7) + 1]
    return _between(slot, *sorted((start, places[-1] + away)))


def pole_pitch(
    steel: Shape, magnets: Sequence[TracedMagnet], poles: int, surface: float, is_inside: bool
) -> Pitch:
    """A north pole, about the axis along which its magnets drive the most flux."""
    places = np.array([centroid(magnet.shape) for magnet in magnets])
    if len(magnets) % poles:
        raise Flaw(f"has {len(magnets)} magnets round the circle, but rotor.poles is {poles}", places)
    radii = [surface, *abs(points_of([magnet.shape for magnet in magnets])).tolist()]
    _refuse_uneven(steel, _ring(min(radii), max(radii)), poles, "rotor.poles")
    leans = np.array([magnet.direction for magnet in magnets]) * abs(places) / places
    waves = (leans if is_inside else leans.conj()) * np.exp(0.5j * poles * np.angle(places))
    sizes = np.array([magnet.shape.area for magnet in magnets])
    if abs(sizes @ waves**2) < 0.05 * sizes.sum():
        raise Flaw(f"its magnets do not form {poles} poles, as rotor.poles says", places)
    angle = _usual_pitch(steel, cmath.phase(sizes @ waves**2) / poles, poles)
    angle += (
        cmath.phase(sizes @ (waves * _aiding(waves, angle, poles)) * cmath.exp(-0.5j * poles * angle))
        * 2
        / poles
    )
    # A magnet on the border belongs to the pole on its clockwise side.
    in_pitches = np.angle(places * cmath.exp(-1j * angle)) * poles / (2 * math.pi)
    own = [k for k in np.argsort(in_pitches.round(3) + 1e-6 * abs(places)) if -0.49 < in_pitches[k] <= 0.51]
    areas = [Area(turned(steel, -angle), {"material": "steel"})]
    for number, k in enumerate(own):
        north = magnets[k].direction * _aiding(waves, angle, poles)[k] * cmath.exp(-1j * angle)
        areas += _strips(
            TracedMagnet(turned(magnets[k].shape, -angle), north, magnets[k].radial), number, poles
        )
    return Pitch(poles, areas)


def _aiding(waves: np.ndarray, angle: float, poles: int) -> np.ndarray:
    """The sign with which each magnet makes a north pole at this angle."""
    return np.sign((waves * cmath.exp(-0.5j * poles * angle)).real)


def _strips(magnet: TracedMagnet, number: int, poles: int) -> list[Area]:
    """Its quarters from its outer end, in its own pole and in the two that it may reach into."""
    points, middle = points_of(magnet.shape), cmath.phase(centroid(magnet.shape))
    across = 1j * magnet.direction
    places = np.angle(points) if magnet.radial else (points / across).real
    cuts = np.linspace(places.min(), places.max(), QUARTERS + 1) + np.ptp(places) * np.array(
        [-0.1, 0, 0, 0, 0.1]
    )
    first, last = (points[pick(places)] for pick in (np.argmin, np.argmax))
    is_spoke = abs((across * cmath.exp(-1j * middle)).real) > 0.95
    ends_outward = (
        abs(last) > abs(first) if is_spoke else abs(cmath.phase(last)) > abs(cmath.phase(first)) - 1e-3
    )
    areas = []
    for index, (low, high) in enumerate(zip(cuts, cuts[1:])):
        shape, north = _between(magnet.shape, low, high, across), magnet.direction
        if magnet.radial:
            shape = magnet.shape & turned(wedge(0, 2 * abs(points).max(), (high - low) / 2), (low + high) / 2)
            north *= cmath.exp(1j * (cmath.phase(centroid(shape)) - middle))
        keys = {
            "material": "magnet",
            "magnet": number,
            "quarter": QUARTERS - 1 - index if ends_outward else index,
        }
        for pole in (-1, 0, 1):
            turn = 2 * math.pi * pole / poles
            direction = math.degrees(cmath.phase(north * cmath.exp(1j * turn) * (-1) ** pole))
            areas.append(
                Area(
                    turned(shape, turn),
                    keys | {"pole": pole, "direction": direction, "radial": magnet.radial},
                )
            )
    return areas
