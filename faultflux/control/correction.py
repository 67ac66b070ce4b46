"""What is added to a map's answers along one run, where exact solves have shown them to be off."""

from typing import NamedTuple

import numpy as np

from faultflux.control.compiled import compiled
from faultflux.control.table import at_angle


class Correction(NamedTuple):
    """Functions of the rotor's angle that hold at some steps of the run, and are blended in between."""

    steps: np.ndarray  # (knots,) never falling; none for no correction
    which: np.ndarray  # (knots,) the function that holds at each
    splines: np.ndarray  # (functions, angles + 3, a tangent's rows), from `periodic_spline`
    room: np.ndarray  # (a tangent's rows,)


NO_CORRECTION = Correction(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 4, 0)), np.empty(0))


@compiled
def correct(correction: Correction, step: int, angle: float, values: np.ndarray) -> None:
    """Add the correction at this step and angle to a tangent's values."""
    knots, after = len(correction.steps), 0
    if not knots:
        return
    while after < knots - 1 and correction.steps[after] <= step:
        after += 1
    before = max(after - 1, 0)
    span = max(correction.steps[after] - correction.steps[before], 1)
    share = min(max((step - correction.steps[before]) / span, 0.0), 1.0)
    for knot, weight in ((before, 1 - share), (after, share)):
        at_angle(correction.splines, correction.which[knot], angle, correction.room)
        for row in range(len(values)):
            values[row] += weight * correction.room[row]
