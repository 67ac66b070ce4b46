"""The default back end: a machine on the scikit-fem mesh, solved by `FieldSolver`."""

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from faultflux.fem.field.material import fit_curve, stacked_table
from faultflux.fem.field.mesh import build_mesh
from faultflux.fem.field.model import TORQUE_AND_FORCE, FieldPoint, FieldSolution, Sources, rotation
from faultflux.fem.field.solver import FieldSolver, RotorPose
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.units import MM, MU_0

# In the energy norm, relative to the solution: Newton's last step (the error left is far smaller), and
# how far from the solution the tangent may have been taken.
FOR_VALUES, FOR_SLOPES, FOR_ROUGH_SLOPES = (1e-8, math.inf), (1e-5, 5e-4), (3e-5, 3e-2)


class FieldPicture(NamedTuple):
    """A solved mesh, for drawing."""

    points: np.ndarray  # (nodes,) complex, m
    elements: np.ndarray  # (elements, 6)
    material: np.ndarray  # (elements,)
    potential: np.ndarray  # (nodes,) Wb/m
    flux_density: np.ndarray  # (elements, 3) T, near each corner


class SkfemModel:
    """A `FieldModel` on second-order triangles. `mesh_size` scales every element: 0.5 halves them."""

    def __init__(self, machine: Machine, mesh_size: float) -> None:
        self.mesh = build_mesh(draw(machine), mesh_size)
        self.solver = FieldSolver(self.mesh, fit_curve(*stacked_table(machine)), machine.magnet.permeability)
        self._length = machine.stack_length * MM
        self._first_slot = first_slot = lay_out(machine).first_slot
        self._to_machine = np.eye(3)
        self._to_machine[1:, 1:] = rotation(first_slot)
        self._sides = self.mesh.coil_side_loads()
        self._strips = self.mesh.strip_loads() * (
            machine.magnet.remanence / machine.magnet.permeability / MU_0
        )
        self._loads = sparse.vstack([self._sides, self._strips]).T.tocsr()
        self._source_loads = lru_cache(maxsize=4)(self._loads_of)

    def pose(self, point: FieldPoint) -> RotorPose:
        offset = point.offset * self.mesh.drawing.gap * cmath.exp(-1j * self._first_slot)
        return RotorPose(point.angle - self._first_slot, offset)

    def solve(self, point: FieldPoint, start: np.ndarray | None = None) -> FieldSolution:
        potential = self._potential(point, start, FOR_VALUES)
        forces = self._to_machine @ self.solver.forces()
        return FieldSolution(self._sides @ potential * self._length, forces * self._length, potential)

    def linearise(
        self, point: FieldPoint, sources: Sources, start: np.ndarray | None = None, rough: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        potential = self._potential(point, start, FOR_ROUGH_SLOPES if rough else FOR_SLOPES)
        table = self.solver.slopes(self._source_loads(sources), len(sources.ports), bool(sources.tooth_loads))
        table[TORQUE_AND_FORCE] = self._to_machine @ table[TORQUE_AND_FORCE]
        return table * self._length, potential

    def _potential(
        self, point: FieldPoint, start: np.ndarray | None, within: tuple[float, float]
    ) -> np.ndarray:
        self.solver.place(self.pose(point))
        return self.solver.solve(self._loads @ np.append(point.ampere_turns, point.strengths), start, *within)

    def picture(self, point: FieldPoint) -> FieldPicture:
        potential = self.solve(point).potential
        points = self.solver.positions(self.pose(point)) * cmath.exp(1j * self._first_slot)
        return FieldPicture(
            points, self.mesh.elements, self.mesh.material, potential, self.solver.flux_density()
        )

    def _loads_of(self, sources: Sources) -> sparse.csr_array:
        ports, pieces = sparse.csr_array(sources.ports), sparse.csr_array(sources.pieces)
        return sparse.vstack([ports @ self._sides, pieces @ self._strips], format="csr")
