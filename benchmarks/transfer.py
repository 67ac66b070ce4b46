"""Models that were trained on the default study, judged on drives and through probes that they never saw.

    faultflux generate -o data.h5
    faultflux train data.h5 -o model
    python benchmarks/transfer.py model [OTHER-MODEL ...] [--minirocket data.h5] [--seed N] [--keep FOLDER]

Each fleet is drawn from the seed and recorded for 0.5 s at 40 kHz, with its PWM ripple. MiniRocket is aeon's,
which the `benchmark` extra installs. It gets the third phase and the probes' signs put right, like ours.
"""

import argparse
import sys
import tempfile
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "examples")]
from outside_probes import probed_copy
from own_controller import Motulator

from faultflux.assessment.calibration import fit_sharpness
from faultflux.assessment.sampling import thin_evenly
from faultflux.config import builtin_text
from faultflux.datasets import open_dataset, read_run
from faultflux.datasets.clamp_probes import PROBE_DRAWS, misread, turned_round, with_third
from faultflux.datasets.ground_truth import fault_kinds, true_severity
from faultflux.datasets.resampling import resample_signal
from faultflux.datasets.splits import split_windows
from faultflux.datasets.windows import load_windows
from faultflux.diagnose import Diagnosis, diagnose
from faultflux.generate import generate
from faultflux.store.dataset import run_attributes

CONFIDENT = 0.8
PAIRS = {
    f"De{round(100 * weak)}+Se{round(100 * offset)}": [
        {"demagnetization": weak, "poles": {"adjacent": 2}},
        {"static_eccentricity": offset},
    ]
    for weak, offset in ((0.25, 0.2), (0.5, 0.1))
}
UNTRAINED = {
    "uniform": [{"demagnetization": 0.25}],
    "dynamic": [{"dynamic_eccentricity": 0.3}],
}
# The PWM frequency, whether it is sensorless, and the current loop's bandwidth.
MOTULATOR = (8000, False, 200), (10_000, False, 400), (6000, True, 200), (8000, True, 300)
OUTSIDE = [
    {"pwm_frequency": [2500, 3000], "dead_time": 5e-6, "current_bandwidth": 100},
    {"pwm_frequency": [24_000, 32_000], "current_bandwidth": {"min": 1800, "max": 2200}, "dead_time": 2e-7},
    {
        "dc_ripple": 0.15,
        "dc_ripple_frequency": 100,
        "dc_feedforward": False,
        "device_drop": 4,
        "dc_link": 420,
    },
]


def off_its_drawing(random):
    """The default machine, with its gap, magnets, slot opening and winding each 5 % larger or smaller."""
    machine = tomllib.loads(builtin_text("ipm-9s8p"))
    for table, keys in (
        (machine, ["stack_length"]),
        (machine["stator"]["slot"], ["opening_width"]),
        (machine["rotor"], ["air_gap", "bridge"]),
        (machine["magnet"], ["thickness", "remanence"]),
        (machine["winding"], ["resistance", "end_inductance"]),
    ):
        for key in keys:
            table[key] *= random.choice([0.95, 1.05])
    return machine


def fleets(seed):
    """By the table's row, the changes to the default study."""
    random = np.random.default_rng(seed)
    slower = {"speed": {"min": 900, "max": 3000}, "draws": 1}
    return {
        "fresh drives": [{"motors": 200}],
        "motulator": [
            {
                "motors": 12,
                "operation": slower,
                "drive": {"pwm_frequency": pwm},
                "controller": partial(Motulator, pwm, sensorless, bandwidth),
            }
            for pwm, sensorless, bandwidth in MOTULATOR
        ],
        "5 % off the drawing": [
            {"motors": 20, "machine": off_its_drawing(random), "operation": slower} for _ in range(4)
        ],
        "drives outside the ranges": [
            {"motors": 20, "drive": drive, "operation": {"speed": {"min": 600, "max": 2000}, "draws": 1}}
            for drive in OUTSIDE
        ],
        "other machines": [{"motors": 20, "machine": name} for name in ("ipm-12s10p", "servo-750w")],
        "pairs": [{"motors": 60, "classes": PAIRS}],
        "untrained faults": [{"motors": 60, "classes": UNTRAINED}],
    }


def generated(seed, folder):
    """By row, each fleet's dataset and its copy through probes."""
    files = {}
    for row, (title, studies) in enumerate(fleets(seed).items()):
        for place, changes in enumerate(studies):
            own_seed = 1000 * seed + 10 * row + place
            whole, probed = (Path(folder, f"{own_seed}{end}.h5") for end in ("", "-probed"))
            if not probed.exists():
                keys = {"seed": own_seed, "duration": 0.5, "sample_rate": 40_000, "operation": {"draws": 1}}
                generate("default", whole, progress=False, **keys | changes)
                probed_copy(whole, probed, own_seed, ["voltage"] * (title == "untrained faults"))
            files.setdefault(title, []).append((whole, probed))
    return files


