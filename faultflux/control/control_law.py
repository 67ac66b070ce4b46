"""The seam for a controller: a callable from one PWM period's readings to the next one's voltages."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike


class Sample(NamedTuple):
    """What the sensors read at the start of a PWM period, and what is asked of the drive."""

    time: float  # s since the drive started
    current: np.ndarray  # (3,) A, in the lines
    angle: float  # rad, mechanical
    speed: float  # rad/s, mechanical, estimated from the encoder
    dc_link: float  # V
    speed_demand: float  # rad/s
    torque_demand: float | None  # N·m where the speed is imposed; None under speed control


class ControlLaw(Protocol):
    """Takes the place of the compiled vector control in `controller`, which is the default."""

    def __call__(self, sample: Sample, /) -> ArrayLike:
        """The three phase voltages (V) for the next period."""
        ...
