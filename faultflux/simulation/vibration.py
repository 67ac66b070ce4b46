"""From the magnetic loads along a run to its `vibration` signal.

The structure is linear, so the work is done on the run's spectrum, where the anti-alias filter is a taper.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from faultflux.control.drive import Trace, at_step_ends
from faultflux.control.loop import Log
from faultflux.faults import MotorState
from faultflux.fem.maps.flux_map import MapContents, map_angles
from faultflux.simulation.coupling import map_for, tooth_load_table
from faultflux.simulation.setup import MotorSetup, VibrationSetup
from faultflux.simulation.timing import PASSBAND, Timeline
from faultflux.units import GRAVITY, MM
from faultflux.vibration.response import accelerance, sensor_response
from faultflux.vibration.structure import structure

FADE_IN = 0.15  # of the settling time


def points_for_loads(motor: MotorSetup, top_speed: float) -> int:
    """So many in a PWM period that no order which a map resolves folds into the recorded band."""
    highest = (
        map_angles(motor.machine, motor.numerics, MapContents(tooth_loads=True))
        / 2
        * top_speed
        / (2 * math.pi)
    )
    rate = highest + min(highest, motor.recording.sample_rate / 2)
    return max(1, math.ceil(rate / motor.control.pwm_frequency))


class LoadFilter(NamedTuple):
    points: int  # of the loads, padded
    samples: int  # in the same time
    fade: np.ndarray  # (points before the padding,)
    gain: np.ndarray  # (sensors, inputs, frequencies)


class VibrationModel:
    """One motor on its mount, with its accelerometers. `states` has its state from each PWM period on."""

    def __init__(
        self, motor: MotorSetup, setup: VibrationSetup, states: Mapping[int, MotorState], time: Timeline
    ) -> None:
        machine, self.motor, self.setup, self.time = motor.machine, motor, setup, time
        self.structure = structure(machine, setup.nominal, motor.recording.sample_rate)
        self._unbalance = np.empty(time.periods, complex)  # kg·m
        self._tables = {}
        for start, state in states.items():  # the rotor was balanced with its built-in eccentricity
            whirl = (
                (state.eccentricity.dynamic - motor.healthy.eccentricity.dynamic) * machine.rotor.air_gap * MM
            )
            self._unbalance[start:] = self.structure.rotor_mass * (setup.unbalance + whirl)
            if not motor.direct:
                flux_map = map_for(machine, motor.numerics, state, motor.recording.extra_signals)
                self._tables[start] = tooth_load_table(flux_map, state, self.structure.inputs)
        self._filters: dict[int, LoadFilter] = {}

    def record(self, trace: Trace, random: np.random.Generator) -> np.ndarray:
        """(samples, sensors) in m/s²."""
        from scipy import fft

        log, steps, pwm = trace.log, trace.steps, self.motor.control.pwm_frequency
        speeds = np.diff(log.angles) * steps * pwm
        parts = len(log.ripple) // len(speeds)
        if not parts:
            parts = (
                1 if self.motor.direct else math.ceil(points_for_loads(self.motor, abs(speeds).max()) / steps)
            )
        if (points := steps * parts) not in self._filters:
            self._filters[points] = self._filter(points)
        filter_, angles = self._filters[points], _between(log.angles, parts)
        magnetic = (
            self._logged_loads(trace, parts) if self.motor.direct else self._mapped_loads(log, angles, points)
        )
        loads = np.zeros((magnetic.shape[1] + 2, filter_.points))
        outward = np.repeat(self._unbalance, points) * np.repeat(speeds**2, parts) * np.exp(1j * angles)
        magnetic -= magnetic[:: len(magnetic) // 97 + 1].mean(axis=0)  # so that the fade has little to do
        loads[:-2, : len(angles)], loads[-2:, : len(angles)] = magnetic.T, (outward.real, outward.imag)
        loads[:, : len(angles)] *= filter_.fade
        spectrum = fft.rfft(loads)[:, : filter_.gain.shape[2]]
        gain = filter_.gain[..., : spectrum.shape[1]]
        motion = fft.irfft(np.einsum("sif,if->sf", gain, spectrum), filter_.samples)
        return self._read(motion[:, : self.motor.recording.samples].T, random)

    def _mapped_loads(self, log: Log, angles: np.ndarray, points: int) -> np.ndarray:
        """(times, inputs), at the switched currents where those were sampled."""
        currents = log.ripple
        if not len(currents):
            ripple = log.mean_currents - (log.currents[1:] + log.currents[:-1]) / 2
            currents = _between(log.currents + at_step_ends(ripple), len(angles) // len(ripple))
        starts = [period * points for period in self._tables]
        return np.concatenate(
            [
                table.along(angles[start:end], currents[start:end, : table.loops].copy())
                for table, start, end in zip(self._tables.values(), starts, [*starts[1:], len(angles)])
            ]
        )

    def _logged_loads(self, trace: Trace, parts: int) -> np.ndarray:
        """The same from the plant's outputs, which have the ripple through their slopes."""
        from scipy.signal import resample_poly

        if not len(trace.log.ripple):
            return trace.mean_output("tooth_loads")[:-1]
        loads, switching = trace.output("tooth_loads"), trace.switching("tooth_loads")
        smooth = resample_poly(loads, parts, 1, window=("kaiser", 12), padtype="mean")
        return smooth[: len(switching)] + switching

    def _filter(self, points: int) -> LoadFilter:
        """For loads at so many points in a PWM period."""
        from scipy.fft import next_fast_len

        time, setup = self.time, self.setup
        pwm, rate = round(self.motor.control.pwm_frequency), round(self.motor.recording.sample_rate)
        samples, periods = Fraction(rate, pwm).as_integer_ratio()
        repeats = next_fast_len(math.ceil(time.periods / periods), real=True)
        frequency = np.fft.rfftfreq(samples * repeats, 1 / rate)
        taper = _smooth_step((1 - frequency / (rate / 2)) / (1 - PASSBAND))
        advance = np.exp(2j * math.pi * frequency * time.settled / pwm)
        shaping = taper * advance * sensor_response(setup.nominal, frequency) * rate / (pwm * points)
        gain = accelerance(self.structure, setup.nominal, setup.deviations, frequency)
        gain *= (setup.gains[:, None] * shaping)[:, None]
        period, end = np.arange(time.periods * points) / points, time.settled + time.recorded
        fade_in = _smooth_step(period / (FADE_IN * time.settled))
        fade_out = _smooth_step((time.periods - period) / (time.periods - end))
        return LoadFilter(periods * repeats * points, samples * repeats, fade_in * fade_out, gain)

    def _read(self, acceleration: np.ndarray, random: np.random.Generator) -> np.ndarray:
        full_scale, bits = self.setup.nominal.sensor_range * GRAVITY, self.setup.bits
        reading = acceleration + self.setup.noise * random.standard_normal(acceleration.shape)
        if bits:
            step = 2 * full_scale / 2**bits
            reading = np.rint(reading / step) * step
        return reading.clip(-full_scale, full_scale)


def _between(values: np.ndarray, parts: int) -> np.ndarray:
    """From the steps' ends to `parts` even points in each step."""
    shares = (np.arange(parts) / parts).reshape(-1, *[1] * (values.ndim - 1))
    return (values[:-1, None] + shares * np.diff(values, axis=0)[:, None]).reshape(-1, *values.shape[1:])


def _smooth_step(x: np.ndarray) -> np.ndarray:
    """From 0 at x = 0 to 1 at x = 1, with no jump in its first two derivatives."""
    x = np.clip(x, 0, 1)
    return x - np.sin(2 * math.pi * x) / (2 * math.pi)
