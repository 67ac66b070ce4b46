"""One run of a drive, from its steady state through any changes of the machine."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control import loop
from faultflux.control.circuit import PHASES, Circuit
from faultflux.control.control_law import ControlLaw, Sample, checked_voltages
from faultflux.control.controller import MEMORY, control_torque, flux_limit
from faultflux.control.correction import NO_CORRECTION, Correction, correct
from faultflux.control.integrator import LoopHistory, empty_modes
from faultflux.control.inverter import Legs, idle_legs
from faultflux.control.loop import Demand, Drive, Log, Workspace
from faultflux.control.plant import Plant, output_count
from faultflux.control.references import refer
from faultflux.control.shaft import SHAFT
from faultflux.units import RPM

LARGEST_TURN = 0.2  # electrical rad in one step
LARGEST_DECAY = 0.2  # of the winding's current in one step


class RunFailed(ArithmeticError):
    """The run is no valid sample. The message is the reason."""


class Stage(NamedTuple):
    """The drive and machine from one PWM period on. A later stage may add shorts, as further loops."""

    first_period: int
    drive: Drive
    circuit: Circuit
    plant: Plant
    correction: Correction = NO_CORRECTION


class Trace(NamedTuple):
    """A finished run. Loops that a stage did not have yet are logged as 0."""

    log: Log
    circuit: Circuit  # of the last stage, which has every loop
    outputs: Mapping[str, slice]

    @property
    def steps(self) -> int:
        """In a PWM period."""
        return len(self.log.mean_currents) // len(self.log.samples)

    def output(self, name: str) -> np.ndarray:
        """(steps + 1, channels): one of the plant's outputs, at the steps' ends."""
        return self.log.outputs[:, self.outputs[name]]

    def switching(self, name: str) -> np.ndarray:
        """What the switching ripple adds to that output; see `Log.switching`."""
        return self.log.switching[:, self.outputs[name]]

    def mean_output(self, name: str) -> np.ndarray:
        """That output with the ripple's mean effect, for a run that did not sample the ripple."""
        return self.output(name) + at_step_ends(self.switching(name))


def at_step_ends(means: np.ndarray) -> np.ndarray:
    """From a row of means over each step."""
    padded = np.pad(means, [(1, 1), (0, 0)], "edge")
    return (padded[1:] + padded[:-1]) / 2


def steady_reference(drive: Drive, speed: float, torque: float) -> tuple[float, complex]:
    """The torque within reach at a speed (rad/s), and its current reference."""
    reachable, current = torque, 0j
    for _ in range(3):
        limit = flux_limit(drive.controller, drive.inverter, speed, abs(current), 0.0)
        reachable, current, _, _ = refer(drive.controller.references, torque, limit)
    return reachable, current


def steps_per_period(period: float, electrical_speed: float, decay_rate: float = 0.0) -> int:
    """How often in a PWM period (s) the plant is asked, at a speed (rad/s) and the winding's R/L (1/s)."""
    return max(1, math.ceil(max(electrical_speed / LARGEST_TURN, decay_rate / LARGEST_DECAY) * period))


def simulate(
    demand: Demand, stages: Sequence[Stage], angle: float, control_law: ControlLaw | None = None
) -> Trace:
    """Run a switched drive, from the steady state of its first speed and load.

    Parameters
    ----------
    demand
        The speed (rad/s) and load (N·m) for each PWM period, and how finely to simulate.
    stages
        The drive and machine from period 0 on, and after each change. Currents are continuous.
    angle
        The rotor's mechanical angle at the start, in rad.
    control_law
        Sets the voltages in place of the drive's own vector control.

    Raises
    ------
    RunFailed
        If the drive trips, or the result is not finite.
    """
    log, last = _empty_log(demand, stages[-1], angle), stages[-1]
    shaft, memory = np.zeros(1, SHAFT)[0], np.zeros(1, MEMORY)[0]
    shaft["angle"], shaft["speed"] = angle, demand.speed[0]
    currents = _start_steady(stages[0].drive, demand, stages[0].circuit, angle, memory)
    legs = idle_legs()
    legs.filtered[:] = stages[0].circuit.terminals @ currents[0]
    for stage, end in zip(stages, [stage.first_period for stage in stages[1:]] + [len(log.samples)]):
        work = _take_over(stage, demand, currents, legs, shaft, log)
        if control_law is None:
            _run_to(end, stage, demand, work, shaft, memory, log)
        else:
            for period in range(stage.first_period, end):
                _run_to(period + 1, stage, demand, work, shaft, memory, log)
                voltages = checked_voltages(control_law(_sample(stage.drive, demand, log, period)))
                memory["command"] = 2 / 3 * voltages @ PHASES
        currents = work.loops.currents
    if not (np.isfinite(log.outputs[-1]).all() and np.isfinite(currents).all()):
        raise RunFailed(_trip_reason(last.drive, demand, loop.NOT_FINITE))
    return Trace(log, last.circuit, last.plant.outputs)


