"""Each fault of the default machine: its field, and the lines that it adds to the current's spectrum.

python examples/faults.py [FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from faultflux.datasets import open_dataset, read_run
from faultflux.generate import generate
from faultflux.report.drawing import drawing
from faultflux.report.field import draw_flux
from faultflux.solve import field_picture

FAULTS = {
    "static": [{"static_eccentricity": 0.3}],
    "dynamic": [{"dynamic_eccentricity": 0.3}],
    "mixed": [{"static_eccentricity": 0.15}, {"dynamic_eccentricity": 0.15}],
    "poles": [{"demagnetization": 0.5, "poles": [1, 2]}],
    "part": [{"demagnetization": 0.75, "poles": [1], "part": 0.5}],
    "short": [{"turn_short": 0.1, "phase": "a", "resistance": 0.5}],
    "joint": [{"joint_resistance": 0.5, "phase": "a"}],
}
ORDERS = np.arange(-30, 31)


def spectrum(run):
    """The current's space vector at each signed order of the rotation, in A."""
    vector = 2 / 3 * run.signals["current"].values @ np.exp(2j * np.pi / 3 * np.arange(3))
    return abs(np.exp(-1j * np.outer(ORDERS, run.signals["angle"].values)) @ vector) / len(vector)


def main(folder, faults=FAULTS):
    study = {
        "motors": 1,
        "variation": "none",
        "sensors": "ideal",
        "duration": 0.1,
        "classes": {"healthy": []} | faults,
    }
    study["operation"] = {"mode": "torque", "speed": 3000, "load": 5}
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_dataset(generate(study, Path(scratch, "runs.h5")).path) as file,
    ):
        runs = {name: read_run(file, f"{name}_m000_p00") for name in study["classes"]}
    healthy, strongest = spectrum(runs.pop("healthy")), {}
    for name, run in runs.items():
        point = [np.degrees(run.signals["angle"].values[0]), *run.signals["current"].values[0]]
        in_short = run.signals["fault_current"].values[0, 0] if "fault_current" in run.signals else 0
        in_field = [fault for fault in faults[name] if "joint_resistance" not in fault]
        title = " + ".join(
            ", ".join(f"{key} = {value}" for key, value in fault.items()) for fault in faults[name]
        )
        with drawing(Path(folder, f"fault-{name}.png"), 10, 3.6, title) as figure:
            field, lines = figure.subplots(1, 2, width_ratios=[1, 1.6])
            draw_flux(field, field_picture("ipm-9s8p", point, in_field, in_short))
            lines.bar(ORDERS, spectrum(run), 0.8, color="#d1495b", label="faulty")
            lines.bar(ORDERS, healthy, 0.4, color="#30343f", label="healthy")
            lines.set(yscale="log", ylim=(1e-3, 20), xlabel="order of the rotation", ylabel="current (A)")
            lines.yaxis.set_major_formatter("{x:g}")
            lines.legend()
        strongest[name] = int(ORDERS[np.argmax(np.where(healthy < 1e-2, spectrum(run), 0))])
    return strongest


if __name__ == "__main__":
    print("strongest new order:", main(*sys.argv[1:] or ["."]))
