"""What the compiled Cholesky factorisation buys over qdldl's own, on the matrices of real field solves.

    python benchmarks/factorisation.py [MACHINE...]

Both get the same matrix, with its pattern analysed beforehand. The last column is a whole block of a map,
once with each. Times are CPU time on one core.
"""

import sys
import time
import timeit
from unittest import mock

import numpy as np
import qdldl
from scipy import sparse
from threadpoolctl import threadpool_limits

from faultflux.config import builtin_names
from faultflux.fem import load_machine
from faultflux.fem.field import cholesky
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.geometry import strip_count
from faultflux.fem.maps.flux_map import Block, FluxMap, MapContents
from faultflux.fem.maps.offsets import RINGS


class Qdldl:
    """Stands in for the functions of `cholesky`. It is given only the entries that the matrix really has."""

    def __init__(self):
        self.solvers = {}

    def factorise(self, factor):
        if id(factor) not in self.solvers:
            places = np.flatnonzero(factor.values)
            pattern = (places + 1.0, factor.rows[places], np.searchsorted(places, factor.starts))
            upper = sparse.csc_matrix(pattern).T.tocsc()
            places = upper.data.astype(int) - 1
            upper.data = factor.values[places]
            self.solvers[id(factor)] = qdldl.Solver(upper, upper=True), upper, places
            return
        solver, upper, places = self.solvers[id(factor)]
        upper.data = factor.values[places]
        solver.update(upper, upper=True)

    def solve(self, factor, load):
        return self.solvers[id(factor)][0].solve(load)

    def solve_columns(self, factor, loads):
        for column in loads.T:
            column[:] = self.solve(factor, column.copy())


def cpu_time(work, repeats):
    work()
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats))


def measure(machine, solver):
    """Seconds for a factorisation, a back-substitution and a solve in a map; the unknowns; the map."""
    flux_map, seen = FluxMap(machine, Numerics(), MapContents()), []
    block, factorise = Block((1.0,) * strip_count(machine), (-2, 4), RINGS[1]), solver.factorise
    others = {"solve": solver.solve, "solve_columns": solver.solve_columns}
    with mock.patch.multiple(cholesky, factorise=factorise, **others):
        in_map = cpu_time(lambda: flux_map._solve(block), 3) / flux_map.solves(block)
        with mock.patch.object(
            cholesky, "factorise", lambda f: seen.append((f, f.values.copy())) or factorise(f)
        ):
            table = flux_map._solve(block)["table"]
    factor, matrix = seen[-1]
    load = np.ones(len(factor.starts) - 1)

    def refactorise():
        factor.values[:] = matrix
        factorise(factor)

    times = cpu_time(refactorise, 30), cpu_time(lambda: solver.solve(factor, load), 30), in_map
    return times, len(load), table


def main():
    print("| machine | unknowns | factorise | back-substitute | a solve in a map |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or builtin_names("machines"):
        (ours, unknowns, table), (theirs, _, same) = (
            measure(load_machine(name), s) for s in (cholesky, Qdldl())
        )
        assert abs(table - same).max() < 1e-4 * abs(table).max()
        cells = [f"{1e3 * a:.2g} ms, {b / a:.1f} × |" for a, b in zip(ours, theirs)]
        print(f"| `{name}` | {unknowns:,} |", *cells, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
