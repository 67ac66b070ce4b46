"""What is added to a map's answers along one run, where exact solves have shown them to be off."""

from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled
from faultflux.control.plant import Tangent
from faultflux.control.table import at_angle


class Correction(NamedTuple):
    """Functions of the rotor's angle that hold at some steps of the run, and are blended in between.

    A function gives the loop currents that it was measured at, then what a tangent's values lacked there,
    then what its slopes lacked, row by row.
    """

    steps: np.ndarray  # (knots,) never falling; none for no correction
    which: np.ndarray  # (knots,) the function that holds at each
    splines: np.ndarray  # (functions, angles + 3, loops + rows + rows × loops), from `periodic_spline`
    room: np.ndarray  # for one function at one angle


NO_CORRECTION = Correction(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 4, 0)), np.empty(0))


def defect(currents: np.ndarray, exact: Tangent, mapped: Tangent) -> np.ndarray:
    """One angle of a correction's function."""
    return np.concatenate([currents, exact.values - mapped.values, (exact.slopes - mapped.slopes).ravel()])


@compiled
def correct(correction: Correction, step: int, angle: float, currents: np.ndarray, tangent: Tangent) -> None:
    """Add the correction at this step of the run to a tangent at this angle and these currents."""
    knots, after = len(correction.steps), 0
    if not knots:
        return
    while after < knots - 1 and correction.steps[after] <= step:
        after += 1
    before = max(after - 1, 0)
    span = max(correction.steps[after] - correction.steps[before], 1)
    share = min(max((step - correction.steps[before]) / span, 0.0), 1.0)
    room, (rows, loops) = correction.room, tangent.slopes.shape
    measured_at, of_values, of_slopes = room[:loops], room[loops : loops + rows], room[loops + rows :]
    for knot, weight in ((before, 1 - share), (after, share)):
        at_angle(correction.splines, correction.which[knot], angle, room)
        for row in range(rows):
            tangent.values[row] += weight * of_values[row]
            for loop in range(loops):
                slope = weight * of_slopes[row * loops + loop]
                tangent.slopes[row, loop] += slope
                tangent.values[row] += slope * (currents[loop] - measured_at[loop])
