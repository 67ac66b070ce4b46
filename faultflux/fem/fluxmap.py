"""Flux maps: the field solved ahead on a fixed lattice of rotor angle, i_d and i_q.

The unit of work and of the cache is a block: one rotor, one lattice node and one ring of offsets, at the
angles that symmetry leaves. A block depends on nothing solved before, so a map grows without changing, and
is the same however the work was shared. A motor's own map is a weighted sum of blocks.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from faultflux.cache import Arrays, cached, code_digest, digest, share_work
from faultflux.faults import Demagnetization
from faultflux.fem import offsets
from faultflux.fem.geometry import draw
from faultflux.fem.machine import Machine
from faultflux.fem.model import Numerics, Point, Sources, field_model
from faultflux.fem.severities import corners
from faultflux.fem.state import Eccentricity
from faultflux.fem.symmetry import Orbit, ampere_turns, orbit, standard_rotor
from faultflux.fem.winding import lay_out

CURRENT_STEP = 0.5  # of the rated current
FIRST_NODE = 0.25 + 0.5j  # in steps; no current and i_d = 0 then lie inside a cell, not on its edge
BLOCKS_IN_MEMORY = 250e6  # bytes

Node = tuple[int, int]


class Detail(NamedTuple):
    """What a map resolves beyond the branches and whole magnets."""

    coils: bool = False
    teeth: bool = False
    strips: bool = False
    magnets: bool = True  # False only where their slopes cost solves and nothing needs them


class Block(NamedTuple):
    strengths: tuple[float, ...]  # in the rotor's standard form
    node: Node
    ring: int


class Rotor(NamedTuple):
    demagnetization: Sequence[Demagnetization]
    scatter: np.ndarray  # (strips,) remanence over the nominal, before the faults
    eccentricity: Eccentricity


class FluxMap:
    def __init__(self, machine: Machine, numerics: Numerics, detail: Detail) -> None:
        self.machine, self.numerics, self.detail = machine, numerics, detail
        slots, poles = machine.stator.slots, machine.rotor.poles
        least = math.lcm(slots, 3 * poles)
        self.angles = least * math.ceil(math.ceil(max(6 * slots, 24 * poles) / least) / numerics.angle_step)
        self.current_step = CURRENT_STEP * numerics.current_step * machine.rated_phase_current  # A
        field_inputs = machine.model_dump(
            exclude={"name": True, "rating": True, "winding": {"resistance", "end_inductance", "connection"}}
        )
        lattice = (numerics.backend, numerics.mesh_size, self.angles, self.current_step)
        self.name = digest(code_digest("fem"), field_inputs, lattice, detail)
        self.orbit = lru_cache(maxsize=64)(lambda poles: orbit(machine, self.sources, self.angles, poles))
        self._loaded: dict[Block, np.ndarray] = {}

    @cached_property
    def sources(self) -> Sources:
        layout, poles = lay_out(self.machine), self.machine.rotor.poles
        ports = layout.conductors if self.detail.coils else layout.in_branch @ layout.conductors
        strips = draw(self.machine).strips * poles
        pieces = strips if self.detail.strips else poles * self.machine.magnet.per_pole
        return Sources(
            np.vstack([ports, layout.teeth]) if self.detail.teeth else ports,
            np.repeat(np.eye(pieces), strips // pieces, axis=1)[: pieces * self.detail.magnets],
        )

    def entry(self, block: Block) -> str:
        return f"{self.name}/{digest(block.strengths)}_{block.node[0]}_{block.node[1]}_{block.ring}"

    def solves(self, block: Block) -> int:
        return self._solved_angles(block) * offsets.RINGS[block.ring][1]

    def build(self, blocks: Sequence[Block]) -> None:
        """Solve those that are not in the cache, but for any that another process is at."""
        missing = [block for block in blocks if block not in self._loaded]
        share_work((self.entry(block), lambda block=block: self._solve(block)) for block in missing)  # type: ignore[misc]

    def load(self, block: Block) -> np.ndarray:
        """(solved angles, the ring's offsets, rows, columns), as `Model.linearise` gives them."""
        table = self._loaded.pop(block, None)
        if table is None:
            table = cached(self.entry(block), lambda: self._solve(block))["table"]
            while self._loaded and sum(kept.nbytes for kept in self._loaded.values()) > BLOCKS_IN_MEMORY:
                del self._loaded[next(iter(self._loaded))]
        self._loaded[block] = table
        return table

    def _solved_angles(self, block: Block) -> int:
        return self.orbit(standard_rotor(self.machine, np.array(block.strengths))[1]).solved

    def _solve(self, block: Block) -> Arrays:
        model, strengths = field_model(self.machine, self.numerics), np.array(block.strengths)
        current = (complex(*block.node) + FIRST_NODE) * self.current_step
        tables: list = []
        before: list = []  # the potentials at the last angle
        for angle in 2 * math.pi / self.angles * np.arange(self._solved_angles(block)):
            sides = ampere_turns(self.machine, angle, current)
            here: list = []
            for k, offset in enumerate(offsets.ring_points(block.ring)):
                start = here[-1] if k else before[0] if before else None
                if k and before and start is not None:  # a step round the ring is much as it was last time
                    start = start + before[k] - before[k - 1]
                table, potential = model.linearise(
                    Point(angle, offset, sides, strengths), self.sources, start
                )
                tables.append(table)
                here.append(potential)
            before = here
        return {"table": np.array(tables).reshape(-1, len(before), *tables[0].shape)}


@lru_cache(maxsize=4)
def flux_map(machine: Machine, numerics: Numerics, detail: Detail) -> FluxMap:
    return FluxMap(machine, numerics, detail)


def blocks_for(shared: FluxMap, rotor: Rotor, nodes: Sequence[Node]) -> list[Block]:
    """The blocks that a motor's map needs at these nodes."""
    solved = corners(shared.machine, rotor.demagnetization, rotor.scatter)
    forms = [tuple(standard_rotor(shared.machine, corner.strengths)[0].tolist()) for corner in solved]
    rings = range(offsets.rings_for(rotor.eccentricity.peak))
    return [Block(form, node, ring) for form in forms for node in nodes for ring in rings]


class _Term(NamedTuple):
    strengths: tuple[float, ...]
    orbit: Orbit
    offset_weights: np.ndarray  # (solved angles, copies, offsets)
    left: np.ndarray
    right: np.ndarray


class MotorMap:
    """One motor's map, reduced to the caller's outputs and currents.

    `outputs` (outputs, ports + 3) combines the ports' flux linkages, shaft torque and forces.
    `port_currents` (ports, currents) gives each port's current for 1 A of each of the caller's.
    """

    def __init__(self, shared: FluxMap, rotor: Rotor, outputs: np.ndarray, port_currents: np.ndarray) -> None:
        self.shared, self.rotor = shared, rotor
        machine, pieces, ports = shared.machine, shared.sources.pieces, len(port_currents)
        self._rings = offsets.rings_for(rotor.eccentricity.peak)
        angles = 2 * math.pi / shared.angles * np.arange(shared.angles)
        self._levered = outputs[None, :, ports, None] * rotor.eccentricity.lever(machine, angles)[:, None, :]
        with_forces = np.vstack([outputs, np.eye(ports + 3)[-2:]])
        self._terms = []
        for corner in corners(machine, rotor.demagnetization, rotor.scatter):
            form, first_poles = standard_rotor(machine, corner.strengths)
            way = shared.orbit(first_poles)
            offset = rotor.eccentricity.at(np.roll(angles, -way.first).reshape(-1, way.solved).T) * way.turn
            inputs = np.zeros((way.columns.shape[1], 1 + port_currents.shape[1]))
            inputs[0, 0] = corner.value_weight
            inputs[1 : 1 + ports, 1:] = corner.slope_weight * port_currents
            inputs[1 + ports :, 0] = pieces @ corner.shift / pieces.sum(axis=1)
            weights = offsets.weights(offset, self._rings)
            self._terms.append(
                _Term(tuple(form.tolist()), way, weights, with_forces @ way.rows, way.columns @ inputs)
            )

    def columns(self, nodes: Sequence[Node]) -> list[np.ndarray]:
        """For each node, (angles, outputs, 1 + currents): the values over a revolution, and their slopes."""
        rings = range(self._rings)
        self.shared.build(
            [Block(t.strengths, node, ring) for t in self._terms for node in nodes for ring in rings]
        )
        totals = [sum(self._blend(term, node) for term in self._terms) for node in nodes]
        return [total[:, :-2] + self._levered @ total[:, -2:] for total in map(np.asarray, totals)]

    def _blend(self, term: _Term, node: Node) -> np.ndarray:
        blocks = [self.shared.load(Block(term.strengths, node, ring)) for ring in range(self._rings)]
        stencil = np.concatenate(blocks, axis=1)
        solved, points, rows, columns = stencil.shape
        tables = (term.offset_weights @ stencil.reshape(solved, points, -1)).reshape(
            solved, -1, rows, columns
        )
        reduced = (term.left @ (tables @ term.right)).swapaxes(0, 1)
        return np.roll(reduced.reshape(-1, *reduced.shape[2:]), term.orbit.first, axis=0)
