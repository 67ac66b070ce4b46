"""The circuit's currents through one step, from one switching instant to the next.

Within a step the loops' flux linkages are g(t) + L·i. L is the plant's incremental inductance at the step's
end, and g is the parabola that gives the right flux linkage there and at the last two steps' ends. So flux
linkage is conserved exactly, and no table is differentiated in time.

The work is done in modes z, with i = basis·z, that make L the unit matrix. The winding's modes are slow, and
take a second-order step. Each short's mode may decay in nanoseconds, and is integrated exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control.circuit import Circuit
from faultflux.control.compiled import compiled
from faultflux.control.inverter import Inverter, Legs, dead_time_delay, mean_drop, postpone, switch
from faultflux.control.plant import Tangent
from faultflux.control.sensors import filtered


class LoopHistory(NamedTuple):
    """Values at the last two steps' ends, the later one first."""

    currents: np.ndarray  # (2, loops) A
    flux: np.ndarray  # (2, loops) Wb, leakage included


class ModalEquations(NamedTuple):
    """Room for one step's equations: dz/dt = force + t·force_slope - damping·z."""

    inductance: np.ndarray  # (loops, loops)
    basis: np.ndarray
    linked: np.ndarray  # the inductance times the basis
    product: np.ndarray
    damping: np.ndarray
    legs: np.ndarray  # (3, loops): each leg's current for a unit of each mode
    z: np.ndarray  # (loops,)
    force: np.ndarray
    force_slope: np.ndarray
    intercept: np.ndarray  # g at the step's end
    area: np.ndarray  # the integral of z over a segment
    charge: np.ndarray  # and over the step


def empty_modes(loops: int) -> ModalEquations:
    return ModalEquations._make([*np.zeros((5, loops, loops)), np.zeros((3, loops)), *np.zeros((6, loops))])


@compiled
def _orthonormalise(modes: ModalEquations, n: int) -> None:
    """Gram-Schmidt in the inner product of the inductance; the winding's modes get no part of a short."""
    basis, linked = modes.basis, modes.linked
    for k in range(n):
        for i in range(n):
            basis[i, k] = 1.0 if i == k else 0.0
            linked[i, k] = modes.inductance[i, k]
        for j in range(k):
            overlap = linked[k, j]
            for i in range(n):
                basis[i, k] -= overlap * basis[i, j]
                linked[i, k] -= overlap * linked[i, j]
        scale = 1 / math.sqrt(linked[k, k])
        for i in range(n):
            basis[i, k] *= scale
            linked[i, k] *= scale


@compiled
def _project_resistance(circuit: Circuit, modes: ModalEquations, n: int) -> None:
    for i in range(n):
        for k in range(n):
            total = 0.0
            for j in range(n):
                total += circuit.resistance[i, j] * modes.basis[j, k]
            modes.product[i, k] = total
    for j in range(n):
        for k in range(j + 1):
            total = 0.0
            for i in range(n):
                total += modes.basis[i, j] * modes.product[i, k]
            modes.damping[j, k] = modes.damping[k, j] = total


@compiled
def _rotate(matrix: np.ndarray, first: int, second: int, turn: float, n: int) -> None:
    for i in range(n):
        a, b = matrix[i, first], matrix[i, second]
        matrix[i, first] = a * math.cos(turn) + b * math.sin(turn)
        matrix[i, second] = b * math.cos(turn) - a * math.sin(turn)


@compiled
def _separate_shorts(circuit: Circuit, modes: ModalEquations, n: int) -> None:
    """Project the resistance, with Jacobi's rotations between the shorts' modes until it couples none."""
    while True:
        _project_resistance(circuit, modes, n)
        damping, worst, first, second = modes.damping, 1e-18, 0, 0
        for j in range(circuit.winding_loops, n):
            for k in range(circuit.winding_loops, j):
                coupling = damping[j, k] ** 2 / (damping[j, j] * damping[k, k])
                if coupling > worst:
                    worst, first, second = coupling, j, k
        if first == second:
            return
        turn = math.atan(2 * damping[first, second] / (damping[first, first] - damping[second, second])) / 2
        _rotate(modes.basis, first, second, turn, n)
        _rotate(modes.linked, first, second, turn, n)


@compiled
def begin_step(
    circuit: Circuit,
    loops: LoopHistory,
    modes: ModalEquations,
    tangent: Tangent,
    guess: np.ndarray,
    step: float,
    n: int,
) -> None:
    """Set up a step (s) from the plant's `tangent` at its end, taken at the currents `guess`."""
    for i in range(n):
        modes.intercept[i] = tangent.flux[i]
        for j in range(n):
            modes.intercept[i] -= tangent.inductance[i, j] * guess[j]
            modes.inductance[i, j] = tangent.inductance[i, j] + circuit.leakage[i, j]
    _orthonormalise(modes, n)
    _separate_shorts(circuit, modes, n)
    for k in range(n):
        modes.z[k] = modes.force[k] = modes.force_slope[k] = modes.charge[k] = 0.0
        for leg in range(3):
            modes.legs[leg, k] = 0.0
    for i in range(n):
        linked = earlier = 0.0
        for j in range(n):
            linked += modes.inductance[i, j] * loops.currents[0, j]
            earlier += modes.inductance[i, j] * loops.currents[1, j]
        end, start, before = modes.intercept[i], loops.flux[0, i] - linked, loops.flux[1, i] - earlier
        emf, emf_slope = (end - before) / (2 * step), (end - 2 * start + before) / step**2
        for k in range(n):
            share = modes.basis[i, k]
            modes.z[k] += share * linked
            modes.force[k] -= share * emf
            modes.force_slope[k] -= share * emf_slope
            for leg in range(3):
                modes.legs[leg, k] += share * circuit.terminals[leg, i]


