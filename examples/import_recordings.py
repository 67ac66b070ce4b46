"""Import a folder of bench recordings, and plot the spectrum of one run of each class.

The recordings are made up here, as a data logger in Germany would save them: a title, semicolons,
decimal commas, time in ms and acceleration in g.
"""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from faultflux.datasets import import_recordings, open_dataset, read_run

RATE = 5000  # Hz
SHAFT = 25  # Hz
UNBALANCE = {"healthy": 0.02, "unbalanced": 0.3}  # g


def write_recordings(folder):
    time = np.arange(2 * RATE) / RATE
    noise = np.random.default_rng(0)
    for label, amplitude in UNBALANCE.items():
        radial = amplitude * np.sin(2 * np.pi * SHAFT * time) + noise.normal(0, 0.02, time.size)
        lines = [f"{1000 * t:.1f};{value:.5f}".replace(".", ",") for t, value in zip(time, radial)]
        (folder / label).mkdir()
        (folder / label / "run1.csv").write_text("Bench 2\n\nZeit (ms);radial (g)\n" + "\n".join(lines))


def main(picture="import_recordings.png"):
    """Return each class's amplitude at the shaft's frequency, in m/s²."""
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    peaks = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_recordings(folder)
        imported = import_recordings(folder, folder / "bench.h5")  # the folders' names are the labels
        with open_dataset(folder / "bench.h5") as dataset:
            runs = [read_run(dataset, file.run) for file in imported]
    for run in runs:
        signal = run.signals["vibration"]
        samples = len(signal.values)
        frequencies = np.fft.rfftfreq(samples, 1 / run.attrs["sample_rate"])
        amplitudes = 2 * np.abs(np.fft.rfft(signal.values[:, 0])) / samples
        peaks[run.attrs["label"]] = float(np.interp(SHAFT, frequencies, amplitudes))
        axes.semilogy(frequencies, amplitudes, label=run.attrs["label"])
        axes.set(xlim=(0, 200), xlabel="frequency (Hz)", ylabel=f"{signal.channels[0]} ({signal.units})")
    axes.legend()
    figure.savefig(picture)
    return peaks


if __name__ == "__main__":
    print(main())
