"""From a machine's parameters to its drawing. Impossible geometry is refused here, by parameter."""

import math
from functools import lru_cache

from faultflux.fem.machines.buried_rotor import STRIPS_PER_HALF_POLE, buried_rotor
from faultflux.fem.machines.drawing import Drawing, require
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.scale import refuse_metres
from faultflux.fem.machines.slotted_stator import slotted_stator
from faultflux.units import MM

MOST_COGGING_PERIODS = 2400  # lcm(slots, poles); the sliding circle needs a multiple of it


@lru_cache(maxsize=16)
def draw(machine: Machine) -> Drawing:
    """The cross-section: half a slot pitch of the stator and half a pole of the rotor."""
    refuse_metres(machine)
    stator, rotor = machine.stator, machine.rotor
    radius = (stator.bore_radius - rotor.air_gap) * MM
    require(stator.bore_radius < stator.outer_radius, "stator.bore_radius", "is not inside outer_radius")
    require(
        stator.bore_radius / 1000 <= rotor.air_gap <= stator.bore_radius / 4,
        "rotor.air_gap",
        "must be between a thousandth and a quarter of stator.bore_radius",
    )
    require(rotor.inner_radius * MM < radius, "rotor.inner_radius", "is not inside the rotor's surface")
    require(
        math.lcm(stator.slots, rotor.poles) <= MOST_COGGING_PERIODS,
        "stator.slots",
        f"lcm(slots, poles) is past the limit of {MOST_COGGING_PERIODS}",
    )
    return Drawing(
        slotted_stator(machine, radius),
        buried_rotor(machine, radius),
        radius,
        stator.bore_radius * MM,
        stator.outer_radius * MM,
        rotor.bridge * MM,
        2 * STRIPS_PER_HALF_POLE,
    )


def strip_count(machine: Machine) -> int:
    """Strips of magnet in the whole rotor."""
    return draw(machine).strips * machine.rotor.poles
