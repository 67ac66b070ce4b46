"""The magnetic force on each stator tooth, by virtual work.

Tooth k follows slot k. Its three loads are the radial force (outward), the tangential force and the moment
(both anticlockwise), at the middle of its face. The teeth's motions add up to one of the whole stator, so
their forces add up to exactly the opposite of the rotor's.
"""

import math

import numpy as np
from scipy import sparse

from faultflux.fem.field import assembly
from faultflux.fem.field.mesh import Mesh
from faultflux.fem.machines.drawing import SAME_POINT, Material

LOADS = 3  # on a tooth


def tooth_axes(slots: int) -> np.ndarray:
    """Unit vectors, with slot 0 on +x."""
    return np.exp(2j * math.pi * (np.arange(slots) + 0.5) / slots)


def rigid_motions(points: np.ndarray, axis: np.ndarray, bore_radius: float) -> np.ndarray:
    """(3, ...) complex: how points move with a tooth, for a unit of the motion that each load works on."""
    return np.array(np.broadcast_arrays(axis, 1j * axis, 1j * (points - bore_radius * axis)))


def face_nodes(mesh: Mesh) -> np.ndarray:
    """(teeth, nodes of a face)."""
    steel = np.unique(mesh.elements[mesh.material == Material.STEEL])
    on_bore = steel[abs(abs(mesh.points[steel]) - mesh.drawing.bore_radius) < SAME_POINT]
    around = np.argsort((np.angle(mesh.points[on_bore]) + 1e-9) % (2 * math.pi))
    return on_bore[around].reshape(mesh.drawing.stator.count, -1)


def _half_opening(mesh: Mesh) -> float:
    """m, of a slot's mouth where it is narrowest. That of a closed slot is next to nothing."""
    steel, copper = (
        mesh.elements[mesh.material == each].ravel() for each in (Material.STEEL, Material.COPPER)
    )
    depth = abs(abs(mesh.points) - mesh.drawing.bore_radius)
    tips = mesh.points[steel[~mesh.on_rotor[steel] & (depth[steel] < depth[copper].min() + SAME_POINT)]]
    return max(float(abs(tips[tips.real > abs(tips).min() / 2].imag).min()), SAME_POINT)


class Teeth:
    """The air and copper round each tooth, which deform as it moves."""

    def __init__(self, mesh: Mesh, follows_rotor: np.ndarray) -> None:
        slots = mesh.drawing.stator.count
        around = np.flatnonzero((mesh.material != Material.STEEL) & ~mesh.on_rotor[mesh.elements[:, 0]])
        points, axes = mesh.points[mesh.elements[around]], tooth_axes(slots)
        slot = np.round(np.angle(points.mean(axis=1)) * slots / (2 * math.pi)).astype(int) % slots
        across = (points * np.exp(-2j * math.pi * slot / slots)[:, None]).imag
        half_opening = _half_opening(mesh)
        ahead = np.clip(0.5 + across / half_opening / 2, 0, 1)  # the share that goes with the next tooth
        shares = np.vstack([ahead, 1 - ahead]) * np.tile(1 - follows_rotor[mesh.elements[around]], (2, 1))
        tooth = np.append(slot, (slot - 1) % slots)
        moved = np.flatnonzero(shares.max(axis=1) > 1e-9)
        moved = moved[np.argsort(tooth[moved], kind="stable")]
        self._elements, tooth = np.tile(around, 2)[moved], tooth[moved]
        nodes = mesh.elements[self._elements]
        motions = rigid_motions(mesh.points[nodes], axes[tooth, None], mesh.drawing.bore_radius)
        self._motions = np.ascontiguousarray(motions * shares[moved])
        starts = np.append(0, np.cumsum(np.tile(6 * np.bincount(tooth), LOADS)))
        self._gradients = sparse.csr_array(
            (np.zeros(starts[-1]), np.tile(nodes.ravel(), LOADS), starts), (LOADS * slots, len(mesh.points))
        )

    def table(
        self,
        elements: assembly.Elements,
        potential: np.ndarray,
        expand: sparse.csr_array,
        changes: np.ndarray,
    ) -> np.ndarray:
        """(3, teeth, 1 + changes): the loads per metre, and their slopes with each column of the potential's
        changes, which are `expand @ changes`."""
        gradients = self._gradients
        gradients.data = assembly.virtual_work(elements, potential, self._elements, self._motions).ravel()
        table = np.column_stack([gradients @ potential / 2, gradients @ expand @ changes])
        return table.reshape(LOADS, -1, table.shape[1])
