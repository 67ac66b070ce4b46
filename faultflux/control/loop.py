"""The compiled drive loop, which both couplings share: sample, control, switch, integrate, turn the shaft."""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control import integrator
from faultflux.control.circuit import Circuit
from faultflux.control.compiled import compiled
from faultflux.control.controller import (
    Controller,
    control_torque,
    estimate_speed,
    integrate_speed,
    speed_demand,
)
from faultflux.control.correction import Correction, correct
from faultflux.control.integrator import LoopHistory, ModalEquations
from faultflux.control.inverter import Inverter, Legs, copy_legs
from faultflux.control.modulator import Modulator, start_period
from faultflux.control.observer import observe
from faultflux.control.plant import TORQUE, Tangent
from faultflux.control.sensors import Sensors, read_angle, read_lines
from faultflux.control.shaft import LoadLaw, Mechanics, load_torque, turn_shaft
from faultflux.control.table import SplineTable, look_up

FINISHED, NEEDS_PLANT, OVERCURRENT, OVERSPEED, NOT_FINITE = range(5)
MOST_ATTEMPTS = 4  # at one step


class Drive(NamedTuple):
    """All that surrounds the machine."""

    controller: Controller
    inverter: Inverter
    sensors: Sensors
    mechanics: Mechanics
    trip_current: float  # A, in a line
    modulator: Modulator = Modulator()


class Demand(NamedTuple):
    """For each PWM period. At an imposed speed, `load` is the torque commanded."""

    speed: np.ndarray  # (periods + 1,) rad/s
    load: np.ndarray  # (periods + 1,) N·m
    noise: np.ndarray  # (periods, 3) standard normal
    trip_speed: float  # rad/s
    steps: int  # at which the plant is asked, in a period
    samples: int  # of the ripple, in a step; may be 0
    allowed_miss: float = math.inf  # J, twice the energy of a step's currents less those that were expected
    load_law: LoadLaw = LoadLaw()
    link_ripple: np.ndarray = np.empty(0)  # (periods,) the link's voltage over its mean; none if it is stiff


class Workspace(NamedTuple):
    """The loop's state and working arrays, so that it allocates nothing."""

    loops: LoopHistory
    modes: ModalEquations
    legs: Legs
    first_legs: Legs  # as the step began
    guess: np.ndarray  # (loops,) the currents expected at the step's end
    tangent: Tangent  # the plant's, there


SAMPLE = np.dtype(  # at the start of each period
    [
        ("current", "f8", 3),  # A, as read
        ("angle", "f8"),  # rad, from the encoder
        ("speed", "f8"),  # rad/s, estimated
        ("dc_link", "f8"),  # V
        ("voltage", "c16"),  # V, commanded for the period
        ("error", "c16"),  # A, of the current control
        ("limited", "f8"),
    ]
)


class Log(NamedTuple):
    """What the loop records. A period has `Demand.steps` steps, and a step `Demand.samples` samples."""

    samples: np.ndarray  # (periods,) SAMPLE
    angles: np.ndarray  # (steps + 1,) rad, at each step's start
    currents: np.ndarray  # (steps + 1, loops) A
    outputs: np.ndarray  # (steps + 1, the plant's outputs)
    mean_currents: np.ndarray  # (steps, loops) A
    ripple: np.ndarray  # (steps × samples, loops) A
    switching: np.ndarray  # what the ripple adds to the outputs, at its samples or over each step


@compiled
def _inverter_in(inverter: Inverter, demand: Demand, period: int) -> Inverter:
    """With the link's voltage of that PWM period."""
    link = inverter.dc_link * demand.link_ripple[period] if len(demand.link_ripple) else inverter.dc_link
    return Inverter(link, inverter.period, inverter.dead_time, inverter.drop)


@compiled
def _control(
    drive: Drive,
    demand: Demand,
    circuit: Circuit,
    work: Workspace,
    shaft: np.void,
    memory: np.void,
    log: Log,
    n: int,
) -> int:
    """Read the sensors, start a PWM period, and set the command for the next. Returns a trip, or 0."""
    period, sample = shaft["step"] // demand.steps, log.samples[shaft["step"] // demand.steps]
    read = sample["current"]
    for phase in range(3):
        current = 0.0
        for loop in range(n):
            current += circuit.terminals[phase, loop] * work.loops.currents[0, loop]
        if not abs(current) < drive.trip_current:
            return OVERCURRENT if math.isfinite(current) else NOT_FINITE
        read[phase] = work.legs.filtered[phase] if drive.sensors.lag > 0 else current
    read_lines(drive.sensors, read, demand.noise[period])
    if not abs(shaft["speed"]) < demand.trip_speed:
        return OVERSPEED if math.isfinite(shaft["speed"]) else NOT_FINITE

    sample["voltage"] = memory["command"]
    link = memory["dc_link"] if drive.modulator.follows_link else drive.inverter.dc_link
    start_period(
        drive.modulator, drive.inverter, work.legs, memory["command"] * (1 / link), memory["expected"]
    )
    sample["dc_link"] = memory["dc_link"] = _inverter_in(drive.inverter, demand, period).dc_link
    sample["angle"] = angle = read_angle(drive.sensors, shaft["angle"])
    vector = complex((2 * read[0] - read[1] - read[2]) / 3, (read[1] - read[2]) / math.sqrt(3))
    if drive.controller.observer_rate > 0:
        angle = observe(drive.controller, memory, vector, drive.inverter.period)
    estimate_speed(drive.controller, memory, angle, drive.inverter.period)
    imposed = drive.mechanics.inertia == math.inf
    torque = demand.load[period] if imposed else speed_demand(drive.controller, memory, demand.speed[period])
    reachable = control_torque(drive.controller, drive.inverter, memory, torque, vector)
    integrate_speed(drive.controller, memory, reachable, drive.inverter.period)
    if imposed:
        shaft["speed"] = (demand.speed[period] + demand.speed[period + 1]) / 2
    sample["speed"] = memory["speed"]
    sample["error"], sample["limited"] = memory["error"], memory["limited"]
    return FINISHED


