"""The Prius motor's model against its measurements: locked-rotor torque, back-EMF and a load test.

    python benchmarks/prius_measured.py FOLDER

The folder has locked50.csv to locked250.csv, back_emf_vs_speed.csv and load_test_900rpm_35C.csv.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from measured_prius import LOCKED_CURRENTS, back_emf, load_test, locked_rotor, prius_with_drawn_slots

from faultflux.characteristics.sheet import sheet_of
from faultflux.fem import load_machine


def main(folder):
    for title, table in ("built in", "prius-2004"), ("with the drawing's slots", prius_with_drawn_slots()):
        machine = load_machine(table)
        print(f"\n{title}\nlocked, A | peak, N·m | measured | rms error over all angles, % of that")
        for current in LOCKED_CURRENTS:
            ours, theirs = locked_rotor(machine, folder, current)
            error = 100 * np.sqrt(np.mean((ours - theirs) ** 2)) / theirs.max()
            print(f"{current} | {ours.max():.1f} | {theirs.max():.1f} | {error:.1f}")
        print("back-EMF, V: {:.1f}, measured {:.1f}".format(*back_emf(sheet_of(machine), folder)))
        print("load, N·m | current, A | measured")
        for row in load_test(machine, folder):
            print("{:.0f} | {:.1f} | {:.1f}".format(*row), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
