"""A study's runs, in batches of one motor in one class, with their names and labels."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from faultflux.faults.attributes import fault_attributes
from faultflux.simulation import MotorSetup, OperatingPoint, Simulator
from faultflux.store.dataset import Run
from faultflux.store.index import RunKey
from faultflux.studies.classes import Variant, faults_of
from faultflux.studies.draws import stream
from faultflux.studies.fleet import as_pair, draw_motor
from faultflux.studies.study import Study

BATCH_SAMPLES = 500_000  # simulated in one batch, which bounds a worker's memory
OWN_SETTLING_TIME = 0.3  # s, at least, for a user's controller, which starts with empty integrators


class Batch(NamedTuple):
    """Runs that share a plant, and so a worker."""

    variant: Variant
    motor: int
    points: range  # of the motor's operating points


class DrawnBatch(NamedTuple):
    """A batch with all its draws made. Nothing of the study is needed to simulate it."""

    setup: MotorSetup
    points: dict[int, OperatingPoint]
    attributes: dict[str, Any]  # that its runs have in common


def batches(study: Study) -> Iterator[Batch]:
    size = 1 if study.keys.coupling == "direct" else max(1, int(BATCH_SAMPLES / study.simulated_samples))
    for variant in study.variants:
        for motor in range(study.keys.motors):
            for first in range(0, study.points, size):
                yield Batch(variant, motor, range(first, min(first + size, study.points)))


def draw_batch(study: Study, batch: Batch) -> DrawnBatch:
    keys, (variant, motor, places) = study.keys, batch
    setup, points, drawn = draw_motor(study, motor)
    faults = faults_of(variant, setup.machine, keys.seed, motor, keys.variation.fault_position)
    setup = setup._replace(faults=tuple(faults))
    total = setup.state_at(math.inf).eccentricity
    attributes = {
        "label": variant.label,
        "motor": motor,
        **({} if variant.grid_point is None else {"grid_point": variant.grid_point}),
        "sample_rate": study.sample_rate,
        **fault_attributes(setup.machine, faults, variant.graded),
        "total_eccentricity": total.peak,
        "total_static_eccentricity": as_pair(total.static),
        "total_dynamic_eccentricity": as_pair(total.dynamic),
    }
    return DrawnBatch(setup, {place: points[place] for place in places}, attributes | drawn)


def run_batch(study: Study, batch: Batch) -> list[Run]:
    """Simulate a batch. A run that fails has no signals, and the reason among its attributes."""
    (variant, motor, _), drawn = batch, draw_batch(study, batch)
    simulator, runs = Simulator(drawn.setup, OWN_SETTLING_TIME if study.controller else 0.0), []
    for place, point in drawn.points.items():
        attributes = drawn.attributes | _point_attributes(point) | {"point": place}
        random = stream(study.keys.seed, motor, variant.label, variant.grid_point, place)
        law = study.controller.law() if study.controller else None
        try:
            signals, attributes["coupling"] = simulator.run(point, random, law)
        except ArithmeticError as error:
            signals, attributes["reason"] = {}, str(error)
        runs.append(Run(RunKey(variant.label, variant.grid_point, motor, place).name, attributes, signals))
    return runs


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
    } | ({"load_by_angle": np.add(point.by_angle, point.load.mean)} if point.by_angle else {})
