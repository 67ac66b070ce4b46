"""One motor on its drive, run at any operating point."""

import math
from functools import cached_property

import numpy as np

from faultflux.control.control_law import ControlLaw
from faultflux.control.drive import RunFailed, Stage, simulate, steps_per_period
from faultflux.control.inverter import Inverter
from faultflux.control.loop import Demand, Drive, Mechanics
from faultflux.control.references import INDUCTANCE
from faultflux.faults import MotorState
from faultflux.simulation.commissioning import commission
from faultflux.simulation.coupling import couple
from faultflux.simulation.operating_point import OperatingPoint
from faultflux.simulation.reach import check_reached, needed_currents
from faultflux.simulation.recording import Recorder
from faultflux.simulation.setup import MotorSetup, trip_current
from faultflux.simulation.timing import timeline
from faultflux.simulation.vibration import VibrationModel, points_for_loads
from faultflux.store.dataset import Signal
from faultflux.units import RPM

MOST_STEPS = 32  # in a PWM period


def drive_of(setup: MotorSetup, state: MotorState) -> Drive:
    """The drive round a motor in this state. Its controller knows only the nominal machine."""
    return Drive(
        commission(setup.nominal)[0],
        Inverter(state.dc_link, 1 / setup.control.pwm_frequency, state.dead_time),
        state.sensors,
        Mechanics(math.inf, 0.0, 0j) if setup.speed_imposed else state.mechanics,
        trip_current(setup.machine),
    )


class Simulator:
    """Runs one setup. Its runs have the motor's map in common, which grows as they need it."""

    def __init__(self, setup: MotorSetup) -> None:
        self.setup = setup
        self._time = time = timeline(setup, commission(setup.nominal)[1].settling_time)
        self._states = {  # by PWM period
            time.settled + round(onset * setup.control.pwm_frequency) if math.isfinite(onset) else 0: state
            for onset, state in setup.history().items()
        }
        mounting = setup.recording.vibration
        self._vibration = VibrationModel(setup, mounting, self._states, time) if mounting else None

    @cached_property
    def stages(self) -> list[Stage]:
        """The drive, circuit and plant from the start, and from each fault's onset on."""
        setup, stages = self.setup, []
        from_teeth = self._vibration.structure.inputs if self._vibration and setup.direct else None
        for start, state in self._states.items():
            circuit, plant = couple(
                setup.machine, setup.numerics, state, setup.recording.extra_signals, setup.direct, from_teeth
            )
            stages.append(Stage(start, drive_of(setup, state), circuit, plant))
        return stages

    def run(
        self, point: OperatingPoint, random: np.random.Generator, control_law: ControlLaw | None = None
    ) -> dict[str, Signal]:
        """Let the drive settle, and record one run.

        Parameters
        ----------
        point
            The speed (rpm) and load (N·m) along the recording.
        random
            Gives the rotor's first angle and the sensors' noise.
        control_law
            Takes the place of the vector control. Whether it reaches the point is not checked.

        Raises
        ------
        ArithmeticError
            If the point is out of the drive's reach, or the drive trips. The message is the reason.
        """
        setup, time = self.setup, self._time
        if control_law is None:
            needed_currents(setup, self.stages[0].drive, point)
        angle = random.uniform(0, 2 * math.pi) * setup.random_start
        early = (time.margin - 1) / setup.control.pwm_frequency  # s; so the recording is alike at any rate
        demand = self._demand(point, random)
        trace = simulate(demand, self.stages, angle - early * point.speed.values[0] * RPM, control_law)
        if control_law is None:
            check_reached(setup, point, time, demand, trace.log)
        return Recorder(setup, self._states, time, trace).signals(self._vibration, random)

    def _demand(self, point: OperatingPoint, random: np.random.Generator) -> Demand:
        setup, logs_loads = self.setup, bool(self._vibration and self.setup.direct)
        steps = max(self._steps(point), points_for_loads(setup, point.top_speed) if logs_loads else 1)
        if steps > MOST_STEPS:
            raise RunFailed(
                "the PWM frequency is too low for this speed, or for this winding's time constant"
            )
        shares = self._time.shares(np.arange(self._time.periods + 1))
        return Demand(
            speed=point.speed.at(shares) * RPM,
            load=point.load.at(shares),
            noise=random.standard_normal((self._time.periods, 3)),
            trip_speed=1.5 * point.top_speed + setup.machine.rating.speed * RPM / 2,
            steps=steps,
            samples=math.ceil(setup.oversampling / steps) if setup.oversampling > 1 else 0,
            mean_switching=logs_loads,
        )

    def _steps(self, point: OperatingPoint) -> int:
        controller, inverter = self.stages[0].drive.controller, self.stages[0].drive.inverter
        in_leads = max(max(state.lead_resistance) for state in self._states.values())
        decay_rate = (controller.resistance + in_leads) / controller.references.values[
            ..., INDUCTANCE
        ].real.min()
        return steps_per_period(inverter.period, controller.pole_pairs * point.top_speed, decay_rate)
