"""One motor's map, as a weighted sum of the blocks that all motors of its machine share."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.faults import Demagnetization
from faultflux.fem.maps import offsets
from faultflux.fem.maps.flux_map import Block, FluxMap, Node
from faultflux.fem.maps.severities import SolvedRotor, corners
from faultflux.fem.state import Eccentricity

COARSE_ORIGIN = (1, -1)  # a node of every coarse lattice; the usual motoring currents then lie in few cells


class RotorState(NamedTuple):
    demagnetization: Sequence[Demagnetization]
    scatter: np.ndarray  # (strips,) remanence over the nominal, before the faults
    eccentricity: Eccentricity


class ShortAxes(NamedTuple):
    """Lattice axes beyond i_d and i_q, as the currents of one step along each."""

    solved: np.ndarray  # (axes, ports) A: what the field is solved with
    currents: np.ndarray  # (axes, the caller's currents) A: the nearest that the caller's circuit can carry
    from_vector: np.ndarray  # (the caller's currents,) complex: those of one step of i_d + j i_q
    stride: int = 1  # these axes are solved on a coarse lattice, of so many steps of i_d and i_q


def blocks_for(shared: FluxMap, rotor: RotorState, nodes: Sequence[Node]) -> list[Block]:
    """The blocks that a motor's map needs at these nodes."""
    solved = corners(shared.machine, rotor.demagnetization, rotor.scatter)
    forms = [shared.standard(tuple(corner.strengths.tolist()), ())[0] for corner in solved]
    rings = range(offsets.rings_for(rotor.eccentricity.peak))
    return [Block(form, node, ring) for form in forms for node in nodes for ring in rings]


class _Term:
    """The part of a map that comes from one solved rotor."""

    def __init__(
        self,
        motor: "MotorMap",
        corner: SolvedRotor,
        eccentricity: Eccentricity,
        further: np.ndarray,
        shift: np.ndarray,
    ) -> None:
        """`further` port currents are solved with, and `shift` ones added through the inductances."""
        self.shared = shared = motor.shared
        pieces, (ports, currents) = shared.sources.pieces, motor.port_currents.shape
        key = tuple(corner.strengths.tolist()), tuple(further.tolist()) if further.any() else ()
        self.strengths, self.further, self.angle_symmetry = shared.standard(*key)
        self.rings = offsets.rings_for(eccentricity.peak)
        angles = np.roll(motor.angles, -self.angle_symmetry.first).reshape(-1, self.angle_symmetry.solved).T
        self.offset_weights = offsets.weights(eccentricity.at(angles) * self.angle_symmetry.turn, self.rings)
        inputs = np.zeros((self.angle_symmetry.columns.shape[1], 1 + currents))
        inputs[:, 0] = np.r_[corner.value_weight, shift, pieces @ corner.shift / pieces.sum(axis=1)]
        inputs[1 : 1 + ports, 1:] = corner.slope_weight * motor.port_currents
        self.left, self.right = (
            motor.with_forces @ self.angle_symmetry.rows,
            self.angle_symmetry.columns @ inputs,
        )
        self._columns: dict[Node, np.ndarray] = {}

    def blocks(self, node: Node) -> list[Block]:
        return [Block(self.strengths, node, ring, self.further) for ring in range(self.rings)]

    def column(self, node: Node) -> np.ndarray:
        if node not in self._columns:
            self._columns[node] = self._combine(node)
        return self._columns[node]

    def _combine(self, node: Node) -> np.ndarray:
        stencil = np.concatenate([self.shared.load(block) for block in self.blocks(node)], axis=1)
        solved, points, rows, columns = stencil.shape
        tables = (self.offset_weights @ stencil.reshape(solved, points, -1)).reshape(
            solved, -1, rows, columns
        )
        reduced = (self.left @ (tables @ self.right)).swapaxes(0, 1)
        return np.roll(reduced.reshape(-1, *reduced.shape[2:]), self.angle_symmetry.first, axis=0)


