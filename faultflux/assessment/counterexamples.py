"""Training rows, changed into what another machine, drive or fault would give, or what the same ones might.

They only teach a model where its knowledge ends. No class or severity is learnt from them. Each change takes
the rows, their healthy twins and a source of random numbers.
"""

from typing import NamedTuple

import numpy as np

_IDEAL, _TIGHTER = 0.01, 0.1  # the shares of motors that are given no tolerances, and smaller ones
_NEIGHBOURS = 17  # orders, that one is compared with
_FLUX_TOLERANCE = 0.11  # by which a motor may be off its drawing
_OTHER_FLUX = (0.16, 0.6)  # the least and most by which another one is, in the logarithm


class Ripple(NamedTuple):
    """Unscaled features of some windows."""

    harmonics: np.ndarray  # complex
    lines: np.ndarray  # the other orders' sizes
    between: np.ndarray  # levels between the orders
    flux: np.ndarray  # the voltage over the speed; it may have no column


def alike(rows: Ripple, healthy: Ripple, rng: np.random.Generator) -> Ripple:
    """The same motors, of which some are built to closer tolerances."""
    luck = rng.random((len(rows.lines), 1))
    kept = np.select([luck < _IDEAL, luck < _TIGHTER], [0, rng.uniform(0.3, 1, luck.shape)], 1)
    of_tolerances = np.where(rows.lines > 2 * healthy.lines, healthy.lines, rows.lines)
    quieter = np.where(kept > 0, 1, _factors(-2, -0.7, rows, rng))
    change = (1 - kept**2) * ((quieter * healthy.lines / _prominence(healthy.lines)) ** 2 - of_tolerances**2)
    flux = rows.flux * _factors(-_FLUX_TOLERANCE, _FLUX_TOLERANCE, rows, rng)
    return Ripple(rows.harmonics, np.sqrt(abs(rows.lines**2 + change)), rows.between * quieter, flux)


def other_machine(rows: Ripple, healthy: Ripple, rng: np.random.Generator) -> Ripple:
    """The lines that every motor of this machine has are sunk, and others may lie between the orders."""
    raised = rng.uniform(0, 4, rows.between.shape) * (rng.random(rows.between.shape) < 0.25)
    sunk = np.where(rng.random(rows.lines.shape) < 0.9, _prominence(healthy.lines), 1)
    lines = healthy.lines / sunk ** rng.uniform(0.6, 1, (len(sunk), 1)) * _factors(-0.4, 0.7, rows, rng)
    return Ripple(healthy.harmonics, lines, healthy.between * np.exp(raised), rows.flux)


def other_drive(rows: Ripple, _: Ripple, rng: np.random.Generator) -> Ripple:
    """A current loop that lets more or less of every line through."""
    gain = rng.lognormal(0, 0.9, (len(rows.lines), 1))
    return Ripple(rows.harmonics * gain, rows.lines * gain, rows.between * gain, rows.flux)


def other_fault(rows: Ripple, healthy: Ripple, rng: np.random.Generator) -> Ripple:
    """Only some of a known fault's lines; or a few lines that no known one has."""
    shape = rows.lines.shape
    some = np.where(rng.random(shape) < rng.uniform(0.3, 0.8, (shape[0], 1)), healthy.lines, rows.lines)
    raised = np.maximum(rows.lines, np.median(rows.lines, axis=0)) * np.exp(rng.uniform(1, 3, shape))
    lines = np.where(rng.random(shape) < 0.05, raised, rows.lines)
    has_many = (rows.lines > 4 * healthy.lines).sum(axis=1) > 10
    return rows._replace(lines=np.where((has_many & (rng.random(shape[0]) < 0.8))[:, None], some, lines))


def other_flux(rows: Ripple, healthy: Ripple, rng: np.random.Generator) -> Ripple:
    factors = _factors(*_OTHER_FLUX, rows, rng) ** rng.choice([-1, 1], rows.flux.shape)
    return alike(rows, healthy, rng)._replace(flux=rows.flux * factors)


def _factors(low: float, high: float, rows: Ripple, rng: np.random.Generator) -> np.ndarray:
    """One for each row, with a logarithm between these ends."""
    return np.exp(rng.uniform(low, high, (len(rows.lines), 1)))


def _prominence(lines: np.ndarray) -> np.ndarray:
    """Of each order in the fleet, over the quieter ones around it."""
    from scipy.ndimage import percentile_filter

    usual = np.median(lines, axis=0) + 1e-12
    return np.maximum(usual / percentile_filter(usual, 25, _NEIGHBOURS), 1)
