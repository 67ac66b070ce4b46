"""Repeated Cholesky factorisation of one sparsity pattern.

qdldl orders the unknowns and finds the factor's pattern, once. The numbers are then redone here by
supernodes (runs of columns with the same rows) with every destination known ahead, which is several
times faster than its own refactorisation. Indices are unsigned, so that numba checks none for a sign.
"""

from typing import Any, NamedTuple

import numpy as np
import qdldl
from numba import njit
from scipy import sparse

from faultflux.fem.field.assembly import compiled

index: Any = np.uint64
ONE = index(1)


class Factor(NamedTuple):
    """A lower triangle by columns. Each starts with the reciprocal of its diagonal entry."""

    starts: np.ndarray  # (columns + 1,)
    rows: np.ndarray
    values: np.ndarray
    supernodes: np.ndarray  # the first column of each, and the number of columns
    destinations: np.ndarray  # of each supernode's updates to later columns, in the order they are made


def analyse(row: np.ndarray, column: np.ndarray, size: int) -> tuple[Factor, np.ndarray, np.ndarray]:
    """An empty factor for these entries of an upper triangle, the new number of each unknown, and the place
    of each entry in the factor's values."""
    dominant = sparse.csc_matrix((np.where(row == column, float(size), -1.0), (row, column)))
    lower, _, order = qdldl.Solver(dominant, upper=True).factors()
    starts = lower.indptr + np.arange(size + 1)
    rows = np.insert(lower.indices, lower.indptr[:-1], np.arange(size))
    counts = np.diff(starts)
    continues = (counts[:-1] == counts[1:] + 1) & (rows[starts[:-2] + 1] == np.arange(1, size))
    supernodes = np.flatnonzero(np.r_[True, ~continues, True])
    below = counts[supernodes[1:] - 1] - 1
    destinations = np.empty((below * (below + 1) // 2).sum(), np.uint32)
    factor = Factor(
        starts.astype(np.uint64),
        rows.astype(np.uint32),
        np.zeros(len(rows)),
        supernodes.astype(np.uint64),
        destinations,
    )
    _find_destinations(factor)
    number = np.argsort(order)
    low, high = np.minimum(number[row], number[column]), np.maximum(number[row], number[column])
    return (
        factor,
        number,
        np.searchsorted(np.repeat(np.arange(size) * size, counts) + rows, low * size + high),
    )


@compiled
def _find_destinations(factor: Factor) -> None:
    starts, rows, _, supernodes, destinations = factor
    made = 0
    for end in supernodes[1:]:
        for source in range(starts[end - ONE] + ONE, starts[end]):
            place = starts[rows[source]]
            for entry in range(source, starts[end]):
                while rows[place] != rows[entry]:
                    place += ONE
                destinations[made] = place
                made += 1


@compiled
def factorise(factor: Factor) -> None:
    """Replace the matrix in `values` by its factor."""
    starts, _, values, supernodes, destinations = factor
    update = np.empty(len(starts))
    made = index(0)
    for node in range(len(supernodes) - 1):
        first, end = supernodes[node], supernodes[node + 1]
        for column in range(first, end):
            top, length = starts[column], starts[column + ONE] - starts[column]
            if column > first:
                _combine(starts, values, first, column, length, update)
                for i in range(length):
                    values[top + i] -= update[i]
            values[top] = scale = 1 / np.sqrt(values[top])
            for i in range(ONE, length):
                values[top + i] *= scale
        for done in range(ONE, starts[end] - starts[end - ONE]):
            length = starts[end] - starts[end - ONE] - done
            if end - first == ONE:
                top = starts[end] - length
                head = values[top]
                for i in range(length):
                    values[destinations[made + i]] -= head * values[top + i]
            else:
                _combine(starts, values, first, end, length, update)
                for i in range(length):
                    values[destinations[made + i]] -= update[i]
            made += length


@njit(inline="always")
def _combine(
    starts: np.ndarray, values: np.ndarray, first: int, end: int, length: int, update: np.ndarray
) -> None:
    """Sum the last `length` entries of some columns, each times the first of those entries."""
    for i in range(length):
        update[i] = 0.0
    while first + index(4) <= end:
        a, b = starts[first + ONE] - length, starts[first + index(2)] - length
        c, d = starts[first + index(3)] - length, starts[first + index(4)] - length
        x, y, z, w = values[a], values[b], values[c], values[d]
        for i in range(length):
            update[i] += x * values[a + i] + y * values[b + i] + z * values[c + i] + w * values[d + i]
        first += index(4)
    for column in range(first, end):
        a = starts[column + ONE] - length
        x = values[a]
        for i in range(length):
            update[i] += x * values[a + i]


@compiled
def solve(factor: Factor, load: np.ndarray) -> np.ndarray:
    starts, rows, values, _, _ = factor
    x = load.copy()
    for column in range(index(len(x))):
        x[column] = known = x[column] * values[starts[column]]
        for entry in range(starts[column] + ONE, starts[column + ONE]):
            x[rows[entry]] -= values[entry] * known
    for back in range(index(len(x))):
        column = index(len(x)) - ONE - back
        total = x[column]
        for entry in range(starts[column] + ONE, starts[column + ONE]):
            total -= values[entry] * x[rows[entry]]
        x[column] = total * values[starts[column]]
    return x


@compiled
def solve_columns(factor: Factor, x: np.ndarray) -> None:
    """Solve for every column of `x` in place, with one pass over the factor."""
    starts, rows, values, _, _ = factor
    size, width = index(len(x)), index(x.shape[1])
    known = np.empty(x.shape[1])
    for column in range(size):
        for k in range(width):
            x[column, k] = known[k] = x[column, k] * values[starts[column]]
        for entry in range(starts[column] + ONE, starts[column + ONE]):
            row, value = rows[entry], values[entry]
            for k in range(width):
                x[row, k] -= value * known[k]
    for back in range(size):
        column = size - ONE - back
        for k in range(width):
            known[k] = x[column, k]
        for entry in range(starts[column] + ONE, starts[column + ONE]):
            row, value = rows[entry], values[entry]
            for k in range(width):
                known[k] -= value * x[row, k]
        for k in range(width):
            x[column, k] = known[k] * values[starts[column]]
