"""How motors and their installations differ. docs/studies.md gives the basis of each default.

A motor's draws depend on the seed and its number alone, so it is the same motor in every class.
"""

import cmath
import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from faultflux.config import Number, Record
from faultflux.control.sensors import Sensors
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.state import Eccentricity
from faultflux.studies.draws import stream

COPPER_COEFFICIENT = 0.0033  # 1/K, of the resistance near 80 °C
TRIP_LEVEL = 1.5  # the sensors' range and the overcurrent trip, over the drive's current limit

Share = Annotated[Number, Field(ge=0, le=0.5)]
SmallShare = Annotated[Number, Field(ge=0, le=0.1)]
Kelvin = Annotated[Number, Field(ge=0, le=80, description="K")]
Bits = Annotated[int, Field(strict=True, ge=0, le=32)]


class Variation(Record):
    """Largest deviations from the nominal motor. Draws are uniform, but for the magnets' scatter."""

    magnet_scatter: SmallShare = 0.03  # of each magnet's remanence: normal, cut at this, which is 3 sigma
    magnet_temperature: Kelvin = 25.0
    winding_temperature: Kelvin = 30.0
    static_eccentricity: Share = 0.05  # of the gap, in any direction
    dynamic_eccentricity: Share = 0.02
    resistance_imbalance: Share = 0.02  # of each phase
    inertia: Share = 0.2
    dc_link: Share = 0.05
    dead_time: Share = 0.2
    encoder_offset: Annotated[Number, Field(ge=0, le=30)] = 1.0  # electrical degrees
    load_ripple: Share = 0.02  # of the rated torque, once a revolution
    stator_stiffness: Share = 0.05  # this and the next three act on the vibration alone
    damping: Share = 0.3  # of the stator, and of the mount
    mount_stiffness: Share = 0.2
    unbalance: Annotated[Number, Field(ge=0, le=100)] = 2.5  # mm/s, the balance grade at the rated speed
    fault_position: bool = True  # draw the positions that a fault leaves open


class SensorErrors(Record):
    noise: Share = 0.002  # rms, of the rated peak; each motor has 0.75 to 1.25 times this
    gain: Share = 0.01  # the largest error of each sensor
    offset: Share = 0.003  # the largest, of the rated peak
    bits: Annotated[tuple[Bits, ...], Field(min_length=1)] = (12, 13, 14)  # each motor has one; 0 is exact
    encoder_bits: Bits = 16
    vibration_noise: Annotated[Number, Field(ge=0, le=1e5)] = 10.0  # µg/√Hz; also 0.75 to 1.25 times this
    vibration_gain: Share = 0.05  # the largest error of each accelerometer
    vibration_bits: Bits = 16

    @field_validator("bits", mode="before")
    @classmethod
    def _as_list(cls, bits: Any) -> Any:
        return bits if isinstance(bits, list | tuple) else [bits]


NO_VARIATION = dict.fromkeys(Variation.model_fields, 0.0) | {"fault_position": False}
IDEAL_SENSORS = dict.fromkeys(SensorErrors.model_fields, 0)


class Motor(NamedTuple):
    scatter: np.ndarray  # (strips,) remanence over the nominal, temperature included
    built_in: Eccentricity
    resistance: np.ndarray  # (3,) ohm
    inertia: float  # kg·m²
    dc_link: float  # V
    dead_time: float  # s
    load_ripple: complex  # N·m
    sensors: Sensors
    attributes: dict[str, Any]  # what was drawn, for the dataset


def trip_current(machine: Machine) -> float:
    return TRIP_LEVEL * machine.rating.overload * machine.rating.current * math.sqrt(2)


def draw_motor(
    machine: Machine, variation: Variation, errors: SensorErrors, dead_time: float, seed: int, number: int
) -> Motor:
    rating, random = machine.rating, stream(seed, number, "motor")

    def within(limit: float) -> float:
        return limit * random.uniform(-1, 1)

    def vector(limit: float) -> complex:
        return cmath.rect(limit * random.random(), within(math.pi))

    magnet_warming, winding_warming = (
        within(variation.magnet_temperature),
        within(variation.winding_temperature),
    )
    built_in = Eccentricity(vector(variation.static_eccentricity), vector(variation.dynamic_eccentricity))
    imbalance = 1 + np.array([within(variation.resistance_imbalance) for _ in range(3)])
    resistance = machine.winding.resistance * (1 + COPPER_COEFFICIENT * winding_warming) * imbalance
    installation = {
        "inertia": rating.inertia * (1 + within(variation.inertia)),
        "dc_link": rating.dc_link * (1 + within(variation.dc_link)),
        "dead_time": dead_time * (1 + within(variation.dead_time)),
    }
    encoder_offset, ripple = within(variation.encoder_offset), vector(variation.load_ripple * rating.torque)
    deviations = np.clip(random.standard_normal(machine.rotor.poles * machine.magnet.per_pole) / 3, -1, 1)
    remanence = 1 + variation.magnet_scatter * deviations
    scatter = remanence * (1 + machine.magnet.temperature_coefficient * magnet_warming)
    sensors = _draw_sensors(machine, errors, stream(seed, number, "sensors"))
    attributes = installation | {
        "magnet_remanence": remanence,
        "magnet_temperature_rise": magnet_warming,
        "winding_temperature_rise": winding_warming,
        "phase_resistance": resistance,
        "built_in_static_eccentricity": as_pair(built_in.static),
        "built_in_dynamic_eccentricity": as_pair(built_in.dynamic),
        "encoder_offset": encoder_offset,
        "load_ripple": as_pair(ripple),
        "sensor_gain": sensors.gain,
        "sensor_offset": sensors.offset,
        "sensor_noise": sensors.noise,
        "sensor_step": sensors.current_step,
    }
    return Motor(
        np.repeat(scatter, draw(machine).strips // machine.magnet.per_pole),
        built_in,
        resistance,
        load_ripple=ripple,
        sensors=sensors._replace(angle_offset=math.radians(encoder_offset) / machine.pole_pairs),
        attributes=attributes,
        **installation,
    )


def as_pair(vector: complex) -> tuple[float, float]:
    """Magnitude, and direction in degrees."""
    return abs(vector), math.degrees(cmath.phase(vector)) % 360 if vector else 0.0


def _draw_sensors(machine: Machine, errors: SensorErrors, random: np.random.Generator) -> Sensors:
    rated, full_scale = machine.rating.current * math.sqrt(2), trip_current(machine)
    gain, offset = random.uniform(-1, 1, (2, 3))
    noise = errors.noise * rated * random.uniform(0.75, 1.25)
    bits = errors.bits[int(random.random() * len(errors.bits))]
    return Sensors(
        tuple((1 + errors.gain * gain).tolist()),
        tuple((errors.offset * rated * offset).tolist()),
        noise,
        2 * full_scale / 2**bits if bits else 0.0,
        full_scale,
        2 * math.pi / 2**errors.encoder_bits if errors.encoder_bits else 0.0,
    )
