"""Three phases as outside probes record them: undoing the probes' errors, and drawing some to train on.

All of it rests on one law: the three lines of a motor sum to zero.
"""

import numpy as np
from scipy import fft

GAIN_ERROR = 0.035  # the most of a probe
DELAY = 12e-6  # s, likewise
OFFSET, NOISE = 0.02, 0.004  # likewise, and rms; of the recording's amplitude
OWN_LOG = 0.2  # the share of recordings that are the drive's own, without probes
TWO_PROBES = 0.2  # and of those whose third phase is found from the others
PROBE_DRAWS = 11  # numbers that make one set of probes
_LEAST_SUM = 0.5  # of a phase's rms: what three phases must sum to before one is taken as reversed
_MOST_LEFT = 0.25  # of that sum, once it is turned round
_STRONG = 30  # a spectral line's power over the median, from which it says something of the probes


def with_third(two: np.ndarray) -> np.ndarray:
    """(samples, 3) from two phases. Those are 120° apart, and 60° if one probe is reversed."""
    first, second = two.T
    second = -second if np.cov(first, second)[0, 1] > 0 else second
    return np.column_stack([first, second, -first - second])


def turned_round(phases: np.ndarray) -> np.ndarray:
    """(samples, 3) with the sign of one phase changed, if that alone makes them sum to zero."""
    products, signs = np.cov(phases.T), 1 - 2 * np.eye(3, dtype=np.float32)
    sums, as_given = np.sqrt(abs(np.diag(signs @ products @ signs))), np.sqrt(abs(products.sum()))
    if as_given > _LEAST_SUM * np.sqrt(products.trace() / 3) and sums.min() < _MOST_LEFT * as_given:
        return phases * signs[sums.argmin()]
    return phases


def matched(windows: np.ndarray, rate: float, top: float) -> np.ndarray:
    """(n, 3, samples) without the differences in gain and delay that keep the phases from summing to zero.

    The fundamental gives two equations for these four unknowns, and each other strong line below `top` (Hz)
    two more. They are solved by least squares, held towards 0 by the errors that probes usually have.
    """
    samples = windows.shape[-1]
    centred = windows - windows.mean(axis=-1, keepdims=True)
    bins = max(3, int(top / rate * samples))
    spectra = fft.rfft(centred * np.hanning(samples).astype(np.float32))[..., 2:bins].astype(complex)
    turning = 2j * np.pi * rate / samples * np.arange(2, bins)
    total, size = spectra.sum(axis=1), (abs(spectra) ** 2).mean(axis=1)
    noise = np.median(abs(total) ** 2, axis=-1, keepdims=True) + 1e-3 * np.median(
        size, axis=-1, keepdims=True
    )
    weights = (size > _STRONG * noise) / (noise + 1e-7 * size + 1e-30)
    effects = np.concatenate([GAIN_ERROR * spectra, DELAY * turning * spectra], axis=1) / np.sqrt(3)
    weighted = 2 * effects.conj() * weights[:, None]
    errors = np.linalg.solve((weighted @ effects.mT).real + np.eye(6), (weighted @ total[..., None]).real)
    gains, delays = np.split(np.clip(errors / np.sqrt(3), -3, 3).astype(np.float32), 2, axis=1)
    return _as_probed(windows, -GAIN_ERROR * gains, -DELAY * rate * delays)


def misread(windows: np.ndarray, rate: float, draws: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(n, 3, samples) as probes would record them. Each window has `PROBE_DRAWS` numbers from 0 to 1."""
    draws = draws.astype(np.float32)[..., None]
    (gains, delays, offsets), noise, kind = (
        np.split(2 * draws[:, 2:] - 1, 3, axis=1),
        draws[:, :1],
        draws[:, 1:2],
    )
    size = np.sqrt(2 * windows.var(axis=-1, keepdims=True).mean(axis=1, keepdims=True))
    read = _as_probed(windows, GAIN_ERROR * gains, DELAY * rate * delays)
    read += size * (OFFSET * offsets + NOISE * noise**2 * random.standard_normal(read.shape, np.float32))
    read[:, 2:] = np.where(kind < TWO_PROBES, -read[:, :1] - read[:, 1:2], read[:, 2:])
    return np.where(kind > 1 - OWN_LOG, windows, read)


def _as_probed(windows: np.ndarray, gains: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """With these errors of gain, and ahead by these small shares of a sample."""
    return windows + gains * windows + leads * np.gradient(windows, axis=-1)
