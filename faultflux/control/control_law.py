"""The seam for a controller: a callable from one PWM period's readings to the next one's voltages."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from faultflux.errors import InputError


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


class OwnController(NamedTuple):
    """A user's control law. Its code may have changed since an earlier job, so each job has a token."""

    make: Callable[[], ControlLaw]  # called once for each run
    token: str

    @property
    def name(self) -> str:
        return getattr(self.make, "__qualname__", type(self.make).__name__)

    def law(self) -> ControlLaw:
        if not callable(step := self.make()):
            raise InputError(f"controller: must return a function of one sample, not {step!r:.80}")
        return step


def checked_voltages(returned: ArrayLike) -> np.ndarray:
    """What a control law returned. Values that are not finite make the run fail."""
    voltages = np.asarray(returned)
    if voltages.shape != (3,) or voltages.dtype.kind not in "iuf":
        raise InputError(f"controller: a step must return three phase voltages, not {returned!r:.80}")
    if not np.isfinite(voltages).all():
        raise FloatingPointError("the controller returned a voltage that is not finite")
    return voltages
