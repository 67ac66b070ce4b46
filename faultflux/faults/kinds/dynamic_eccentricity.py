"""Dynamic eccentricity: the narrow gap turns with the rotor."""

import cmath
import math
from typing import Self

from pydantic import Field

from faultflux.config import Number
from faultflux.faults.fault import Fault, PositionDraw
from faultflux.faults.lines import GapWaves, Lines
from faultflux.faults.state import MAX_ECCENTRICITY, MotorState
from faultflux.fem.machines.parameters import Machine


class DynamicEccentricity(Fault):
    """The rotor's centre is off its axis of rotation, so the narrow gap turns with it."""

    kind = "dynamic_eccentricity"
    dynamic_eccentricity: Number = Field(ge=0, le=MAX_ECCENTRICITY, description="of the gap")
    angle: Number | None = Field(
        default=None, description="degrees, the offset's direction from the centre line of pole 1"
    )

    def placed(self, machine: Machine, draw: PositionDraw, earlier: int) -> Self:
        return self.model_copy(update={"angle": 360 * draw(earlier)[0]}) if self.angle is None else self

    def apply(self, machine: Machine, state: MotorState) -> MotorState:
        return state.offset_by(dynamic=cmath.rect(self.severity, math.radians(self.angle or 0.0)))

    def lines(self, waves: GapWaves) -> Lines:
        poles = waves.machine.rotor.poles
        beside_healthy = {order for order in range(1, waves.highest + 1) if order % poles in (1, poles - 1)}
        return Lines(waves.modulated(1, 1), beside_healthy, modulation=(1, 1))
