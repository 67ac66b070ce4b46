"""Three currents as a user's probes record them. It shares no code with what the models train on."""

import numpy as np

from faultflux.datasets import Run, Signal, create_dataset, open_dataset, read_run
from faultflux.store.dataset import write_run

GAIN, DELAY, OFFSET, NOISE = 0.03, 10e-6, 0.1, 0.02  # the most of each; s; A; A rms
CLOCK = 1e-4  # the most by which the recorder's rate is off


def through_probes(currents, rate, random):
    """The values, the channels' names and the rate that the recorder states.

    One recording in four has two phases, and one in four a reversed probe. The phases start at any line.
    """
    padded = np.pad(currents.astype(float), [(256, 256), (0, 0)], "reflect", reflect_type="odd")
    delays = random.permutation([0, DELAY / 2, DELAY]) * random.choice([1, 2])
    lag = np.exp(-2j * np.pi * np.outer(np.fft.rfftfreq(len(padded), 1 / rate), delays))
    values = np.fft.irfft(np.fft.rfft(padded, axis=0) * lag, len(padded), axis=0)[256:-256]
    values = values * (1 + random.uniform(-GAIN, GAIN, 3)) + random.uniform(-OFFSET, OFFSET, 3)
    values += random.normal(0, NOISE * random.random(), values.shape)
    values = np.roll(values, random.integers(3), axis=1)[:, : 2 if random.random() < 0.25 else 3]
    if random.random() < 0.25:
        values[:, random.integers(values.shape[1])] *= -1
    names = ("a", "b", "c")[: values.shape[1]]
    return values.astype(np.float32), names, rate * (1 + random.uniform(-CLOCK, CLOCK))


def probed_copy(source, path, seed=0, beside=()):
    """A dataset with only the currents of another, through probes, and with the signals `beside` them."""
    with open_dataset(source) as file, create_dataset(path, force=True) as copy:
        for number, name in enumerate(file["runs"]):
            run, random = read_run(file, name), np.random.default_rng([seed, number])
            values, channels, rate = through_probes(
                run.signals["current"].values, run.attrs["sample_rate"], random
            )
            signals = {"current": Signal(values, "A", channels)}
            if beside:  # which have to keep their place against the currents
                signals = {each: run.signals[each] for each in ("current", *beside)}
            write_run(copy, Run(name, {"label": run.attrs["label"], "sample_rate": rate}, signals))
    return path
