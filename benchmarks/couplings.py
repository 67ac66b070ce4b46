"""Mapped against direct coupling: the currents, and each fault's signature.

    python benchmarks/couplings.py [MACHINE...] [--only FAULT...]

A signature is the faulty motor's order spectrum minus the healthy one's: of the line currents' space
vector, or of every branch current where there are parallel branches.
"""

import argparse
import tempfile
from pathlib import Path

import h5py
import numpy as np

from faultflux.generate import generate

FAULTS = {
    "static 20 %": [{"static_eccentricity": 0.2, "angle": 25}],
    "static 85 %": [{"static_eccentricity": 0.85, "angle": 25}],
    "dynamic 20 %": [{"dynamic_eccentricity": 0.2}],
    "mixed 30 + 30 %": [{"static_eccentricity": 0.3}, {"dynamic_eccentricity": 0.3}],
    "pole pair 37 %": [{"demagnetization": 0.37, "poles": [1, 2]}],
    "60 % of a magnet 45 %": [{"demagnetization": 0.45, "poles": [3], "magnet": 1, "part": 0.6}],
    "short of one turn, 10 mΩ": [{"shorted_turns": 1, "resistance": 0.01}],
    "short of 20 %, 0.1 Ω": [{"turn_short": 0.2, "phase": "b", "coil": 2, "resistance": 0.1}],
    "static, pole and short": [
        {"static_eccentricity": 0.2},
        {"demagnetization": 0.25, "poles": [1]},
        {"turn_short": 0.1, "resistance": 0.5},
    ],
}
OPERATION = {"speed": [2400, {"ramp": [2300, 2500]}], "load": 8}
STUDY = {"duration": 0.11, "motors": 1, "variation": "none", "sensors": "ideal", "operation": OPERATION}
STUDY["drive"] = {"speed_bandwidth": 40}
HIGHEST_ORDER = 60


def currents(run):
    """(samples, channels) complex."""
    if "branch_current" in run:
        return run["branch_current"][:]
    return run["current"][:] @ np.exp(2j * np.pi / 3 * np.arange(3))[:, None]


def orders(run):
    """(orders, channels): Fourier coefficients in the rotor's angle, over whole revolutions."""
    angle, values = np.unwrap(run["angle"][:].astype(float)), currents(run)
    span = 2 * np.pi * ((angle[-1] - angle[0]) // (2 * np.pi))
    window = np.where(angle - angle[0] < span, 1 - np.cos(2 * np.pi * (angle - angle[0]) / span), 0)
    numbers = np.arange(-HIGHEST_ORDER if np.iscomplexobj(values) else 0, HIGHEST_ORDER + 1)
    return np.exp(-1j * np.outer(numbers, angle)) * window * np.gradient(angle) @ values / span


def compare(mapped, direct, label, point, lines):
    """The currents' rms error, and the worst relative error of the signature's three largest orders."""
    faulty, healthy = (
        [
            next(r for r in file["runs"].values() if (r.attrs["label"], r.name[-1]) == (name, str(point)))
            for file in (mapped, direct)
        ]
        for name in (label, "healthy")
    )
    fast, exact = (orders(a) - orders(b) for a, b in zip(faulty, healthy))
    size = np.linalg.norm(exact, axis=1)
    largest = np.argsort(size)[-3:]
    ours, theirs = (run["current"][:] if lines else currents(run) for run in faulty)
    rms = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    return rms, (np.linalg.norm(fast - exact, axis=1) / size)[largest].max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", default=["ipm-9s8p", "ipm-36s6p"])
    parser.add_argument("--only", nargs="*", default=[""])
    parser.add_argument("--lines", action="store_true", help="rms error of the lines, not the branches")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    faults = {name: fault for name, fault in FAULTS.items() if any(word in name for word in arguments.only)}
    print(
        "| machine | fault | currents, steady | ramp | signature, steady | ramp |\n|---|---|---|---|---|---|"
    )
    for machine in arguments.machines:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, "mapped.h5"), Path(folder, "direct.h5")]
            for path in paths:
                study = STUDY | {
                    "machine": machine,
                    "coupling": path.stem,
                    "classes": {"healthy": []} | faults,
                }
                done = generate(study, path, arguments.jobs, progress=False)
                assert not done.failed, done.failed
            with h5py.File(paths[0]) as mapped, h5py.File(paths[1]) as direct:
                for name in faults:
                    errors = np.array(
                        [compare(mapped, direct, name, point, arguments.lines) for point in (0, 1)]
                    ).T
                    print(
                        f"| {machine} | {name} |",
                        *(f"{100 * error:.2f} % |" for error in errors.ravel()),
                        flush=True,
                    )


if __name__ == "__main__":
    main()
