"""Drawing one motor of a fleet from a study's tolerances.

A motor's draws depend on the seed and its number alone, so it is the same motor in every class.
"""

import cmath
import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from faultflux.control.sensors import Sensors
from faultflux.control.shaft import Mechanics
from faultflux.faults import MotorState
from faultflux.fem.machines.geometry import draw, magnet_of_strips
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.rotor_state import Eccentricity
from faultflux.simulation import OperatingPoint
from faultflux.simulation.probes import probes_for
from faultflux.simulation.setup import (
    ControlSettings,
    LinkRipple,
    MotorSetup,
    ProbeErrors,
    RecordingSetup,
    VibrationSetup,
    trip_current,
)
from faultflux.studies.draws import dealt, stream
from faultflux.studies.drive_keys import ends, with_usual
from faultflux.studies.drives import chosen_values, duty_of, with_drawn
from faultflux.studies.operation import operating_points
from faultflux.studies.study import Study
from faultflux.units import GRAVITY, MM, RPM
from faultflux.vibration.keys import Vibration
from faultflux.vibration.response import Deviations, mount_settling_time

COPPER_COEFFICIENT = 0.0033  # 1/K, of the resistance near 80 °C

Attributes = dict[str, Any]  # what was drawn, for the dataset


class DrawnMotor(NamedTuple):
    """One motor of a fleet, before any fault."""

    setup: MotorSetup
    points: list[OperatingPoint]
    attributes: Attributes


def draw_motor(study: Study, number: int) -> DrawnMotor:
    keys, machine = study.keys, dealt(study.machines, study.keys.seed, number, "machine")
    points = operating_points(
        study.operation_of(machine), keys.seed, number, machine.rating.speed, keys.duration
    )
    drive = _draw_drive(study, machine, points, number)
    control = ControlSettings._make(drive[key] for key in ControlSettings._fields)
    healthy, attributes = _draw_state(study, machine, drive, number)
    vibration, of_vibration = (
        _draw_vibration(study, machine, keys.vibration, number) if keys.vibration else (None, {})
    )
    is_outside = stream(keys.seed, number, "outside").random() < keys.sensors.outside
    recording = RecordingSetup(
        keys.duration,
        study.sample_rate,
        keys.record,
        _draw_probes(study, machine, number),
        vibration,
        _draw_sensors(study, machine, number, "outside sensors") if is_outside else None,
    )
    attributes["outside_probes"] = np.uint8(is_outside)
    setup = MotorSetup(
        machine=machine,
        numerics=keys.solver,
        control=control,
        link_ripple=LinkRipple(drive["dc_ripple"], drive["dc_ripple_frequency"]),
        healthy=healthy,
        faults=(),
        recording=recording,
        speed_imposed=keys.operation.mode == "torque",
        direct=keys.coupling == "direct",
        random_start=any(keys.variation.model_dump().values()),
    )
    of_drive = {key: np.uint8(value) if isinstance(value, bool) else value for key, value in drive.items()}
    of_machine = {"machine": machine.name, "pole_pairs": machine.pole_pairs}
    return DrawnMotor(setup, points, of_machine | of_drive | attributes | of_vibration)


def hardest_drives(study: Study) -> list[ControlSettings]:
    """Those with the fastest current loop and the fastest speed loop that the study's own values allow."""
    stated, found = study.keys.drive.stated, []
    for current in (max, min):
        corner = {
            "pwm_frequency": min,
            "current_bandwidth": current,
            "current_zero": max,
            "speed_bandwidth": max,
        }
        values = {key: end(ends(stated[key])) for key, end in corner.items() if key in stated}
        keys = study.keys.model_copy(update={"drive": study.keys.drive.model_copy(update=values)})
        found.append(draw_motor(dataclasses.replace(study, keys=keys), 0).setup.control)
    return list(dict.fromkeys(found))


def _draw_drive(study: Study, machine: Machine, points: list[OperatingPoint], number: int) -> dict[str, Any]:
    keys = study.keys
    chosen = chosen_values(keys.drive.stated, keys.seed, number)
    if study.controller:  # whose own affair these are
        chosen |= {"sensorless": False, "dead_time_compensation": 0.0}
    if not keys.variation.drive:
        return with_usual(chosen, machine)
    return with_drawn(
        chosen, machine, duty_of(machine, points, keys.duration), study.pwm_span, keys.seed, number
    )


def as_pair(vector: complex) -> tuple[float, float]:
    """Magnitude, and direction in degrees."""
    return abs(vector), math.degrees(cmath.phase(vector)) % 360 if vector else 0.0