@compiled
def _integrate(
    drive: Drive, demand: Demand, circuit: Circuit, work: Workspace, index: int, log: Log, n: int
) -> None:
    """Take the circuit through step `index`."""
    step, modes = drive.inverter.period / demand.steps, work.modes
    integrator.begin_step(circuit, work.loops, modes, work.tangent, work.guess, step, n)
    inverter = _inverter_in(drive.inverter, demand, index // demand.steps)
    integrator.connect(inverter, work.legs, circuit, modes, work.guess, n)
    parts = max(demand.samples, 1)
    first, span = index % demand.steps * parts, step / parts
    for part in range(parts):
        if demand.samples:
            integrator.to_loops(modes, modes.z, 1.0, log.ripple[index * parts + part], n)
        start, end = (first + part) * span, (first + part + 1) * span
        integrator.run_until(
            inverter, work.legs, modes, start, end, drive.sensors.lag, circuit.winding_loops, n
        )


@compiled
def _finish_step(drive: Drive, demand: Demand, work: Workspace, index: int, log: Log, n: int) -> None:
    step, modes = drive.inverter.period / demand.steps, work.modes
    integrator.end_step(work.loops, modes, n)
    integrator.to_loops(modes, modes.charge, 1 / step, log.mean_currents[index], n)
    for loop in range(n):
        log.currents[index + 1, loop] = work.loops.currents[0, loop]
    for output in range(log.outputs.shape[1]):
        value = work.tangent.outputs[output]
        for loop in range(n):
            value += work.tangent.output_slopes[output, loop] * (
                work.loops.currents[0, loop] - work.guess[loop]
            )
        log.outputs[index + 1, output] = value
    _log_switching(log, work.tangent, index, demand.samples, n)


@compiled
def _log_switching(log: Log, tangent: Tangent, index: int, samples: int, n: int) -> None:
    """The ripple is what the currents differ by from a straight line through the step."""
    parts = max(samples, 1)
    for part in range(parts):
        row, along = index * parts + part, part / parts if samples else 0.5
        for loop in range(n):
            line = (1 - along) * log.currents[index, loop] + along * log.currents[index + 1, loop]
            ripple = (log.ripple[row, loop] if samples else log.mean_currents[row, loop]) - line
            for output in range(log.switching.shape[1]):
                log.switching[row, output] += tangent.output_slopes[output, loop] * ripple


@compiled
def advance(
    drive: Drive,
    demand: Demand,
    circuit: Circuit,
    table: SplineTable,
    correction: Correction,
    work: Workspace,
    shaft: np.void,
    memory: np.void,
    log: Log,
    stop: int,
) -> int:
    """Run to step `stop`. After NEEDS_PLANT, fill `work.tangent` and call again.

    The plant is linearised at the currents expected at a step's end. If ripple takes them far from there, the
    step is taken again from a tangent at where they came out (Newton's method).
    """
    step, n, currents = drive.inverter.period / demand.steps, len(work.guess), work.loops.currents
    while shaft["step"] < stop:
        index = shaft["step"]
        if not shaft["attempts"]:
            if index % demand.steps == 0:
                trip = _control(drive, demand, circuit, work, shaft, memory, log, n)
                if trip:
                    return trip
            turn = (shaft["speed"] + shaft["acceleration"] * step / 2) * step
            shaft["next_angle"], shaft["attempts"] = shaft["angle"] + turn, 1
            twice_cosine = 2 - (drive.controller.pole_pairs * turn) ** 2
            for loop in range(n):  # exact for a sine wave at the fundamental
                work.guess[loop] = twice_cosine * currents[0, loop] - currents[1, loop]
            copy_legs(work.legs, work.first_legs)
        if not shaft["waiting"] and not look_up(
            table, shaft["next_angle"], work.guess, work.tangent.values, work.tangent.slopes
        ):
            shaft["waiting"] = 1
            return NEEDS_PLANT
        shaft["waiting"] = 0
        correct(correction, index + 1, shaft["next_angle"], work.guess, work.tangent)
        _integrate(drive, demand, circuit, work, index, log, n)
        if (
            shaft["attempts"] < MOST_ATTEMPTS
            and integrator.miss(work.modes, work.guess, n) > demand.allowed_miss
        ):
            integrator.to_loops(work.modes, work.modes.z, 1.0, work.guess, n)
            copy_legs(work.first_legs, work.legs)
            shaft["attempts"] += 1
            continue
        shaft["attempts"] = 0
        _finish_step(drive, demand, work, index, log, n)
        load = load_torque(demand.load_law, shaft, demand.load[index // demand.steps])
        turn_shaft(drive.mechanics, shaft, log.outputs[index + 1, TORQUE], load, step)
        shaft["step"] += 1
        log.angles[index + 1] = shaft["angle"]
    return FINISHED
