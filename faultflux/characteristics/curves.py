"""The curves of a data sheet. Each is a table of plain numbers, and docs/datasheets.md has their units."""

import math
from typing import Any

import numpy as np

from faultflux.characteristics.sheet import SMALL_CURRENT, inductances
from faultflux.characteristics.sweeps import mean_flux, over_a_sixth, sweep, to_star
from faultflux.control.controller import LINEAR
from faultflux.control.references import CURRENT, TORQUE_COLUMNS, References
from faultflux.fem.machines.parameters import Machine
from faultflux.units import RPM

Table = dict[str, Any]

RIPPLE_MESH = 0.35  # ripple is a small difference, and needs a finer mesh than a mean
RIPPLE_ANGLES, COGGING_ANGLES, WAVE_POINTS = 36, 24, 180
HIGHEST_HARMONIC = 25
CURVE_POINTS = 17


def back_emf(machine: Machine, fundamental: float) -> Table:
    """Between two lines at 1000 rpm, where its fundamental is so many V rms."""
    flux = sweep(machine, 0j, over_a_sixth(machine, RIPPLE_ANGLES)).flux
    orders = 1 + 6 * np.fft.fftfreq(len(flux), 1 / len(flux)).round().astype(int)
    shares = orders * np.fft.fft(flux) / flux.sum()
    shown = [k for k in np.argsort(abs(orders))[1:] if abs(orders[k]) <= HIGHEST_HARMONIC]
    angles = np.linspace(0, 360, WAVE_POINTS + 1)
    vector = 1j * math.sqrt(2) * fundamental * np.exp(1j * np.outer(np.radians(angles), orders)) @ shares
    return {
        "distortion": float(np.linalg.norm(shares[1:])),
        "orders": abs(orders[shown]).tolist(),
        "shares": abs(shares[shown]).tolist(),
        "angle": angles.tolist(),
        "voltage": (vector * np.exp(1j * math.pi / 6)).real.tolist(),
    }


def saturation(machine: Machine) -> Table:
    """L_d and L_q up to the drive's current limit."""
    shares = np.append(SMALL_CURRENT, np.linspace(0, machine.rating.overload, 7)[1:]).tolist()
    ld, lq = inductances(machine, shares, mean_flux(machine, 0j)).T.tolist()
    return {"current": [share * machine.rating.current for share in shares], "ld": ld, "lq": lq}


def cogging(machine: Machine) -> Table:
    order = math.lcm(machine.stator.slots, machine.rotor.poles)
    angles = 2 * math.pi / order * np.arange(COGGING_ANGLES) / COGGING_ANGLES
    return {"order": order} | _torque_wave(machine, 0j, angles)


def torque_ripple(machine: Machine, current: complex) -> Table:
    """With sinusoidal currents of this i_d + j i_q (A peak in a line)."""
    wave = _torque_wave(machine, current, over_a_sixth(machine, RIPPLE_ANGLES))
    return {"mean": float(np.mean(wave["torque"]))} | wave


def _torque_wave(machine: Machine, current: complex, angles: np.ndarray) -> Table:
    torque = sweep(machine, current, angles, mesh_size=RIPPLE_MESH).torque
    return {
        "peak_to_peak": float(np.ptp(torque)),
        "angle": np.degrees(angles).tolist(),
        "torque": torque.tolist(),
    }


def _least_currents(machine: Machine, references: References) -> tuple[np.ndarray, np.ndarray]:
    """Torques (N·m) up to the current limit, and the i_d + j i_q (A peak in a line) of each."""
    currents = references.values[-1, :, CURRENT] * to_star(machine)
    return np.linspace(0, references.largest_torque[-1], len(currents)), currents


def at_rated_current(machine: Machine, references: References) -> complex:
    """The i_d + j i_q (A peak in a line) that gives the most torque."""
    _, currents = _least_currents(machine, references)
    return complex(np.interp(math.sqrt(2) * machine.rating.current, abs(currents), currents))


def mtpa(machine: Machine, references: References) -> Table:
    step = (TORQUE_COLUMNS - 1) // (CURVE_POINTS - 1)
    torques, currents = (each[::step] for each in _least_currents(machine, references))
    return {
        "torque": torques.tolist(),
        "current": (abs(currents) / math.sqrt(2)).tolist(),
        "id": currents.real.tolist(),
        "iq": currents.imag.tolist(),
    }


def envelope(machine: Machine, references: References) -> Table:
    """The largest torque that a drive with the rating's DC link and current limit gives at each speed."""
    rating, speeds = machine.rating, np.linspace(0, 3 * machine.rating.speed, 3 * CURVE_POINTS - 2)
    voltage = LINEAR.planned * rating.dc_link / math.sqrt(3) * to_star(machine)
    voltage -= machine.winding.resistance * rating.overload * machine.rated_phase_current
    flux_limits = voltage / np.maximum(machine.pole_pairs * speeds * RPM, 1e-9)
    rows = references.flux_step * np.arange(len(references.largest_torque))
    return {
        "speed": speeds.tolist(),
        "torque": np.interp(flux_limits, rows, references.largest_torque).tolist(),
    }
