"""A pole of a drawn rotor, with each of its magnets in four strips."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from faultflux.fem.machines.drawing import QUARTERS
from faultflux.fem.machines.tracing.linework import Flaw
from faultflux.fem.machines.tracing.materials import TracedMagnet
from faultflux.fem.machines.tracing.pitches import Area, Pitch, refuse_uneven, usual_pitch
from faultflux.fem.machines.tracing.planar import (
    Shape,
    between,
    centroid,
    points_of,
    ring,
    turned,
    wedge,
)


def pole_pitch(
    steel: Shape, magnets: Sequence[TracedMagnet], poles: int, surface: float, is_inside: bool
) -> Pitch:
    """A north pole, about the axis along which its magnets drive the most flux."""
    places = np.array([centroid(magnet.shape) for magnet in magnets])
    if len(magnets) % poles:
        raise Flaw(f"has {len(magnets)} magnets round the circle, but rotor.poles is {poles}", places)
    radii = [surface, *abs(points_of([magnet.shape for magnet in magnets])).tolist()]
    refuse_uneven(steel, ring(min(radii), max(radii)), poles, "rotor.poles")
    leans = np.array([magnet.direction for magnet in magnets]) * abs(places) / places
    waves = (leans if is_inside else leans.conj()) * np.exp(0.5j * poles * np.angle(places))
    sizes = np.array([magnet.shape.area for magnet in magnets])
    if abs(sizes @ waves**2) < 0.05 * sizes.sum():
        raise Flaw(f"its magnets do not form {poles} poles, as rotor.poles says", places)
    angle = usual_pitch(steel, cmath.phase(sizes @ waves**2) / poles, poles)
    signs = np.sign((waves * cmath.exp(-0.5j * poles * angle)).real)  # that make a north pole there
    angle += cmath.phase(sizes @ (waves * signs) * cmath.exp(-0.5j * poles * angle)) * 2 / poles
    # A magnet on the border belongs to the pole on its clockwise side.
    in_pitches = np.angle(places * cmath.exp(-1j * angle)) * poles / (2 * math.pi)
    own = [k for k in np.argsort(in_pitches.round(3) + 1e-6 * abs(places)) if -0.49 < in_pitches[k] <= 0.51]
    areas = [Area(turned(steel, -angle), {"material": "steel"})]
    for number, k in enumerate(own):
        north = magnets[k].direction * signs[k] * cmath.exp(-1j * angle)
        magnet = TracedMagnet(turned(magnets[k].shape, -angle), north, magnets[k].radial)
        areas += _strips(magnet, number, poles)
    return Pitch(poles, areas)


def _strips(magnet: TracedMagnet, number: int, poles: int) -> list[Area]:
    """Its quarters from its outer end, in its own pole and in the two that it may reach into."""
    points, middle = points_of(magnet.shape), cmath.phase(centroid(magnet.shape))
    across = 1j * magnet.direction
    places = np.angle(points) if magnet.radial else (points / across).real
    cuts = np.linspace(places.min(), places.max(), QUARTERS + 1)
    cuts[[0, -1]] += np.ptp(places) * np.array([-0.1, 0.1])
    first, last = (points[pick(places)] for pick in (np.argmin, np.argmax))
    is_spoke = abs((across * cmath.exp(-1j * middle)).real) > 0.95
    outwards = abs(last) - abs(first) if is_spoke else abs(cmath.phase(last)) - abs(cmath.phase(first)) + 1e-3
    areas = []
    for index, (low, high) in enumerate(zip(cuts, cuts[1:])):
        shape, north = between(magnet.shape, low, high, across), magnet.direction
        if magnet.radial:
            shape = magnet.shape & turned(wedge(0, 2 * abs(points).max(), (high - low) / 2), (low + high) / 2)
            north *= cmath.exp(1j * (cmath.phase(centroid(shape)) - middle))
        quarter = QUARTERS - 1 - index if outwards > 0 else index
        keys = {"material": "magnet", "magnet": number, "quarter": quarter, "radial": magnet.radial}
        for pole in (-1, 0, 1):
            turn = 2 * math.pi * pole / poles
            direction = math.degrees(cmath.phase(north * cmath.exp(1j * turn) * (-1) ** pole))
            areas.append(Area(turned(shape, turn), keys | {"pole": pole, "direction": direction}))
    return areas
