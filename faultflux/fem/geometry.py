"""From a machine's parameters to its drawing. Impossible geometry is refused here, by parameter."""

import cmath
import math
from functools import lru_cache

from faultflux.fem.drawing import Drawing, Material, Region, Sector, outline
from faultflux.fem.machine import MM, Machine
from faultflux.fem.winding import coil_pitch

STRIPS_PER_HALF_POLE = 4
THINNEST = 0.02 * MM  # of any steel or air that the mesh must resolve
MOST_COGGING_PERIODS = 2400  # lcm(slots, poles); the sliding circle needs a multiple of it


def _require(holds: bool, key: str, cause: str) -> None:
    if not holds:
        raise ValueError(f"{key}: {cause}")


@lru_cache(maxsize=16)
def draw(machine: Machine) -> Drawing:
    stator, rotor = machine.stator, machine.rotor
    radius = (stator.bore_radius - rotor.air_gap) * MM
    _require(stator.bore_radius < stator.outer_radius, "stator.bore_radius", "is not inside outer_radius")
    _require(
        stator.bore_radius / 1000 <= rotor.air_gap <= stator.bore_radius / 4,
        "rotor.air_gap",
        "must be between a thousandth and a quarter of stator.bore_radius",
    )
    _require(rotor.inner_radius * MM < radius, "rotor.inner_radius", "is not inside the rotor's surface")
    _require(
        math.lcm(stator.slots, rotor.poles) <= MOST_COGGING_PERIODS,
        "stator.slots",
        f"lcm(slots, poles) is past the limit of {MOST_COGGING_PERIODS}",
    )
    return Drawing(
        _stator(machine, radius),
        _rotor(machine, radius),
        radius,
        stator.bore_radius * MM,
        stator.outer_radius * MM,
        2 * STRIPS_PER_HALF_POLE,
    )


def _stator(machine: Machine, rotor_radius: float) -> Sector:
    stator, slot = machine.stator, machine.stator.slot
    bore, outer = stator.bore_radius * MM, stator.outer_radius * MM
    tooth_axis = cmath.exp(1j * math.pi / stator.slots)
    mouth, top, bottom = (width * MM / 2 for width in (slot.opening_width, slot.top_width, slot.bottom_width))
    _require(mouth < bore * tooth_axis.imag - THINNEST, "stator.slot.opening_width", "fills the slot pitch")
    _require(mouth <= top, "stator.slot.opening_width", "is more than top_width")
    rounding = bottom if slot.bottom == "round" else 0.0
    _require(slot.depth * MM > rounding + THINNEST, "stator.slot.depth", "is less than its round bottom")

    tip = complex(math.sqrt(bore**2 - mouth**2), mouth)
    neck = tip + slot.opening_depth * MM
    shoulder = complex(neck.real + slot.wedge_depth * MM, top)
    floor = shoulder.real + slot.depth * MM
    widest = complex(floor - rounding, bottom)
    for key, corner in (("top_width", shoulder), ("bottom_width", widest)):
        half_tooth = -(corner / tooth_axis).imag
        if key == "bottom_width" and rounding:
            half_tooth = corner.real * tooth_axis.imag - rounding
        _require(half_tooth > THINNEST, f"stator.slot.{key}", "leaves no tooth between two slots")
    _require(
        max(floor, abs(widest), abs(shoulder)) < outer - THINNEST,
        "stator.slot.depth",
        "the slot reaches stator.outer_radius and leaves no yoke",
    )

    back = [(widest, complex(widest.real)) if rounding else widest, floor]
    if machine.winding.layers == 2 and coil_pitch(machine) > 1:  # one layer above the other, of equal area
        straight = widest.real - shoulder.real
        half_area = (straight * (top + bottom) / 2 + math.pi * rounding**2 / 4) / 2
        width = math.sqrt(top**2 + 2 * half_area * (bottom - top) / straight)
        split = shoulder + (widest - shoulder) * min(2 * half_area / (top + width) / straight, 1.0)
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
    return Sector(stator.slots, regions, ((tip, tip_size), (neck, 2 * max(tip_size, neck.real - tip.real))))


