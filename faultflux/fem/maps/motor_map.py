"""One motor's map, as a weighted sum of the blocks that all motors of its machine have in common."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from faultflux.fem.field.model import FORCE, SLOPES, TORQUE, VALUE
from faultflux.fem.maps import offsets
from faultflux.fem.maps.flux_map import Block, FluxMap, MapBlock, Node
from faultflux.fem.maps.severities import SolvedRotor, solved_rotors
from faultflux.fem.rotor_state import Eccentricity, RotorState
from faultflux.hermite import CellCorner, cell_corners

COARSE_ORIGIN = (1, -1)  # a node of every coarse lattice; the usual motoring currents then lie in few cells

ShortSteps = tuple[int, ...]  # a node's place along each short's axis


class ShortAxes(NamedTuple):
    """A lattice axis for each short beside those of i_d and i_q, as the currents of one step along it."""

    solved: np.ndarray  # (shorts, ports) A: what the field is solved with
    currents: np.ndarray  # (shorts, loops) A: the nearest that the circuit can carry
    from_vector: np.ndarray  # (loops,) complex: the currents of one step of i_d + j i_q
    stride: int = 1  # these axes are solved on a coarse lattice, of so many steps of i_d and i_q


def blocks_for(flux_map: FluxMap, rotor: RotorState, nodes: Sequence[Node]) -> list[MapBlock]:
    """The blocks that a motor's map needs at these nodes."""
    rings = flux_map.rings_for(rotor.eccentricity.peak)

    def blocks(rotor: RotorState, nodes: Iterable[Node]) -> list[MapBlock]:
        forms = [
            flux_map.standard(tuple(each.strengths.tolist()), ())
            for each in solved_rotors(rotor, flux_map.refinement)
        ]
        chosen = itertools.product(forms, nodes, rings)
        return [MapBlock(flux_map, Block(form.strengths, node, ring)) for form, node, ring in chosen]

    if (stride := _loss_stride(flux_map, rotor)) == 1:
        return blocks(rotor, nodes)
    corners = sorted({corner for node in nodes for corner in coarse_corners(node, stride)})
    return blocks(rotor._replace(losses=()), sorted({*nodes, *corners})) + blocks(rotor, corners)


def _loss_stride(flux_map: FluxMap, rotor: RotorState) -> int:
    """Weak magnets cost many times the solves, but have a strong signature. So on a refined lattice,
    what they change is solved only at every other node."""
    return 2 if rotor.losses and flux_map.refinement > 1 else 1


class _RotorTerm:
    """The part of a map that comes from one solved rotor."""

    def __init__(
        self,
        motor: MotorMap,
        rotor: SolvedRotor,
        eccentricity: Eccentricity,
        short_currents: np.ndarray,
        shift: np.ndarray,
    ) -> None:
        """The field is solved with `short_currents` in the ports; `shift` acts through the inductances."""
        self._flux_map = flux_map = motor.flux_map
        sources, loops = flux_map.sources, motor.port_currents.shape[1]
        self._form = flux_map.standard(
            tuple(rotor.strengths.tolist()), tuple(short_currents.tolist()) if short_currents.any() else ()
        )
        symmetry, self._rings = self._form.symmetry, flux_map.rings_for(eccentricity.peak)
        angles = np.roll(motor.angles, -symmetry.first).reshape(-1, symmetry.solved).T
        self._offset_weights = offsets.weights(eccentricity.at(angles) * symmetry.turn, self._rings)
        inputs = np.zeros((sources.columns, 1 + loops))
        inputs[VALUE, VALUE] = rotor.value_weight
        inputs[sources.current_columns, VALUE] = shift
        inputs[sources.strength_columns, VALUE] = sources.pieces @ rotor.shift / sources.pieces.sum(axis=1)
        inputs[sources.current_columns, SLOPES] = rotor.slope_weight * motor.port_currents
        self._left, self._right = motor.rows_and_force @ symmetry.rows, symmetry.columns @ inputs
        self._tables: dict[Node, np.ndarray] = {}

    def blocks(self, node: Node) -> list[Block]:
        form = self._form
        return [Block(form.strengths, node, ring, form.short_currents) for ring in self._rings]

    def table(self, node: Node) -> np.ndarray:
        if node not in self._tables:
            self._tables[node] = self._combine(node)
        return self._tables[node]

    def _combine(self, node: Node) -> np.ndarray:
        stencil = np.concatenate([self._flux_map.load(block) for block in self.blocks(node)], axis=1)
        solved, points, rows, columns = stencil.shape
        at_offsets = self._offset_weights @ stencil.reshape(solved, points, -1)
        reduced = (self._left @ (at_offsets.reshape(solved, -1, rows, columns) @ self._right)).swapaxes(0, 1)
        return np.roll(reduced.reshape(-1, *reduced.shape[2:]), self._form.symmetry.first, axis=0)


