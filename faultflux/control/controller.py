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

WEAKENING_RATE = 60.0  # 1/s, at which the field is weakened further while the voltage is above its ceiling
MOST_WEAKENING = 0.3  # of the voltage


class VoltageUse(NamedTuple):
    """Shares of the longest vector that the inverter can make in every direction."""

    planned: float  # field weakening starts here; the rest is for control
    ceiling: float  # above this the field is weakened further, as dead time or cold magnets may need
    limit: float


LINEAR, OVERMODULATION = VoltageUse(0.92, 0.98, 1.0), VoltageUse(1.01, 1.08, 2 / math.sqrt(3))


class Controller(NamedTuple):
    """What the drive was told about its machine."""

    gains: Gains
    references: References
    pole_pairs: int
    resistance: float  # ohm, of a phase
    line_ratio: complex  # the line currents' space vector over the phase currents'
    decoupling: float = 1.0  # the share of the coupling between d and q that is cancelled from the readings
    voltage_use: VoltageUse = LINEAR
    observer_rate: float = 0.0  # 1/s, of the loop that tracks the angle; 0 takes it from the encoder
    complex_integral: float = 0.0  # the share of the d-q coupling that the integrator's zero cancels


MEMORY = np.dtype(
    [
        ("angle", "f8"),  # rad, as last read
        ("speed", "f8"),  # rad/s, estimated
        ("torque_integral", "f8"),  # N·m
        ("voltage_integral", "c16"),  # V
        ("reference", "c16"),  # A
        ("error", "c16"),  # A
        ("weakening", "f8"),  # the share of the voltage that is held back
        ("limited", "f8"),  # 1 while the torque asked for is out of reach
        ("command", "c16"),  # V at the terminals, in the stator's axes, for the next period
        ("expected", "c16"),  # A in the lines, likewise
        ("dc_link", "f8"),  # V, as last read
        ("model_flux", "c16"),  # Wb, at the reference
        ("inductance", "c16"),  # H, in d and q, likewise
        ("observed_flux", "c16"),  # Wb, in the stator's axes; this and the next two are for the next reading
        ("observed_angle", "f8"),  # rad
        ("observed_speed", "f8"),  # rad/s
    ],
    align=True,
)


@compiled
def magnitude(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)


@compiled
def flux_limit(
    controller: Controller, inverter: Inverter, speed: float, current: float, weakening: float
) -> float:
    """The flux linkage (Wb) that the voltage allows at a speed (rad/s) and phase current (A)."""
    share = controller.voltage_use.planned - weakening
    available = share * voltage_limit(inverter) * magnitude(controller.line_ratio)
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
    limit = flux_limit(
        controller, inverter, memory["speed"], magnitude(memory["reference"]), memory["weakening"]
    )
    reachable, reference, flux, inductance = refer(controller.references, torque, limit)
    angle, speed = controller.pole_pairs * memory["angle"], controller.pole_pairs * memory["speed"]
    to_lines = complex(math.cos(angle), math.sin(angle)) * ratio * (1 / (ratio.real**2 + ratio.imag**2))
    error = reference - line_current * to_lines.conjugate()
    flux_error = complex(inductance.real * error.real, inductance.imag * error.imag)
    decoupling = controller.resistance * reference + 1j * speed * (flux - controller.decoupling * flux_error)
    wanted = gains.current * flux_error + memory["voltage_integral"] + decoupling
    use = magnitude(wanted) / (voltage_limit(inverter) * magnitude(ratio))
    voltage = wanted * min(1.0, controller.voltage_use.limit / (use + 1e-300))
    excess = min(use, 1.1 * controller.voltage_use.limit) - controller.voltage_use.ceiling
    weakening = memory["weakening"] + WEAKENING_RATE * inverter.period * excess
    memory["weakening"] = min(max(weakening, 0.0), MOST_WEAKENING)
    turn = controller.complex_integral * speed * inverter.period
    zero = (1 - gains.current_integral * inverter.period) * complex(math.cos(turn), -math.sin(turn))
    memory["voltage_integral"] += (1 - zero) * (gains.current * flux_error + voltage - wanted)
    lead = 1.5 * speed * inverter.period  # to the middle of the period in which it acts
    ahead = to_lines * complex(math.cos(lead), math.sin(lead))
    memory["command"], memory["expected"] = voltage * ahead, reference * ahead * magnitude(ratio) ** 2
    memory["model_flux"], memory["inductance"] = flux, inductance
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
