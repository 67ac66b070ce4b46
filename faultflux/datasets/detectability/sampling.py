"""A bounded choice of a dataset's runs, spread over its classes, motors and operating points."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import h5py
import numpy as np

from faultflux.datasets.ground_truth import sounds_healthy
from faultflux.store.attributes import members, text_attribute
from faultflux.store.dataset import stored_study
from faultflux.store.index import RunKey, run_index

MOST_CLASSES = 40
MOST_FOLDS = 12
_ENOUGH_MOTORS = 8  # operating points are given up before motors are
_MOST_LABELS_READ = 4000  # of recordings, whose names say nothing


class SampledRun(NamedTuple):
    """A run that is to be read, and what it is compared with."""

    name: str
    label: str
    fold: int  # what is held out together: a motor, or a recording that names none
    point: int  # runs are compared at the same operating point; recordings, at the same speed if they can be


def spread[Item](items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of the items, evenly from the first to the last."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]


def sample_runs(file: h5py.File, most_runs: int, most_severities: int = 1) -> list[SampledRun]:
    """About `most_runs` runs. A swept class has up to `most_severities` for each motor and point."""
    if index := run_index(file):
        return _generated(file, index, most_runs, most_severities)
    return _recorded(file, sorted(name.decode() for name in members(file["runs"].id)), most_runs)


def _text(runs: h5py.h5g.GroupID, name: str, key: bytes) -> str:
    run = h5py.h5g.open(runs, name.encode())
    return text_attribute(run, key) if key == b"label" or h5py.h5a.exists(run, key) else ""


def _generated(
    file: h5py.File, index: dict[str, RunKey], most_runs: int, most_severities: int
) -> list[SampledRun]:
    """The same motors at the same operating points in every class."""
    names, grids = defaultdict(list), defaultdict(set)
    for name, key in index.items():
        names[key].append(name)  # several only if a user has given two classes one label
        grids[key.label].add(key.grid_point)
    motors, points = sorted({key.motor for key in names}), sorted({key.point for key in names})
    faults = stored_study(file).get("classes", {})
    order = {label: (bool(faults[label]), place) for place, label in enumerate(faults)}  # the healthy first
    labels = sorted(grids, key=lambda label: order.get(label, (True, 0)))[:MOST_CLASSES]
    cells = max(4, most_runs // sum(min(len(grids[label]), most_severities) for label in labels))
    points = spread(points, max(1, cells // min(len(motors), _ENOUGH_MOTORS)))
    motors = motors[: min(MOST_FOLDS, cells // len(points))]
    random, runs, sampled = np.random.default_rng(0), file["runs"].id, []
    for label in labels:
        grid = sorted(grids[label], key=lambda grid_point: grid_point or 0)
        for place, point in enumerate(points):
            each_its_own = random.permutation(np.resize(spread(grid, len(motors)), len(motors)))
            for fold, motor in enumerate(motors):
                swept = spread(grid, most_severities) if most_severities > 1 else [each_its_own[fold]]
                for grid_point in swept:
                    for name in names.get(RunKey(label, grid_point, motor, point), ()):
                        sampled.append(SampledRun(name, _text(runs, name, b"label"), fold, place))
    return sampled


def _recorded(file: h5py.File, names: list[str], most_runs: int) -> list[SampledRun]:
    runs, by_label = file["runs"].id, defaultdict(list)
    for index in np.sort(np.random.default_rng(0).permutation(len(names))[:_MOST_LABELS_READ]):
        by_label[_text(runs, names[index], b"label")].append(names[index])
    labels = sorted(by_label, key=lambda label: not sounds_healthy(label))[:MOST_CLASSES]
    motors: dict[str, int] = {}
    sampled = []
    for label in labels:
        for place, name in enumerate(spread(by_label[label], max(4, most_runs // len(labels)))):
            motor = _text(runs, name, b"motor")
            fold = motors.setdefault(motor, len(motors)) if motor else place
            sampled.append(SampledRun(name, label, fold % MOST_FOLDS, 0))
    return _at_their_speeds(file, sampled)


def _at_their_speeds(file: h5py.File, sampled: list[SampledRun]) -> list[SampledRun]:
    """Take a stated speed as the operating point, if each class was recorded twice at each."""
    keys = file["runs"][sampled[0].name].attrs if sampled else ()
    for key in filter(re.compile("speed|rpm", re.IGNORECASE).search, keys):
        speeds = [_text(file["runs"].id, run.name, key.encode()) for run in sampled]
        points = np.unique(speeds, return_inverse=True)[1].tolist()
        placed = [run._replace(point=point) for run, point in zip(sampled, points)]
        folds = Counter((label, point) for label, _, point in {run[1:] for run in placed})
        if len(folds) == len(set(points)) * len({run.label for run in sampled}) and min(folds.values()) > 1:
            return placed
    return sampled
