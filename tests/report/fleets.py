"""Datasets of plain tones whose noise, scatter and faults are known."""

import itertools

import numpy as np

from faultflux.store.dataset import Run, Signal, create_dataset, write_run

RATE, SAMPLES, NOISE = 10_000.0, 2048, 0.02
LEVEL, SCATTER = 0.2, 0.01  # of order -4 in healthy motors


def tone_run(rng, name, line, speeds=(3000, 3000), noise=NOISE, onset=0.0, **attrs):
    """Order 4 of amplitude 10, and order -4 of amplitude `line`, which is LEVEL before the onset."""
    angle = rng.uniform(0, 7) + np.cumsum(np.linspace(*speeds, SAMPLES)) * np.pi / 30 / RATE
    line = np.where(np.arange(SAMPLES) < onset * RATE, LEVEL, line)
    vector = 10 * np.exp(4j * angle) + line * np.exp(-4j * angle)
    current = (vector[:, None] * np.exp(-2j * np.pi / 3 * np.arange(3))).real
    signals = {
        "current": Signal(current + noise * rng.standard_normal(current.shape), "A", ("a", "b", "c")),
        "angle": Signal(angle % (2 * np.pi), "rad", ("angle",)),
        "truth": Signal(abs(line), "A", ("truth",), measurable=False),
    }
    return Run(name, {"sample_rate": RATE, "speed": np.mean(speeds), "onset": onset} | attrs, signals)


def fleet(path, classes, motors=8, points=((3000, 3000),), scatter=SCATTER, seed=0, **keys):
    """`classes` gives what each adds to order -4: a number, or a list for a sweep."""
    rng = np.random.default_rng(seed)
    deviations = rng.standard_normal(motors)
    levels = LEVEL + scatter * (deviations - deviations.mean()) / (
        deviations.std(ddof=1) if motors > 1 else 1
    )
    study = {"classes": {label: [] if added == 0 else [{"tone": 1}] for label, added in classes.items()}}
    with create_dataset(path, study) as file:
        for number, (label, added) in enumerate(classes.items()):
            grid = itertools.product(enumerate(np.atleast_1d(added)), range(motors), enumerate(points))
            for (step, size), motor, (point, speeds) in grid:
                name = f"class {number}, step {step}, motor {motor}, point {point}"
                attrs = {"label": label, "grid_point": step, "motor": motor, "point": point}
                attrs["severity"] = abs(size)
                write_run(file, tone_run(rng, name, levels[motor] + size, speeds, **attrs | keys))
    return path


def recordings(path, classes, each=5, rates=(8000.0,), channels=("x", "y", "z"), samples=4000, **attrs):
    """Vibration without angle or motors. `classes` gives the amplitude of each one's tone at 1 kHz."""
    rng = np.random.default_rng(0)
    with create_dataset(path) as file:
        for number, (label, _) in enumerate(itertools.product(classes, range(each))):
            rate = rates[number % len(rates)]
            tone = classes[label] * np.sin(2 * np.pi * 1000 * np.arange(samples) / rate)
            values = tone[:, None] + rng.standard_normal((samples, len(channels))) * np.sqrt(rate / 8000)
            described = {"label": label, "motor": "", "sample_rate": rate} | attrs
            write_run(file, Run(f"file {number}", described, {"vibration": Signal(values, "", channels)}))
    return path
