"""All that a motor's runs depend on, with every default filled in and every tolerance drawn."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control.sensors import Sensors
from faultflux.faults import Fault, MotorState, apply_faults
from faultflux.faults.state import ALL_PARTS
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.vibration.keys import Vibration
from faultflux.vibration.response import Deviations

TRIP_LEVEL = 1.5  # the sensors' range and the overcurrent trip, over the drive's current limit


class ControlSettings(NamedTuple):
    """What a drive is told. A study's [drive] table has keys of the same names."""

    pwm_frequency: float  # Hz
    strategy: str
    current_bandwidth: float  # Hz
    speed_bandwidth: float  # Hz
    current_zero: float
    decoupling: float
    complex_integral: float
    inertia: float  # kg·m²
    dc_link: float  # V
    dead_time: float  # s
    dead_time_compensation: float
    modulation: str
    overmodulation: bool
    dc_feedforward: bool
    sensorless: bool
    observer_bandwidth: float  # Hz
    resistance_error: float
    inductance_error: float
    flux_error: float


class LinkRipple(NamedTuple):
    """What a rectifier leaves on the DC link."""

    size: float  # from trough to crest, over the mean
    frequency: float  # Hz


class NominalDrive(NamedTuple):
    """What a controller is designed for."""

    machine: Machine
    numerics: Numerics
    control: ControlSettings


class ProbeErrors(NamedTuple):
    """Of the sensors on a probe's channels. Offset and noise are shares of a channel's rated voltage."""

    gain: np.ndarray  # (channels,)
    offset: np.ndarray  # (channels,)
    noise: float  # rms


class VibrationSetup(NamedTuple):
    """One motor's mounting and accelerometers."""

    nominal: Vibration
    deviations: Deviations
    unbalance: complex  # m, of the rotor's centre of mass after balancing
    settling_time: float  # s
    gains: np.ndarray  # (sensors,)
    noise: float  # m/s² rms
    bits: int  # 0 is exact


class RecordingSetup(NamedTuple):
    duration: float  # s
    sample_rate: float  # Hz
    extra_signals: tuple[str, ...]  # beside those that every run has
    probe_errors: Mapping[str, ProbeErrors]  # for each of those that is a probe
    vibration: VibrationSetup | None  # None if it is not recorded
    outside_sensors: Sensors | None = None  # that record the currents in place of the drive's own

    @property
    def samples(self) -> int:
        return round(self.duration * self.sample_rate)


class MotorSetup(NamedTuple):
    """One motor with its faults, on its drive and with its instruments."""

    machine: Machine
    numerics: Numerics
    control: ControlSettings
    link_ripple: LinkRipple
    healthy: MotorState  # with this motor's tolerances
    faults: tuple[Fault, ...]  # each at its position
    recording: RecordingSetup
    speed_imposed: bool  # the drive then follows a torque, and not a speed
    direct: bool  # the field is solved at every step, and not mapped
    random_start: bool  # a run starts at any rotor angle, and not at 0

    @property
    def nominal(self) -> NominalDrive:
        return NominalDrive(self.machine, self.numerics, self.control)

    @property
    def oversampling(self) -> int:
        recording = self.recording
        return oversampling(
            recording.sample_rate, self.control.pwm_frequency, bool(recording.outside_sensors)
        )

    def state_at(self, time: float) -> MotorState:
        """With the faults that have set in so many seconds into the recording, in that order."""
        present = sorted((fault for fault in self.faults if _onset(fault) <= time), key=_onset)
        return running_state(self.machine, self.healthy, present, self.speed_imposed)

    def history(self) -> dict[float, MotorState]:
        """The state from the start, at -inf, and from each onset (s) on."""
        return {time: self.state_at(time) for time in sorted({-math.inf, *map(_onset, self.faults)})}


def _onset(fault: Fault) -> float:
    return -math.inf if fault.onset is None else fault.onset


def running_state(
    machine: Machine, healthy: MotorState, faults: Sequence[Fault], speed_imposed: bool
) -> MotorState:
    """The state with these faults. Refuses one that a run would not feel."""
    felt = ALL_PARTS - {"mechanics"} if speed_imposed else ALL_PARTS
    return apply_faults(machine, healthy, faults, felt, "which has no effect at an imposed speed")


def oversampling(sample_rate: float, pwm_frequency: float, outside: bool) -> int:
    """Samples simulated in a PWM period, before the anti-alias filter. `outside` probes see the ripple."""
    ratio = sample_rate / pwm_frequency
    return 1 if ratio <= 1 and not outside else max(16, math.ceil(4 * ratio))


def trip_current(machine: Machine) -> float:
    """A peak, in a line."""
    return TRIP_LEVEL * machine.rating.overload * machine.rating.current * math.sqrt(2)
