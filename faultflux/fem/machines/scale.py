"""Refusing lengths typed in metres. Each is judged by the size of the machine, so a micro-motor passes."""

import math
from operator import attrgetter

from faultflux.fem.machines.drawing import require
from faultflux.fem.machines.parameters import Machine, in_metres
from faultflux.units import MM

SMALLEST_STATOR = 0.5  # mm, of the outer radius
THIN = (0.2, 0.05)
BULKY = (1.0, math.inf)

# A length is taken for metres if as such it would be believable: below a share of the outer radius, and
# below a length in m. No real part is a thousandth of both.
BELIEVABLE = (
    ("stack_length", (30.0, 1.0)),
    ("stack_length", (5.0, math.inf)),
    ("stator.bore_radius", BULKY),
    ("stator.slot.opening_width", THIN),
    ("stator.slot.opening_depth", THIN),
    ("stator.slot.wedge_depth", THIN),
    ("stator.slot.top_width", BULKY),
    ("stator.slot.bottom_width", BULKY),
    ("stator.slot.tooth_width", BULKY),
    ("stator.slot.depth", BULKY),
    ("stator.inner_radius", BULKY),
    ("rotor.air_gap", THIN),
    ("rotor.inner_radius", BULKY),
    ("rotor.bridge", THIN),
    ("rotor.web", THIN),
    ("magnet.length", (2.0, math.inf)),
    ("magnet.thickness", BULKY),
    ("magnet.depth", BULKY),
    ("magnet.centre_bridge", THIN),
    ("magnet.stop", THIN),
)


def refuse_metres(machine: Machine, outer: float) -> None:
    """`outer` is its outer radius in mm."""
    smallest = max(SMALLEST_STATOR, machine.stator.bore_radius / 100)
    require(
        outer >= smallest,
        f"{'rotor' if machine.has_outer_rotor else 'stator'}.outer_radius",
        in_metres(outer),
    )
    for key, (share, most) in BELIEVABLE:
        if key.startswith("stator.slot.") and not machine.stator.slot:
            continue
        length = attrgetter(key)(machine) or 0.0
        require(not 0 < length < min(share * outer * MM, most), key, in_metres(length))
