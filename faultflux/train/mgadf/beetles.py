"""The Dung Beetle Optimizer of Xue and Shen (DOI 10.1007/s11227-022-04959-6)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from faultflux.argument_types import checked_arguments
from faultflux.errors import InputError
from faultflux.train.options import require_whole

SHARES = (6, 6, 7, 11)  # rollers, brood, foragers, thieves
ROLLING_CHANCE = 0.9  # else the rollers meet an obstacle and dance
STRAIGHT_CHANCE = 0.9  # else a roller is deflected
LIGHT_GAIN, DEFLECTION_GAIN, THEFT_GAIN = 0.3, 0.1, 0.5


@dataclass(frozen=True)
class Minimum:
    """What `dung_beetle_minimize` found.

    Attributes
    ----------
    position : ndarray
        The best point tried.
    value : float
        The objective there.
    history : ndarray
        The best value at the start and after each iteration.
    """

    position: np.ndarray
    value: float
    history: np.ndarray


class _Swarm:
    """Each beetle's best position and latest trial. A role moves the beetles of one slice."""

    def __init__(
        self, objective: Callable[[np.ndarray], float], box: np.ndarray, size: int, seed: int | None
    ) -> None:
        self.objective, self.box, self.random = objective, box, np.random.default_rng(seed)
        self.best = self.random.uniform(box[0], box[1], (size, box.shape[1]))
        self.best_values = self._evaluate(self.best)
        self.previous = self.best.copy()
        self.trials, self.trial_values = self.best.copy(), self.best_values.copy()

    def _evaluate(self, positions: np.ndarray) -> np.ndarray:
        values = np.array([self.objective(position.copy()) for position in positions], float)
        return np.where(np.isnan(values), np.inf, values)

    def _try(self, role: slice, positions: np.ndarray) -> None:
        self.trials[role] = np.clip(positions, *self.box)
        self.trial_values[role] = self._evaluate(self.trials[role])

    def _region(self, centre: np.ndarray, radius: float) -> np.ndarray:
        return np.clip(np.sort([centre * (1 - radius), centre * (1 + radius)], axis=0), *self.box)

    def _roll(self, role: slice) -> np.ndarray:
        best, previous = self.best[role], self.previous[role]
        if self.random.random() < ROLLING_CHANCE:
            worst = self.trials[self.trial_values.argmax()]
            sign = np.where(self.random.random((len(best), 1)) < STRAIGHT_CHANCE, 1, -1)
            return best + LIGHT_GAIN * np.abs(best - worst) + DEFLECTION_GAIN * sign * previous
        degrees = self.random.integers(1, 181, (len(best), 1))
        return best + np.where(degrees % 90, np.tan(np.radians(degrees)), 0) * np.abs(best - previous)

    def _breed(self, role: slice, local_best: np.ndarray, radius: float) -> np.ndarray:
        best, (low, high) = self.best[role], self._region(local_best, radius)
        first, second = self.random.random((2, *best.shape))
        return np.clip(local_best + first * (best - low) + second * (best - high), low, high)

    def _forage(self, role: slice, global_best: np.ndarray, radius: float) -> np.ndarray:
        best, (low, high) = self.best[role], self._region(global_best, radius)
        normal, uniform = self.random.normal(size=(len(best), 1)), self.random.random(best.shape)
        return best + normal * (best - low) + uniform * (best - high)

    def _steal(self, role: slice, local_best: np.ndarray, global_best: np.ndarray) -> np.ndarray:
        distance = np.abs(self.best[role] - local_best) + np.abs(self.best[role] - global_best)
        return global_best + THEFT_GAIN * self.random.normal(size=distance.shape) * distance

    def advance(self, radius: float) -> None:
        """One iteration. The local best is that of the latest trials, and the global best that of all."""
        ends = np.rint(np.cumsum((0, *SHARES)) * len(self.best) / sum(SHARES)).astype(int)
        rollers, brood, foragers, thieves = map(slice, ends[:-1], ends[1:])
        global_best = self.best[self.best_values.argmin()]
        self._try(rollers, self._roll(rollers))
        local_best = self.trials[self.trial_values.argmin()].copy()
        self._try(brood, self._breed(brood, local_best, radius))
        self._try(foragers, self._forage(foragers, global_best, radius))
        self._try(thieves, self._steal(thieves, local_best, global_best))
        self.previous = self.best.copy()
        better = self.trial_values < self.best_values
        self.best[better], self.best_values[better] = self.trials[better], self.trial_values[better]


def check_budget(beetles: int, iterations: int) -> None:
    require_whole("beetles", beetles, 5)  # enough to fill the four roles
    require_whole("iterations", iterations, 0)


@checked_arguments
def dung_beetle_minimize(
    objective: Callable[[np.ndarray], float],
    bounds: ArrayLike,
    beetles: int = 30,
    iterations: int = 50,
    seed: int | None = 0,
) -> Minimum:
    """Minimise a function within a box, by the Dung Beetle Optimizer.

    The method is that of Xue and Shen (DOI 10.1007/s11227-022-04959-6). It needs no gradient, and calls
    `objective` ``beetles * (iterations + 1)`` times.

    Parameters
    ----------
    objective : callable
        Takes a point as an array and returns a number. NaN counts as the worst value.
    bounds : array_like
        A finite (low, high) for each variable.
    beetles : int
        The size of the population, at least 5.
    iterations : int
        How often each beetle moves.
    seed : int or None
        Seeds the moves; None gives another search each time.

    Returns
    -------
    Minimum
        The best `position`, its `value`, and the `history` of the best value.
    """
    box = np.asarray(bounds, float).T
    if box.ndim != 2 or len(box) != 2 or not np.isfinite(box).all() or (box[0] > box[1]).any():
        raise InputError(f"bounds: need a finite (low, high) for each variable, not {bounds!r}")
    check_budget(beetles, iterations)
    swarm = _Swarm(objective, box, beetles, seed)
    history = [swarm.best_values.min()]
    for iteration in range(1, iterations + 1):
        swarm.advance(radius=1 - iteration / iterations)
        history.append(swarm.best_values.min())
    return Minimum(swarm.best[swarm.best_values.argmin()], float(history[-1]), np.array(history))
