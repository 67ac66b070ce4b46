"""The shape of a rotor with one layer of buried magnets, flat or in a V."""

import cmath
import math

from faultflux.fem.machines.drawing import THINNEST, Material, Region, Sector, ThinPart, outline, require
from faultflux.fem.machines.parameters import Machine
from faultflux.units import MM

STRIPS_PER_HALF_POLE = 4  # pieces of magnet that can be weakened one by one


def buried_rotor(machine: Machine, radius: float) -> Sector:
    """Half a pole of a rotor with this outer radius (m)."""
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

    require(is_v or not magnet.centre_bridge, "magnet.centre_bridge", "a flat magnet has none")
    require(stop < thickness - THINNEST, "magnet.stop", "is not less than magnet.thickness")
    require(rotor.bridge < magnet.depth, "magnet.depth", "is not more than rotor.bridge")
    require(half_web < bridge_radius * q_axis.imag, "rotor.web", "is wider than a pole")
    apex = complex(radius - magnet.depth * MM, magnet.centre_bridge * MM / 2)
    end = apex + along * magnet.length * MM / (1 if is_v else 2)
    heel = apex - north * (thickness - stop)  # where the pocket at the apex leaves the magnet
    pocket_tip = heel - along * (heel.imag - apex.imag) / along.imag
    toe = end - north * (thickness - stop)  # where the barrier leaves it
    innermost = min(((apex - north * thickness) / north).real, pocket_tip.real)
    if is_v and ((apex - north * thickness) / along).real > 0:  # the nearest point is a corner
        innermost = min(abs(apex - north * thickness), pocket_tip.real)
    require(
        innermost > shaft + THINNEST,
        "magnet.depth",
        "with magnet.thickness, the magnet reaches rotor.inner_radius",
    )
    outermost = max(abs(end), abs(end - north * thickness))
    require(outermost < bridge_radius - THINNEST, "magnet.length", "the magnet's corner cuts rotor.bridge")
    require(
        min(from_q_axis(toe), from_q_axis(end)) > half_web + THINNEST
        and from_q_axis(end - north * thickness) > THINNEST,
        "magnet.length",
        "with magnet.thickness, the magnet cuts rotor.web and nears the next pole's",
    )

    # The barrier continues the magnet's pocket until it meets the bridge and the web.
    bridge_end = complex(math.sqrt(bridge_radius**2 - half_web**2), -half_web) * q_axis
    local = end / along
    bridge_start = complex(math.sqrt(bridge_radius**2 - local.imag**2), local.imag) * along
    if from_q_axis(bridge_start) < half_web + rotor.bridge * MM / 2:
        bridge_start = end / abs(end) * bridge_radius
    closing = max(-from_q_axis(along), 1e-9)  # with two poles or a narrow V, the pocket misses the web
    web_foot = toe + along * (from_q_axis(toe) - half_web) / closing
    if abs(web_foot) < bridge_radius - THINNEST:
        barrier = outline(end, (bridge_start, 0j), bridge_end, web_foot, toe)
    else:  # its inner side then runs straight to the bridge's end
        barrier = outline(end, (bridge_start, 0j), bridge_end, toe)
        require(
            ((bridge_end - toe) / along).real > THINNEST,
            "magnet.v_angle",
            f"is too narrow for {rotor.poles} poles: the barrier to rotor.web would cut the magnet",
        )
        require(
            _from_axis(toe, bridge_end) > shaft + THINNEST,
            "rotor.inner_radius",
            "reaches the barrier between the magnet's end and rotor.web",
        )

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
    thin_parts = (
        ThinPart("rotor.bridge", "the bridge", bridge_radius),
        ThinPart("rotor.inner_radius", "the steel round the shaft", shaft),
    )
    return Sector(rotor.poles, tuple(regions), tuple(details), thin_parts)


def _from_axis(start: complex, end: complex) -> float:
    """The least radius along a straight line."""
    nearest = min(max((-start / (end - start)).real, 0), 1)
    return abs(start + nearest * (end - start))