def _draw_state(
    study: Study, machine: Machine, drive: Mapping[str, Any], number: int
) -> tuple[MotorState, Attributes]:
    variation, rating = study.keys.variation, machine.rating
    random = stream(study.keys.seed, number, "motor")

    def within(limit: float) -> float:
        return limit * random.uniform(-1, 1)

    def vector(limit: float) -> complex:
        return cmath.rect(limit * random.random(), within(math.pi))

    magnet_warming = within(variation.magnet_temperature)
    winding_warming = within(variation.winding_temperature)
    built_in = Eccentricity(vector(variation.static_eccentricity), vector(variation.dynamic_eccentricity))
    imbalance = 1 + np.array([within(variation.resistance_imbalance) for _ in range(3)])
    resistance = machine.winding.resistance * (1 + COPPER_COEFFICIENT * winding_warming) * imbalance
    inertia = drive["inertia"] * (1 + within(variation.inertia))
    dc_link = drive["dc_link"] * (1 + within(variation.dc_link))
    dead_time = drive["dead_time"] * (1 + within(variation.dead_time))
    encoder_offset, ripple = within(variation.encoder_offset), vector(variation.load_ripple * rating.torque)
    deviations = np.clip(
        random.standard_normal(machine.rotor.poles * draw(machine).magnets_in_pole) / 3, -1, 1
    )
    scatter = 1 + variation.magnet_scatter * deviations
    remanence = scatter * (1 + machine.magnet.temperature_coefficient * magnet_warming)
    sensors = _draw_sensors(study, machine, number, "sensors")._replace(
        angle_offset=math.radians(encoder_offset) / machine.pole_pairs,
        lines=drive["current_sensors"],
        lag=1 / (2 * math.pi * drive["current_filter"]) if drive["current_filter"] else 0.0,
    )
    state = MotorState(
        remanence=tuple(remanence[magnet_of_strips(machine)].tolist()),
        phase_resistance=tuple(resistance.tolist()),
        dc_link=dc_link,
        mechanics=Mechanics(inertia, drive["friction"], ripple),
        dead_time=dead_time,
        device_drop=drive["device_drop"],
        sensors=sensors,
        eccentricity=built_in,
    )
    return state, {
        "inertia": inertia,
        "dc_link": dc_link,
        "dead_time": dead_time,
        "magnet_remanence": scatter,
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


def _draw_sensors(study: Study, machine: Machine, number: int, which: str) -> Sensors:
    errors, random = study.keys.sensors, stream(study.keys.seed, number, which)
    rated, full_scale = machine.rating.current * math.sqrt(2), trip_current(machine)
    gain, offset = random.uniform(-1, 1, (2, 3))
    noise = errors.noise * rated * random.uniform(0.75, 1.25)
    bits = errors.bits[int(random.random() * len(errors.bits))]
    return Sensors(
        gain=tuple((1 + errors.gain * gain).tolist()),
        offset=tuple((errors.offset * rated * offset).tolist()),
        noise=noise,
        current_step=2 * full_scale / 2**bits if bits else 0.0,
        current_range=full_scale,
        angle_step=2 * math.pi / 2**errors.encoder_bits if errors.encoder_bits else 0.0,
    )


def _draw_probes(study: Study, machine: Machine, number: int) -> dict[str, ProbeErrors]:
    errors, drawn = study.keys.sensors, {}
    for probe in probes_for(machine, study.keys.record):
        gain, offset = stream(study.keys.seed, number, probe.name).uniform(-1, 1, (2, len(probe.channels)))
        drawn[probe.name] = ProbeErrors(1 + errors.gain * gain, errors.offset * offset, errors.noise)
    return drawn


def _draw_vibration(
    study: Study, machine: Machine, nominal: Vibration, number: int
) -> tuple[VibrationSetup, Attributes]:
    variation, errors = study.keys.variation, study.keys.sensors
    random = stream(study.keys.seed, number, "vibration")
    spread = [variation.stator_stiffness, variation.damping, variation.mount_stiffness, variation.damping]
    deviations = Deviations(*(1 + spread * random.uniform(-1, 1, 4)).tolist())
    grade, direction = variation.unbalance * random.random(), 2 * math.pi * random.random()
    density = errors.vibration_noise * random.uniform(0.75, 1.25) * 1e-6 * GRAVITY  # m/s²/√Hz
    slowest = Deviations(mount_stiffness=1 - variation.mount_stiffness, mount_damping=1 - variation.damping)
    setup = VibrationSetup(
        nominal=nominal,
        deviations=deviations,
        unbalance=cmath.rect(grade * MM / (machine.rating.speed * RPM), direction),
        settling_time=mount_settling_time(nominal, slowest),
        gains=1 + errors.vibration_gain * random.uniform(-1, 1, len(nominal.sensors)),
        noise=density * math.sqrt(study.sample_rate / 2),
        bits=errors.vibration_bits,
    )
    return setup, deviations._asdict() | {
        "unbalance": (grade, math.degrees(direction) if grade else 0.0),
        "vibration_noise": setup.noise,
        "vibration_gain": setup.gains,
    }
