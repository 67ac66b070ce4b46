"""The B-H curve of the laminated steel, as a monotone cubic H(B) that the compiled code looks up at once."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.interpolate import PchipInterpolator

from faultflux.fem.machines.parameters import Machine
from faultflux.units import MU_0

INTERVALS = 512


class BHCurve(NamedTuple):
    step: float  # T between knots
    cubics: np.ndarray  # (intervals + 1, 4): H in A/m by powers of the share of a step; the last is endless


def stacked_table(machine: Machine) -> tuple[np.ndarray, np.ndarray]:
    """B (T) and H (A/m) of steel and insulation together, from the origin on into full saturation."""
    h, b = np.array(machine.steel.h), np.array(machine.steel.b)
    if h[0] > 0:
        h, b = np.append(0, h), np.append(0, b)
    # A table may stop short of saturation: let its slope fall to that of air, as in Fröhlich's law.
    while (slope := (b[-1] - b[-2]) / (h[-1] - h[-2])) > 1.05 * MU_0 and len(h) > 2:
        h, b = np.append(h, 1.5 * h[-1]), np.append(b, b[-1] + (MU_0 + (slope - MU_0) / 2.25) * h[-1] / 2)
    return machine.stacking_factor * b + (1 - machine.stacking_factor) * MU_0 * h, h


def fit_curve(b: np.ndarray, h: np.ndarray) -> BHCurve:
    """Interpolate a table, and go on in a straight line past its end."""
    knots, step = np.linspace(0, b[-1], INTERVALS + 1, retstep=True)
    mirrored = PchipInterpolator(np.append(-b[:0:-1], b), np.append(-h[:0:-1], h))
    even = PchipInterpolator(np.append(-step, knots), mirrored(np.append(-step, knots)))
    cubics = even.c[::-1, 1:].T * step ** np.arange(4)
    return BHCurve(float(step), np.vstack([cubics, [h[-1], step * (h[-1] - h[-2]) / (b[-1] - b[-2]), 0, 0]]))


@njit(inline="always")
def reluctivities(curve: BHCurve, b: float) -> tuple[float, float]:
    """H/B and dH/dB, in m/H, at a flux density above 0."""
    position = b / curve.step
    k = int(min(position, len(curve.cubics) - 1.0))
    x = position - k
    c0, c1, c2, c3 = curve.cubics[k, 0], curve.cubics[k, 1], curve.cubics[k, 2], curve.cubics[k, 3]
    return (c0 + x * (c1 + x * (c2 + x * c3))) / b, (c1 + x * (2 * c2 + 3 * x * c3)) / curve.step
