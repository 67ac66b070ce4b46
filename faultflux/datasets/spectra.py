"""Spectra of a run's signals: by order of the rotation where it has an angle, and otherwise in Hz.

Amplitudes are peak values. The three phases of a current or voltage make one space vector, whose negative
orders turn against the rotor.
"""

from typing import NamedTuple

import numpy as np

THREE_PHASE = ("current", "voltage")
_TO_VECTOR = (2 / 3 * np.exp(2j * np.pi / 3 * np.arange(3))).astype(np.complex64)
_PASSBAND = 0.4  # of the sample rate


class Turns(NamedTuple):
    """Whole revolutions of a run, as even steps of the angle."""

    revolutions: int
    position: np.ndarray  # of each step, in samples
    first_angle: float  # rad
    highest_order: int  # that the sample rate shows at the highest speed


def is_three_phase(name: str, values: np.ndarray) -> bool:
    return name in THREE_PHASE and values.shape[1:] == (3,)


def space_vector(phases: np.ndarray) -> np.ndarray:
    """(samples, 3) as (samples, 1), complex."""
    return (phases @ _TO_VECTOR.real + 1j * (phases @ _TO_VECTOR.imag))[:, None]


def wrapped(angle: np.ndarray) -> np.ndarray:
    """The same angle, from -π to π."""
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))


def unwrapped(angle: np.ndarray, origin: float | np.ndarray = 0.0) -> np.ndarray:
    """How far a wrapped angle has turned from `origin`, along the last axis and in double precision."""
    return np.cumsum(wrapped(np.diff(angle.astype(float), prepend=origin)), axis=-1)


def whole_turns(angle: np.ndarray) -> Turns | None:
    """The revolutions up to the farthest that the rotor gets, or None if it makes less than one."""
    angle = angle.ravel()
    travel = unwrapped(angle, origin=angle[:1])[1:-2]  # interpolation needs neighbours
    if not len(travel) or not np.isfinite(travel).all():
        return None
    farthest = np.abs(travel).argmax()
    sign = 1 if travel[farthest] > 0 else -1
    turning_point = (sign * travel[: farthest + 1]).argmin()
    forward = np.maximum.accumulate(sign * travel[turning_point : farthest + 1])
    count = int((forward[-1] - forward[0]) / (2 * np.pi))
    if not count:
        return None
    in_turn = 32 * int(np.ceil(2 * np.pi * len(forward) / (forward[-1] - forward[0]) / 32))
    grid = forward[0] + np.arange(count * in_turn) * (2 * np.pi / in_turn)
    position = np.interp(grid, forward, 1.0 + turning_point + np.arange(len(forward)))
    fastest = np.diff(position[::16]).min() / 16 * in_turn  # samples in a turn
    first_angle = float(angle[0] + sign * grid[0 if sign > 0 else -1])
    return Turns(count, position[::sign], first_angle, int(_PASSBAND * fastest))


def order_spectrum(values: np.ndarray, turns: Turns) -> np.ndarray:
    """Complex amplitudes (channels, bins) of (samples, channels), `turns.revolutions` bins to an order.

    Complex values give negative orders too, in the FFT's sequence.
    """
    index = turns.position.astype(int)
    x = (turns.position - index).astype(np.float32)
    rows = np.ascontiguousarray(values.T)
    before, first, second, after = (rows.take(index + shift, axis=1) for shift in (-1, 0, 1, 2))
    even = (  # Lagrange's cubic
        (x * (x - 1) / 6) * ((2 - x) * before + (x + 1) * after)
        + ((x + 1) * (x - 2) / 2) * ((x - 1) * first - x * second)
    )
    if turns.revolutions > 1:  # over one turn, a window would mix neighbouring orders
        even *= _hann(len(x))
    return _amplitudes(even)


def short_spectra(values: np.ndarray, length: int) -> np.ndarray:
    """Amplitudes (segments, channels, bins) of (samples, channels), in segments that overlap by half."""
    segments = np.lib.stride_tricks.sliding_window_view(values, length, axis=0)[:: length // 2]
    return abs(_amplitudes((segments - segments.mean(axis=-1, keepdims=True)) * _hann(length)))


def _hann(length: int) -> np.ndarray:
    return 1 - np.cos(np.arange(length, dtype=np.float32) * (2 * np.pi / length))


def _amplitudes(rows: np.ndarray) -> np.ndarray:
    if np.iscomplexobj(rows):
        return np.fft.fft(rows, norm="forward")
    spectrum = np.fft.rfft(rows, norm="forward")
    spectrum[..., 1:] *= 2
    return spectrum
