"""The drive round a motor, and the time step that it needs."""

import math

import numpy as np

from faultflux.control.drive import RunFailed, steps_per_period
from faultflux.control.inverter import Inverter
from faultflux.control.loop import Drive
from faultflux.control.modulator import Modulator
from faultflux.control.references import INDUCTANCE
from faultflux.control.shaft import Mechanics
from faultflux.faults import MotorState
from faultflux.fem.maps.resolution import resolution
from faultflux.simulation.commissioning import commission, references_of
from faultflux.simulation.setup import LinkRipple, NominalDrive, trip_current

MISS = 0.008  # of the rated current; how far a step may end from where the plant was linearised
COMPENSATION_BAND = 0.04  # of the rated current, over which the dead time's compensation fades in
MOST_STEPS = 32  # in a PWM period
STEPS_IN_A_WAVE = 6  # of the highest order, where a recording shows what happens within a PWM period


def drive_of(nominal: NominalDrive, state: MotorState, speed_imposed: bool) -> Drive:
    """For a motor in this state. The controller knows only the nominal machine."""
    control = nominal.control
    return Drive(
        commission(nominal).controller,
        Inverter(state.dc_link, 1 / control.pwm_frequency, state.dead_time, state.device_drop),
        state.sensors,
        Mechanics(math.inf, 0.0, 0j) if speed_imposed else state.mechanics,
        trip_current(nominal.machine),
        Modulator(
            control.modulation == "dpwm",
            control.dead_time_compensation * control.dead_time * control.pwm_frequency,
            COMPENSATION_BAND * math.sqrt(2) * nominal.machine.rating.current,
            control.dc_feedforward,
        ),
    )


def link_voltages(ripple: LinkRipple, times: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Over their mean, at these times (s): a rectified sine with any phase. None for a stiff link."""
    if not ripple.size:
        return np.empty(0)
    return 1 + ripple.size * (
        abs(np.sin(math.pi * (ripple.frequency * times + random.random()))) - 2 / math.pi
    )


def allowed_miss(nominal: NominalDrive) -> float:
    """For `Demand`. A coarse map's slopes are too inexact for a second attempt to gain anything."""
    if nominal.numerics.is_coarse:
        return math.inf
    return 1.5 * _least_inductance(nominal) * (MISS * nominal.machine.rated_phase_current) ** 2


def _least_inductance(nominal: NominalDrive) -> float:
    references = references_of(nominal.machine, nominal.numerics, nominal.control.strategy)
    return float(references.values[..., INDUCTANCE].real.min())


def steps_for(
    nominal: NominalDrive, top_speed: float, sample_rate: float, lead_resistance: float = 0.0
) -> int:
    """In a PWM period: enough for the circuit, and that no ripple of the torque folds into a lower order.

    Raises
    ------
    RunFailed
        If the circuit needs too many at this speed (rad/s), or with this resistance (ohm) in a lead.
    """
    machine, pwm = nominal.machine, nominal.control.pwm_frequency
    decay_rate = (machine.winding.resistance + lead_resistance) / _least_inductance(nominal)
    for_circuit = steps_per_period(1 / pwm, machine.pole_pairs * top_speed, decay_rate)
    if for_circuit > MOST_STEPS:
        raise RunFailed("the PWM frequency is too low for this speed, or for this winding's time constant")
    return max(for_circuit, steps_for_ripple(nominal, top_speed, sample_rate))


def steps_for_ripple(nominal: NominalDrive, top_speed: float, sample_rate: float) -> int:
    pwm = nominal.control.pwm_frequency
    ripple = resolution(nominal.machine, nominal.numerics).torque_order * top_speed / (2 * math.pi)  # Hz
    return math.ceil((STEPS_IN_A_WAVE * ripple if sample_rate > pwm else ripple + min(ripple, pwm / 2)) / pwm)
