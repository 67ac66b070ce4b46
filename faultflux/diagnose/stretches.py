"""Cutting a recording where the motor's state changes, and leaving out what cannot be judged."""

import numpy as np

from faultflux.assessment.assessor import WindowFindings

# Costs are logarithms of odds, for each tenth of a second.
_TENTH = 0.1  # s
_CHANGE = 7.0  # of a change of state; three sure windows pay for one
_DOUBT = 1.5  # odds below this count for nothing, since windows at one duty share their errors
_SURE = 5.0  # the most that a window counts
_STRANGE, _NOVELTY = 2.5, 1.3  # the cost of mistaking a strange window, and the novelty that makes it one
_BEND = 0.12  # of the amplitude, from which a window holds a transient


def is_transient(currents: np.ndarray) -> np.ndarray:
    """For each of (n, 3, samples), whether its amplitude bends, as it does at a step of the load."""
    power = ((currents - currents.mean(axis=1, keepdims=True)) ** 2).sum(axis=1)
    quarters = np.sqrt([part.mean(axis=1) for part in np.array_split(power, 4, axis=1)])
    return abs(np.diff(quarters, 2, axis=0)).max(axis=0) > _BEND * quarters.mean(axis=0)


def states_of(found: WindowFindings, probabilities: np.ndarray, hop: float) -> np.ndarray:
    """Each window's class, or one past the last where it is unknown. Windows are `hop` seconds apart.

    This is the cheapest path through the windows' evidence, with a cost for each change (Viterbi, 1967).
    """
    logs, strange = np.log(probabilities + 1e-12), found.novelty[:, None] > _NOVELTY
    against = np.clip(logs.max(axis=1, keepdims=True) - logs - _DOUBT, 0, _SURE)
    costs = min(1, hop / _TENTH) * np.hstack([np.where(strange, _STRANGE, against), _SURE * ~strange])
    totals = costs.copy()
    for window in range(1, len(costs)):
        totals[window] += np.minimum(totals[window - 1], totals[window - 1].min() + _CHANGE)
    states = totals.argmin(axis=1)
    for window in reversed(range(len(costs) - 1)):
        if totals[window, states[window + 1]] <= totals[window].min() + _CHANGE:
            states[window] = states[window + 1]
    return states
