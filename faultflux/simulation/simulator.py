"""One motor on its drive, run at any operating point."""

import math
from typing import NamedTuple

import numpy as np

from faultflux.control.control_law import ControlLaw
from faultflux.control.drive import Stage, Trace, simulate
from faultflux.control.loop import Demand
from faultflux.control.shaft import LoadLaw
from faultflux.fem.field.model import Numerics
from faultflux.simulation.calibration import trimmed_torque
from faultflux.simulation.circulation import has_departed, is_always_corrected, may_depart, numerics_at
from faultflux.simulation.commissioning import commission
from faultflux.simulation.coupling import couple
from faultflux.simulation.defects import corrected_run, spells
from faultflux.simulation.drive import allowed_miss, drive_of, link_voltages, steps_for
from faultflux.simulation.operating_point import OperatingPoint
from faultflux.simulation.reach import check_reached, needed_currents
from faultflux.simulation.recording import Recorder
from faultflux.simulation.setup import MotorSetup
from faultflux.simulation.timing import timeline
from faultflux.simulation.vibration import VibrationModel, points_for_loads
from faultflux.store.dataset import Signal
from faultflux.units import RPM


class Simulated(NamedTuple):
    signals: dict[str, Signal]
    coupling: str  # "mapped", "corrected" (the map, by exact solves along the run) or "direct"


class Simulator:
    """Runs one setup. Its runs have the motor's map in common, which grows as they need it."""

    def __init__(self, setup: MotorSetup, least_settling_time: float = 0.0) -> None:
        self.setup = setup
        self._settling_time = max(commission(setup.nominal).settling_time, least_settling_time)
        self._time = time = timeline(setup, self._settling_time)
        self._states = {  # by PWM period
            time.settled + round(onset * setup.control.pwm_frequency) if math.isfinite(onset) else 0: state
            for onset, state in setup.history().items()
        }
        mounting = setup.recording.vibration
        self._vibration = VibrationModel(setup, mounting, self._states, time) if mounting else None
        self._stages: dict[Numerics, list[Stage]] = {}

    def stages(self, point: OperatingPoint) -> list[Stage]:
        """The drive, circuit and plant from the start, and from each fault's onset on."""
        setup = self.setup
        numerics = setup.numerics if setup.direct else numerics_at(setup.nominal, point.lowest_speed)
        if numerics not in self._stages:
            self._stages[numerics] = self._coupled(numerics, setup.direct)
        return self._stages[numerics]

    def run(
        self, point: OperatingPoint, random: np.random.Generator, control_law: ControlLaw | None = None
    ) -> Simulated:
        """Let the drive settle, and record one run.

        Parameters
        ----------
        point
            The speed (rpm) and load (N·m) along the recording.
        random
            Gives the rotor's first angle and the sensors' noise.
        control_law
            Takes the place of the vector control. It cannot be run twice, so a run that the map cannot
            serve is coupled directly. Whether it reaches the point is not checked.

        Raises
        ------
        ArithmeticError
            If the point is out of the drive's reach, or the drive trips. The message is the reason.
        """
        setup, time = self.setup, self._time
        if control_law and not setup.direct and is_always_corrected(setup.nominal, point.lowest_speed):
            return Simulator(setup._replace(direct=True), self._settling_time).run(point, random, control_law)
        stages = self.stages(point)
        if control_law is None:
            needed_currents(setup, stages[0].drive, point)
        angle = random.uniform(0, 2 * math.pi) * setup.random_start
        early = (time.margin - 1) / setup.control.pwm_frequency  # s; so the recording is alike at any rate
        demand = self._demand(point, random, trimmed=control_law is None)
        angle -= early * point.speed.values[0] * RPM
        trace = simulate(demand, stages, angle, control_law)
        coupling = "direct" if setup.direct else "mapped"
        if control_law is None:
            if self._needs_correction(point, stages[-1], trace):
                parts = spells(setup.machine, point, time, list(self._states))
                exact = self._coupled(setup.numerics, direct=True)
                trace, coupling = corrected_run(setup.nominal, demand, stages, exact, trace, parts)
            check_reached(setup, point, time, demand, trace.log)
        return Simulated(
            Recorder(setup, self._states, time, trace).signals(self._vibration, random), coupling
        )

    def _coupled(self, numerics: Numerics, direct: bool) -> list[Stage]:
        setup, stages = self.setup, []
        from_teeth = self._vibration.structure.inputs if self._vibration and setup.direct else None
        for start, state in self._states.items():
            circuit, plant = couple(
                setup.machine, numerics, state, setup.recording.extra_signals, direct, from_teeth
            )
            stages.append(Stage(start, drive_of(setup.nominal, state, setup.speed_imposed), circuit, plant))
        return stages

    def _needs_correction(self, point: OperatingPoint, last: Stage, trace: Trace) -> bool:
        setup = self.setup
        if setup.direct:
            return False
        if is_always_corrected(setup.nominal, point.lowest_speed):
            return True
        first_period = max(self._time.settled, last.first_period)
        return may_depart(setup.nominal) and has_departed(setup.machine, last, trace, first_period)

    def _demand(self, point: OperatingPoint, random: np.random.Generator, trimmed: bool) -> Demand:
        setup, logs_loads = self.setup, bool(self._vibration and self.setup.direct)
        in_leads = max(max(state.lead_resistance) for state in self._states.values())
        steps = steps_for(setup.nominal, point.top_speed, setup.recording.sample_rate, in_leads)
        steps = max(steps, points_for_loads(setup, point.top_speed)) if logs_loads else steps
        shares = self._time.shares(np.arange(self._time.periods + 1))
        speed, load = point.speed.at(shares) * RPM, point.load.at(shares)
        middles = (np.arange(self._time.periods) + 0.5) / setup.control.pwm_frequency
        if setup.speed_imposed and trimmed:
            load = trimmed_torque(setup.nominal, speed, load, point.speed.stepped or point.load.stepped)
        return Demand(
            speed=speed,
            load=load,
            noise=random.standard_normal((self._time.periods, 3)),
            trip_speed=1.5 * point.top_speed + setup.machine.rating.speed * RPM / 2,
            steps=steps,
            samples=math.ceil(setup.oversampling / steps) if setup.oversampling > 1 else 0,
            allowed_miss=allowed_miss(setup.nominal),
            load_law=LoadLaw(point.drag, np.array(point.by_angle, float)),
            link_ripple=link_voltages(setup.link_ripple, middles, random),
        )
