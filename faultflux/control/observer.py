"""Sensorless control: the rotor's angle from a flux observer and a phase-locked loop.

The flux linkage is the integral of the commanded voltage. Its difference from the controller's model is split
along the auxiliary flux: one part corrects the integral, and the other is the error in the angle (Hinkkanen,
Saarakkala, Awan, Mölsä and Tuovinen, 2018). Dead time that is not compensated misleads it at low speed.
"""

import math

import numpy as np

from faultflux.control.compiled import compiled
from faultflux.control.controller import Controller

DAMPING = 0.2  # of the flux linkage's error, at high speed


@compiled
def observe(controller: Controller, memory: np.void, line_current: complex, period: float) -> float:
    """The mechanical angle (rad) now. The estimates go on to the end of the period that starts."""
    angle, pairs, inductance = memory["observed_angle"], controller.pole_pairs, memory["inductance"]
    d_axis, speed = (
        complex(math.cos(pairs * angle), math.sin(pairs * angle)),
        pairs * memory["observed_speed"],
    )
    in_phases = line_current / controller.line_ratio
    current = in_phases * d_axis.conjugate()
    away = current - memory["reference"]
    model = memory["model_flux"] + complex(inductance.real * away.real, inductance.imag * away.imag)
    auxiliary = model - complex(inductance.imag * current.real, inductance.real * current.imag)
    error = (model - memory["observed_flux"] * d_axis.conjugate()) / auxiliary

    rate, lag = controller.observer_rate, -error.imag / pairs
    memory["observed_angle"] += period * (memory["observed_speed"] + 2 * rate * lag)
    memory["observed_speed"] += period * rate**2 * lag
    gain = controller.resistance / (inductance.real + inductance.imag) + 2 * DAMPING * abs(speed)
    drop = controller.resistance * in_phases * complex(1, speed * period / 2)
    voltage = memory["command"] * controller.line_ratio.conjugate()
    memory["observed_flux"] += period * (voltage - drop + gain * error.real * auxiliary * d_axis)
    return angle
