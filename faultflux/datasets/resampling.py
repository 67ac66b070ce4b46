"""Bringing runs of mixed sample rates to one rate, with one frequency response."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

FLAT = 0.4  # of a recording's rate; up to there, resampling leaves it as it is
_SAME_RATE = 1e-4  # rates found from time columns differ by about this fraction
_BANDWIDTH = 0.4  # of the lowest rate; above it, recorders' own anti-alias filters differ
_STOPBAND_DB = 90
_TRANSITION = 0.25  # the width of the filter's slope, over its bandwidth


def common_rate(rates: Sequence[float], wanted: float | None = None) -> tuple[float, float | None]:
    """The rate at which these runs are taken, and the bandwidth left to them if that changes any, in Hz."""
    lowest = min(rates)
    rate = wanted or lowest
    if max(*rates, rate) <= min(lowest, rate) * (1 + _SAME_RATE):
        return rate, None
    return rate, FLAT * min(lowest, rate) / flat_band(1) if wanted else _BANDWIDTH * lowest


def flat_band(bandwidth: float) -> float:
    """The frequency up to which `resample` changes nothing."""
    return bandwidth * (1 - _TRANSITION / 2)


def resample(values: np.ndarray, rate: float, new_rate: float, bandwidth: float) -> np.ndarray:
    """Low-pass (samples, channels) and take it at `new_rate`. The response in Hz is the same at any `rate`.

    The ends, where the filter runs off the recording, are cut off.
    """
    from scipy import signal

    finest = max(10_000, 2 * round(rate / new_rate))
    up, down = Fraction(new_rate / rate).limit_denominator(finest).as_integer_ratio()
    count, beta = signal.kaiserord(_STOPBAND_DB, width=bandwidth * _TRANSITION / (rate * up / 2))
    taps = up * signal.firwin(count, bandwidth, window=("kaiser", beta), fs=rate * up)
    offset = values.mean(axis=0, dtype=float)  # a large one would leak through the stop band
    resampled = offset + signal.upfirdn(taps, values - offset, up, down, axis=0)
    return resampled[count // down + 1 : len(values) * up // down]


def resample_signal(name: str, values: np.ndarray, *rates_and_bandwidth: float) -> np.ndarray:
    """As `resample`. An angle jumps at every turn, so its cosine and sine are filtered instead."""
    if name != "angle":
        return resample(values, *rates_and_bandwidth)
    sine, cosine = (resample(function(values), *rates_and_bandwidth) for function in (np.sin, np.cos))
    return np.arctan2(sine, cosine) % (2 * np.pi)
