"""The exactly symmetric 360° mesh: two sectors, turned, and mirrored if they are halves.

The stator and the rotor are separate pieces, each in its own frame, with slot 0 and pole 0
centred on +x. They slide on each other along a circle in the gap, where both have the same equal segments.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import skfem
from scipy import sparse
from scipy.spatial import KDTree

from faultflux.errors import InputError
from faultflux.fem.field.triangulate import merge_points, sliding_segments, triangulate
from faultflux.fem.machines.drawing import SAME_POINT, Drawing, Material, Sector, as_columns

MOST_NODES = 1_000_000


@dataclass(frozen=True, eq=False)
class Mesh:
    drawing: Drawing
    basis: skfem.CellBasis  # second order, with curved edges
    points: np.ndarray  # (nodes,) complex, m
    on_rotor: np.ndarray  # (nodes,) bool
    material: np.ndarray  # (elements,)
    source: np.ndarray  # (elements,) the coil side of copper, the strip of a magnet
    magnetisation: np.ndarray  # (elements,) complex unit vector, or 0
    radial: np.ndarray  # (elements,) whether that turns with the angle
    stator_ring: np.ndarray  # nodes of the sliding circle, anticlockwise from +x
    rotor_ring: np.ndarray

    @property
    def elements(self) -> np.ndarray:
        """(elements, 6) node numbers."""
        return self.basis.element_dofs.T

    @property
    def segments(self) -> int:
        return len(self.stator_ring) // 2

    def turned(self, rotor: bool) -> np.ndarray:
        """(pitches, nodes of that part): the node on which each one lands after so many pitches."""
        count = (self.drawing.rotor if rotor else self.drawing.stator).count
        nodes = np.flatnonzero(self.on_rotor == rotor)
        points = self.points[nodes]
        step = KDTree(as_columns(points)).query(as_columns(points * np.exp(2j * math.pi / count)))[1]
        landing = [np.arange(len(nodes))]
        for _ in range(count - 1):
            landing.append(step[landing[-1]])
        return nodes[np.array(landing)]

    def coil_side_loads(self) -> sparse.csr_array:
        """(coil sides, nodes): the load of one ampere-turn, which also takes a side's mean potential."""
        loads = self._by_source(
            skfem.LinearForm(lambda v, _: v), Material.COPPER, 2 * self.drawing.stator.count
        )
        return sparse.csr_array(sparse.diags_array(1 / np.maximum(loads.sum(axis=1), 1e-300)) @ loads)

    def strip_loads(self) -> sparse.csr_array:
        """(strips, nodes): the load of a coercivity of 1 A/m."""
        x, y = np.asarray(self.basis.global_coordinates())
        outward, north = np.exp(1j * np.arctan2(y, x)), self.magnetisation[:, None]
        north = np.where(self.radial[:, None], outward * np.sign((north * outward.conj()).real), north)
        form = skfem.LinearForm(lambda v, _: north.real * v.grad[1] - north.imag * v.grad[0])
        return self._by_source(form, Material.MAGNET, len(self.drawing.strips) * self.drawing.rotor.count)

    def _by_source(self, form: skfem.LinearForm, material: Material, sources: int) -> sparse.csr_array:
        chosen = self.material == material
        local = form.elemental(self.basis).tolocal()[chosen]
        where = (np.repeat(self.source[chosen], 6), self.elements[chosen].ravel())
        return sparse.csr_array((local.ravel(), where), shape=(sources, len(self.points)))


class _MeshPart(NamedTuple):
    nodes: np.ndarray  # (elements, 6) complex
    material: np.ndarray
    source: np.ndarray
    magnetisation: np.ndarray
    radial: np.ndarray


def _replicate(drawing: Drawing, sector: Sector, size: float, sources_per_pitch: int) -> _MeshPart:
    patch = triangulate(drawing, sector, size)
    halves = 1 + sector.mirrored
    if 2 * halves * len(patch.region) * sector.count > MOST_NODES:
        raise InputError(f"the mesh would pass the limit of {MOST_NODES:,} nodes; raise mesh_size")
    regions = [sector.regions[index] for index in patch.region]
    north = np.array([region.magnetisation for region in regions])
    pitch = np.arange(sector.count)
    turn = np.exp(2j * math.pi * pitch / sector.count)
    number = np.array([region.number for region in regions]).T[:halves].ravel()
    return _MeshPart(
        np.multiply.outer(turn, np.vstack([patch.nodes, patch.nodes.conj()][:halves])).reshape(-1, 6),
        np.tile([region.material for region in regions], halves * sector.count),
        np.add.outer(sources_per_pitch * pitch, number).ravel() % (sources_per_pitch * sector.count),
        np.outer(turn * (-1.0) ** pitch, [north, north.conj()][:halves]).ravel(),
        np.tile([region.radial for region in regions], halves * sector.count),
    )


def build_mesh(drawing: Drawing, size: float = 1.0) -> Mesh:
    """Mesh the whole cross-section. `size` scales every element: 0.5 halves them."""
    stator = _replicate(drawing, drawing.stator, size, 2)
    rotor = _replicate(drawing, drawing.rotor, size, len(drawing.strips))
    stator_points, stator_corners = merge_points(stator.nodes[:, :3])
    rotor_points, rotor_corners = merge_points(rotor.nodes[:, :3])
    corners = np.vstack([stator_corners, rotor_corners + len(stator_points)])
    vertices = as_columns(np.append(stator_points, rotor_points))
    curved = skfem.MeshTri2.from_mesh(skfem.MeshTri(vertices.T.copy(), corners.T.copy(), sort_t=False))
    elements = curved.dofs.element_dofs.T
    both = _MeshPart(*(np.concatenate(pair) for pair in zip(stator, rotor)))
    points = np.empty(elements.max() + 1, complex)
    points[elements] = both.nodes
    on_rotor = np.zeros(len(points), bool)
    on_rotor[elements[len(stator_corners) :]] = True

    def ring(part: np.ndarray) -> np.ndarray:
        nodes = np.flatnonzero(part & (abs(abs(points) - drawing.sliding_radius) < SAME_POINT))
        count = 2 * sliding_segments(drawing, size)
        return nodes[np.argsort(np.round(np.angle(points[nodes]) * count / (2 * math.pi)) % count)]

    basis = skfem.Basis(
        replace(curved, doflocs=as_columns(points).T.copy()), skfem.ElementTriP2(), intorder=2
    )
    return Mesh(drawing, basis, points, on_rotor, *both[1:], ring(~on_rotor), ring(on_rotor))
