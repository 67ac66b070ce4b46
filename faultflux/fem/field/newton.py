"""Minimising the magnetic energy: Newton's method, with BFGS updates between factorisations."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

MOST_ITERATIONS = 400
UPDATES = 4  # about what one factorisation costs, in back-substitutions
DISTANT = 3e-2  # a relative step above which the tangent changes too fast to be reused


class ConvergenceError(ArithmeticError):
    pass


class System(Protocol):
    def residual(self, potential: np.ndarray) -> np.ndarray: ...

    def factorise(self, potential: np.ndarray) -> None: ...

    def back_substitute(self, load: np.ndarray) -> np.ndarray: ...


def minimise(
    system: System, potential: np.ndarray, load: np.ndarray, tolerance: float, factorised: bool, fresh: float
) -> np.ndarray:
    """Iterate until a step is below `tolerance`, in the energy norm and relative to the solution.

    `factorised` says that the system holds a nearby tangent. The one that it holds at the end was taken
    within `fresh` of the solution, in the same norm.
    """
    residual = system.residual(potential) - load
    history: list[tuple[np.ndarray, np.ndarray, float]] = []
    refactorise, staleness = not factorised, math.inf
    for _ in range(MOST_ITERATIONS):
        if refactorise:
            system.factorise(potential)
            history.clear()
        step = -_inverse_times(residual, history, system.back_substitute)
        descent = -float(step @ residual)
        size = math.sqrt(max(descent, 0) / (abs(potential @ load) + abs(descent) + 1e-300))
        if not math.isfinite(size):
            break
        if refactorise:
            staleness = size
        if size <= tolerance and staleness <= fresh:
            return potential + step
        length, following = _line_search(system, potential, step, load, descent)
        potential, change, residual = potential + length * step, following - residual, following
        if (curvature := float(step @ change)) > 0:
            history.append((length * step, change, 1 / (length * curvature)))
        refactorise = size > DISTANT or len(history) >= UPDATES or size <= fresh < staleness
    raise ConvergenceError("the field solution did not converge")


def _inverse_times(vector: np.ndarray, history: list, back_substitute: Callable) -> np.ndarray:
    """The two-loop recursion of limited-memory BFGS (Nocedal, 1980), about the factorised tangent."""
    shares = []
    for step, change, scale in reversed(history):
        shares.append(scale * (step @ vector))
        vector = vector - shares[-1] * change
    vector = back_substitute(vector)
    for step, change, scale in history:
        vector += (shares.pop() - scale * (change @ vector)) * step
    return vector


def _line_search(
    system: System, potential: np.ndarray, step: np.ndarray, load: np.ndarray, descent: float
) -> tuple[float, np.ndarray]:
    """A share of the step that does not overshoot the energy's minimum by much, and the residual there."""
    low, low_slope, length = 0.0, -descent, 1.0
    high = high_slope = math.nan
    for _ in range(12):
        residual = system.residual(potential + length * step) - load
        slope = float(step @ residual)
        if slope <= 0.5 * descent and (length == 1 or slope >= -0.5 * descent):
            return length, residual
        if slope > 0:
            high, high_slope = length, slope
        else:
            low, low_slope = length, slope
        length = low + (high - low) * min(max(low_slope / (low_slope - high_slope), 0.3), 0.7)
    return length, system.residual(potential + length * step) - load