class MotorMap:
    """A machine's map, for one motor's rotor and reduced to the caller's rows and loop currents.

    Along the shorts' axes only the nominal machine is solved, on a coarse lattice. What this motor differs
    from it by is taken with no current in the shorts, and carried on by its slopes.

    Parameters
    ----------
    flux_map
        The machine's map.
    rotor
        This motor's offset and magnets.
    rows
        (rows, the map's rows): the sums of the map's rows that are wanted. Torque is taken about the shaft.
    port_currents
        (ports, loops): each port's current for 1 A in each loop.
    axes
        The lattice's axes for the shorts' currents.
    """

    def __init__(
        self,
        flux_map: FluxMap,
        rotor: RotorState,
        rows: np.ndarray,
        port_currents: np.ndarray,
        axes: ShortAxes,
    ) -> None:
        self.flux_map, self.port_currents, self._axes = flux_map, port_currents, axes
        self.angles = 2 * math.pi / flux_map.angles * np.arange(flux_map.angles)
        self.rows_and_force, self._rows = np.vstack([rows, np.eye(flux_map.sources.rows)[FORCE]]), len(rows)
        lever = rotor.eccentricity.lever(flux_map.machine, self.angles)
        self._from_force = rows[:, TORQUE, None] * lever[:, None]
        none = np.zeros(len(port_currents))
        self._own = [
            _RotorTerm(self, each, rotor.eccentricity, none, none)
            for each in solved_rotors(rotor, flux_map.refinement)
        ]
        (unweakened,) = solved_rotors(rotor._replace(losses=()))
        self._unweakened = (
            [_RotorTerm(self, unweakened, rotor.eccentricity, none, none)] if rotor.losses else []
        )
        (self._healthy,) = solved_rotors(RotorState(Eccentricity(), np.ones_like(rotor.remanence)))
        self._rotor, self._nominal = rotor, dict[ShortSteps, _RotorTerm]()

    def tables(self, nodes: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
        """For each node, (angles, rows, 1 + loops): the values over a revolution, and their slopes."""
        split = [((d, q), tuple(shorts)) for d, q, *shorts in nodes]
        blocks = [each.block for each in blocks_for(self.flux_map, self._rotor, [node for node, _ in split])]
        for node, shorts in split:
            if any(shorts):
                shorted, open_ = self._nominal_at(shorts), self._nominal_at((0,) * len(shorts))
                blocks += open_.blocks(node)
                for corner in coarse_corners(node, self._axes.stride):
                    blocks += shorted.blocks(corner) + open_.blocks(corner)
        self.flux_map.build(blocks)
        totals = [self._table(node, shorts) for node, shorts in split]
        return [total[:, : self._rows] + self._from_force @ total[:, FORCE] for total in totals]

    def _table(self, node: Node, shorts: ShortSteps) -> np.ndarray:
        stride = _loss_stride(self.flux_map, self._rotor)
        own = self._interpolated(self._own, node, stride)
        if stride > 1:
            own += self._interpolated(self._unweakened, node, 1) - self._interpolated(
                self._unweakened, node, stride
            )
        if not any(shorts):
            return own
        shorted, open_ = self._nominal_at(shorts), self._nominal_at((0,) * len(shorts))
        with_shorts, without = (
            self._interpolated([term], node, self._axes.stride) for term in (shorted, open_)
        )
        table = own + with_shorts - without
        table[..., VALUE] += (own - open_.table(node))[..., SLOPES] @ (shorts @ self._axes.currents)
        return table

    def _interpolated(self, terms: Sequence[_RotorTerm], node: Node, stride: int) -> np.ndarray:
        """The sum of these terms' tables at a node, from a lattice that has only every `stride`th one."""
        if stride == 1:
            return np.sum([term.table(node) for term in terms], axis=0)
        d_axes, parts = np.exp(1j * self.flux_map.machine.pole_pairs * self.angles), []
        for corner, weights in coarse_corners(node, stride).items():
            solved = self._interpolated(terms, corner, 1)
            reach = np.outer(stride * complex(*weights.reach) * d_axes, self._axes.from_vector).real
            part = weights.linear * solved
            carried = np.einsum("arl,al->ar", part[..., SLOPES], reach)
            part[..., VALUE] = weights.value_weight * solved[..., VALUE] + carried
            parts.append(part)
        return np.sum(parts, axis=0)

    def _nominal_at(self, shorts: ShortSteps) -> _RotorTerm:
        if shorts not in self._nominal:
            solved = shorts @ self._axes.solved
            shift = self.port_currents @ (shorts @ self._axes.currents) - solved
            self._nominal[shorts] = _RotorTerm(self, self._healthy, Eccentricity(), solved, shift)
        return self._nominal[shorts]


def coarse_corners(node: Node, stride: int) -> dict[Node, CellCorner]:
    """The nodes of the coarse lattice around one, each with its weights."""
    return {
        (COARSE_ORIGIN[0] + stride * corner.node[0], COARSE_ORIGIN[1] + stride * corner.node[1]): corner
        for corner in cell_corners(np.subtract(node, COARSE_ORIGIN) / stride)
    }
