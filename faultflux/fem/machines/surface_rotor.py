"""The shape of a rotor whose arc magnets face the gap, with air or steel between them. It may be outside."""

import cmath
import itertools
import math

import numpy as np

from faultflux.fem.machines.drawing import (
    THINNEST,
    Material,
    Region,
    RotorShape,
    Sector,
    Strip,
    ThinPart,
    disc,
    gap_layer,
    given,
    outline,
    require,
    ring_piece,
)
from faultflux.fem.machines.parameters import Machine
from faultflux.units import MM

STRIPS = tuple(Strip(0, quarter) for quarter in (3, 3, 2, 2, 1, 1, 0, 0))  # anticlockwise


def surface_rotor(machine: Machine, radius: float, back: float) -> RotorShape:
    """Half a pole of a rotor with these radii (m) at the gap and away from it."""
    magnet, poles, bore = machine.magnet, machine.rotor.poles, machine.stator.bore_radius * MM
    thickness = given(magnet.thickness, "magnet.thickness") * MM
    yoke = radius + math.copysign(thickness, back - radius)
    half_pole, half_arc = math.pi / poles, math.radians(given(magnet.arc, "magnet.arc")) / 2
    between = (half_pole - half_arc) * min(radius, yoke)
    require(thickness < abs(back - radius) - THINNEST, "magnet.thickness", "leaves the rotor no yoke")
    require(between > -THINNEST, "magnet.arc", f"is more than the pole pitch of {360 / poles:.4g} degrees")
    require(half_arc * radius > len(STRIPS) * THINNEST, "magnet.arc", "is too narrow; give it in degrees")
    half_arc = half_arc if between > THINNEST else half_pole  # or the magnets form a ring
    half = len(STRIPS) // 2
    cuts = np.linspace(0, half_arc, half + 1).tolist()
    corners = cuts + [half_pole] * (half_arc < half_pole)

    *on_yoke, last = (yoke * cmath.exp(1j * angle) for angle in corners)
    steel = outline(*((point, 0j) for point in on_yoke), last, (back / yoke * last, 0j), back)
    regions = [Region(Material.STEEL, steel)] + [disc(back, 0, half_pole)] * (back < radius)
    if half_arc < half_pole:
        filling = Material.STEEL if magnet.shape == "inset" else Material.AIR
        regions.append(Region(filling, ring_piece(yoke, radius, half_arc, half_pole)))
    is_radial = magnet.magnetisation != "parallel"
    for strip, (start, end) in enumerate(itertools.pairwise(cuts)):
        north, number = cmath.exp(0.5j * (start + end) * is_radial), (half + strip, half - 1 - strip)
        regions.append(
            Region(Material.MAGNET, ring_piece(yoke, radius, start, end), number, north, is_radial)
        )
    sliding, gap = (radius + bore) / 2, abs(bore - radius)
    regions.append(gap_layer(radius, sliding, *corners))
    details = ((radius * cmath.exp(1j * half_arc), gap),)
    thin_parts = (
        ThinPart("rotor.air_gap", "the air gap", radius),
        ThinPart("magnet.thickness", "the yoke", back),
    )
    return RotorShape(Sector(poles, tuple(regions), details, thin_parts), STRIPS, sliding, gap / 2)
