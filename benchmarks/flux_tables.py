"""An exported flux map beside `solve`, at random points of its table that the drive can reach.

python benchmarks/flux_tables.py [MACHINE] [--fault F] [--current-step X]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from faultflux.control.circuit import PHASES
from faultflux.export import export_flux_map
from faultflux.export.exporters import CURRENT_STEP
from faultflux.fem import load_machine
from faultflux.solve import solve

POINTS = 100

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("machine", nargs="?", default="ipm-9s8p", help="wound in star")
parser.add_argument("--fault", action="append", default=[])
parser.add_argument("--current-step", type=float, default=CURRENT_STEP)
options = vars(parser.parse_args())
machine = load_machine(options["machine"])

with tempfile.TemporaryDirectory() as folder:
    started = time.process_time()
    export_flux_map(output=Path(folder, "map.mat"), **options)
    print(f"export: {time.process_time() - started:.1f} s of CPU")
    tables = loadmat(Path(folder, "map.mat"), squeeze_me=True)

d, q, k = np.random.default_rng(0).integers(tables["torque"].shape, size=(2 * POINTS, 3)).T
current = tables["id"][d] + 1j * tables["iq"][q]
d, q, k, current = (x[abs(current) <= tables["iq"][-1]][:POINTS] for x in (d, q, k, current))
d_axis = np.exp(1j * machine.pole_pairs * np.radians(tables["angle"][k]))
points = np.column_stack([tables["angle"][k], np.outer(current * d_axis, PHASES.conj()).real])
solved = solve(machine, points, options["fault"])
flux = 2 / 3 * solved.flux_linkage @ PHASES / d_axis + machine.winding.end_inductance * current
errors = {
    "flux linkage, of the magnets'": abs(tables["flux_d"][d, q, k] + 1j * tables["flux_q"][d, q, k] - flux)
    / tables["mean_flux_d"][len(tables["id"]) // 2, len(tables["iq"]) // 2],
    "torque, of the rated": abs(tables["torque"][d, q, k] - solved.torque) / machine.rating.torque,
}
for name, error in errors.items():
    print(f"{name}: {np.sqrt(np.mean(error**2)):.2%} rms, {error.max():.2%} at most")
