"""Calibration, "unknown" and fine-tuning, for the default model on fleets that it has never seen.

    python benchmarks/diagnosis.py MODEL FRESH.h5 [OTHER-MACHINE.h5 ...] [--fine-tune]

FRESH.h5 is the model's study with another seed. With --fine-tune, the model must be of the `default` study's
machine and classes; it then meets a drive with other settings and noisier sensors.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from faultflux.assessment.calibration import reliability
from faultflux.datasets import Run, Signal, create_dataset, open_dataset, read_run
from faultflux.diagnose import diagnose
from faultflux.generate import generate
from faultflux.store.dataset import write_run
from faultflux.train import load_model, train

OTHER_DRIVE = {
    "motors": 11,
    "seed": 20271,
    "sample_rate": 5000,
    "variation": {"drive": False},
    "drive": {"dead_time": 2.5e-6, "current_bandwidth": 300},
    "sensors": {"noise": 0.006},
    "operation": {"speed": [1500, 2500], "load": 7.5},
}
RNG = np.random.default_rng(0)
DAMAGE = {
    "noise of the same size": lambda values: RNG.normal(0, values.std(axis=0), values.shape),
    "one dead channel": lambda values: (
        values * np.where(np.arange(values.shape[1]) == 1, RNG.normal(0, 1e-3, values.shape), 1)
    ),
}


def copied(source, path, signal, keep=lambda attrs: True, change=lambda values: values, every=1):
    """Runs of a dataset as imported recordings of one signal would be."""
    with open_dataset(source) as file, create_dataset(path, force=True) as copy:
        for name in list(file["runs"])[::every]:
            run = read_run(file, name)
            if keep(run.attrs):
                one = run.signals[signal]
                attrs = {key: run.attrs[key] for key in ("label", "sample_rate", "severity")}
                write_run(
                    copy, Run(name, attrs, {signal: Signal(change(one.values), one.units, one.channels)})
                )
    return path


def score(title, model, data, signal=None, known=True):
    started = time.process_time()
    found = diagnose(model, data, signal=signal)
    line = f"{title}: {np.mean([one.label == 'unknown' for one in found]):.1%} of {len(found)} unknown"
    if known:
        with open_dataset(data) as file:
            labels, severities = zip(
                *([file["runs"][one.run].attrs[key] for key in ("label", "severity")] for one in found)
            )
        truth = np.array([model.settings.classes.index(label) for label in labels])
        probabilities = np.array([list(one.probabilities.values()) for one in found])
        line += f", likeliest class right in {np.mean(probabilities.argmax(axis=1) == truth):.1%}"
        line += f", calibration error {reliability(probabilities, truth)['ece']:.1%}"
        if model.results["severity"]:
            errors = abs(np.array([one.severity for one in found], float) - severities)
            for number, label in enumerate(model.settings.classes):
                own = truth == number
                right = np.mean(probabilities[own].argmax(axis=1) == number)
                line += f"\n  {label}: {right:.1%} right, severity off by {np.nanmean(errors[own]):.3f}"
    print(f"{line}; {(time.process_time() - started) / len(found) * 1e3:.0f} ms a run", flush=True)


def fine_tune(model, folder):
    generate(OTHER_DRIVE, folder / "drive.h5", jobs=1, progress=False)
    later = copied(folder / "drive.h5", folder / "later.h5", "current", lambda attrs: attrs["motor"] > 0)
    score("other drive, as trained", model, later)
    for labels in (["He"], model.settings.classes):
        few = copied(
            folder / "drive.h5",
            folder / "few.h5",
            "current",
            lambda attrs, labels=labels: attrs["motor"] == 0 and attrs["label"] in labels,
        )
        score(f"fine-tuned on one motor's {', '.join(labels)}", train(few, base=model), later)
    score("trained on those alone", train(few, split="time", spare_heads=False), later)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("fresh")
    parser.add_argument("others", nargs="*")
    parser.add_argument("--fine-tune", action="store_true")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    alone = [name for name in ("current", "vibration") if name in model.settings.windowing.signals]
    with tempfile.TemporaryDirectory() as scratch:
        for signal in (None, *alone):
            score(f"fresh fleet, {signal or 'all signals'}", model, arguments.fresh, signal)
            for other in arguments.others:
                score(f"  {Path(other).stem}", model, other, signal, known=False)
            for title, change in DAMAGE.items() if signal else ():
                damaged = copied(
                    arguments.fresh, Path(scratch, "damaged.h5"), signal, change=change, every=13
                )
                score(f"  {title}", model, damaged, known=False)
        if arguments.fine_tune:
            fine_tune(model, Path(scratch))


if __name__ == "__main__":
    main()
