"""Compiled element loops of nonlinear magnetostatics. scikit-fem's assembly is their oracle in the tests."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from faultflux.fem.field.material import BHCurve, reluctivities
from faultflux.kernels import compiler

UPPER = np.triu_indices(6)  # the order of an element's 21 matrix entries
compiled = compiler("fem/field", fastmath={"contract", "reassoc", "arcp"})


class Elements(NamedTuple):
    nodes: np.ndarray  # (elements, 6)
    gradients: np.ndarray  # (elements, 3 quadrature points, x and y, 6 shape functions), 1/m
    weights: np.ndarray  # (elements, 3), m²
    reluctivity: np.ndarray  # (elements,) m/H; 0 marks steel


class UnitTriangle(NamedTuple):
    """The same on the unit triangle."""

    gradients: np.ndarray  # (3, 2, 6)
    weights: np.ndarray  # (3,)


@njit(inline="always")
def _gradient(gradients: np.ndarray, nodes: np.ndarray, potential: np.ndarray, e: int, q: int) -> tuple:
    x = y = 0.0
    for i in range(6):
        x += gradients[e, q, 0, i] * potential[nodes[e, i]]
        y += gradients[e, q, 1, i] * potential[nodes[e, i]]
    return x, y


@compiled
def internal_load(elements: Elements, curve: BHCurve, potential: np.ndarray) -> np.ndarray:
    """The integral of H against the curl of each shape function, in A."""
    nodes, gradients, weights, linear = elements
    load = np.zeros(len(potential))
    local = np.empty(6)
    for e in range(len(nodes)):
        local[:] = 0.0
        for q in range(3):
            x, y = _gradient(gradients, nodes, potential, e, q)
            secant = linear[e]
            if secant == 0:
                secant = reluctivities(curve, math.sqrt(x * x + y * y + 1e-30))[0]
            x, y = x * secant * weights[e, q], y * secant * weights[e, q]
            for i in range(6):
                local[i] += x * gradients[e, q, 0, i] + y * gradients[e, q, 1, i]
        for i in range(6):
            load[nodes[e, i]] += local[i]
    return load


@compiled
def tangent(
    elements: Elements, curve: BHCurve, potential: np.ndarray, places: np.ndarray, entries: int
) -> np.ndarray:
    """The entries of the derivative of `internal_load`; `places` says where each element's go."""
    nodes, gradients, weights, linear = elements
    data = np.zeros(entries)
    flux = np.empty((3, 2, 6))  # the weighted reluctivity tensor times each gradient
    for e in range(len(nodes)):
        for q in range(3):
            xx = yy = linear[e]
            xy = 0.0
            if xx == 0:
                x, y = _gradient(gradients, nodes, potential, e, q)
                squared = x * x + y * y + 1e-30
                secant, differential = reluctivities(curve, math.sqrt(squared))
                excess = (differential - secant) / squared
                xx, xy, yy = secant + excess * x * x, excess * x * y, secant + excess * y * y
            for i in range(6):
                flux[q, 0, i] = weights[e, q] * (xx * gradients[e, q, 0, i] + xy * gradients[e, q, 1, i])
                flux[q, 1, i] = weights[e, q] * (xy * gradients[e, q, 0, i] + yy * gradients[e, q, 1, i])
        entry = 0
        for i in range(6):
            for j in range(i, 6):
                total = 0.0
                for q in range(3):
                    total += flux[q, 0, i] * gradients[e, q, 0, j] + flux[q, 1, i] * gradients[e, q, 1, j]
                data[places[e, entry]] += total
                entry += 1
    return data


@compiled
def reshape(elements: Elements, reference: UnitTriangle, which: np.ndarray, nodes: np.ndarray) -> None:
    """Recompute the elements `which` from their moved `nodes`, (len(which), 6) complex."""
    for k, e in enumerate(which):
        for q in range(3):
            du = dv = 0j
            for i in range(6):
                du += nodes[k, i] * reference.gradients[q, 0, i]
                dv += nodes[k, i] * reference.gradients[q, 1, i]
            determinant = du.real * dv.imag - du.imag * dv.real
            elements.weights[e, q] = abs(determinant) * reference.weights[q]
            for i in range(6):
                u, v = reference.gradients[q, 0, i], reference.gradients[q, 1, i]
                elements.gradients[e, q, 0, i] = (dv.imag * u - du.imag * v) / determinant
                elements.gradients[e, q, 1, i] = (du.real * v - dv.real * u) / determinant


@compiled
def virtual_work(
    elements: Elements, potential: np.ndarray, which: np.ndarray, motions: np.ndarray
) -> np.ndarray:
    """Coulomb's virtual work in the air elements `which`, for node motions (motions, len(which), 6) complex.

    Returns, in that shape, the gradient of each force per unit length with the potential at those nodes. The
    force is half its dot product with the potential.
    """
    nodes, gradients, weights, linear = elements
    result = np.zeros(motions.shape)
    for k, e in enumerate(which):
        for q in range(3):
            x, y = _gradient(gradients, nodes, potential, e, q)
            for m in range(len(motions)):
                along_x = along_y = 0j
                for i in range(6):
                    along_x += motions[m, k, i] * gradients[e, q, 0, i]
                    along_y += motions[m, k, i] * gradients[e, q, 1, i]
                stretch, shear = along_x.real - along_y.imag, along_x.imag + along_y.real
                scale = linear[e] * weights[e, q]
                u, v = scale * (stretch * x + shear * y), scale * (shear * x - stretch * y)
                for i in range(6):
                    result[m, k, i] += u * gradients[e, q, 0, i] + v * gradients[e, q, 1, i]
    return result
