"""One run of a drive, from its steady state through any changes of the machine."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control import loop
from faultflux.control.circuit import Circuit
from faultflux.control.controller import MEMORY, control_torque, flux_limit
from faultflux.control.integrator import Loops, empty_modes
from faultflux.control.inverter import idle_legs
from faultflux.control.loop import Demand, Drive, Log, Workspace
from faultflux.control.plant import Plant
from faultflux.control.references import refer
from faultflux.units import RPM

LARGEST_TURN = 0.2  # electrical rad in one step
LARGEST_DECAY = 0.2  # of the winding's current in one step


class RunFailed(ArithmeticError):
    """The run is no valid sample. The message is the reason."""


class Stage(NamedTuple):
    """The machine from one PWM period on. A later stage may add shorts, as further loops."""

    first_period: int
    circuit: Circuit
    plant: Plant


def steady_reference(drive: Drive, speed: float, torque: float) -> tuple[float, complex]:
    """The torque within reach at a speed (rad/s), and its current reference."""
    reachable, current = torque, 0j
    for _ in range(3):
        limit = flux_limit(drive.controller, drive.inverter, speed, abs(current))
        reachable, current, _, _ = refer(drive.controller.references, torque, limit)
    return reachable, current


def steps_per_period(drive: Drive, top_speed: float) -> int:
    controller = drive.controller
    decay = controller.resistance / controller.references.values[..., 2].real.min()
    rate = max(controller.pole_pairs * top_speed / LARGEST_TURN, decay / LARGEST_DECAY)
    return max(1, math.ceil(rate * drive.inverter.period))


def simulate(drive: Drive, demand: Demand, stages: Sequence[Stage], angle: float) -> Log:
    """Run every period of the demand. Loops that a stage does not have yet are logged as 0."""
    periods, width = len(demand.noise), len(stages[-1].circuit.resistance)
    steps, step = periods * demand.steps, drive.inverter.period / demand.steps
    outputs = stages[-1].plant.outputs - width
    log = Log(
        np.zeros(periods, loop.SAMPLE),
        np.full(steps + 1, float(angle)),
        np.zeros((steps + 1, width)),
        np.zeros((steps + 1, outputs)),
        np.zeros((steps, width)),
        np.zeros((steps * demand.samples, width)),
        np.zeros((steps * (demand.samples or demand.mean_switching), outputs)),
    )
    shaft, memory = np.zeros(1, loop.SHAFT)[0], np.zeros(1, MEMORY)[0]
    shaft["angle"], shaft["speed"] = angle, demand.speed[0]
    currents = _start_steady(drive, demand, stages[0].circuit, angle, memory)
    for stage, end in zip(stages, [stage.first_period for stage in stages[1:]] + [periods]):
        circuit, plant = stage.circuit, stage.plant
        loops = len(circuit.resistance)
        currents = np.hstack([currents, np.zeros((2, loops - currents.shape[1]))])
        tangents = [plant.tangent(shaft["angle"] - k * shaft["speed"] * step, currents[k]) for k in (1, 0)][
            ::-1
        ]
        flux = np.array([tangent[:loops, 0] for tangent in tangents]) + currents @ circuit.leakage
        log.currents[shaft["step"], :loops], log.outputs[shaft["step"]] = currents[0], tangents[0][loops:, 0]
        work = Workspace(
            Loops(currents, flux), empty_modes(loops), idle_legs(), np.zeros(loops), tangents[0].copy()
        )
        while status := loop.advance(
            drive, demand, circuit, plant.table, work, shaft, memory, log, end * demand.steps
        ):
            if status != loop.NEEDS_PLANT or not np.isfinite(work.guess).all():
                raise RunFailed(_trip_reason(drive, demand, status))
            work.tangent[:] = plant.tangent(shaft["next_angle"], work.guess)
    if not (np.isfinite(log.outputs[-1]).all() and np.isfinite(currents).all()):
        raise RunFailed(_trip_reason(drive, demand, loop.NOT_FINITE))
    return log


def _start_steady(
    drive: Drive, demand: Demand, circuit: Circuit, angle: float, memory: np.void
) -> np.ndarray:
    """Put the controller where it would be on the nominal machine; returns the last two steps' currents."""
    speed, period, pole_pairs = demand.speed[0], drive.inverter.period, drive.controller.pole_pairs
    torque, current = steady_reference(drive, speed, demand.load[0] + drive.mechanics.friction * speed)
    memory["angle"], memory["speed"] = angle - speed * period + drive.sensors.angle_offset, speed
    memory["torque_integral"], memory["reference"] = torque, current
    line_current = current * circuit.line_ratio * np.exp(1j * pole_pairs * memory["angle"])
    control_torque(drive.controller, drive.inverter, memory, torque, line_current)
    angles = angle - speed * period / demand.steps * np.arange(2)
    return np.outer(current * np.exp(1j * pole_pairs * angles), circuit.from_vector).real


def _trip_reason(drive: Drive, demand: Demand, status: int) -> str:
    if status == loop.OVERCURRENT:
        return f"a line current passed the drive's trip level of {drive.trip_current:.3g} A"
    if status == loop.OVERSPEED:
        return f"the load ran away with the shaft, past {demand.trip_speed / RPM:.0f} rpm"
    return "the simulation went non-finite"
