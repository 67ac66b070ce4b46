"""The shape of a rotor with one or more layers of buried magnets, flat or in a V."""

import cmath
import itertools
import math
from typing import NamedTuple

import numpy as np

from faultflux.fem.machines.drawing import (
    THINNEST,
    Edge,
    Material,
    Region,
    RotorShape,
    Sector,
    Strip,
    ThinPart,
    disc,
    given,
    outline,
    require,
)
from faultflux.fem.machines.parameters import Machine, MagnetLayer
from faultflux.units import MM

STRIPS_PER_HALF_POLE = 4  # of each layer: pieces of magnet that can be weakened one by one
_QUARTERS = {"v": (0, 1, 2, 3, 3, 2, 1, 0), "flat": (3, 3, 2, 2, 1, 1, 0, 0)}  # of its strips, anticlockwise


class _Pole(NamedTuple):
    """What all layers must keep within. Lengths are in m."""

    poles: int
    radius: float
    shaft: float
    bridge: float

    @property
    def q_axis(self) -> complex:
        return cmath.exp(1j * math.pi / self.poles)

    @property
    def bridge_radius(self) -> float:
        return self.radius - self.bridge

    def from_q_axis(self, point: complex) -> float:
        return -(point / self.q_axis).imag

    def at_bridge(self, point: complex, along: complex) -> complex:
        """Where a line from this point, in this direction, meets the bridge."""
        aside = (point / along).imag
        return complex(math.sqrt(self.bridge_radius**2 - aside**2), aside) * along


class _Pocket(NamedTuple):
    regions: list[Region]
    details: list[tuple[complex, float]]


