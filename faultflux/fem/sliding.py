"""The join of rotor and stator along the sliding circle, and the matrix that it leaves to factorise.

Nodes on the gap's side of the circle are no unknowns: they take the rotor's potential where they lie, from
its quadratic shape functions. So the solution is continuous in the angle, and no element is distorted.
"""

import numpy as np
from scipy import sparse

from faultflux.fem import cholesky
from faultflux.fem.assembly import UPPER, compiled
from faultflux.fem.drawing import SAME_POINT
from faultflux.fem.mesh import Mesh


def matrix_entries(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The node pairs (2, entries) of the upper triangle, and each element's 21 places among them."""
    nodes = len(mesh.points)
    pairs = np.sort([mesh.elements[:, UPPER[0]], mesh.elements[:, UPPER[1]]], axis=0).astype(np.int64)
    keys, places = np.unique(pairs[0] * nodes + pairs[1], return_inverse=True)
    return np.array(np.divmod(keys, nodes)), places.reshape(-1, 21).astype(np.uint32)


class Join:
    """Serves while the rotor has turned by `turn` ring nodes, exactly or (`between`) by less than one more.

    `expand` takes the unknowns to the nodes, and `gather` takes the nodes' loads to the unknowns.
    """

    def __init__(self, mesh: Mesh, pairs: np.ndarray, turn: int, between: bool) -> None:
        free, terms = _terms(mesh, turn, between)
        entry, a, b = _products(terms, pairs)
        row, column = terms.indices[a].astype(np.int64), terms.indices[b].astype(np.int64)
        keys, target = np.unique(column * len(free) + row, return_inverse=True)
        self.factor, number, places = cholesky.analyse(keys % len(free), keys // len(free), len(free))
        self.unknowns = free[np.argsort(number)]
        self.expand = sparse.csr_array((np.ones(terms.nnz), number[terms.indices], terms.indptr), terms.shape)
        self.gather = self.expand.T  # shares its weights
        self._weight_of = terms.data
        self._weights = np.ones(8)
        self._sums = np.column_stack([places[target], entry, terms.data[a], terms.data[b]]).astype(np.uint32)

    def slide(self, beyond: float) -> None:
        """Set the weights for a further turn of this share of the nodes' spacing."""
        x = np.array([1 - beyond, 2 - beyond]) / 2  # along the rotor's segment
        self._weights[2:] = np.column_stack([(1 - x) * (1 - 2 * x), 4 * x * (1 - x), x * (2 * x - 1)]).ravel()
        self.expand.data[:] = self._weights[self._weight_of]

    def factorise(self, entries: np.ndarray) -> None:
        """Factorise the matrix that has these entries between nodes."""
        _reduce(entries, self._sums, self._weights, self.factor.values)
        cholesky.factorise(self.factor)


def _terms(mesh: Mesh, turn: int, between: bool) -> tuple[np.ndarray, sparse.csr_array]:
    """The free nodes, and each node as a sum of them. A value names the term's weight: 1 is unity."""
    ring = len(mesh.rotor_ring)
    is_free = abs(mesh.points) < mesh.drawing.outer_radius - SAME_POINT
    is_free[mesh.stator_ring] = False
    free = np.flatnonzero(is_free)
    under = np.arange(ring) - turn - between  # the rotor's ring node at or just behind each gap node
    spread = np.arange(3)[:, None] if between else under[None] % 2
    masters = mesh.rotor_ring[(under - under % 2 + spread) % ring]
    weight = 2 + 3 * (under % 2) + spread if between else np.ones_like(masters)
    where = (
        np.append(free, np.tile(mesh.stator_ring, len(masters))),
        np.searchsorted(free, np.append(free, masters)),
    )
    return free, sparse.csr_array((np.append(np.ones_like(free), weight), where), (len(is_free), len(free)))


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
