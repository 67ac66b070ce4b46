"""Current references for a torque: maximum torque per ampere or the least i_d, and field weakening.

They come from the healthy, nominal machine, averaged over the rotor's angle (Meyer and Böcker, 2006).
"""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control.circuit import Circuit
from faultflux.control.compiled import compiled
from faultflux.control.plant import TORQUE, Plant

SAMPLED_CURRENTS, SAMPLED_ANGLES, FINE = 13, 12, 401
FLUX_ROWS, TORQUE_COLUMNS = 96, 65
CURRENT, FLUX, INDUCTANCE = range(3)  # the last axis of `References.values`


class References(NamedTuple):
    """Rows are flux linkage limits from 0 up; columns are shares of the row's largest torque."""

    flux_step: float  # Wb between rows
    largest_torque: np.ndarray  # (rows,) N·m
    values: np.ndarray  # (rows, columns, 3) complex d + jq: current (A), flux linkage (Wb), inductance (H)

    def mistaken(self, flux_error: float, inductance_error: float) -> References:
        """As a controller has them whose magnet flux and inductances are too large by these shares."""
        values, of_magnets = self.values.copy(), self.values[-1, 0, FLUX]
        values[..., FLUX:] *= 1 + inductance_error
        values[..., FLUX] += (flux_error - inductance_error) * of_magnets
        return self._replace(values=values)


def _mean_machine(plant: Plant, circuit: Circuit, pole_pairs: int, current: complex) -> list[float]:
    """Torque, flux linkage in d and q, and incremental inductance in d and q."""
    samples = []
    for electrical in np.arange(SAMPLED_ANGLES) * math.pi / 3 / SAMPLED_ANGLES:
        d, q = (np.real(axis * np.exp(1j * electrical) * circuit.from_vector) for axis in (1, 1j))
        currents = current.real * d + current.imag * q
        tangent = plant.tangent(electrical / pole_pairs, currents)
        flux, inductance = tangent.flux + circuit.leakage @ currents, tangent.inductance + circuit.leakage
        samples.append(
            [1.5 * tangent.outputs[TORQUE], d @ flux, q @ flux, d @ inductance @ d, q @ inductance @ q]
        )
    return (np.mean(samples, axis=0) / 1.5).tolist()


def find_references(
    plant: Plant, circuit: Circuit, pole_pairs: int, limit: float, strategy: str
) -> References:
    """Tabulate the least current for each torque and each limit on the flux linkage.

    Parameters
    ----------
    plant, circuit
        The healthy, nominal machine.
    limit
        The largest phase current, in A peak.
    strategy
        "mtpa"; "id0", which keeps i_d at 0; or "id0_weakening", which does so until a limit needs more.
    """
    from scipy.interpolate import RectBivariateSpline

    use_d = strategy != "id0"
    coarse, fine = np.linspace(0, limit, SAMPLED_CURRENTS), np.linspace(0, limit, FINE)
    sampled = np.array(
        [[_mean_machine(plant, circuit, pole_pairs, complex(-d, q)) for q in coarse] for d in coarse]
    )
    sampled[:, 0, [0, 2]] = 0  # by symmetry, without i_q
    against = fine if use_d else fine[:1]  # -i_d
    splines = [RectBivariateSpline(coarse, coarse, sampled[..., k]) for k in range(5)]
    torque, flux_d, flux_q = (spline(against, fine) for spline in splines[:3])
    torque, flux = np.maximum.accumulate(torque, axis=1), np.hypot(flux_d, flux_q)
    allowed = np.hypot(against[:, None], fine) <= limit

    flux_limits, flux_step = np.linspace(0, flux[allowed].max(), FLUX_ROWS, retstep=True)
    largest, currents = np.empty(FLUX_ROWS), np.empty((FLUX_ROWS, TORQUE_COLUMNS), complex)
    for row, flux_limit in enumerate(flux_limits):
        feasible = allowed & (flux <= max(flux_limit, flux[:, 0].min())) if use_d else allowed
        highest = np.where(feasible, torque, -1.0).max(axis=1)  # for each i_d
        largest[row] = highest.max()
        wanted = np.linspace(0, largest[row], TORQUE_COLUMNS)
        needed = np.array([np.interp(wanted, along_q, fine) for along_q in torque])
        cost = np.hypot(against[:, None], needed) if strategy == "mtpa" else against[:, None]
        best = np.where(wanted <= highest[:, None], cost, np.inf).argmin(axis=0)
        currents[row] = -against[best] + 1j * needed[best, np.arange(TORQUE_COLUMNS)]
    d, q, ld, lq = (spline.ev(-currents.real, currents.imag) for spline in splines[1:])
    return References(float(flux_step), largest, np.stack([currents, d + 1j * q, ld + 1j * lq], axis=-1))


@compiled
def refer(
    references: References, torque: float, flux_limit: float
) -> tuple[float, complex, complex, complex]:
    """The torque within reach, and the current, flux linkage and inductances that go with it."""
    values = references.values
    rows, columns, _ = values.shape
    u = min(max(flux_limit / references.flux_step, 0.0), rows - 1.0)
    row = min(int(u), rows - 2)
    u -= row
    largest = (1 - u) * references.largest_torque[row] + u * references.largest_torque[row + 1]
    v = abs(torque) / largest * (columns - 1) if abs(torque) < largest else columns - 1.0
    column = min(int(v), columns - 2)
    v -= column
    current, flux = _between(values, row, column, u, v, CURRENT), _between(values, row, column, u, v, FLUX)
    if torque < 0:
        current, flux = current.conjugate(), flux.conjugate()
    return min(max(torque, -largest), largest), current, flux, _between(values, row, column, u, v, INDUCTANCE)


@compiled
def _between(values: np.ndarray, row: int, column: int, u: float, v: float, k: int) -> complex:
    a, b, c, d = (
        values[row, column, k],
        values[row, column + 1, k],
        values[row + 1, column, k],
        values[row + 1, column + 1, k],
    )
    wa, wb, wc, wd = (1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v
    return complex(
        wa * a.real + wb * b.real + wc * c.real + wd * d.real,
        wa * a.imag + wb * b.imag + wc * c.imag + wd * d.imag,
    )
