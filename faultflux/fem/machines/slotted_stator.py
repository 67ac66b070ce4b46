"""The shape of a stator with semi-closed or open slots, whose bottom is flat or round. It may be inside."""

import cmath
import math

from faultflux.fem.machines.drawing import (
    THINNEST,
    Material,
    Region,
    Sector,
    ThinPart,
    disc,
    given,
    outline,
    require,
)
from faultflux.fem.machines.parameters import Machine, Slot
from faultflux.fem.machines.winding import has_stacked_layers
from faultflux.units import MM


def slotted_stator(machine: Machine, sliding_radius: float, back_radius: float) -> Sector:
    """Half a slot pitch, from the gap's sliding circle to the back of the yoke (m)."""
    stator, slot, bore = (
        machine.stator,
        given(machine.stator.slot, "stator.slot"),
        machine.stator.bore_radius * MM,
    )
    away = math.copysign(1, back_radius - bore)  # from the gap, along the slot
    tooth_axis, mouth = cmath.exp(1j * math.pi / stator.slots), slot.opening_width * MM / 2
    require(mouth < bore * tooth_axis.imag - THINNEST, "stator.slot.opening_width", "fills the slot pitch")
    tip = complex(math.sqrt(bore**2 - mouth**2), mouth)
    neck = tip + away * slot.opening_depth * MM
    start = neck.real + away * slot.wedge_depth * MM
    floor = start + away * slot.depth * MM
    top, bottom = _half_widths(slot, tooth_axis, start, floor)
    require(mouth <= top, "stator.slot.opening_width", "is more than top_width")
    rounding = bottom if slot.bottom == "round" else 0.0
    require(slot.depth * MM > rounding + THINNEST, "stator.slot.depth", "is less than its round bottom")
    shoulder, widest = complex(start, top), complex(floor - away * rounding, bottom)
    require(
        away < 0 or start > bore + THINNEST,
        "stator.slot.opening_depth",
        f"so wide a mouth needs more than {(bore + THINNEST - tip.real) / MM:.3g} mm with wedge_depth, "
        "or the conductors reach into the bore",
    )
    require(away > 0 or abs(shoulder) < bore - THINNEST, "stator.slot.top_width", "cuts the tooth's tip")
    for key, corner in (("top_width", shoulder), ("bottom_width", widest)):
        half_tooth = -(corner / tooth_axis).imag
        if key == "bottom_width" and rounding:
            half_tooth = corner.real * tooth_axis.imag - rounding
        require(half_tooth > THINNEST, f"stator.slot.{key}", "leaves no tooth between two slots")
    require(
        min(away * (back_radius - each) for each in (floor, abs(widest), abs(shoulder))) > THINNEST,
        "stator.slot.depth",
        f"the slot reaches stator.{'outer' if away > 0 else 'inner'}_radius and leaves no yoke",
    )

    back = [(widest, complex(widest.real)) if rounding else widest, floor]
    if has_stacked_layers(machine):  # of equal area
        straight = abs(widest.real - shoulder.real)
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
    gap = outline((sliding_radius, 0j), sliding_radius * tooth_axis, (bore * tooth_axis, 0j), (tip, 0j), bore)
    steel = outline((bore, 0j), (tip, 0j), bore * tooth_axis, (back_radius * tooth_axis, 0j), back_radius)
    regions = (
        Region(Material.STEEL, steel),
        Region(Material.GAP, gap),
        Region(Material.AIR, opening),
        *copper,
        *[disc(back_radius, 0, math.pi / stator.slots)] * (away < 0),
    )
    tip_size = min(machine.rotor.air_gap * MM, 2 * mouth) * 1.5
    details = (tip, tip_size), (neck, 2 * max(tip_size, slot.opening_depth * MM))
    thin_parts = [
        ThinPart("rotor.air_gap", "the air gap", sliding_radius),
        ThinPart("stator.slot.opening_depth", "the tooth's tip", bore),
        ThinPart("stator.slot.depth", "the yoke", back_radius),
    ]
    if rounding:
        thin_parts.append(ThinPart("stator.slot.bottom_width", "the slot's bottom", rounding, widest.real))
    return Sector(stator.slots, regions, details, tuple(thin_parts))


def _half_widths(slot: Slot, tooth_axis: complex, start: float, floor: float) -> tuple[float, float]:
    if slot.tooth_width is None:
        top, bottom = (
            given(getattr(slot, key), f"stator.slot.{key}") for key in ("top_width", "bottom_width")
        )
        return top * MM / 2, bottom * MM / 2
    require(
        not (slot.top_width or slot.bottom_width),
        "stator.slot.tooth_width",
        "stands in place of top_width and bottom_width",
    )
    sine, half_tooth = tooth_axis.imag, slot.tooth_width * MM / 2
    top, bottom = ((each * sine - half_tooth) / tooth_axis.real for each in (start, floor))
    if slot.bottom == "round":  # a circle that touches the tooth's side
        bottom = (floor * sine - half_tooth) / (1 + math.copysign(sine, floor - start))
    require(min(top, bottom) > THINNEST, "stator.slot.tooth_width", "leaves no slot between two teeth")
    return top, bottom
