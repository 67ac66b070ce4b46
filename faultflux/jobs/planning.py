"""The blocks of the maps that runs will need, so that all workers can solve them ahead.

A plan only saves waiting: a run solves whatever else it meets, such as a transient's or a short's nodes.
"""

import contextlib
import random
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from faultflux.cache import entry_path
from faultflux.config import blaming
from faultflux.control.drive import RunFailed
from faultflux.control.plant import cell_nodes
from faultflux.faults import TurnShort, fault_kind
from faultflux.fem.maps.flux_map import FIRST_NODE, Block, FluxMap, flux_map
from faultflux.fem.maps.motor_map import blocks_for
from faultflux.fem.state import strengths
from faultflux.studies.commissioning import is_commissioned
from faultflux.studies.coupling import map_for, rotor_of
from faultflux.studies.operation import OperatingPoint
from faultflux.studies.reach import needed_currents
from faultflux.studies.runs import Batch, Bench
from faultflux.studies.study import Study
from faultflux.units import RPM

MOST_SAMPLED = 48  # batches; motors share nearly all their blocks
USUAL_ADVANCE = 0.35  # rad, of the rated current from the q axis

MapBlock = tuple[FluxMap, Block]


def sample(batches: Sequence[Batch]) -> list[Batch]:
    return random.Random(0).sample(batches, min(len(batches), MOST_SAMPLED))


def expected_blocks(study: Study, batches: Sequence[Batch]) -> list[MapBlock]:
    if study.keys.coupling == "direct":
        return []
    exact = is_commissioned(study)
    return list(
        dict.fromkeys(need for batch in sample(batches) for need in _needs(Bench(study, batch), exact))
    )


def has_shorts(batches: Sequence[Batch]) -> bool:
    return any(fault_kind(table) is TurnShort for batch in sample(batches) for table in batch.variant.tables)


def unsolved(needs: Iterable[MapBlock]) -> list[MapBlock]:
    """The longest first."""
    missing = [(shared, block) for shared, block in needs if not entry_path(shared.entry(block)).exists()]
    return sorted(missing, key=lambda need: -need[0].solves(need[1]))


def solve_block(which_map: tuple, block: Block) -> None:
    shared = flux_map(*which_map)
    with blaming(shared.machine.name), contextlib.suppress(ArithmeticError):  # runs that need it will say so
        shared.build([block])


def _needs(bench: Bench, exact: bool) -> Iterator[MapBlock]:
    machine, keys = bench.study.machine, bench.study.keys
    for faults in bench.history().values():
        shared = map_for(machine, keys.solver, bench.motor, faults, keys.record)
        left = max(float(strengths(machine, faults).mean()), 0.1) if keys.operation.mode == "speed" else 1.0
        nodes: set = set()
        for place in bench.batch.points:
            for current in _currents(bench, bench.points[place], left, exact):
                position = current / shared.current_step - FIRST_NODE
                nodes.update(cell_nodes([position.real, position.imag]))
        for block in blocks_for(shared, rotor_of(bench.motor, faults), sorted(nodes)):
            yield shared, block


def _currents(bench: Bench, point: OperatingPoint, strength: float, exact: bool) -> list[complex]:
    """The references along a run; or, with no controller yet, a guess from the machine's rating."""
    if exact:
        try:
            return needed_currents(bench.study, bench.drive, point, strength)
        except RunFailed:
            return []
    machine, rating = bench.study.machine, bench.study.machine.rating
    shares = np.linspace(0, 1, 9)
    speeding = np.gradient(point.speed.at(shares), shares * bench.study.keys.duration) * RPM
    inertia = rating.inertia * (bench.study.keys.operation.mode == "speed" and not point.speed.stepped)
    loads = (point.load.at(shares) + inertia * speeding) / rating.torque / strength
    loads = loads[abs(loads) < rating.overload]
    return (1j * loads * np.exp(1j * USUAL_ADVANCE * loads) * machine.rated_phase_current).tolist()
