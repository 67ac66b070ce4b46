"""From a machine's parameters to its drawing. Impossible geometry is refused here, by parameter."""

import math
from functools import lru_cache
from operator import attrgetter

import numpy as np

from faultflux.fem.machines.buried_rotor import buried_rotor
from faultflux.fem.machines.drawing import Drawing, Material, given, require
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.scale import refuse_metres
from faultflux.fem.machines.slotted_stator import slotted_stator
from faultflux.fem.machines.spoke_rotor import spoke_rotor
from faultflux.fem.machines.surface_rotor import surface_rotor
from faultflux.fem.machines.traced_parts import traced_rotor, traced_stator
from faultflux.units import MM

MOST_COGGING_PERIODS = 2400  # lcm(slots, poles); the sliding circle needs a multiple of it

_OF_BURIED = (
    "magnet.length",
    "magnet.depth",
    "magnet.centre_bridge",
    "magnet.stop",
    "magnet.layers",
    "rotor.bridge",
    "rotor.web",
)
_OF_SURFACE = ("magnet.arc", "magnet.magnetisation", "rotor.outer_radius")
# For each shape, what draws it and the keys that it takes of those above.
_ROTORS = {
    "v": (buried_rotor, _OF_BURIED),
    "flat": (buried_rotor, _OF_BURIED),
    "spoke": (spoke_rotor, ("magnet.length", "magnet.depth", "rotor.bridge")),
    "surface": (surface_rotor, _OF_SURFACE),
    "inset": (surface_rotor, _OF_SURFACE),
    "drawn": (traced_rotor, ("rotor.faces", "rotor.outer_radius")),
}


@lru_cache(maxsize=16)
def draw(machine: Machine) -> Drawing:
    """The cross-section: a slot pitch of the stator and a pole of the rotor."""
    stator, rotor, shape = machine.stator, machine.rotor, machine.magnet.shape
    draw_rotor, its_keys = _ROTORS[shape]
    for key in (*_OF_BURIED, *_OF_SURFACE, "rotor.faces"):
        require(key in its_keys or not attrgetter(key)(machine), key, f"is not for magnet.shape = '{shape}'")
    for key in ("stator.slot", "magnet.thickness") * (shape == "drawn"):
        require(not attrgetter(key)(machine), key, "the drawing sets it; leave it out")
    stator_back, rotor_back = _backs(machine)
    refuse_metres(machine, max(stator_back, rotor_back) if machine.has_outer_rotor else stator_back)
    if machine.has_outer_rotor:
        radius = stator.bore_radius + rotor.air_gap
        require(stator_back < stator.bore_radius, "stator.inner_radius", "is not inside bore_radius")
        require(rotor_back > radius, "rotor.outer_radius", "is not outside the air gap")
    else:
        radius = stator.bore_radius - rotor.air_gap
        require(stator.bore_radius < stator_back, "stator.bore_radius", "is not inside outer_radius")
    require(
        stator.bore_radius / 1000 <= rotor.air_gap <= stator.bore_radius / 4,
        "rotor.air_gap",
        "must be between a thousandth and a quarter of stator.bore_radius",
    )
    require(
        machine.has_outer_rotor or rotor_back < radius,
        "rotor.inner_radius",
        "is not inside the rotor's surface",
    )
    require(
        math.lcm(stator.slots, rotor.poles) <= MOST_COGGING_PERIODS,
        "stator.slots",
        f"lcm(slots, poles) is past the limit of {MOST_COGGING_PERIODS}",
    )
    drawn = draw_rotor(machine, radius * MM, rotor_back * MM)
    return Drawing(
        (traced_stator if shape == "drawn" else slotted_stator)(
            machine, drawn.sliding_radius, stator_back * MM
        ),
        *drawn,
        radius * MM,
        stator.bore_radius * MM,
        stator_back * MM,
        rotor_back * MM,
    )


def _backs(machine: Machine) -> tuple[float, float]:
    """The stator's and the rotor's radius away from the gap, in mm."""
    stator, rotor = machine.stator, machine.rotor
    solid = 0.0 if rotor.faces else None  # a drawing need have no shaft
    if rotor.outer_radius is None:
        require(
            stator.inner_radius is None,
            "stator.inner_radius",
            "is for an outer rotor, which has rotor.outer_radius",
        )
        outside = given(stator.outer_radius, "stator.outer_radius")
        return outside, given(rotor.inner_radius or solid, "rotor.inner_radius")
    require(
        rotor.inner_radius is None,
        "rotor.inner_radius",
        "does not go with outer_radius, which is for an outer rotor",
    )
    require(stator.outer_radius is None, "stator.outer_radius", "inside an outer rotor, give inner_radius")
    return given(stator.inner_radius or solid, "stator.inner_radius"), rotor.outer_radius


def slot_aspect(machine: Machine) -> float:
    """The depth of a slot's conductors over their mean width."""
    stator, shares = draw(machine).stator, np.linspace(0, 1, 33)
    copper = [region for region in stator.regions if region.material == Material.COPPER]
    outlines = [np.concatenate([edge.at(shares) for edge in region.outline]) for region in copper]
    area = sum(abs((points[:-1].conj() * points[1:]).imag.sum()) / 2 for points in outlines)
    return float(np.ptp(np.concatenate(outlines).real) ** 2 / area / (1 + stator.mirrored))


def strip_count(machine: Machine) -> int:
    """Strips of magnet in the whole rotor."""
    return len(draw(machine).strips) * machine.rotor.poles


def magnet_of_strips(machine: Machine) -> np.ndarray:
    """(strips,): the number of each one's magnet in the whole rotor."""
    drawing, in_pole = draw(machine), [strip.magnet for strip in draw(machine).strips]
    return np.add.outer(drawing.magnets_in_pole * np.arange(machine.rotor.poles), in_pole).ravel()
