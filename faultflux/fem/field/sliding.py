"""The join of rotor and stator along the sliding circle, and the matrix that it leaves to factorise.

Nodes on the gap's side of the circle are no unknowns: they take the rotor's potential, projected on each of
their segments (the dual mortar method; Wohlmuth, 2000). So the solution is smooth in the angle, and no
element is distorted.
"""

import numpy as np
from numpy.polynomial import polynomial
from scipy import sparse

from faultflux.fem.field import cholesky
from faultflux.fem.field.assembly import UPPER, compiled
from faultflux.fem.field.mesh import Mesh
from faultflux.fem.machines.drawing import SAME_POINT

_GAUSS_POINTS, _GAUSS_WEIGHTS = 0.5 + np.array([-1, 0, 1]) * 0.15**0.5, np.array([5, 8, 5]) / 18
_INVERSE_MASS = np.linalg.inv(np.array([[4, 2, -1], [2, 16, 2], [-1, 2, 4]]) / 30)


def matrix_entries(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The node pairs (2, entries) of the upper triangle, and each element's 21 places among them."""
    nodes = len(mesh.points)
    pairs = np.sort([mesh.elements[:, UPPER[0]], mesh.elements[:, UPPER[1]]], axis=0).astype(np.int64)
    keys, places = np.unique(pairs[0] * nodes + pairs[1], return_inverse=True)
    return np.array(np.divmod(keys, nodes)), places.reshape(-1, 21).astype(np.uint32)


class SlidingJoint:
    """Serves while the rotor has turned by `turn` segments, exactly or (`between`) by less than one more.

    `expand` takes the unknowns to the nodes, and `gather` takes the nodes' loads to the unknowns.
    """

    def __init__(self, mesh: Mesh, pairs: np.ndarray, turn: int, between: bool) -> None:
        free, terms = _terms(mesh, turn, between)
        entry, a, b = _products(terms, pairs)
        row, column = terms.indices[a].astype(np.int64), terms.indices[b].astype(np.int64)
        keys, target = np.unique(column * len(free) + row, return_inverse=True)
        self.factor, number, places = cholesky.analyse(keys % len(free), keys // len(free), len(free))
        self.unknowns = free[np.argsort(number)]
        self.unknown_of = np.zeros(len(mesh.points), np.int32)  # of each free node
        self.unknown_of[free] = number
        self.expand = sparse.csr_array((np.ones(terms.nnz), number[terms.indices], terms.indptr), terms.shape)
        self.gather = self.expand.T  # shares its weights
        self._weight_of = terms.data
        self._weights = np.ones(14)
        self._sums = np.column_stack([places[target], entry, terms.data[a], terms.data[b]]).astype(np.uint32)

    def slide(self, beyond: float) -> None:
        """Set the weights for a further turn of this share of a segment."""
        self._weights[2:] = polynomial.polyval(beyond, _MORTAR)
        self.expand.data[:] = self._weights[self._weight_of]

    def factorise(self, entries: np.ndarray) -> None:
        """Factorise the matrix that has these entries between nodes."""
        _reduce(entries, self._sums, self._weights, self.factor.values)
        cholesky.factorise(self.factor)


def _shapes(x: np.ndarray) -> np.ndarray:
    return np.array([(1 - x) * (1 - 2 * x), 4 * x * (1 - x), x * (2 * x - 1)])


def _mortar_weights(beyond: float) -> np.ndarray:
    """Those of the 7 rotor nodes under a corner node of the gap, then of the 5 under a middle node."""
    early, late = beyond * _GAUSS_POINTS, beyond + (1 - beyond) * _GAUSS_POINTS  # along the gap's segment
    overlap = np.zeros((3, 5))
    overlap[:, :3] = beyond * _GAUSS_WEIGHTS * _shapes(early) @ _shapes(early + 1 - beyond).T
    overlap[:, 2:] += (1 - beyond) * _GAUSS_WEIGHTS * _shapes(late) @ _shapes(late - beyond).T
    start, middle, end = _INVERSE_MASS @ overlap
    return np.append((np.append(end, (0, 0)) + np.append((0, 0), start)) / 2, middle)


_SAMPLED = np.linspace(0, 1, 6)  # the weights are polynomials of degree 5
_MORTAR = polynomial.polyfit(_SAMPLED, [_mortar_weights(beyond) for beyond in _SAMPLED], 5)


def _ring_pairs(mesh: Mesh, turn: int, between: bool) -> tuple[np.ndarray, np.ndarray]:
    """(segments, terms): the gap's node and the rotor's in each term, in the order of the weights."""
    own, under = (np.repeat([0, 1], [7, 5]), np.r_[-4:3, -2:3]) if between else (np.arange(2), np.arange(2))
    corners = np.arange(0, len(mesh.rotor_ring), 2)[:, None]
    return mesh.stator_ring[corners + own], mesh.rotor_ring[
        (corners + under - 2 * turn) % len(mesh.rotor_ring)
    ]


def ring_derivative(mesh: Mesh) -> sparse.csr_array:
    """(nodes, nodes): the potential's slope with the angle, on the gap's side of the circle."""
    nodes, masters = _ring_pairs(mesh, 0, between=True)
    facing = np.zeros(len(mesh.points), int)
    facing[mesh.rotor_ring] = mesh.stator_ring
    slopes = np.tile(-_MORTAR[1] * mesh.segments / (2 * np.pi), mesh.segments)
    return sparse.csr_array((slopes, (nodes.ravel(), facing[masters].ravel())), (len(facing), len(facing)))


def _terms(mesh: Mesh, turn: int, between: bool) -> tuple[np.ndarray, sparse.csr_array]:
    """The free nodes, and each node as a sum of them. A value names the term's weight: 1 is unity."""
    is_free = abs(mesh.points) < mesh.drawing.outer_radius - SAME_POINT
    is_free[mesh.stator_ring] = False
    free = np.flatnonzero(is_free)
    nodes, masters = (np.append(free, side) for side in _ring_pairs(mesh, turn, between))
    weight = np.append(np.ones_like(free), np.tile(np.arange(2, 14) if between else [1, 1], mesh.segments))
    return free, sparse.csr_array(
        (weight, (nodes, np.searchsorted(free, masters))), (len(is_free), len(free))
    )


def _products(terms: sparse.csr_array, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every entry between two nodes, with each pair of their terms that falls in the upper triangle."""
    mixed = np.flatnonzero(pairs[0] != pairs[1])
    first, second = np.hstack([pairs, pairs[::-1, mixed]])
    count = np.diff(terms.indptr)
    products = count[first] * count[second]
    pair = np.repeat(np.arange(len(first)), products)
    a, b = np.divmod(np.arange(len(pair)) - (np.cumsum(products) - products)[pair], count[second][pair])
    a, b = a + terms.indptr[first][pair], b + terms.indptr[second][pair]
    upper = terms.indices[a] <= terms.indices[b]
    return np.append(np.arange(pairs.shape[1]), mixed)[pair[upper]], a[upper], b[upper]


@compiled
def _reduce(entries: np.ndarray, sums: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    values[:] = 0.0
    for k in range(len(sums)):
        values[sums[k, 0]] += entries[sums[k, 1]] * weights[sums[k, 2]] * weights[sums[k, 3]]
