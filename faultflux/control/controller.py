"""Discrete vector control: a speed PI, then current PIs in rotor axes, once each PWM period.

The controller knows only the nominal healthy machine and what its sensors read. Its command takes effect
one period later. Both integrators are fed from the limited output, so neither winds up.
"""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled
from faultflux.control.inverter import Inverter, voltage_limit
from faultflux.control.references import References, refer
from faultflux.control.tuning import Gains

VOLTAGE_USE = 0.92  # share of the limit at which field weakening starts; the rest is for control


class Controller(NamedTuple):
    """What the drive was told about its machine."""

    gains: Gains
    references: References
    pole_pairs: int
    resistance: float  # ohm, of a phase
    line_ratio: complex  # the line currents' space vector over the phase currents'


MEMORY = np.dtype(
    [
        ("angle", "f8"),  # rad, as last read
        ("speed", "f8"),  # rad/s, estimated
        ("torque_integral", "f8"),  # N·m
        ("voltage_integral", "c16"),  # V
        ("reference", "c16"),  # A
        ("error", "c16"),  # A
        ("limited", "f8"),  # 1 while the torque asked for is out of reach
        ("command", "c16"),  # V at the terminals, in the stator's axes, for the next period
    ],
    align=True,
)


@compiled
def magnitude(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)


@compiled
def flux_limit(controller: Controller, inverter: Inverter, speed: float, current: float) -> float:
    """The flux linkage (Wb) that the voltage allows at a speed (rad/s) and phase current (A)."""
    available = VOLTAGE_USE * voltage_limit(inverter) * magnitude(controller.line_ratio)
    return (available - controller.resistance * current) / max(abs(controller.pole_pairs * speed), 1e-9)


@compiled
def estimate_speed(controller: Controller, memory: np.void, angle: float, period: float) -> None:
    memory["speed"] += controller.gains.speed_filter * ((angle - memory["angle"]) / period - memory["speed"])
    memory["angle"] = angle


@compiled
def control_torque(
    controller: Controller, inverter: Inverter, memory: np.void, torque: float, line_current: complex
) -> float:
    """Set the voltage command for a torque, and return the torque that is within reach."""
    gains, ratio = controller.gains, controller.line_ratio
    limit = flux_limit(controller, inverter, memory["speed"], magnitude(memory["reference"]))
    reachable, reference, flux, inductance = refer(controller.references, torque, limit)
    angle, speed = controller.pole_pairs * memory["angle"], controller.pole_pairs * memory["speed"]
    to_lines = complex(math.cos(angle), math.sin(angle)) * ratio * (1 / (ratio.real**2 + ratio.imag**2))
    error = reference - line_current * to_lines.conjugate()
    flux_error = complex(inductance.real * error.real, inductance.imag * error.imag)
    decoupling = controller.resistance * reference + 1j * speed * (flux - flux_error)
    wanted = gains.current * flux_error + memory["voltage_integral"] + decoupling
    voltage = wanted * min(1.0, voltage_limit(inverter) * magnitude(ratio) / (magnitude(wanted) + 1e-300))
    memory["voltage_integral"] += (
        gains.current_integral * inverter.period * (gains.current * flux_error + voltage - wanted)
    )
    lead = 1.5 * speed * inverter.period  # to the middle of the period in which it acts
    memory["command"] = voltage * to_lines * complex(math.cos(lead), math.sin(lead))
    memory["reference"], memory["error"], memory["limited"] = reference, error, reachable != torque
    return reachable


@compiled
def speed_demand(controller: Controller, memory: np.void, speed: float) -> float:
    """The torque (N·m) that the speed controller asks for."""
    return controller.gains.speed * (speed - memory["speed"]) + memory["torque_integral"]


@compiled
def integrate_speed(controller: Controller, memory: np.void, reachable: float, period: float) -> None:
    """At the limit the integral rests, unless it is past the limit itself."""
    if memory["limited"] and abs(memory["torque_integral"]) <= abs(reachable):
        return
    memory["torque_integral"] += (
        controller.gains.speed_integral * period * (reachable - memory["torque_integral"])
    )
