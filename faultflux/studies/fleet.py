"""Drawing one motor of a fleet from a study's tolerances.

A motor's draws depend on the seed and its number alone, so it is the same motor in every class.
"""

import cmath
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from faultflux.control.loop import Mechanics
from faultflux.control.sensors import Sensors
from faultflux.faults import Fault, MotorState
from faultflux.fem.machines.geometry import draw
from faultflux.fem.rotor_state import Eccentricity
from faultflux.simulation.probes import probes_for
from faultflux.simulation.setup import MotorSetup, ProbeErrors, RecordingSetup, VibrationSetup, trip_current
from faultflux.studies.draws import stream
from faultflux.studies.study import Study
from faultflux.units import GRAVITY, MM, RPM
from faultflux.vibration.keys import Vibration
from faultflux.vibration.response import Deviations, mount_settling_time

COPPER_COEFFICIENT = 0.0033  # 1/K, of the resistance near 80 °C

Attributes = dict[str, Any]  # what was drawn, for the dataset


def draw_motor(study: Study, number: int, faults: Sequence[Fault] = ()) -> tuple[MotorSetup, Attributes]:
    """The setup of the study's motor with this number and these faults."""
    keys, (healthy, attributes) = study.keys, _draw_state(study, number)
    vibration, of_vibration = _draw_vibration(study, keys.vibration, number) if keys.vibration else (None, {})
    recording = RecordingSetup(
        keys.duration, study.sample_rate, keys.record, _draw_probes(study, number), vibration
    )
    setup = MotorSetup(
        machine=study.machine,
        numerics=keys.solver,
        control=study.nominal.control,
        healthy=healthy,
        faults=tuple(faults),
        recording=recording,
        speed_imposed=keys.operation.mode == "torque",
        direct=keys.coupling == "direct",
        random_start=any(keys.variation.model_dump().values()),
    )
    return setup, attributes | of_vibration


def as_pair(vector: complex) -> tuple[float, float]:
    """Magnitude, and direction in degrees."""
    return abs(vector), math.degrees(cmath.phase(vector)) % 360 if vector else 0.0


def _draw_state(study: Study, number: int) -> tuple[MotorState, Attributes]:
    machine, variation, rating = study.machine, study.keys.variation, study.machine.rating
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
    inertia = rating.inertia * (1 + within(variation.inertia))
    dc_link = rating.dc_link * (1 + within(variation.dc_link))
    dead_time = study.keys.drive.dead_time * (1 + within(variation.dead_time))
    encoder_offset, ripple = within(variation.encoder_offset), vector(variation.load_ripple * rating.torque)
    deviations = np.clip(random.standard_normal(machine.rotor.poles * machine.magnet.per_pole) / 3, -1, 1)
    scatter = 1 + variation.magnet_scatter * deviations
    remanence = scatter * (1 + machine.magnet.temperature_coefficient * magnet_warming)
    sensors = _draw_sensors(study, number)
    state = MotorState(
        remanence=tuple(np.repeat(remanence, draw(machine).strips // machine.magnet.per_pole).tolist()),
        phase_resistance=tuple(resistance.tolist()),
        dc_link=dc_link,
        mechanics=Mechanics(inertia, rating.friction, ripple),
        dead_time=dead_time,
        sensors=sensors._replace(angle_offset=math.radians(encoder_offset) / machine.pole_pairs),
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


def _draw_sensors(study: Study, number: int) -> Sensors:
    errors, random = study.keys.sensors, stream(study.keys.seed, number, "sensors")
    rated, full_scale = study.machine.rating.current * math.sqrt(2), trip_current(study.machine)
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


def _draw_probes(study: Study, number: int) -> dict[str, ProbeErrors]:
    errors, drawn = study.keys.sensors, {}
    for probe in probes_for(study.machine, study.keys.record):
        gain, offset = stream(study.keys.seed, number, probe.name).uniform(-1, 1, (2, len(probe.channels)))
        drawn[probe.name] = ProbeErrors(1 + errors.gain * gain, errors.offset * offset, errors.noise)
    return drawn


def _draw_vibration(study: Study, nominal: Vibration, number: int) -> tuple[VibrationSetup, Attributes]:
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
        unbalance=cmath.rect(grade * MM / (study.machine.rating.speed * RPM), direction),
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
