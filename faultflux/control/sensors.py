"""What the controller sees: two or three current sensors with filters and converters, and an encoder."""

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
    lines: int = 3  # that have a sensor; with two, the third current is what makes their sum 0
    lag: float = 0.0  # s, the time constant of a low-pass filter before the converter; 0 is none


@compiled
def _quantise(value: float, step: float) -> float:
    return np.rint(value / step) * step if step > 0 else value


@compiled
def filtered(lag: float, value: float, start: float, end: float, span: float, decay: float) -> float:
    """The filter's value after `span` s in which its input goes evenly. `decay` is exp(-span / lag) - 1."""
    return value + (end - start) * (1 + decay * lag / span) + (value - start) * decay


@compiled
def read_lines(sensors: Sensors, currents: np.ndarray, noise: np.ndarray) -> None:
    """Replace three currents by their readings. `noise` holds standard normal draws."""
    for phase in range(3):
        reading = sensors.gain[phase] * currents[phase] + sensors.offset[phase] + sensors.noise * noise[phase]
        reading = _quantise(reading, sensors.current_step)
        currents[phase] = min(max(reading, -sensors.current_range), sensors.current_range)
    if sensors.lines == 2:
        currents[2] = -currents[0] - currents[1]


@compiled
def read_angle(sensors: Sensors, angle: float) -> float:
    return _quantise(angle + sensors.angle_offset, sensors.angle_step)


@compiled
def read_currents(sensors: Sensors, currents: np.ndarray, noise: np.ndarray) -> None:
    """Pass a recording (samples, 3) through the same sensors, in place."""
    for sample in range(len(currents)):
        read_lines(sensors, currents[sample], noise[sample])