class MiniRocket:
    """10,000 kernels and a ridge classifier, with a penalty and a temperature chosen on validation motors."""

    def __init__(self, data):
        from aeon.transformations.collection.convolution_based import MiniRocket
        from fusion import ridge_weights

        split, random = split_windows(load_windows(data, 2000, 1000, "current")), np.random.default_rng(0)
        parts = thin_evenly(split.train, 12_000), thin_evenly(split.validation, 2000)
        known, asked = (
            misread(each.read(), 1e4, random.random((len(each), PROBE_DRAWS)), random) for each in parts
        )
        self.classes, self.rocket = split.train.classes, MiniRocket(random_state=0, n_jobs=-1).fit(known)
        known = self.rocket.transform(known)
        self.mean, self.deviation = known.mean(axis=0), known.std(axis=0) + 1e-6
        targets = np.eye(len(self.classes))[parts[0].labels]
        tried = ridge_weights((known - self.mean) / self.deviation, targets - targets.mean(axis=0))
        asked, labels = self.features(asked), parts[1].labels
        weights = max(tried, key=lambda each: np.mean((asked @ each).argmax(axis=1) == labels))
        self.weights = weights * fit_sharpness(100 * asked @ weights, labels, len(labels)) * 100

    def features(self, windows):
        return (self.rocket.transform(windows) - self.mean) / self.deviation

    def __call__(self, path):
        with open_dataset(path) as file:
            for name in file["runs"]:
                run = read_run(file, name)
                values = resample_signal(
                    "current", run.signals["current"].values, run.attrs["sample_rate"], 1e4, 5e3
                )
                values = turned_round(values if values.shape[1] == 3 else with_third(values))
                windows = np.lib.stride_tricks.sliding_window_view(values, 2000, axis=0)[::900]
                found = softmax(self.features(windows.astype(np.float32)) @ self.weights, axis=1).mean(axis=0)
                label, probabilities = self.classes[found.argmax()], dict(zip(self.classes, found))
                yield Diagnosis(str(path), name, label, probabilities, None, None, None, True, ("current",))


def judged(judge, files):
    """Each diagnosis with its run's attributes."""
    for whole, probed in files:
        with open_dataset(whole) as file:
            yield from ((one, run_attributes(file, one.run)) for one in judge(probed))


def per_cent(marks):
    return f"{100 * np.mean(marks):.1f}" if len(marks) else "–"


def verdicts(found):
    wrong = [one for one, run in found if one.label not in (run["label"], "unknown")]
    return (
        len(found),
        per_cent([one.label == run["label"] for one, run in found]),
        per_cent([one.label == "unknown" for one, _ in found]),
        f"{100 * sum(one.probabilities[one.label] >= CONFIDENT for one in wrong) / len(found):.1f}",
        per_cent([one.label not in ("He", "unknown") for one, run in found if run["label"] == "He"]),
        per_cent(
            [
                fault.low <= true_severity(run, kind) <= fault.high
                for one, run in found
                for kind, fault in one.faults.items()
            ]
        ),
    )


def report(name, judge, files):
    print(f"\n{name} | runs | right | unknown | confidently wrong | false alarms | intervals hold")
    for title, own in files.items():
        found = list(judged(judge, own))
        if title == "pairs":
            both = [
                all(kind in one.faults and one.faults[kind].present for kind in fault_kinds(run))
                for one, run in found
            ]
            print(f"both faults of a pair are found in {per_cent(both)} % of {len(both)} runs")
        elif title == "untrained faults":
            for label in UNTRAINED:
                missed = [one.label == "He" for one, run in found if run["label"] == label]
                print(f"with voltages, the {label} fault is called healthy in {per_cent(missed)} %")
        else:
            print(title, *verdicts(found), sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--minirocket", metavar="DATA.h5", help="also train MiniRocket on this")
    parser.add_argument("--seed", type=int, default=77)
    parser.add_argument("--keep", metavar="FOLDER", help="for the fleets, which a later call then reuses")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = generated(arguments.seed, arguments.keep or scratch)
        for model in arguments.models:
            with threadpool_limits(1, "blas"):
                report(model, partial(diagnose, model), files)
        if arguments.minirocket:
            report("MiniRocket", MiniRocket(arguments.minirocket), files)


if __name__ == "__main__":
    main()
