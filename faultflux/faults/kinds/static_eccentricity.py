"""Static eccentricity: the narrow gap stands still."""

import cmath
import math
from typing import Self

from pydantic import Field

from faultflux.config import Number
from faultflux.faults.fault import Fault, PositionDraw
from faultflux.faults.lines import GapWaves, Lines
from faultflux.faults.state import MAX_ECCENTRICITY, MotorState
from faultflux.fem.machines.parameters import Machine


class StaticEccentricity(Fault):
    """The rotor turns about its own centre, which is off the stator's."""

    kind = "static_eccentricity"
    static_eccentricity: Number = Field(ge=0, le=MAX_ECCENTRICITY, description="of the gap")
    angle: Number | None = Field(default=None, description="degrees, the offset's direction; 0 is +x")

    def placed(self, machine: Machine, draw: PositionDraw, earlier: int) -> Self:
        return self.model_copy(update={"angle": 360 * draw(earlier)[0]}) if self.angle is None else self

    def apply(self, machine: Machine, state: MotorState) -> MotorState:
        return state.offset_by(static=cmath.rect(self.severity, math.radians(self.angle or 0.0)))

    def lines(self, waves: GapWaves) -> Lines:
        return Lines(waves.modulated(1, 0), waves.healthy_vibration, modulation=(1, 0))
