"""Nonlinear 2-D magnetostatics on the sliding mesh, at any rotor angle and offset.

An offset moves the rotor's surface, and the gap's nodes follow in proportion to their distance from the
bore. Turning by whole slot or pole pitches only renumbers the mesh, so the solver works in the frame in
which the rest of the turn is least, and a few sparsity patterns serve all angles.
"""

import cmath
import math
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from faultflux.fem.field import assembly, cholesky
from faultflux.fem.field.material import BHCurve
from faultflux.fem.field.mesh import Mesh
from faultflux.fem.field.newton import minimise
from faultflux.fem.field.sliding import SlidingJoint, matrix_entries, ring_derivative
from faultflux.fem.field.teeth import Teeth
from faultflux.fem.machines.drawing import Material
from faultflux.units import MU_0

JOINED_NODES = 600_000  # bounds the memory of the factorisations that are kept


class RotorPose(NamedTuple):
    angle: float  # rad, of pole 0 from slot 0
    offset: complex  # m, of the rotor's centre, with slot 0 on +x


class FieldSolver:
    """Potentials (Wb/m) and loads (A) are vectors over the mesh's nodes. Forces are per metre of stack."""

    def __init__(self, mesh: Mesh, curve: BHCurve, magnet_permeability: float) -> None:
        self.mesh, self.curve = mesh, curve
        basis, drawing = mesh.basis, mesh.drawing
        reluctivity = np.where(mesh.material == Material.MAGNET, 1 / magnet_permeability, 1.0) / MU_0
        self.elements = assembly.Elements(
            mesh.elements.astype(np.uint32, order="C"),
            np.array([shape[0].grad for shape in basis.basis]).transpose(2, 3, 1, 0).copy(),
            basis.dx.copy(),
            np.where(mesh.material == Material.STEEL, 0.0, reluctivity),
        )
        on_unit = np.array([basis.elem.lbasis(basis.X, i)[1] for i in range(6)])
        self._reference = assembly.UnitTriangle(on_unit.transpose(2, 1, 0).copy(), basis.W)
        self.pairs, self.places = matrix_entries(mesh)
        self._join_at = lru_cache(max(2, JOINED_NODES // len(mesh.points)))(
            partial(SlidingJoint, mesh, self.pairs)
        )
        self._along_ring = ring_derivative(mesh)
        self._follows = np.clip(drawing.across_gap(mesh.points), 0, 1)
        in_gap, on_rotor = mesh.material == Material.GAP, mesh.on_rotor[mesh.elements[:, 0]]
        # Forces are taken on the stator's side of the sliding circle alone.
        self._gap, self._rotor_gap = np.flatnonzero(in_gap & ~on_rotor), np.flatnonzero(in_gap & on_rotor)
        self._ring_follows = float(drawing.across_gap(np.array(drawing.sliding_radius)))
        self._gap_nodes = mesh.elements[self._gap].ravel()
        self._gap_points, self._gap_follows = (
            x[mesh.elements[self._gap]] for x in (mesh.points, self._follows)
        )
        self._stator_turns, self._rotor_turns = mesh.turned(rotor=False), mesh.turned(rotor=True)
        ring, slots, poles = mesh.segments, drawing.stator.count, drawing.rotor.count
        self._pitches = {  # for each turn in segments that whole pitches make up, how many of each
            (slot * ring // slots + pole * ring // poles) % ring: (slot, pole)
            for slot in reversed(range(slots))
            for pole in range(poles)
        }
        self._factorised_at = math.nan

    def place(self, pose: RotorPose) -> None:
        """Move the rotor."""
        ring = self.mesh.segments
        position = pose.angle * ring / (2 * math.pi)
        turn = math.floor(position + 1e-9)
        beyond, rest = position - turn, turn % (ring // len(self._pitches))
        slots, poles = self._pitches[(turn - rest) % ring]
        self._slots_turned = slots
        self._angle, self._join = pose.angle, self._join_at(rest, beyond > 1e-9)
        if beyond > 1e-9:
            self._join.slide(beyond)
        self._renumbered = np.empty(len(self.mesh.points), int)
        self._renumbered[self._stator_turns[0]] = self._stator_turns[-slots]
        self._renumbered[self._rotor_turns[0]] = self._rotor_turns[poles]

        back = cmath.exp(-2j * math.pi * slots / len(self._stator_turns))
        moved = self._gap_points + self._gap_follows * (back * pose.offset)
        assembly.reshape(self.elements, self._reference, self._gap, moved)
        self._motions = np.multiply.outer([back, 1j * back], self._gap_follows / self._ring_follows)
        self._ring_centre = (self._ring_follows - 1) * pose.offset  # from the rotor's
        if len(self._rotor_gap):
            nodes, unturned = (
                self.mesh.elements[self._rotor_gap],
                cmath.exp(-2j * math.pi * (rest + beyond) / ring),
            )
            moved = self.mesh.points[nodes] + self._follows[nodes] * (unturned * back * pose.offset)
            assembly.reshape(self.elements, self._reference, self._rotor_gap, moved)

    def positions(self, pose: RotorPose) -> np.ndarray:
        """Where the nodes are in a pose."""
        return self.mesh.points * np.exp(1j * pose.angle * self.mesh.on_rotor) + self._follows * pose.offset

    def solve(self, load: np.ndarray, start: np.ndarray | None, tolerance: float, fresh: float) -> np.ndarray:
        """Solve curl(H(curl A)) = J for the vector potential A in the present pose.

        Parameters
        ----------
        load
            (nodes,) A: the currents and the magnets' coercivity, integrated against each shape function.
        start
            (nodes,) Wb/m, a nearby potential. Without one, nothing solved before has any effect.
        tolerance, fresh
            Newton's last step, and how far from the solution its last tangent may lie; see `minimise`.
        """
        join = self._join
        first = np.zeros(len(join.unknowns)) if start is None else self._renumber(start)[join.unknowns]
        factorised = start is not None and self._factorised_at == self._angle
        self._potential = join.expand @ minimise(
            self, first, join.gather @ self._renumber(load), tolerance, factorised, fresh
        )
        pull = assembly.virtual_work(self.elements, self._potential, self._gap, self._motions)
        x, y = (np.bincount(self._gap_nodes, each.ravel(), len(self._potential)) for each in pull)
        torque = self._torque_gradient() + self._ring_centre.real * y - self._ring_centre.imag * x
        self._force_gradients = np.vstack([torque, x, y])
        return self._potential[self._renumbered]

    def _torque_gradient(self) -> np.ndarray:
        """Torque is Maxwell's stress on the sliding circle, with the tangential field taken from the nodes'
        reactions. Its mean is the one that the flux linkages imply, so power balances on any mesh."""
        gap = assembly.Elements(*(array[self._gap] for array in self.elements))
        reaction = assembly.internal_load(gap, self.curve, self._potential)
        return reaction @ self._along_ring + assembly.internal_load(
            gap, self.curve, self._along_ring @ self._potential
        )

    def forces(self) -> np.ndarray:
        """Torque about the rotor's centre, then the force on it in x and y, for the last solution."""
        return self._force_gradients @ self._potential / 2

    @cached_property
    def _teeth(self) -> Teeth:
        return Teeth(self.mesh, self._follows / self._ring_follows)

    def flux_density(self) -> np.ndarray:
        """(elements, 3) in T, at the quadrature points."""
        nodes, gradients, _, _ = self.elements
        density = np.linalg.norm(np.einsum("eqxi,ei->eqx", gradients, self._potential[nodes]), axis=2)
        where = {key: element for element, key in enumerate(map(tuple, nodes[:, :3].tolist()))}
        return density[[where[key] for key in map(tuple, self._renumbered[nodes[:, :3]].tolist())]]

    def slopes(self, loads: sparse.csr_array, ports: int, tooth_loads: bool) -> np.ndarray:
        """(rows, 1 + loads) for the last solution: each row's value per metre, and its slope with each load.

        The rows are what the first `ports` loads link, any tooth loads, and the `forces`. The tangent is
        symmetric, so without tooth loads one back-substitution for each row is enough. No load may
        touch the stator's side of the sliding circle.
        """
        join, count = self._join, loads.shape[0] if tooth_loads else ports
        nodes, end = self._renumbered[loads.indices], loads.indptr[count]
        on_unknowns = sparse.csr_array(
            (loads.data, join.unknown_of[nodes], loads.indptr), (loads.shape[0], len(join.unknowns))
        )
        vectors = np.zeros((len(join.unknowns), count + 3))
        column = np.repeat(np.arange(count), np.diff(loads.indptr[: count + 1]))
        vectors[on_unknowns.indices[:end], column] = loads.data[:end]
        vectors[:, count:] = join.gather @ self._force_gradients.T
        cholesky.solve_columns(join.factor, vectors)
        slopes = (on_unknowns @ vectors).T
        linked = np.column_stack([(on_unknowns @ self._potential[join.unknowns])[:ports], slopes[:ports]])
        forces = np.column_stack([self.forces(), slopes[count:]])
        if not tooth_loads:
            return np.vstack([linked, forces])
        on_teeth = self._teeth.table(self.elements, self._potential, join.expand, vectors)[..., : 1 + count]
        on_teeth = np.roll(on_teeth, self._slots_turned, axis=1).reshape(-1, 1 + count)
        return np.vstack([linked, on_teeth, forces])

    def _renumber(self, vector: np.ndarray) -> np.ndarray:
        renumbered = np.empty_like(vector)
        renumbered[self._renumbered] = vector
        return renumbered

    def residual(self, unknowns: np.ndarray) -> np.ndarray:
        return self._join.gather @ assembly.internal_load(
            self.elements, self.curve, self._join.expand @ unknowns
        )

    def factorise(self, unknowns: np.ndarray) -> None:
        potential = self._join.expand @ unknowns
        self._join.factorise(
            assembly.tangent(self.elements, self.curve, potential, self.places, self.pairs.shape[1])
        )
        self._factorised_at = self._angle

    def back_substitute(self, load: np.ndarray) -> np.ndarray:
        return cholesky.solve(self._join.factor, load)
