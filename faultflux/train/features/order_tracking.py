"""Order tracking on short windows: the rotor's angle, and phasors by least squares against it.

Arrays are (windows, ..., samples) and angles are in radians. A window may hold less than one revolution, so
the orders are not orthogonal on it, and a Fourier sum would smear each into its neighbours. For whole
revolutions, `faultflux.datasets.spectra` has that cheaper sum.
"""

import functools
import math

import numpy as np
from scipy import fft

from faultflux.datasets.spectra import unwrapped, wrapped

_BLOCKS = 16  # over which a tracked phase is averaged; it may stray by half as many turns in a window
_RIDGE = 0.01  # of the Gram matrix's diagonal; it bounds the noise in orders that a window cannot resolve


def unit_phasor(angle: np.ndarray) -> np.ndarray:
    """exp(j·angle) in single precision, which NumPy's complex exponential takes ten times longer to give."""
    within = wrapped(angle).astype(np.float32)
    unit = np.empty(angle.shape, np.complex64)
    unit.real, unit.imag = np.cos(within), np.sin(within)
    return unit


@functools.cache
def _polynomials(samples: int, degree: int) -> np.ndarray:
    """Orthonormal columns."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, samples), degree + 1, increasing=True))[0]


def trend(values: np.ndarray, degree: int) -> np.ndarray:
    """The polynomial in time that is closest to each row."""
    basis = _polynomials(values.shape[-1], degree).astype(values.real.dtype)
    return values @ basis @ basis.T


def smooth_angle(angle: np.ndarray) -> np.ndarray:
    """A wrapped angle, unwrapped and without its ripple: the motion at a constant jerk."""
    return trend(unwrapped(angle), 3)


def track_angle(vector: np.ndarray) -> np.ndarray:
    """The electrical angle of a space vector's fundamental, at a constant acceleration."""
    samples = vector.shape[-1]
    padded = fft.next_fast_len(2 * samples)
    peak = fft.fftfreq(padded)[abs(fft.fft(vector, padded)).argmax(axis=-1)]
    angle = 2 * np.pi * peak[:, None] * np.arange(samples)
    starts = np.linspace(0, samples, min(_BLOCKS, samples), endpoint=False).astype(int)
    slip = np.unwrap(np.angle(np.add.reduceat(vector * unit_phasor(-angle), starts, axis=-1)))
    basis = _polynomials(samples, 2)
    in_blocks = np.add.reduceat(basis, starts) / np.diff(starts, append=samples)[:, None]
    angle += slip @ np.linalg.pinv(in_blocks).T @ basis.T
    return angle + trend(np.angle(vector * unit_phasor(-angle)).astype(float), 2)


def phasors(signals: np.ndarray, angle: np.ndarray, most: int, allowed: np.ndarray) -> np.ndarray:
    """The c of (n, signals, 2·most + 1) for which Σ c·exp(j·m·angle), m = -most … most, fits `signals`.

    `allowed` marks, for each window, the orders that take part; the others are 0.
    """
    count, samples = 2 * most + 1, angle.shape[-1]
    # Order m is a coarse step plus a fine one, so all sums over time are one product of two short tables.
    coarse, fine = _steps(-angle, count)
    rows = np.concatenate(
        [np.ones_like(signals[:, :1]), signals * unit_phasor(most * angle)[:, None]], axis=1
    )
    sums = (rows[:, :, None] * coarse[:, None]).reshape(len(rows), -1, samples) @ fine.mT
    sums = sums.reshape(*rows.shape[:2], -1)[..., :count] / samples
    moments = np.concatenate([sums[:, 0, :0:-1].conj(), sums[:, 0]], axis=1)
    gram = moments[:, count - 1 + np.subtract.outer(np.arange(count), np.arange(count))]
    gram *= allowed[:, :, None] & allowed[:, None, :]
    gram[:, np.arange(count), np.arange(count)] += _RIDGE
    return np.linalg.solve(gram, (sums[:, 1:] * allowed[:, None]).swapaxes(1, 2)).swapaxes(1, 2)


def fitted(lines: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """(n, samples): the signal that has these (n, orders) `phasors`."""
    count = lines.shape[1]
    coarse, fine = _steps(angle, count)
    side = fine.shape[1]
    square = np.pad(lines, [(0, 0), (0, side**2 - count)]).reshape(-1, side, side)
    return (square @ fine * coarse).sum(axis=1) * unit_phasor(-(count // 2) * angle)


def _steps(angle: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    side = math.ceil(math.sqrt(count))
    return _powers(unit_phasor(side * angle), side), _powers(unit_phasor(angle), side)


def _powers(unit: np.ndarray, count: int) -> np.ndarray:
    powers = np.ones((len(unit), count, unit.shape[-1]), np.complex64)
    for power in range(1, count):
        np.multiply(powers[:, power - 1], unit, out=powers[:, power])
    return powers
