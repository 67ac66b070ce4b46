"""A free elastic body in plane stress, reduced to the few modes that some sensors see in a band."""

from typing import NamedTuple

import numpy as np
import skfem
from scipy import linalg, sparse
from scipy.sparse.linalg import splu
from skfem.helpers import dot
from skfem.models.elasticity import linear_elasticity, plane_stress

POISSON = 0.3
TOLERANCE = 0.005  # of the response at any frequency, by which the last modes changed it
UNFELT = 0.01  # of the response at any frequency, in the patterns of load that are left out
CHECKED_FREQUENCIES = 200
MOST_MODES = 200


class ElasticBody(NamedTuple):
    """Per metre of thickness. Node n moves by unknown 2n in x and 2n + 1 in y."""

    stiffness: sparse.csc_array
    mass: sparse.csc_array
    rigid: np.ndarray  # (unknowns, 3): a unit of motion in x, in y, and of turn about the origin


class ElasticModes(NamedTuple):
    frequencies: np.ndarray  # (modes,) Hz
    shapes: np.ndarray  # (unknowns, modes), each of unit mass
    response: np.ndarray  # (even frequencies over the band, loads, sensors) complex


def assemble(mesh: skfem.Mesh, elements: np.ndarray, modulus: float, density: np.ndarray) -> ElasticBody:
    """These elements of a second-order mesh, with Young's modulus in Pa and each one's density in kg/m³.

    The body keeps only their nodes, in rising order.
    """
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()), elements=elements, intorder=4)
    stiffness = linear_elasticity(*plane_stress(modulus, POISSON)).assemble(basis)
    mass = skfem.BilinearForm(lambda u, v, _: density[:, None] * dot(u, v)).assemble(basis)
    kept = np.unique(basis.element_dofs)
    points = [1, 1j] @ basis.doflocs[:, kept[::2]]
    rigid = np.array([1 + 0 * points, 1j + 0 * points, 1j * points]).view(float).T
    return ElasticBody(
        sparse.csc_array(stiffness[kept][:, kept]), sparse.csc_array(mass[kept][:, kept]), rigid
    )


def elastic_modes(
    body: ElasticBody, sensors: np.ndarray, loads: np.ndarray, highest: float, damping: float
) -> ElasticModes:
    """Enough modes for the response of `sensors` to `loads`, both (count, unknowns), up to `highest` Hz.

    They are Ritz vectors of a block Lanczos series that starts from the sensors (Wilson, Yuan and Dickens,
    1982). The lower ones are the body's own; a few more stand for all that are higher, or that hardly show.
    """
    stiffness, mass, rigid = body
    shift = 1e-9 * stiffness.trace() / mass.trace()  # far below the first mode; it makes the matrix regular
    solve = splu(sparse.csc_array(stiffness + shift * mass)).solve
    omega = 2 * np.pi * highest * np.linspace(0, 1, CHECKED_FREQUENCIES)[:, None]
    found, forces = _orthonormal(rigid, mass), linalg.orth(sensors.T)
    forces -= mass @ (found @ (found.T @ forces))  # what the body's inertia leaves of them
    modes = ElasticModes(np.empty(0), found[:, :0], np.zeros((len(omega), len(loads), len(sensors))))
    while forces.size and len(modes.frequencies) < MOST_MODES:
        bent = solve(forces)
        for _ in range(2):
            bent = _orthonormal(bent - found @ (found.T @ (mass @ bent)), mass)
        forces, found = mass @ bent, np.hstack([found, bent])
        elastic = found[:, rigid.shape[1] :]
        values, mixed = np.linalg.eigh(elastic.T @ (stiffness @ elastic))
        natural, shapes = np.sqrt(values), elastic @ mixed
        gain = 1 / (values - omega**2 + 2j * damping * natural * omega)
        response = loads @ shapes @ (gain[:, :, None] * (sensors @ shapes).T)
        change = np.linalg.norm(response - modes.response, axis=1)
        modes = ElasticModes(natural / (2 * np.pi), shapes, response)
        if (change <= TOLERANCE * np.linalg.norm(response, axis=1)).all():
            break
    return modes


def load_patterns(modes: ElasticModes) -> np.ndarray:
    """(patterns, loads), orthonormal: the few combinations of the loads that any sensor feels in the band."""
    responses = modes.response.mT.reshape(-1, modes.response.shape[1])
    responses = responses / np.maximum(np.linalg.norm(responses, axis=1, keepdims=True), 1e-300)
    patterns = np.linalg.svd(np.vstack([responses.real, responses.imag]), full_matrices=False)[2]
    from_here_on = np.cumsum(abs(responses @ patterns[::-1].T) ** 2, axis=1)[:, ::-1]
    return patterns[from_here_on.max(axis=0) > UNFELT**2]


def _orthonormal(vectors: np.ndarray, mass: sparse.csc_array) -> np.ndarray:
    """With unit mass, and without those that the others nearly make up."""
    sizes, mixed = np.linalg.eigh(vectors.T @ (mass @ vectors))
    kept = sizes > 1e-12 * sizes[-1]
    return vectors @ (mixed[:, kept] / np.sqrt(sizes[kept]))
