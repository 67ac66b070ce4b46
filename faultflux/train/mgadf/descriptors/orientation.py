"""The unsigned direction of a gradient, in a form that the compiler can vectorise."""

import numpy as np

from faultflux.train.mgadf.descriptors import compiled

PI = np.float32(np.pi)
HALF_PI = np.float32(np.pi / 2)
# arctan(t) / t on [0, 1] in falling powers of t², to 2e-8 (Abramowitz and Stegun, 4.4.49)
_ARCTAN = np.array(
    [0.0028662257, -0.0161657367, 0.0429096138, -0.07528964, 0.1065626393]
    + [-0.1420889944, 0.1999355085, -0.3333314528, 1.0],
    np.float32,
)


@compiled
def orientation(down: np.float32, right: np.float32) -> np.float32:
    """atan2(down, right) modulo π, in [0, π) rad, for whole-number components."""
    rise, run = abs(down), abs(right)
    slope = min(rise, run) / max(rise, run, np.float32(1))
    series = np.float32(0)
    for term in range(len(_ARCTAN)):
        series = series * (slope * slope) + _ARCTAN[term]
    angle = HALF_PI - series * slope if rise > run else series * slope
    return PI - angle if down * right < 0 else angle