def _empty_log(demand: Demand, last: Stage, angle: float) -> Log:
    periods, loops, outputs = len(demand.noise), last.circuit.loops, output_count(last.plant.outputs)
    steps = periods * demand.steps
    return Log(
        samples=np.zeros(periods, loop.SAMPLE),
        angles=np.full(steps + 1, float(angle)),
        currents=np.zeros((steps + 1, loops)),
        outputs=np.zeros((steps + 1, outputs)),
        mean_currents=np.zeros((steps, loops)),
        ripple=np.zeros((steps * demand.samples, loops)),
        switching=np.zeros((steps * max(demand.samples, 1), outputs)),
    )


def _take_over(
    stage: Stage, demand: Demand, currents: np.ndarray, legs: Legs, shaft: np.void, log: Log
) -> Workspace:
    """Start a stage from the last two steps' currents, with the flux linkages that it gives them."""
    loops, turn = stage.circuit.loops, shaft["speed"] * stage.drive.inverter.period / demand.steps
    currents = np.hstack([currents, np.zeros((2, loops - currents.shape[1]))])
    before, now = (stage.plant.tangent(shaft["angle"] - back * turn, currents[back]) for back in (1, 0))
    for back, tangent in enumerate([now, before]):
        correct(stage.correction, int(shaft["step"]), shaft["angle"] - back * turn, currents[back], tangent)
    flux = np.array([now.flux, before.flux]) + currents @ stage.circuit.leakage
    log.currents[shaft["step"], :loops], log.outputs[shaft["step"]] = currents[0], now.outputs
    return Workspace(LoopHistory(currents, flux), empty_modes(loops), legs, idle_legs(), np.zeros(loops), now)


def _run_to(
    period: int, stage: Stage, demand: Demand, work: Workspace, shaft: np.void, memory: np.void, log: Log
) -> None:
    """Run the compiled loop to the start of a period, and ask the plant wherever its table has no answer."""
    _, drive, circuit, plant, correction = stage
    stop = period * demand.steps
    while status := loop.advance(
        drive, demand, circuit, plant.table, correction, work, shaft, memory, log, stop
    ):
        if status != loop.NEEDS_PLANT or not np.isfinite(work.guess).all():
            raise RunFailed(_trip_reason(drive, demand, status))
        answer = plant.tangent(shaft["next_angle"], work.guess)
        work.tangent.values[:], work.tangent.slopes[:] = answer.values, answer.slopes


def _sample(drive: Drive, demand: Demand, log: Log, period: int) -> Sample:
    read = log.samples[period]
    return Sample(
        time=period * drive.inverter.period,
        current=read["current"].copy(),
        angle=float(read["angle"]),
        speed=float(read["speed"]),
        dc_link=float(read["dc_link"]),
        speed_demand=float(demand.speed[period]),
        torque_demand=float(demand.load[period]) if drive.mechanics.inertia == math.inf else None,
    )


def _start_steady(
    drive: Drive, demand: Demand, circuit: Circuit, angle: float, memory: np.void
) -> np.ndarray:
    """Put the controller where it would be on the nominal machine; returns the last two steps' currents."""
    speed, period, pole_pairs = demand.speed[0], drive.inverter.period, drive.controller.pole_pairs
    torque, current = steady_reference(drive, speed, demand.load[0] + drive.mechanics.friction * speed)
    offset = 0.0 if drive.controller.observer_rate else drive.sensors.angle_offset
    memory["angle"], memory["speed"] = angle - speed * period + offset, speed
    memory["torque_integral"], memory["reference"] = torque, current
    line_current = current * circuit.line_ratio * np.exp(1j * pole_pairs * memory["angle"])
    control_torque(drive.controller, drive.inverter, memory, torque, line_current)
    memory["observed_angle"], memory["observed_speed"] = angle, speed
    memory["observed_flux"] = memory["model_flux"] * np.exp(1j * pole_pairs * angle)
    memory["dc_link"] = drive.inverter.dc_link
    angles = angle - speed * period / demand.steps * np.arange(2)
    return np.outer(current * np.exp(1j * pole_pairs * angles), circuit.from_vector).real


def _trip_reason(drive: Drive, demand: Demand, status: int) -> str:
    if status == loop.OVERCURRENT:
        return f"a line current passed the drive's trip level of {drive.trip_current:.3g} A"
    if status == loop.OVERSPEED:
        return f"the load ran away with the shaft, past {demand.trip_speed / RPM:.0f} rpm"
    return "the simulation went non-finite"
