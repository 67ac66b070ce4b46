"""What the controller sees: three current sensors with their converters, and an encoder."""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled


class Sensors(NamedTuple):
    gain: tuple[float, float, float] = (1.0, 1.0, 1.0)
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)  # A
    noise: float = 0.0  # A rms
    current_step: float = 0.0  # A; 0 is no quantisation
    current_range: float = math.inf  # A
    angle_step: float = 0.0  # rad; 0 is no quantisation
    angle_offset: float = 0.0  # rad


@compiled
def _quantise(value: float, step: float) -> float:
    return np.rint(value / step) * step if step > 0 else value


@compiled
def read_current(sensors: Sensors, phase: int, current: float, noise: float) -> float:
    """`noise` is a standard normal draw."""
    reading = sensors.gain[phase] * current + sensors.offset[phase] + sensors.noise * noise
    return min(max(_quantise(reading, sensors.current_step), -sensors.current_range), sensors.current_range)


@compiled
def read_angle(sensors: Sensors, angle: float) -> float:
    return _quantise(angle + sensors.angle_offset, sensors.angle_step)


@compiled
def read_currents(sensors: Sensors, currents: np.ndarray, noise: np.ndarray) -> None:
    """Pass a recording (samples, 3) through the same sensors, in place."""
    for sample in range(len(currents)):
        for phase in range(3):
            currents[sample, phase] = read_current(
                sensors, phase, currents[sample, phase], noise[sample, phase]
            )
