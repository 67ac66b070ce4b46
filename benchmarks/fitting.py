"""`fit` on the data sheets of the built-in machines and of seeded random ones: its errors and its time.

python benchmarks/fitting.py [--first SEED] [--count N] [--no-built-in]
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from random_machines import random_machine

from faultflux import InputError
from faultflux.characteristics.sheet import sheet_of
from faultflux.config import builtin_names
from faultflux.fem import load_machine
from faultflux.fit import fit


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first", type=int, default=700)
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--no-built-in", action="store_true")
    arguments = parser.parse_args()
    names = [] if arguments.no_built_in else builtin_names("machines")
    seeds = range(arguments.first, arguments.first + arguments.count)
    print("machine | lq / ld | magnets | fitted | bore, mm | fitted | back_emf, ld, lq, % | CPU, s")
    for machine in map(load_machine, [*names, *map(random_machine, seeds)]):
        sheet, start = sheet_of(machine), time.process_time()
        try:
            found, errors, _ = fit(sheet.model_dump())
        except InputError as error:
            print(machine.name, error, sep=" | ", flush=True)
            continue
        shapes = machine.magnet.shape, found["magnet"]["shape"]
        bores = (f"{2 * each:.0f}" for each in (machine.stator.bore_radius, found["stator"]["bore_radius"]))
        misses = ", ".join(f"{100 * error:+.1f}" for error in errors.values())
        row = machine.name, f"{sheet.lq / sheet.ld:.2f}", *shapes, *bores, misses
        print(*row, f"{time.process_time() - start:.0f}", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