class MotorMap:
    """A map reduced to the caller's outputs and currents.

    `outputs` (outputs, rows) combines the rows of a table, with shaft torque in place of the rotor's own.
    `port_currents` (ports, currents) gives each port's current for 1 A of each of the caller's.

    Along the further axes only the nominal machine is solved, on a coarse lattice. What this motor differs
    from it by is taken with no current along them, and carried on by its slopes.
    """

    def __init__(
        self,
        shared: FluxMap,
        rotor: RotorState,
        outputs: np.ndarray,
        port_currents: np.ndarray,
        axes: ShortAxes,
    ) -> None:
        self.shared, self.port_currents, self._axes = shared, port_currents, axes
        self.angles = 2 * math.pi / shared.angles * np.arange(shared.angles)
        ports = len(port_currents)
        self.with_forces = np.vstack([outputs, np.eye(shared.sources.rows)[-2:]])
        self._levered = outputs[:, -3, None] * rotor.eccentricity.lever(shared.machine, self.angles)[:, None]
        solved, none = corners(shared.machine, rotor.demagnetization, rotor.scatter), np.zeros(ports)
        self._own = [_Term(self, corner, rotor.eccentricity, none, none) for corner in solved]
        self._healthy = corners(shared.machine, [], np.ones_like(rotor.scatter))[0]
        self._nominal: dict[tuple[int, ...], _Term] = {}

    def columns(self, nodes: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
        """For each node, (angles, outputs, 1 + currents): the values over a revolution, and their slopes."""
        split = [((d, q), tuple(further)) for d, q, *further in nodes]
        needs = [(term, node) for node, _ in split for term in self._own]
        for node, further in split:
            if any(further):
                terms = self._nominal_at(further), self._nominal_at((0,) * len(further))
                needs.append((terms[1], node))
                needs += [
                    (term, corner) for term in terms for corner, _ in coarse_corners(node, self._axes.stride)
                ]
        self.shared.build([block for term, node in needs for block in term.blocks(node)])
        totals = [self._column(node, further) for node, further in split]
        return [total[:, :-2] + self._levered @ total[:, -2:] for total in totals]

    def _column(self, node: Node, further: tuple[int, ...]) -> np.ndarray:
        own = np.sum([term.column(node) for term in self._own], axis=0)
        if not any(further):
            return own
        none = (0,) * len(further)
        column = own + self._between_corners(node, further) - self._between_corners(node, none)
        difference = own - self._nominal_at(none).column(node)
        column[..., 0] += difference[..., 1:] @ (further @ self._axes.currents)
        return column

    def _between_corners(self, node: Node, further: tuple[int, ...]) -> np.ndarray:
        """The nominal machine's column, by Adini's cubic Hermite element on the coarse lattice."""
        d_axes = np.exp(1j * self.shared.machine.pole_pairs * self.angles)
        parts = []
        for corner, away in coarse_corners(node, self._axes.stride):
            solved, linear = self._nominal_at(further).column(corner), np.prod(1 - abs(away))
            step = self._axes.stride * complex(*(away * (1 - abs(away))))
            currents = np.outer(step * d_axes, self._axes.from_vector).real
            parts.append(linear * solved)
            parts[-1][..., 0] *= 1 + abs(away) @ (1 - 2 * abs(away))
            parts[-1][..., 0] += linear * np.einsum("aoc,ac->ao", solved[..., 1:], currents)
        return np.sum(parts, axis=0)

    def _nominal_at(self, further: tuple[int, ...]) -> _Term:
        if further not in self._nominal:
            solved = further @ self._axes.solved
            shift = self.port_currents @ (further @ self._axes.currents) - solved
            self._nominal[further] = _Term(self, self._healthy, Eccentricity(), solved, shift)
        return self._nominal[further]


def coarse_corners(node: Node, stride: int) -> list[tuple[Node, np.ndarray]]:
    """The coarse lattice's nodes around one, each with the way from it in coarse steps."""
    position = np.subtract(node, COARSE_ORIGIN) / stride
    around = itertools.product(*(sorted({math.floor(x), math.ceil(x)}) for x in position))
    return [
        ((COARSE_ORIGIN[0] + stride * d, COARSE_ORIGIN[1] + stride * q), position - (d, q)) for d, q in around
    ]
