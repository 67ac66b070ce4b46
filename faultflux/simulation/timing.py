"""A run's timeline, and the filter that takes simulated samples to the recording's rate without aliasing."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from faultflux.simulation.setup import MotorSetup

STOPBAND = 90  # dB, from half the sample rate on
PASSBAND = 0.8  # of half the sample rate
FILTER_REACH = 30  # samples at the lower rate, on either side
FADE_OUT = 0.006  # s after the recording, over which the forces that shake the motor are taken away


class Timeline(NamedTuple):
    """In PWM periods. The recording starts at `settled`; the filter reads `margin` more at each end."""

    settled: int
    recorded: float
    margin: int
    periods: int

    def shares(self, periods: np.ndarray) -> np.ndarray:
        return (periods - self.settled) / self.recorded


def timeline(setup: MotorSetup, settling_time: float) -> Timeline:
    """For a drive that settles in so many seconds."""
    pwm, sample_rate = setup.control.pwm_frequency, setup.recording.sample_rate
    margin = 1 + math.ceil(FILTER_REACH * pwm / min(sample_rate, pwm))
    fade_out = 0
    if vibration := setup.recording.vibration:
        settling_time = max(settling_time, vibration.settling_time)
        fade_out = math.ceil(max(FADE_OUT, 2 * FILTER_REACH / sample_rate) * pwm)
    settled, recorded = math.ceil(settling_time * pwm) + margin, setup.recording.duration * pwm
    return Timeline(settled, recorded, margin, settled + math.ceil(recorded) + margin + 1 + fade_out)


@lru_cache(maxsize=64)
def _anti_alias(down: int) -> np.ndarray:
    """A low-pass filter for a rate that is so many times the lower one."""
    from scipy import signal

    taps, beta = signal.kaiserord(STOPBAND, (1 - PASSBAND) / down)
    return signal.firwin(taps | 1, (1 + PASSBAND) / 2 / down, window=("kaiser", beta))


def resample(values: np.ndarray, lead: int, rate: int, sample_rate: int, samples: int) -> np.ndarray:
    """`samples` values at `sample_rate`, the first at index `lead` of `values`, which are at `rate` (Hz)."""
    if rate == sample_rate:
        return values[lead : lead + samples]
    from scipy.signal import upfirdn

    up, down = Fraction(sample_rate, rate).as_integer_ratio()
    taps = _anti_alias(max(up, down)) * up
    first, padding = divmod(lead * up + len(taps) // 2, down)
    shifted = np.append(np.zeros(down - padding), taps)  # so that an output falls exactly on `lead`
    return upfirdn(shifted, values, up, down, axis=0)[first + 1 : first + 1 + samples]