def _rotor(machine: Machine, radius: float) -> Sector:
    rotor, magnet = machine.rotor, machine.magnet
    shaft, bridge_radius = rotor.inner_radius * MM, radius - rotor.bridge * MM
    half_web, thickness, stop = rotor.web * MM / 2, magnet.thickness * MM, magnet.stop * MM
    q_axis = cmath.exp(1j * math.pi / rotor.poles)
    is_v = magnet.shape == "v"
    tilt = math.radians(90 - magnet.v_angle / 2) if is_v else 0.0
    north = cmath.exp(-1j * tilt)
    along = 1j * north

    def from_q_axis(point: complex) -> float:
        return -(point / q_axis).imag

    _require(is_v or not magnet.centre_bridge, "magnet.centre_bridge", "a flat magnet has none")
    _require(stop < thickness - THINNEST, "magnet.stop", "is not less than magnet.thickness")
    _require(rotor.bridge < magnet.depth, "magnet.depth", "is not more than rotor.bridge")
    _require(half_web < bridge_radius * q_axis.imag, "rotor.web", "is wider than a pole")
    apex = complex(radius - magnet.depth * MM, magnet.centre_bridge * MM / 2)
    end = apex + along * magnet.length * MM / (1 if is_v else 2)
    heel = apex - north * (thickness - stop)  # where the pocket at the apex leaves the magnet
    pocket_tip = heel - along * (heel.imag - apex.imag) / along.imag
    toe = end - north * (thickness - stop)  # where the barrier leaves it
    innermost = min(((apex - north * thickness) / north).real, pocket_tip.real)
    if is_v and ((apex - north * thickness) / along).real > 0:  # the nearest point is a corner
        innermost = min(abs(apex - north * thickness), pocket_tip.real)
    _require(
        innermost > shaft + THINNEST,
        "magnet.depth",
        "with magnet.thickness, the magnet reaches rotor.inner_radius",
    )
    _require(abs(end) < bridge_radius - THINNEST, "magnet.length", "the magnet's corner cuts rotor.bridge")
    _require(
        min(from_q_axis(toe), from_q_axis(end)) > half_web + THINNEST
        and from_q_axis(end - north * thickness) > THINNEST,
        "magnet.length",
        "with magnet.thickness, the magnet cuts rotor.web and nears the next pole's",
    )
    _require(
        from_q_axis(along) < -0.05, "magnet.v_angle", "is so narrow that the magnets never near rotor.web"
    )

    # The barrier continues the magnet's pocket until it meets the bridge and the web.
    web_foot = toe - along * (from_q_axis(toe) - half_web) / from_q_axis(along)
    bridge_end = complex(math.sqrt(bridge_radius**2 - half_web**2), -half_web) * q_axis
    local = end / along
    bridge_start = complex(math.sqrt(bridge_radius**2 - local.imag**2), local.imag) * along
    if from_q_axis(bridge_start) < half_web + rotor.bridge * MM / 2:
        bridge_start = end / abs(end) * bridge_radius
    if abs(web_foot) < bridge_radius - THINNEST:
        barrier = outline(end, (bridge_start, 0j), bridge_end, web_foot, toe)
    else:
        barrier = outline(end, (bridge_start, 0j), bridge_end, toe)

    regions = [
        Region(Material.STEEL, outline(shaft, (radius, 0j), radius * q_axis, (shaft * q_axis, 0j))),
        Region(Material.AIR, outline(0j, (shaft, 0j), shaft * q_axis)),
        Region(Material.AIR, barrier),
    ]
    if is_v:
        regions.append(Region(Material.AIR, outline(apex, heel, pocket_tip)))
    step = (end - apex) / STRIPS_PER_HALF_POLE
    for strip in range(STRIPS_PER_HALF_POLE):
        near, far = apex + strip * step, apex + (strip + 1) * step
        corners = outline(near, far, far - north * thickness, near - north * thickness)
        number = (STRIPS_PER_HALF_POLE + strip, STRIPS_PER_HALF_POLE - 1 - strip)
        regions.append(Region(Material.MAGNET, corners, number, north))
    details = [(bridge_start, 1.5 * rotor.bridge * MM), (bridge_end, 1.5 * rotor.bridge * MM)]
    if magnet.centre_bridge:
        details += [(point, 2 * magnet.centre_bridge * MM) for point in (apex, pocket_tip)]
    return Sector(rotor.poles, tuple(regions), tuple(details))
