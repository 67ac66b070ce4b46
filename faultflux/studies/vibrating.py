"""From the magnetic loads along a run to its `vibration` signal.

The structure is linear, so the work is done on the run's spectrum, where the anti-alias filter is a taper.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from faultflux.control.loop import Log
from faultflux.faults import Fault
from faultflux.fem.maps.flux_map import map_angles
from faultflux.fem.state import eccentricity
from faultflux.studies.coupling import map_for, tooth_load_map
from faultflux.studies.draws import stream
from faultflux.studies.fleet import Motor
from faultflux.studies.study import Study
from faultflux.studies.timing import PASSBAND, Timeline
from faultflux.units import GRAVITY, MM, RPM
from faultflux.vibration.response import Deviations, accelerance, sensor_response
from faultflux.vibration.structure import structure

FADE_IN = 0.15  # of the settling time


def points_for_loads(study: Study, top_speed: float) -> int:
    """So many in a PWM period that no order which a map resolves folds into the recorded band."""
    highest = map_angles(study.machine, study.keys.solver, tooth_loads=True) / 2 * top_speed / (2 * math.pi)
    return max(1, math.ceil((highest + min(highest, study.sample_rate / 2)) / study.keys.drive.pwm_frequency))


class Transform(NamedTuple):
    points: int  # of the loads, padded
    samples: int  # in the same time
    fade: np.ndarray  # (points before the padding,)
    gain: np.ndarray  # (sensors, inputs, frequencies)


class Shaker:
    """One motor on its mount, with its accelerometers."""

    def __init__(
        self, study: Study, number: int, motor: Motor, stages: dict[int, list[Fault]], time: Timeline
    ) -> None:
        """`stages` has the faults from each PWM period on."""
        assert study.keys.vibration
        machine, variation, errors = study.machine, study.keys.variation, study.keys.sensors
        self.study, self.keys, self.time = study, study.keys.vibration, time
        self.structure = structure(machine, self.keys, study.sample_rate)
        random = stream(study.keys.seed, number, "vibration")
        spread = [variation.stator_stiffness, variation.damping, variation.mount_stiffness, variation.damping]
        self.deviations = Deviations(*(1 + spread * random.uniform(-1, 1, 4)).tolist())
        grade, direction = variation.unbalance * random.random(), 2 * math.pi * random.random()
        residual = grade * MM / (machine.rating.speed * RPM) * np.exp(1j * direction)
        self.unbalance = np.empty(time.periods, complex)  # kg·m
        self.from_log, self._maps = study.keys.coupling == "direct", {}
        for start, faults in stages.items():  # the rotor was balanced with its built-in eccentricity
            whirl = eccentricity(faults).dynamic * machine.rotor.air_gap * MM
            self.unbalance[start:] = self.structure.masses[2] * (residual + whirl)
            if not self.from_log:
                shared = map_for(machine, study.keys.solver, motor, faults, study.keys.record)
                self._maps[start] = tooth_load_map(shared, motor, faults, self.structure.inputs)
        self.noise = errors.vibration_noise * random.uniform(0.75, 1.25) * 1e-6 * GRAVITY
        self.noise *= math.sqrt(study.sample_rate / 2)  # m/s² rms
        self.gains = 1 + errors.vibration_gain * random.uniform(-1, 1, len(self.keys.sensors))
        self.attributes = self.deviations._asdict() | {
            "unbalance": (grade, math.degrees(direction) if grade else 0.0),
            "vibration_noise": self.noise,
            "vibration_gain": self.gains,
        }
        self._transforms: dict[int, Transform] = {}

    def record(self, log: Log, random: np.random.Generator) -> np.ndarray:
        """(samples, sensors) in m/s²."""
        from scipy import fft

        pwm, steps = self.study.keys.drive.pwm_frequency, len(log.mean_currents) // self.time.periods
        speeds = np.diff(log.angles) * steps * pwm
        parts = len(log.ripple) // len(speeds)
        if not parts:
            parts = 1 if self.from_log else math.ceil(points_for_loads(self.study, abs(speeds).max()) / steps)
        if (points := steps * parts) not in self._transforms:
            self._transforms[points] = self._transform(points)
        transform, angles = self._transforms[points], _between(log.angles, parts)
        magnetic = (
            self._logged_loads(log, parts) if self.from_log else self._mapped_loads(log, angles, points)
        )
        loads = np.zeros((magnetic.shape[1] + 2, transform.points))
        outward = np.repeat(self.unbalance, points) * np.repeat(speeds**2, parts) * np.exp(1j * angles)
        magnetic -= magnetic[:: len(magnetic) // 97 + 1].mean(axis=0)  # so that the fade has little to do
        loads[:-2, : len(angles)], loads[-2:, : len(angles)] = magnetic.T, (outward.real, outward.imag)
        loads[:, : len(angles)] *= transform.fade
        spectrum = fft.rfft(loads)[:, : transform.gain.shape[2]]
        gain = transform.gain[..., : spectrum.shape[1]]
        motion = fft.irfft(np.einsum("sif,if->sf", gain, spectrum), transform.samples)
        return self._read(motion[:, : self.study.samples].T, random)

    def _mapped_loads(self, log: Log, angles: np.ndarray, points: int) -> np.ndarray:
        """(times, inputs), at the switched currents where those were sampled."""
        currents = log.ripple
        if not len(currents):
            ripple = log.mean_currents - (log.currents[1:] + log.currents[:-1]) / 2
            currents = _between(log.currents + _at_step_ends(ripple), len(angles) // len(ripple))
        starts = [period * points for period in self._maps]
        return np.concatenate(
            [
                stage.values(angles[start:end], currents[start:end, : len(stage.table.off_axes)].copy())
                for stage, start, end in zip(self._maps.values(), starts, [*starts[1:], len(angles)])
            ]
        )

    def _logged_loads(self, log: Log, parts: int) -> np.ndarray:
        """The same from the last of the plant's outputs, which have the ripple through their slopes."""
        from scipy.signal import resample_poly

        loads, switching = (each[:, -len(self.structure.inputs) :] for each in (log.outputs, log.switching))
        if not len(log.ripple):
            return (loads + _at_step_ends(switching))[:-1]
        smooth = resample_poly(loads, parts, 1, window=("kaiser", 12), padtype="mean")
        return smooth[: len(switching)] + switching

    def _transform(self, points: int) -> Transform:
        """For loads at so many points in a PWM period."""
        from scipy.fft import next_fast_len

        time, pwm, rate = self.time, round(self.study.keys.drive.pwm_frequency), round(self.study.sample_rate)
        samples, periods = Fraction(rate, pwm).as_integer_ratio()
        repeats = next_fast_len(math.ceil(time.periods / periods), real=True)
        frequency = np.fft.rfftfreq(samples * repeats, 1 / rate)
        taper = _smooth_step((1 - frequency / (rate / 2)) / (1 - PASSBAND))
        advance = np.exp(2j * math.pi * frequency * time.settled / pwm)
        shaping = taper * advance * sensor_response(self.keys, frequency) * rate / (pwm * points)
        gain = accelerance(self.structure, self.keys, self.deviations, frequency)
        gain *= (self.gains[:, None] * shaping)[:, None]
        period, end = np.arange(time.periods * points) / points, time.settled + time.recorded
        fade_in = _smooth_step(period / (FADE_IN * time.settled))
        fade_out = _smooth_step((time.periods - period) / (time.periods - end))
        return Transform(periods * repeats * points, samples * repeats, fade_in * fade_out, gain)

    def _read(self, acceleration: np.ndarray, random: np.random.Generator) -> np.ndarray:
        full_scale, bits = self.keys.sensor_range * GRAVITY, self.study.keys.sensors.vibration_bits
        reading = acceleration + self.noise * random.standard_normal(acceleration.shape)
        if bits:
            step = 2 * full_scale / 2**bits
            reading = np.rint(reading / step) * step
        return reading.clip(-full_scale, full_scale)


def _between(values: np.ndarray, parts: int) -> np.ndarray:
    """From the steps' ends to `parts` even points in each step."""
    shares = (np.arange(parts) / parts).reshape(-1, *[1] * (values.ndim - 1))
    return (values[:-1, None] + shares * np.diff(values, axis=0)[:, None]).reshape(-1, *values.shape[1:])


def _at_step_ends(means: np.ndarray) -> np.ndarray:
    padded = np.pad(means, [(1, 1), (0, 0)], "edge")
    return (padded[1:] + padded[:-1]) / 2


def _smooth_step(x: np.ndarray) -> np.ndarray:
    """From 0 at x = 0 to 1 at x = 1, with no jump in its first two derivatives."""
    x = np.clip(x, 0, 1)
    return x - np.sin(2 * math.pi * x) / (2 * math.pi)
