"""The shape of a rotor with a magnet along each q axis, in a parallel slot between two pole pieces.

A slot is open to the shaft, which is not magnetic, and to the gap unless it has a bridge. Each magnet belongs
to the pole on its clockwise side.
"""

import cmath
import math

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
)
from faultflux.fem.machines.parameters import Machine
from faultflux.units import MM

STRIPS = tuple(Strip(0, quarter) for quarter in (3, 2, 1, 0))  # outward


def spoke_rotor(machine: Machine, radius: float, shaft: float) -> RotorShape:
    """Half a pole of a rotor with these outer and inner radii (m)."""
    magnet, poles, bridge = machine.magnet, machine.rotor.poles, (machine.rotor.bridge or 0) * MM
    thickness = given(magnet.thickness, "magnet.thickness") * MM
    q_axis, side, mouth = cmath.exp(1j * math.pi / poles), thickness / 2, radius - bridge
    outer = radius - given(magnet.depth, "magnet.depth") * MM
    inner = outer - given(magnet.length, "magnet.length") * MM
    require(
        side < shaft * q_axis.imag - THINNEST, "magnet.thickness", "the magnets meet at rotor.inner_radius"
    )
    require(
        inner > shaft + THINNEST, "magnet.length", "with magnet.depth, the magnet reaches rotor.inner_radius"
    )
    require(
        math.hypot(outer, side) < mouth - THINNEST,
        "magnet.depth",
        "the magnet's corner cuts the rotor's surface or bridge",
    )

    def on_side(distance: float) -> complex:
        return complex(distance, -side) * q_axis

    foot, lip = (on_side(math.sqrt(each**2 - side**2)) for each in (shaft, mouth))
    over_slot = [(lip, 0j), mouth * q_axis, (radius * q_axis, 0j)] if bridge else [(lip, 0j)]
    regions = [
        Region(Material.STEEL, outline((shaft, 0j), foot, *over_slot, radius)),
        disc(shaft, 0, cmath.phase(foot), cmath.phase(q_axis)),
        Region(Material.AIR, outline((foot, 0j), shaft * q_axis, inner * q_axis, on_side(inner))),
        Region(Material.AIR, outline(on_side(outer), outer * q_axis, (mouth * q_axis, 0j), lip)),
    ]
    step = (outer - inner) / len(STRIPS)
    for strip in range(len(STRIPS)):
        near, far = inner + strip * step, inner + (strip + 1) * step
        corners = outline(near * q_axis, far * q_axis, on_side(far), on_side(near))
        regions.append(Region(Material.MAGNET, corners, (strip, strip - len(STRIPS)), -1j * q_axis))
    gap = machine.rotor.air_gap * MM
    sliding, skin = (radius, bridge) if bridge else (radius + gap / 2, gap / 2)
    if not bridge:
        regions.append(gap_layer(radius, sliding, 0, cmath.phase(lip), cmath.phase(q_axis)))
    details = (lip, 1.5 * bridge or gap), (foot, side)
    thin_parts = (
        ThinPart("magnet.depth", "the slot's mouth", mouth),
        ThinPart("rotor.inner_radius", "the slot's foot", shaft),
    )
    return RotorShape(Sector(poles, tuple(regions), details, thin_parts), STRIPS, sliding, skin)
