"""Flux maps: the field solved ahead on a fixed lattice of rotor angle, i_d and i_q.

The unit of work and of the cache is a block: one rotor, one lattice node and one ring of offsets, at the
angles that symmetry leaves. A block depends on nothing solved before, so a map grows without changing, and
is the same however the work was shared.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from faultflux.cache import Arrays, cached, digest, entry_path, share_work
from faultflux.code_digest import code_digest
from faultflux.fem.backends import field_model
from faultflux.fem.field.model import VALUE, FieldPoint, Numerics, Sources
from faultflux.fem.machines.geometry import magnet_of_strips, strip_count
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import circulating_loops, lay_out
from faultflux.fem.maps import offsets
from faultflux.fem.maps.resolution import CURRENT_STEP, least_angles, resolution, usual_angles
from faultflux.fem.maps.symmetry import (
    AngleSymmetry,
    ampere_turns,
    angle_symmetry,
    standard_currents,
    standard_rotor,
    winding_turns,
)

FIRST_NODE = 0.25 + 0.5j  # in steps; no current and i_d = 0 then lie inside a cell, not on its edge
BLOCKS_IN_MEMORY = 250e6  # bytes
SETTLED = (
    0.01  # of a branch's rated current: how far a solve's circulating currents may be from the true ones
)
MOST_REPEATS = 3

Node = tuple[int, int]


class MapContents(NamedTuple):
    """What a map resolves beyond the branches and whole magnets."""

    coils: bool = False  # each coil is a port, in place of each branch
    teeth: bool = False  # so is a search coil round each tooth
    strips: bool = False  # each strip of magnet is a piece
    magnets: bool = True  # False only where their slopes cost solves and nothing needs them
    tooth_loads: bool = False
    ripple: bool = False  # the healthy machine's highest orders


class StandardForm(NamedTuple):
    """The problem that is solved in place of all that are only turned from it, and the way back to one."""

    strengths: tuple[float, ...]
    short_currents: tuple[float, ...]
    symmetry: AngleSymmetry


class Block(NamedTuple):
    """One entry of the cache."""

    strengths: tuple[float, ...]  # in the rotor's standard form
    node: Node  # of the lattice of i_d and i_q
    ring: offsets.Ring
    short_currents: tuple[float, ...] = ()  # A in each port beside the balanced currents, in standard form


def map_angles(machine: Machine, numerics: Numerics, contents: MapContents) -> int:
    """In a revolution. Tooth loads need twice the usual, since acceleration brings out their high orders."""
    probed = resolution(machine, numerics)
    needed = probed.ripple_angles if contents.ripple else probed.angles
    needed = max(needed, usual_angles(machine) * (2 if contents.tooth_loads else 1))
    return least_angles(machine) * math.ceil(needed / least_angles(machine) / numerics.angle_step)


class FluxMap:
    """The blocks of one machine's map, which all its motors use. They are solved on demand and cached.

    Parameters
    ----------
    machine
        The nominal machine.
    numerics
        The back end, and the fineness of the mesh and the lattice.
    contents
        The windings, magnets and loads that the tables resolve.
    """

    def __init__(self, machine: Machine, numerics: Numerics, contents: MapContents) -> None:
        self.machine, self.numerics, self.contents = machine, numerics, contents
        self.angles = map_angles(machine, numerics, contents)
        self.refinement = resolution(machine, numerics).refinement
        self.current_step = (
            CURRENT_STEP / self.refinement * numerics.current_step * machine.rated_phase_current
        )  # A
        lattice = (numerics.backend, numerics.mesh_size, self.angles, self.current_step)
        self.name = digest(code_digest("fem"), machine.field_inputs(), lattice, contents)
        self.standard = lru_cache(maxsize=1024)(self._standard)
        self._symmetry = lru_cache(64)(
            lambda moves: angle_symmetry(machine, self.sources, self.angles, self._turns, moves)
        )
        self._loaded: dict[Block, np.ndarray] = {}

    @cached_property
    def sources(self) -> Sources:
        layout = lay_out(self.machine)
        ports = layout.conductors if self.contents.coils else layout.in_branch @ layout.conductors
        piece = (
            np.arange(strip_count(self.machine)) if self.contents.strips else magnet_of_strips(self.machine)
        )
        pieces = piece.max() + 1
        return Sources(
            np.vstack([ports, layout.teeth]) if self.contents.teeth else ports,
            np.eye(pieces)[:, piece][: pieces * self.contents.magnets],
            3 * self.machine.stator.slots * self.contents.tooth_loads,
        )

    def rings_for(self, peak: float) -> tuple[offsets.Ring, ...]:
        """Those that a motor with this largest offset needs."""
        return offsets.rings_for(peak, resolution(self.machine, self.numerics).rough_in_offset)

    def entry(self, block: Block) -> str:
        return "{}/{}_{}_{}_{}".format(
            self.name, digest(block.strengths, block.short_currents), *block.node, block.ring.radius
        )

    def solves(self, block: Block) -> int:
        return self._solved_angles(block) * block.ring.directions

    def build(self, blocks: Sequence[Block]) -> None:
        """Solve those that are not in the cache, but for any that another process is at."""
        missing = [block for block in blocks if block not in self._loaded]
        share_work((self.entry(block), partial(self._solve, block)) for block in missing)

    def load(self, block: Block) -> np.ndarray:
        """(solved angles, the ring's offsets, rows, columns), as `FieldModel.linearise` gives them."""
        table = self._loaded.pop(block, None)
        if table is None:
            table = cached(self.entry(block), lambda: self._solve(block))["table"]
            while self._loaded and sum(kept.nbytes for kept in self._loaded.values()) > BLOCKS_IN_MEMORY:
                del self._loaded[next(iter(self._loaded))]
        self._loaded[block] = table
        return table

    def _solved_angles(self, block: Block) -> int:
        return self.standard(block.strengths, block.short_currents).symmetry.solved

    def _standard(self, strengths: tuple[float, ...], short_currents: tuple[float, ...]) -> StandardForm:
        rotor, first_poles = standard_rotor(self.machine, np.array(strengths))
        currents, ways = standard_currents(
            self._turns, np.array(short_currents or [0.0] * len(self.sources.ports))
        )
        moves = tuple((turn, pole) for turn, parity in ways for pole in first_poles if pole % 2 == parity)
        return StandardForm(
            tuple(rotor.tolist()), tuple(currents.tolist()) if short_currents else (), self._symmetry(moves)
        )

    @cached_property
    def _turns(self) -> dict[int, np.ndarray]:
        return winding_turns(self.machine, self.sources.ports)

    def _solve(self, block: Block) -> Arrays:
        """March along the angle, with each offset's solution started from its neighbours'."""
        strengths, ring = np.array(block.strengths), block.ring.points
        current = (complex(*block.node) + FIRST_NODE) * self.current_step
        short_currents = np.array(block.short_currents) @ self.sources.ports if block.short_currents else 0.0
        tables = []
        before: Sequence[Any] = [None] * len(ring)  # the potentials at the last angle
        found = expected = np.zeros((len(ring), self._circulating.shape[1]))
        for index in range(self._solved_angles(block)):
            angle = 2 * math.pi * index / self.angles
            sides = ampere_turns(self.machine, angle, current) + short_currents
            solved = [self._settled(FieldPoint(angle, ring[0], sides, strengths), expected[0], before[0])]
            for k, offset in enumerate(ring[1:], 1):
                start = _next_on_ring([each[1] for each in solved], before)
                guess = expected[k] + solved[-1][2] - expected[k - 1]  # as far off as its neighbour's was
                tangent = self._tangent if index else self._settled
                solved.append(tangent(FieldPoint(angle, offset, sides, strengths), guess, start))
            row, before, circulating = zip(*solved)
            trend = np.subtract(circulating, found) if index else 0.0
            tables.append(row)
            found = np.array(circulating)
            expected = found + trend
        return {"table": np.array(tables)}

    def _settled(
        self, point: FieldPoint, circulating: np.ndarray, start: Any
    ) -> tuple[np.ndarray, Any, np.ndarray]:
        """As `_tangent`, which is repeated until the circulating currents are those that it was given."""
        allowed = SETTLED * self.machine.rated_phase_current / self.machine.winding.parallel_branches
        for _ in range(MOST_REPEATS):
            table, start, found = self._tangent(point, circulating, start)
            if abs(found - circulating).max(initial=0) < allowed:
                break
            circulating = found
        return table, start, found

    def _tangent(
        self, point: FieldPoint, circulating: np.ndarray, start: Any
    ) -> tuple[np.ndarray, Any, np.ndarray]:
        """The table of a point, as the tangent where these currents circulate. Also a start for a neighbour,
        and the circulating currents that would give parallel branches equal flux linkage.

        A running motor's are close to those, so what the inductances have to carry is small.
        """
        loops, ports = self._circulating, self.sources.ports
        point = point._replace(ampere_turns=point.ampere_turns + loops @ circulating @ ports)
        table, potential = field_model(self.machine, self.numerics).linearise(point, self.sources, start)
        slopes = table[:, self.sources.current_columns] @ loops
        table[:, VALUE] -= slopes @ circulating
        flux, inductance = table[self.sources.flux_rows, VALUE], slopes[self.sources.flux_rows]
        return table, potential, -np.linalg.solve(loops.T @ inductance, loops.T @ flux)

    @cached_property
    def _circulating(self) -> np.ndarray:
        """(ports, loops)."""
        loops = circulating_loops(self.machine)
        return self.port_currents(loops[lay_out(self.machine).branch], loops)

    def port_currents(self, in_coils: np.ndarray, in_branches: np.ndarray) -> np.ndarray:
        """(ports, ...) from the same currents by coil and by branch. Search coils carry none."""
        carried = in_coils if self.contents.coils else in_branches
        return np.eye(len(self.sources.ports), len(carried)) @ carried


class MapBlock(NamedTuple):
    """A block, with the map that it belongs to."""

    flux_map: FluxMap
    block: Block

    @property
    def solves(self) -> int:
        return self.flux_map.solves(self.block)

    @property
    def is_cached(self) -> bool:
        return entry_path(self.flux_map.entry(self.block)).exists()


def _next_on_ring(solved: Sequence[Any], before: Sequence[Any]) -> Any:
    """A start for the next offset, from the ring's potentials so far and all those at the last angle.

    What changed since the last angle is taken to vary round the ring as a constant plus a sine wave.
    """
    k = len(solved)
    if not k or solved[-1] is None:
        return before[k]
    last = [0.0 if potential is None else potential for potential in before]
    changes = [solved[j] - last[j] for j in range(max(0, k - 3), k)]
    if k < 3:
        return last[k] + changes[-1]
    return last[k] + changes[0] + (1 + 2 * math.cos(2 * math.pi / len(last))) * (changes[2] - changes[1])


@lru_cache(maxsize=8)
def flux_map_of(machine: Machine, numerics: Numerics, contents: MapContents) -> FluxMap:
    """One object for each map in a process, so that its blocks are loaded once."""
    return FluxMap(machine, numerics, contents)
