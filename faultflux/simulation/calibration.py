"""Trimming a torque command, as on a test bench, until the nominal healthy machine delivers it.

The current references know only the machine's mean over the angle. They leave out the drag of currents that
circulate in a delta, and what the current's ripple does together with the field's.
"""

import math
from functools import lru_cache

import numpy as np

from faultflux.control.circuit import Circuit
from faultflux.control.drive import RunFailed, Stage, simulate
from faultflux.control.loop import Demand
from faultflux.control.plant import Plant
from faultflux.faults import nominal_state
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.simulation.circulation import is_always_corrected, numerics_at
from faultflux.simulation.coupling import couple
from faultflux.simulation.defects import Spell, corrected_run
from faultflux.simulation.drive import allowed_miss, drive_of, steps_for
from faultflux.simulation.setup import NominalDrive
from faultflux.units import RPM

SETTLING = 300  # PWM periods
LEAST_AVERAGED = 300  # PWM periods
LOWEST_SPEED = 0.02  # of the rated one; slower runs are trimmed as at this
CELL = 0.05  # of the rated speed and torque; a profile is trimmed once in each cell that it crosses


def trimmed_torque(drive: NominalDrive, speed: np.ndarray, torque: np.ndarray, stepped: bool) -> np.ndarray:
    """The command (N·m) for each of these speeds (rad/s) and wanted torques."""
    rating = drive.machine.rating
    drive = drive._replace(control=drive.control._replace(dead_time_compensation=0.0))  # it has no dead time
    cells = np.round([speed / (CELL * rating.speed * RPM), torque / (CELL * rating.torque)])
    starts = np.flatnonzero(np.diff(cells, prepend=np.nan).any(axis=0))
    ends = np.append(starts[1:], len(speed))
    middles, by_cell = (starts + ends) // 2, {}
    for at in middles:
        if (cell := tuple(cells[:, at])) not in by_cell:
            by_cell[cell] = _trim(drive, float(speed[at]), float(torque[at]))
    trims = [by_cell[tuple(cells[:, at])] for at in middles]
    return torque + (
        np.repeat(trims, ends - starts) if stepped else np.interp(range(len(speed)), middles, trims)
    )


@lru_cache(maxsize=1024)
def _trim(drive: NominalDrive, speed: float, torque: float) -> float:
    speed = math.copysign(max(abs(speed), LOWEST_SPEED * drive.machine.rating.speed * RPM), speed)
    try:
        trim = torque - _delivered(drive, speed, torque, correct=False)
        return (
            trim + torque - _delivered(drive, speed, torque + trim, correct=is_always_corrected(drive, speed))
        )
    except RunFailed:  # the run itself will say why
        return 0.0


def _delivered(drive: NominalDrive, speed: float, command: float, correct: bool) -> float:
    """The mean torque, over whole periods of its ripple."""
    pwm = drive.control.pwm_frequency
    steps = steps_for(drive, abs(speed), pwm)
    revolution = 2 * math.pi / abs(speed) * pwm  # PWM periods
    ripple = revolution / (6 * drive.machine.pole_pairs)
    averaged = round(ripple * max(2, math.ceil(LEAST_AVERAGED / ripple)))
    periods = SETTLING + max(averaged, math.ceil(revolution) + 1 if correct else 0)
    steady, stages = np.ones(periods + 1), [_stage(drive, *_mapped(drive.machine, numerics_at(drive, speed)))]
    demand = Demand(
        speed * steady, command * steady, np.zeros((periods, 3)), math.inf, steps, 0, allowed_miss(drive)
    )
    trace = simulate(demand, stages, 0.0)
    if correct:
        exact = [
            _stage(drive, *couple(drive.machine, drive.numerics, nominal_state(drive.machine), direct=True))
        ]
        trace, _ = corrected_run(drive, demand, stages, exact, trace, [Spell(SETTLING, periods, 1)])
    torque = trace.mean_output("torque")[-averaged * steps :].ravel()
    return float(np.average(torque, weights=np.hanning(len(torque))))


def _stage(drive: NominalDrive, circuit: Circuit, plant: Plant) -> Stage:
    state = nominal_state(drive.machine)._replace(dc_link=drive.control.dc_link)
    return Stage(0, drive_of(drive, state, speed_imposed=True), circuit, plant)


@lru_cache(maxsize=4)
def _mapped(machine: Machine, numerics: Numerics) -> tuple[Circuit, Plant]:
    return couple(machine, numerics, nominal_state(machine))
