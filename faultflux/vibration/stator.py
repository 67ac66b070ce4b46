"""A machine's stator as an elastic body, loaded at its teeth's faces and read at the back of its yoke."""

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from faultflux.fem.field.mesh import Mesh, build_mesh
from faultflux.fem.field.teeth import face_nodes, rigid_motions, tooth_axes
from faultflux.fem.machines.drawing import SAME_POINT, Material
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.units import MM
from faultflux.vibration.elasticity import ElasticBody, assemble

STEEL_DENSITY = 7650.0  # kg/m³
WINDING_DENSITY = 0.4 * 8960  # kg/m³ of slot: copper at a usual fill


class ElasticStator(NamedTuple):
    body: ElasticBody
    points: np.ndarray  # (nodes,) complex, m, in the machine's axes
    tooth_loads: np.ndarray  # (3 × teeth, unknowns): the nodes' share of each
    mass: float  # kg
    inertia: float  # kg·m², about the shaft


def build_stator(machine: Machine, modulus: float, mesh_size: float = 1.0) -> ElasticStator:
    """On the field's mesh, with Young's modulus in Pa. The winding adds only its mass, to the teeth."""
    mesh, length = build_mesh(draw(machine), mesh_size), machine.stack_length * MM
    steel = np.flatnonzero((mesh.material == Material.STEEL) & ~mesh.on_rotor[mesh.elements[:, 0]])
    body = assemble(mesh.basis.mesh, steel, modulus * machine.stacking_factor, _density(machine, mesh, steel))
    nodes = np.unique(mesh.elements[steel])
    turn = np.exp(1j * lay_out(machine).first_slot)
    points, slots = mesh.points[nodes], machine.stator.slots
    loads = np.zeros((3, slots, len(nodes), 2))
    for tooth, (face, axis) in enumerate(zip(np.searchsorted(nodes, face_nodes(mesh)), tooth_axes(slots))):
        motions = rigid_motions(points[face], axis, mesh.drawing.bore_radius)
        loads[:, tooth, face] = np.linalg.pinv(motions.view(float).T).reshape(3, -1, 2)
    mass, _, inertia = np.diag(body.rigid.T @ (body.mass @ body.rigid)) * length
    return ElasticStator(body, points * turn, loads.reshape(3 * slots, -1), mass, inertia)


def _density(machine: Machine, mesh: Mesh, steel: np.ndarray) -> np.ndarray:
    areas, copper = mesh.basis.dx.sum(axis=1), mesh.material == Material.COPPER
    radii, bore = abs(mesh.points[mesh.elements]), mesh.drawing.bore_radius
    in_teeth = abs(radii[steel].mean(axis=1) - bore) < abs(radii[copper] - bore).max()
    winding = WINDING_DENSITY * areas[copper].sum() / areas[steel][in_teeth].sum()
    return STEEL_DENSITY * machine.stacking_factor + winding * in_teeth


def surface_readings(
    machine: Machine, stator: ElasticStator, places: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    """(sensors, unknowns): the motion along `axes` at `places`, both complex and in the machine's axes."""
    surface = np.flatnonzero(abs(abs(stator.points) - draw(machine).stator_back) < SAME_POINT)
    surface = surface[np.argsort(np.angle(stator.points[surface]))]
    angles = np.angle(stator.points[surface])
    spline = CubicSpline(
        np.append(angles, angles[0] + 2 * math.pi),
        np.eye(len(surface))[np.r_[: len(surface), 0]],
        bc_type="periodic",
    )
    readings = np.zeros((len(places), len(stator.points)), complex)
    in_mesh = axes * np.exp(-1j * lay_out(machine).first_slot)
    readings[:, surface] = spline(np.angle(places)) * in_mesh[:, None]
    return readings.view(float)
