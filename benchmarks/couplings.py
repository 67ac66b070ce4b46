"""The default coupling against the direct one, on seeded random machines.

    python benchmarks/couplings.py [--first SEED] [--count N] [--jobs N]

Each machine runs slowly (5 to 30 % of its rated speed) and fast (40 to 160 %), once at light load and once at
full load or power. At one point it has each eccentricity, and at the other a weak pole and a short. Every
third also has a bad joint. Errors are given over their limits, so that 1 just passes.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from coupling_errors import coupling_errors
from random_machines import random_machine

from faultflux.fem import load_machine
from faultflux.fem.machines.winding import lay_out


def drawn_faults(machine, random):
    """Two of the gap, and two of the magnets and the winding."""
    layout = lay_out(machine)
    turns = layout.coils // layout.branches * machine.winding.turns
    short = {"shorted_turns": max(1, round(turns * random.uniform(0.02, 0.15)))}
    return [
        {"static_eccentricity": random.uniform(0.1, 0.35), "angle": random.uniform(0, 360)},
        {"dynamic_eccentricity": random.uniform(0.1, 0.35)},
    ], [
        {"demagnetization": random.uniform(0.1, 0.5), "poles": {"adjacent": int(random.integers(1, 3))}},
        short | {"resistance": machine.winding.resistance * 10 ** random.uniform(-0.5, 0.5)},
    ]


def check(seed):
    table, random = random_machine(seed), np.random.default_rng([seed, 1])
    machine, rows = load_machine(table), []
    rating, winding = machine.rating, machine.winding
    slow, fast = drawn_faults(machine, random)[:: random.choice([1, -1])]
    fast += [{"joint_resistance": winding.resistance}] * (seed % 3 == 0)
    speeds, light = (max(0.05, 0.04 * 7.5 ** random.random()), random.uniform(0.4, 1.6)), random.integers(2)
    for is_fast, (share, faults) in enumerate(zip(speeds, (slow, fast))):
        load, mode = 0.15 if is_fast == light else min(1, 0.8 / share), random.choice(["speed", "torque"])
        point = round(share * rating.speed), load * rating.torque
        found = coupling_errors(table, faults, *point, 8000 if is_fast else 4000, 3 if is_fast else 1, mode)
        case = f"{seed} | {machine.name}, {winding.connection}, layers {winding.layers}, branches "
        case += f"{winding.parallel_branches} | {share:.2f} | {load:.2f}"
        rows += [(f"{case} | {next(iter(fault))}", errors) for fault, errors in zip(faults, found)]
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=500)
    parser.add_argument("--count", type=int, default=31)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments, found = parser.parse_args(), []
    seeds = range(arguments.first, arguments.first + arguments.count)
    print("seed | machine | speed | load | fault | coupling | currents | signature")
    for rows in Parallel(arguments.jobs, return_as="generator_unordered")(map(delayed(check), seeds)):
        for case, errors in rows:
            cells = (
                f"{errors.coupling} | {errors.currents:.2f} | {errors.signature:.2f}"
                if errors
                else "left out"
            )
            print(case, "|", cells, flush=True)
            found += [errors[:2]] if errors else []
    print(f"\n{len(found)} cases | median | 90 % | worst | within the limit")
    for name, errors in zip(("currents", "signature"), np.transpose(found)):
        print(name, *(f"{x:.2f}" for x in np.quantile(errors, [0.5, 0.9, 1])), (errors <= 1).sum(), sep=" | ")


if __name__ == "__main__":
    main()
