"""A nominal motor's structure as the sensors see it, kept in the cache.

Its inputs are the stator's net force in x and y, its net moment, and then the patterns of load that bend it.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from faultflux.cache import Arrays, cached, digest
from faultflux.code_digest import code_digest
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.units import MM
from faultflux.vibration.keys import Accelerometer, Vibration

BAND = 0.45  # of the sample rate, where the anti-alias filter has halved a line
HEALTHY_OVER_FAULTY = 15  # the size of the loads with the machine's symmetry over that of the others
HIGHEST_FREQUENCY = 50_000.0  # Hz


class Structure(NamedTuple):
    inputs: np.ndarray  # (3 + patterns, 3 × teeth): each from the tooth loads
    modal_loads: np.ndarray  # (modes, patterns)
    readings: np.ndarray  # (sensors, 3 + modes): for a unit of motion in x, in y, of turn, and of each mode
    frequencies: np.ndarray  # (modes,) Hz; a mode has unit mass
    masses: np.ndarray  # the housed stator's mass (kg) and inertia (kg·m²), and the rotor's mass

    @property
    def rotor_mass(self) -> float:
        return float(self.masses[-1])


@lru_cache(maxsize=4)
def structure(machine: Machine, keys: Vibration, sample_rate: float) -> Structure:
    name = "structures/" + digest(code_digest("fem", "vibration"), machine, keys, sample_rate)
    return Structure(**cached(name, lambda: _reduce(machine, keys, sample_rate)))


def _reduce(machine: Machine, keys: Vibration, sample_rate: float) -> Arrays:
    from faultflux.fem.field.teeth import tooth_axes
    from faultflux.vibration.elasticity import elastic_modes, load_patterns
    from faultflux.vibration.stator import STEEL_DENSITY, build_stator, surface_readings

    stator, length = build_stator(machine, keys.youngs_modulus * 1e9), machine.stack_length * MM
    outward = np.exp(1j * np.radians([sensor.angle for sensor in keys.sensors]))
    axes = np.array([_axis(sensor, keys, radial) for sensor, radial in zip(keys.sensors, outward)])
    on_stator = np.array([sensor.on == "stator" for sensor in keys.sensors])
    surface = surface_readings(machine, stator, outward, axes * on_stator)
    usual, band = _usual_loads(machine), min(BAND * sample_rate, HIGHEST_FREQUENCY)
    with threadpool_limits(1):  # SciPy's own linear algebra may have been loaded just now
        modes = elastic_modes(stator.body, surface, usual @ stator.tooth_loads, band, keys.stator_damping)
        patterns = load_patterns(modes)
    shapes = modes.shapes / math.sqrt(length)

    drawing = draw(machine)
    teeth = tooth_axes(machine.stator.slots) * np.exp(1j * lay_out(machine).first_slot)
    force = np.concatenate([teeth, 1j * teeth, 0 * teeth])
    moment = np.repeat([0, machine.stator.bore_radius * MM, 1], len(teeth))
    turning = (1j * outward * drawing.stator_back * axes.conj()).real
    rotor_area = math.pi * abs(drawing.rotor_radius**2 - drawing.rotor_back**2 * machine.has_outer_rotor)
    housed = 1 + keys.housing_mass
    return Structure(
        np.vstack([force.real, force.imag, moment, patterns @ np.linalg.inv(usual)]),
        (patterns @ usual @ stator.tooth_loads @ shapes).T,
        np.column_stack([axes.real, axes.imag, turning, surface @ shapes]),
        modes.frequencies,
        np.array(
            [
                housed * stator.mass,
                housed * stator.inertia,
                STEEL_DENSITY * rotor_area * length,
            ]
        ),
    )._asdict()


def _usual_loads(machine: Machine) -> np.ndarray:
    """Weights that make the tooth loads alike in size, so that the reduction is as exact for each.

    A moment counts as a force at a tooth's edge. Loads with the machine's symmetry are by far the largest.
    """
    slots = machine.stator.slots
    repeats = math.gcd(slots, machine.rotor.poles)
    symmetric = np.tile(np.eye(slots // repeats), (repeats, repeats)) / repeats
    sizes = np.diag([1, 1, machine.stator.bore_radius * MM / slots])
    return np.kron(sizes, np.eye(slots) + HEALTHY_OVER_FAULTY * symmetric)


def _axis(sensor: Accelerometer, keys: Vibration, radial: complex) -> complex:
    """The motion in the plane that a sensor reads. An axial one reads a share of the radial motion."""
    return {
        "radial": radial,
        "tangential": 1j * radial,
        "horizontal": 1 + 0j,
        "vertical": 1j,
        "axial": keys.axial_coupling * radial,
    }[sensor.direction]
