"""The blocks of the maps that runs will need, so that all workers can solve them ahead.

A plan only saves waiting: a run solves whatever else it meets, such as a transient's or a short's nodes.
"""

import contextlib
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from faultflux.config import blaming
from faultflux.control.drive import RunFailed
from faultflux.control.mapped_plant import cell_nodes
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.maps.flux_map import FIRST_NODE, Block, FluxMap, MapBlock, MapContents, flux_map_of
from faultflux.fem.maps.motor_map import blocks_for
from faultflux.fem.maps.ripple import ripple_blocks
from faultflux.fem.rotor_state import remaining
from faultflux.simulation import MotorSetup, OperatingPoint
from faultflux.simulation.circulation import numerics_at
from faultflux.simulation.commissioning import is_commissioned
from faultflux.simulation.coupling import map_for
from faultflux.simulation.drive import drive_of
from faultflux.simulation.reach import needed_currents
from faultflux.simulation.setup import NominalDrive
from faultflux.studies import Study
from faultflux.studies.fleet import draw_motor
from faultflux.studies.runs import Batch, DrawnBatch, draw_batch
from faultflux.units import RPM

MOST_SAMPLED = 48  # batches; motors share nearly all their blocks
MOST_DRIVES = 500  # whose margins are looked at
USUAL_ADVANCE = 0.35  # rad, of the rated current from the q axis


def draw_sample(study: Study, batches: Sequence[Batch]) -> list[DrawnBatch]:
    """A few batches that stand for all."""
    sample = random.Random(0).sample(batches, min(len(batches), MOST_SAMPLED))
    return [draw_batch(study, batch) for batch in sample]


def sample_drives(study: Study) -> list[NominalDrive]:
    """Those of the first motors."""
    return [draw_motor(study, motor).setup.nominal for motor in range(min(study.keys.motors, MOST_DRIVES))]


def expected_blocks(batches: Iterable[DrawnBatch]) -> list[MapBlock]:
    return list(
        dict.fromkeys(block for batch in batches if not batch.setup.direct for block in _blocks(batch))
    )


def unsolved(blocks: Iterable[MapBlock]) -> list[MapBlock]:
    """The longest first."""
    return sorted((block for block in blocks if not block.is_cached), key=lambda block: -block.solves)


def solve_block(machine: Machine, numerics: Numerics, contents: MapContents, block: Block) -> None:
    with blaming(machine.name), contextlib.suppress(ArithmeticError):  # runs that need it will say so
        flux_map_of(machine, numerics, contents).build([block])


def _blocks(batch: DrawnBatch) -> Iterator[MapBlock]:
    setup = batch.setup
    known = is_commissioned(setup.machine, setup.numerics)
    currents_along = _references if known else _guessed_currents
    for state in setup.history().values():
        strength = max(float(remaining(state.magnet_losses, len(state.remanence)).mean()), 0.1)
        nodes: dict[FluxMap, set] = defaultdict(set)
        for point in batch.points.values():
            numerics = numerics_at(setup.nominal, point.lowest_speed) if known else setup.numerics
            flux_map = map_for(setup.machine, numerics, state, setup.recording.extra_signals)
            for current in currents_along(setup, point, 1.0 if setup.speed_imposed else strength):
                position = current / flux_map.current_step - FIRST_NODE
                nodes[flux_map].update(cell_nodes([position.real, position.imag]))
        for flux_map, needed in nodes.items():
            yield from blocks_for(flux_map, state.rotor, sorted(needed))
            yield from ripple_blocks(flux_map, state.rotor, sorted(needed))


def _references(setup: MotorSetup, point: OperatingPoint, strength: float) -> list[complex]:
    try:
        return needed_currents(
            setup, drive_of(setup.nominal, setup.healthy, setup.speed_imposed), point, strength
        )
    except RunFailed:
        return []


def _guessed_currents(setup: MotorSetup, point: OperatingPoint, strength: float) -> list[complex]:
    """From the machine's rating, while there is no controller yet."""
    machine, rating, shares = setup.machine, setup.machine.rating, np.linspace(0, 1, 9)
    speeding = np.gradient(point.speed.at(shares), shares * setup.recording.duration) * RPM
    inertia = 0.0 if setup.speed_imposed or point.speed.stepped else setup.control.inertia
    loads = (point.load.at(shares) + inertia * speeding) / rating.torque / strength
    loads = loads[abs(loads) < rating.overload]
    return (1j * loads * np.exp(1j * USUAL_ADVANCE * loads) * machine.rated_phase_current).tolist()
