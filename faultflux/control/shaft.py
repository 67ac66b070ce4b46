"""The shaft: its inertia, its friction and its load."""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled


class Mechanics(NamedTuple):
    inertia: float  # kg·m²; infinite where the speed is imposed
    friction: float  # N·m·s/rad
    load_ripple: complex  # N·m: the load has Re(load_ripple · exp(j·angle)) added


class LoadLaw(NamedTuple):
    """How a load depends on the shaft's own motion."""

    drag: float = 0.0  # N·m·s²/rad²; unless it is 0, the load is this times the speed squared, as a fan's is
    by_angle: np.ndarray = np.empty(0)  # N·m added, at even angles over a revolution


SHAFT = np.dtype(
    [
        ("step", "i8"),
        ("angle", "f8"),  # rad
        ("speed", "f8"),  # rad/s
        ("acceleration", "f8"),  # rad/s²
        ("next_angle", "f8"),  # at the step's end
        ("attempts", "i8"),  # at this step, so far
        ("waiting", "i8"),  # 1 while the caller is to fill the tangent
    ]
)


@compiled
def load_torque(law: LoadLaw, shaft: np.void, planned: float) -> float:
    """In N·m, at the step's end."""
    load = law.drag * shaft["speed"] * abs(shaft["speed"]) if law.drag else planned
    count = len(law.by_angle)
    if count:
        place = shaft["next_angle"] * count / (2 * math.pi)
        before = math.floor(place)
        share = place - before
        load += (1 - share) * law.by_angle[before % count] + share * law.by_angle[(before + 1) % count]
    return load


@compiled
def turn_shaft(mechanics: Mechanics, shaft: np.void, torque: float, load: float, step: float) -> None:
    """The second half of a velocity Verlet step."""
    angle, ripple = shaft["next_angle"], mechanics.load_ripple
    if ripple != 0:
        load += ripple.real * math.cos(angle) - ripple.imag * math.sin(angle)
    acceleration = (torque - load - mechanics.friction * shaft["speed"]) / mechanics.inertia
    shaft["speed"] += (shaft["acceleration"] + acceleration) * step / 2
    shaft["angle"], shaft["acceleration"] = angle, acceleration
