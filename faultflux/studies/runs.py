"""One motor in one class: its drive, and its runs."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from faultflux.control.drive import RunFailed, Stage, simulate, steps_per_period
from faultflux.control.inverter import Inverter
from faultflux.control.loop import Demand, Drive, Mechanics
from faultflux.faults import Fault
from faultflux.fem.state import eccentricity
from faultflux.store.dataset import Run, Signal
from faultflux.studies.classes import Variant, fault_attributes, faults_of
from faultflux.studies.commissioning import commission
from faultflux.studies.coupling import couple
from faultflux.studies.draws import stream
from faultflux.studies.fleet import as_pair, draw_motor, trip_current
from faultflux.studies.operation import OperatingPoint, operating_points
from faultflux.studies.reach import check_reached, needed_currents
from faultflux.studies.recording import Recorder
from faultflux.studies.study import Study
from faultflux.studies.timing import Timeline, timeline
from faultflux.studies.vibrating import Shaker, points_for_loads
from faultflux.units import RPM

BATCH_SAMPLES = 500_000  # simulated in one batch, which bounds a worker's memory
MOST_STEPS = 32  # in a PWM period


class Batch(NamedTuple):
    """Runs that share a plant, and so a worker."""

    variant: Variant
    motor: int
    points: range


def batches(study: Study) -> Iterator[Batch]:
    per_run = study.keys.duration * study.keys.drive.pwm_frequency * study.oversampling
    size = 1 if study.keys.coupling == "direct" else max(1, int(BATCH_SAMPLES / per_run))
    for variant in study.variants():
        for motor in range(study.keys.motors):
            for first in range(0, study.points, size):
                yield Batch(variant, motor, range(first, min(first + size, study.points)))


class Bench:
    """A motor with its faults, on its drive. The drive is commissioned when it is first needed."""

    def __init__(self, study: Study, batch: Batch) -> None:
        keys, machine = study.keys, study.machine
        self.study, self.batch = study, batch
        self.motor = draw_motor(
            machine, keys.variation, keys.sensors, keys.drive.dead_time, keys.seed, batch.motor
        )
        self.faults = faults_of(batch.variant, machine, keys.seed, batch.motor, keys.variation.fault_position)
        self.points = operating_points(keys.operation, keys.seed, batch.motor)

    @cached_property
    def time(self) -> Timeline:
        return timeline(self.study, commission(self.study)[1].settling_time)

    @cached_property
    def drive(self) -> Drive:
        keys, machine, motor = self.study.keys, self.study.machine, self.motor
        mechanics = Mechanics(motor.inertia, machine.rating.friction, motor.load_ripple)
        return Drive(
            commission(self.study)[0],
            Inverter(motor.dc_link, 1 / keys.drive.pwm_frequency, motor.dead_time),
            motor.sensors,
            mechanics if keys.operation.mode == "speed" else Mechanics(math.inf, 0.0, 0j),
            trip_current(machine),
        )

    def history(self) -> dict[float | None, list[Fault]]:
        """The faults from the start (None), and from each onset on."""
        faults = sorted(self.faults, key=lambda fault: -1 if fault.onset is None else fault.onset)
        history: dict[float | None, list[Fault]] = {None: []}
        return history | {fault.onset: faults[:count] for count, fault in enumerate(faults, 1)}

    def _stages(self) -> dict[int, list[Fault]]:
        """The same by PWM period."""
        pwm = self.study.keys.drive.pwm_frequency
        return {
            0 if onset is None else self.time.settled + round(onset * pwm): faults
            for onset, faults in self.history().items()
        }

    def runs(self) -> list[Run]:
        study, keys, (variant, number, places) = self.study, self.study.keys, self.batch
        shaker = Shaker(study, number, self.motor, self._stages(), self.time) if keys.vibration else None
        from_teeth = shaker.structure.inputs if shaker and shaker.from_log else None
        how = keys.record, keys.coupling == "direct", from_teeth
        stages = [
            Stage(start, *couple(study.machine, keys.solver, self.motor, faults, *how))
            for start, faults in self._stages().items()
        ]
        grid = "" if variant.grid_point is None else f"_g{variant.grid_point:03d}"
        shared_attributes, runs = self._attributes() | (shaker.attributes if shaker else {}), []
        for place in places:
            point = self.points[place]
            attributes = shared_attributes | _point_attributes(point) | {"point": place}
            random = stream(keys.seed, number, variant.label, variant.grid_point, place)
            try:
                signals = self._simulate(stages, shaker, point, random)
            except ArithmeticError as error:
                signals, attributes["reason"] = {}, str(error)
            runs.append(
                Run(f"{quote(variant.label, safe='')}{grid}_m{number:03d}_p{place:02d}", attributes, signals)
            )
        return runs

    def _simulate(
        self, stages: list[Stage], shaker: Shaker | None, point: OperatingPoint, random: np.random.Generator
    ) -> dict[str, Signal]:
        study, time = self.study, self.time
        needed_currents(study, self.drive, point)
        top_speed = max(map(abs, point.speed.values)) * RPM
        steps, logs_loads = steps_per_period(self.drive, top_speed), bool(shaker and shaker.from_log)
        steps = max(steps, points_for_loads(study, top_speed)) if logs_loads else steps
        if steps > MOST_STEPS:
            raise RunFailed(
                "the PWM frequency is too low for this speed, or for this winding's time constant"
            )
        angle = random.uniform(0, 2 * math.pi) * any(study.keys.variation.model_dump().values())
        angle -= (
            (time.margin - 1) * self.drive.inverter.period * point.speed.values[0] * RPM
        )  # alike at any rate
        shares = time.shares(np.arange(time.periods + 1))
        demand = Demand(
            point.speed.at(shares) * RPM,
            point.load.at(shares),
            random.standard_normal((time.periods, 3)),
            1.5 * top_speed + study.machine.rating.speed * RPM / 2,
            steps,
            math.ceil(study.oversampling / steps) if study.oversampling > 1 else 0,
            logs_loads,
        )
        log = simulate(self.drive, demand, stages, angle)
        check_reached(study, point, time, demand, log)
        return Recorder(study, self.motor, self.batch.motor, stages[-1].circuit, time, log).signals(
            shaker, random
        )

    def _attributes(self) -> dict[str, Any]:
        variant, total = self.batch.variant, eccentricity(self.faults, self.motor.built_in)
        return {
            "label": variant.label,
            "motor": self.batch.motor,
            **({} if variant.grid_point is None else {"grid_point": variant.grid_point}),
            "sample_rate": self.study.sample_rate,
            **fault_attributes(self.study.machine, self.faults, variant.graded),
            "total_eccentricity": total.peak,
            "total_static_eccentricity": as_pair(total.static),
            "total_dynamic_eccentricity": as_pair(total.dynamic),
            **self.motor.attributes,
        }


def _point_attributes(point: OperatingPoint) -> dict[str, Any]:
    return {
        "operating_point": str(point),
        "speed": point.speed.mean,
        "speed_profile": str(point.speed),
        "load": point.load.mean,
        "load_profile": str(point.load),
        "speed_values": point.speed.values,
        "speed_stepped": np.uint8(point.speed.stepped),
        "load_values": point.load.values,
        "load_stepped": np.uint8(point.load.stepped),
    }