@compiled
def _advance(modes: ModalEquations, span: float, slow: int, n: int) -> None:
    """Integrate over `span` seconds without switching."""
    z, damping, force, area = modes.z, modes.damping, modes.force, modes.area
    for k in range(slow):
        slope = force[k] + modes.force_slope[k] * span / 3
        for j in range(slow):
            slope -= damping[k, j] * z[j]
        area[k] = span * (z[k] + span / 2 * slope)
    for k in range(slow, n):
        start, slope = force[k], modes.force_slope[k]
        for j in range(slow):
            start -= damping[k, j] * z[j]
            slope -= damping[k, j] * (force[j] - damping[j, j] * z[j])
        lag = 1 / damping[k, k]
        change = slope * span * lag + (z[k] - (start - slope * lag) * lag) * math.expm1(-span * damping[k, k])
        area[k] = (span * (start + slope * span / 2) - change) * lag
        z[k] += change
        for j in range(slow):
            area[j] -= span / 2 * damping[j, k] * area[k]
    for k in range(slow):
        change = span * (force[k] + modes.force_slope[k] * span / 2)
        for j in range(n):
            change -= damping[k, j] * area[j]
        z[k] += change
    for k in range(n):
        force[k] += modes.force_slope[k] * span
        modes.charge[k] += area[k]


@compiled
def _leg_current(modes: ModalEquations, leg: int, n: int) -> float:
    current = 0.0
    for k in range(n):
        current += modes.legs[leg, k] * modes.z[k]
    return current


@compiled
def _advance_filtered(legs: Legs, modes: ModalEquations, span: float, lag: float, slow: int, n: int) -> None:
    """As `_advance`, with the current sensors' filters if they have a `lag` (s)."""
    starts = (0.0, 0.0, 0.0)
    if lag > 0:
        starts = _leg_current(modes, 0, n), _leg_current(modes, 1, n), _leg_current(modes, 2, n)
    _advance(modes, span, slow, n)
    if lag > 0:
        decay = math.expm1(-span / lag)
        for leg in range(3):
            end = _leg_current(modes, leg, n)
            legs.filtered[leg] = filtered(lag, legs.filtered[leg], starts[leg], end, span, decay)


@compiled
def _edge_delay(inverter: Inverter, modes: ModalEquations, leg: int, jump: float, slow: int, n: int) -> float:
    current, slope, admittance = _leg_current(modes, leg, n), 0.0, 0.0
    for k in range(slow):
        slope += modes.legs[leg, k] * modes.force[k]
        admittance += modes.legs[leg, k] ** 2
    return dead_time_delay(inverter.dead_time, current, slope, jump * admittance)


@compiled
def connect(
    inverter: Inverter, legs: Legs, circuit: Circuit, modes: ModalEquations, guess: np.ndarray, n: int
) -> None:
    """Apply the legs' voltages as a step begins, at whose end the currents `guess` are expected."""
    for leg in range(3):
        voltage = inverter.dc_link if legs.high[leg] else 0.0
        if inverter.drop > 0:
            expected = 0.0
            for loop in range(n):
                expected += circuit.terminals[leg, loop] * guess[loop]
            voltage -= mean_drop(inverter, _leg_current(modes, leg, n), expected)
        for k in range(n):
            modes.force[k] += voltage * modes.legs[leg, k]


@compiled
def run_until(
    inverter: Inverter,
    legs: Legs,
    modes: ModalEquations,
    time: float,
    end: float,
    lag: float,
    slow: int,
    n: int,
) -> None:
    """Integrate between two times of the PWM period, switching on the way."""
    while True:
        leg = 0 if legs.due[0] <= legs.due[1] else 1
        leg = leg if legs.due[leg] <= legs.due[2] else 2
        until = min(legs.due[leg], end)
        if until > time:
            _advance_filtered(legs, modes, until - time, lag, slow, n)
            time = until
        if not legs.due[leg] < end:
            return
        jump = -inverter.dc_link if legs.high[leg] else inverter.dc_link
        if inverter.dead_time > 0 and not legs.blanked[leg]:
            delay = _edge_delay(inverter, modes, leg, jump, slow, n)
            if delay > 0:
                postpone(inverter, legs, leg, delay)
                continue
        switch(legs, leg)
        for k in range(n):
            modes.force[k] += jump * modes.legs[leg, k]


@compiled
def to_loops(modes: ModalEquations, values: np.ndarray, scale: float, currents: np.ndarray, n: int) -> None:
    for i in range(n):
        total = 0.0
        for k in range(n):
            total += modes.basis[i, k] * values[k]
        currents[i] = scale * total


@compiled
def miss(modes: ModalEquations, guess: np.ndarray, n: int) -> float:
    """Twice the magnetic energy (J) of the present currents less `guess`."""
    total = 0.0
    for k in range(n):
        away = modes.z[k]
        for i in range(n):
            away -= modes.linked[i, k] * guess[i]
        total += away**2
    return total


@compiled
def end_step(loops: LoopHistory, modes: ModalEquations, n: int) -> None:
    for i in range(n):
        loops.currents[1, i], loops.flux[1, i] = loops.currents[0, i], loops.flux[0, i]
    to_loops(modes, modes.z, 1.0, loops.currents[0], n)
    for i in range(n):
        flux = modes.intercept[i]
        for j in range(n):
            flux += modes.inductance[i, j] * loops.currents[0, j]
        loops.flux[0, i] = flux
