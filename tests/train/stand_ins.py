"""Small datasets of plain tones, for tests of the plumbing."""

import itertools

import numpy as np

from faultflux.store.dataset import Run, Signal, create_dataset, write_run

PHASES = ("a", "b", "c")


def tones(rng, samples=1000, rate=10_000, frequency=200, fifth=0.0, noise=0.01):
    angle = 2 * np.pi * (frequency * np.arange(samples)[:, None] / rate + rng.random() - np.arange(3) / 3)
    return np.cos(angle) + fifth * np.cos(5 * angle) + noise * rng.standard_normal((samples, 3))


def run(name, values, signal="current", channels=PHASES, units="A", **attrs):
    signals = {} if values is None else {signal: Signal(values, units, channels)}
    return Run(name, {"label": "x", "motor": "", "sample_rate": 10_000.0} | attrs, signals)


def write(path, runs, generated=False):
    with create_dataset(path, {"machine": "none"} if generated else None) as file:
        for one in runs:
            write_run(file, one)
    return path


def fleet_runs(motors=5, speeds=(1000.0, 2000.0), classes=(("plain", 0.0), ("rough", 0.3)), samples=1000):
    rng = np.random.default_rng(0)
    grid = itertools.product(classes, range(motors), speeds)
    return [
        run(
            f"{number:04}",
            tones(rng, samples, frequency=speed / 5, fifth=severity),
            label=label,
            motor=motor,
            speed=speed,
            severity=severity,
            operating_point=f"{speed:g} rpm",
        )
        for number, ((label, severity), motor, speed) in enumerate(grid)
    ]


def fleet(path, **sizes):
    return write(path, fleet_runs(**sizes), generated=True)