def buried_rotor(machine: Machine, radius: float, shaft: float) -> RotorShape:
    """Half a pole of a rotor with these outer and inner radii (m)."""
    rotor, magnet = machine.rotor, machine.magnet
    pole = _Pole(rotor.poles, radius, shaft, given(rotor.bridge, "rotor.bridge") * MM)
    first = {key: given(getattr(magnet, key), f"magnet.{key}") for key in MagnetLayer.model_fields}
    layers = {"magnet": MagnetLayer(**first)}
    layers |= {f"magnet.layers.{number}": layer for number, layer in enumerate(magnet.layers or (), 1)}
    deepest, strips, pockets = max(layers, key=lambda key: layers[key].depth), list[Strip](), {}
    for key, layer in layers.items():
        pockets[key] = _pocket(pole, layer, key, len(strips), (rotor.web or 0) * MM / 2 * (key == deepest))
        earlier = 1 + max((strip.magnet for strip in strips), default=-1)
        halves = 2 if layer.shape == "v" else 1
        strips += [
            Strip(earlier + k * halves // 8, quarter) for k, quarter in enumerate(_QUARTERS[layer.shape])
        ]
    for (key, one), (later, other) in itertools.combinations(pockets.items(), 2):
        require(_are_apart(one.regions, other.regions), f"{later}.depth", f"its pocket meets that of {key}")

    steel = outline(shaft, (radius, 0j), radius * pole.q_axis, (shaft * pole.q_axis, 0j))
    regions = [Region(Material.STEEL, steel), disc(shaft, 0, math.pi / rotor.poles)]
    regions += [region for pocket in pockets.values() for region in pocket.regions]
    details = tuple(detail for pocket in pockets.values() for detail in pocket.details)
    thin_parts = (
        ThinPart("rotor.bridge", "the bridge", pole.bridge_radius),
        ThinPart("rotor.inner_radius", "the steel round the shaft", shaft),
    )
    return RotorShape(
        Sector(rotor.poles, tuple(regions), details, thin_parts), tuple(strips), radius, pole.bridge
    )


def _pocket(pole: _Pole, layer: MagnetLayer, key: str, first_strip: int, half_web: float) -> _Pocket:
    """One layer's magnet and the air at its ends. Its keys begin with `key`."""
    thickness, stop, is_v = layer.thickness * MM, layer.stop * MM, layer.shape == "v"
    north = cmath.exp(-1j * math.radians(90 - layer.v_angle / 2) * is_v)
    along = 1j * north
    require(is_v or not layer.centre_bridge, f"{key}.centre_bridge", "a flat magnet has none")
    require(stop < thickness - THINNEST, f"{key}.stop", f"is not less than {key}.thickness")
    require(pole.bridge < layer.depth * MM, f"{key}.depth", "is not more than rotor.bridge")
    require(half_web < pole.bridge_radius * pole.q_axis.imag, "rotor.web", "is wider than a pole")
    apex = complex(pole.radius - layer.depth * MM, layer.centre_bridge * MM / 2)
    end = apex + along * layer.length * MM / (1 if is_v else 2)
    heel = apex - north * (thickness - stop)  # where the pocket at the apex leaves the magnet
    pocket_tip = heel - along * (heel.imag - apex.imag) / along.imag
    toe = end - north * (thickness - stop)  # where the barrier leaves it
    innermost = min(((apex - north * thickness) / north).real, pocket_tip.real)
    if is_v and ((apex - north * thickness) / along).real > 0:  # the nearest point is a corner
        innermost = min(abs(apex - north * thickness), pocket_tip.real)
    require(
        innermost > pole.shaft + THINNEST,
        f"{key}.depth",
        f"with {key}.thickness, the magnet reaches rotor.inner_radius",
    )
    outermost = max(abs(end), abs(end - north * thickness))
    require(
        outermost < pole.bridge_radius - THINNEST, f"{key}.length", "the magnet's corner cuts rotor.bridge"
    )
    require(
        min(map(pole.from_q_axis, (toe, end))) > half_web + THINNEST
        and pole.from_q_axis(end - north * thickness) > THINNEST,
        f"{key}.length",
        f"with {key}.thickness, the magnet cuts rotor.web and nears the next pole's",
    )
    barrier = (
        _barrier_to_web(pole, key, end, toe, along, half_web)
        if half_web
        else _straight_barrier(pole, key, end, toe, along)
    )
    regions = [Region(Material.AIR, barrier)] + [Region(Material.AIR, outline(apex, heel, pocket_tip))] * is_v
    step, middle = (end - apex) / STRIPS_PER_HALF_POLE, first_strip + STRIPS_PER_HALF_POLE
    for strip in range(STRIPS_PER_HALF_POLE):
        near, far = apex + strip * step, apex + (strip + 1) * step
        corners = outline(near, far, far - north * thickness, near - north * thickness)
        regions.append(Region(Material.MAGNET, corners, (middle + strip, middle - 1 - strip), north))
    details = [(point, 1.5 * pole.bridge) for edge in barrier if edge.sweep for point in edge[:2]]
    if layer.centre_bridge:
        details += [(point, 2 * layer.centre_bridge * MM) for point in (apex, pocket_tip)]
    return _Pocket(regions, details)


def _straight_barrier(pole: _Pole, key: str, end: complex, toe: complex, along: complex) -> tuple[Edge, ...]:
    """Both faces of the pocket run on to the bridge."""
    start, finish = pole.at_bridge(end, along), pole.at_bridge(toe, along)
    require(
        pole.from_q_axis(finish) > THINNEST,
        f"{key}.depth",
        "the pocket runs into the next pole's; give rotor.web for the deepest layer, or a narrower V",
    )
    return outline(end, (start, 0j), finish, toe)


def _barrier_to_web(
    pole: _Pole, key: str, end: complex, toe: complex, along: complex, half_web: float
) -> tuple[Edge, ...]:
    """The pocket goes on until it meets the bridge and the web."""
    bridge_start, bridge_end = (
        pole.at_bridge(end, along),
        pole.at_bridge(-1j * half_web * pole.q_axis, pole.q_axis),
    )
    if pole.from_q_axis(bridge_start) < half_web + pole.bridge / 2:
        bridge_start = end / abs(end) * pole.bridge_radius
    closing = max(-pole.from_q_axis(along), 1e-9)  # with two poles or a narrow V, the pocket misses the web
    web_foot = toe + along * (pole.from_q_axis(toe) - half_web) / closing
    if abs(web_foot) < pole.bridge_radius - THINNEST:
        return outline(end, (bridge_start, 0j), bridge_end, web_foot, toe)
    # Its inner side then runs straight to the bridge's end.
    require(
        ((bridge_end - toe) / along).real > THINNEST,
        f"{key}.v_angle",
        f"is too narrow for {pole.poles} poles: the barrier to rotor.web would cut the magnet",
    )
    require(
        _from_axis(toe, bridge_end) > pole.shaft + THINNEST,
        "rotor.inner_radius",
        "reaches the barrier between the magnet's end and rotor.web",
    )
    return outline(end, (bridge_start, 0j), bridge_end, toe)


def _are_apart(one: list[Region], other: list[Region]) -> bool:
    first, second = (
        np.concatenate(
            [edge.at(np.linspace(0.01, 0.99, 50)) for region in regions for edge in region.outline]
        )
        for regions in (one, other)
    )
    inside = [
        region.contains(points).any()
        for regions, points in ((one, second), (other, first))
        for region in regions
    ]
    return not any(inside) and abs(first[:, None] - second).min() > THINNEST


def _from_axis(start: complex, end: complex) -> float:
    """The least radius along a straight line."""
    nearest = min(max((-start / (end - start)).real, 0), 1)
    return abs(start + nearest * (end - start))
