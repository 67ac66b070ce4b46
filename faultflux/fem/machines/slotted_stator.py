"""The shape of a stator with semi-closed or open slots, whose bottom is flat or round."""

import cmath
import math

from faultflux.fem.machines.drawing import THINNEST, Material, Region, Sector, ThinPart, outline, require
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import coil_pitch
from faultflux.units import MM


def slotted_stator(machine: Machine, rotor_radius: float) -> Sector:
    """Half a slot pitch, with the gap down to `rotor_radius` (m)."""
    stator, slot = machine.stator, machine.stator.slot
    bore, outer = stator.bore_radius * MM, stator.outer_radius * MM
    tooth_axis = cmath.exp(1j * math.pi / stator.slots)
    mouth, top, bottom = (width * MM / 2 for width in (slot.opening_width, slot.top_width, slot.bottom_width))
    require(mouth < bore * tooth_axis.imag - THINNEST, "stator.slot.opening_width", "fills the slot pitch")
    require(mouth <= top, "stator.slot.opening_width", "is more than top_width")
    rounding = bottom if slot.bottom == "round" else 0.0
    require(slot.depth * MM > rounding + THINNEST, "stator.slot.depth", "is less than its round bottom")

    tip = complex(math.sqrt(bore**2 - mouth**2), mouth)
    neck = tip + slot.opening_depth * MM
    shoulder = complex(neck.real + slot.wedge_depth * MM, top)
    require(
        shoulder.real > bore + THINNEST,
        "stator.slot.opening_depth",
        f"so wide a mouth needs more than {(bore + THINNEST - tip.real) / MM:.3g} mm with wedge_depth, "
        "or the conductors reach into the bore",
    )
    floor = shoulder.real + slot.depth * MM
    widest = complex(floor - rounding, bottom)
    for key, corner in (("top_width", shoulder), ("bottom_width", widest)):
        half_tooth = -(corner / tooth_axis).imag
        if key == "bottom_width" and rounding:
            half_tooth = corner.real * tooth_axis.imag - rounding
        require(half_tooth > THINNEST, f"stator.slot.{key}", "leaves no tooth between two slots")
    require(
        max(floor, abs(widest), abs(shoulder)) < outer - THINNEST,
        "stator.slot.depth",
        "the slot reaches stator.outer_radius and leaves no yoke",
    )

    back = [(widest, complex(widest.real)) if rounding else widest, floor]
    if machine.winding.layers == 2 and coil_pitch(machine) > 1:  # one layer above the other, of equal area
        straight = widest.real - shoulder.real
        half_area = (straight * (top + bottom) / 2 + math.pi * rounding**2 / 4) / 2
        half_area = min(half_area, straight * (top + bottom) / 2)  # the layers meet before the round bottom
        width = math.sqrt(top**2 + 2 * half_area * (bottom - top) / straight)
        split = shoulder + (widest - shoulder) * (2 * half_area / (top + width) / straight)
        copper = [
            Region(Material.COPPER, outline(shoulder.real, shoulder, split, split.real), (1, 1)),
            Region(Material.COPPER, outline(split.real, split, *back), (0, 0)),
        ]
    else:
        copper = [Region(Material.COPPER, outline(shoulder.real, shoulder, *back), (1, 0))]
    if slot.wedge_depth:
        opening = outline((bore, 0j), tip, neck, shoulder, shoulder.real)
    else:
        opening = outline((bore, 0j), tip, neck, neck.real)
    gap = outline((rotor_radius, 0j), rotor_radius * tooth_axis, (bore * tooth_axis, 0j), (tip, 0j), bore)
    steel = outline((bore, 0j), (tip, 0j), bore * tooth_axis, (outer * tooth_axis, 0j), outer)
    regions = (
        Region(Material.STEEL, steel),
        Region(Material.GAP, gap),
        Region(Material.AIR, opening),
        *copper,
    )
    tip_size = min(bore - rotor_radius, 2 * mouth) * 1.5
    details = (tip, tip_size), (neck, 2 * max(tip_size, neck.real - tip.real))
    thin_parts = [
        ThinPart("rotor.air_gap", "the air gap", rotor_radius),
        ThinPart("stator.slot.opening_depth", "the tooth's tip", bore),
        ThinPart("stator.slot.depth", "the yoke", outer),
    ]
    if rounding:
        thin_parts.append(ThinPart("stator.slot.bottom_width", "the slot's bottom", rounding, widest.real))
    return Sector(stator.slots, regions, details, tuple(thin_parts))
