"""A high-resistance joint, such as a loose or corroded terminal."""

from typing import Self

from pydantic import Field

from faultflux.config import Number
from faultflux.faults.fault import PHASES, Fault, Phase, PositionDraw
from faultflux.faults.lines import GapWaves, Lines
from faultflux.faults.state import MotorState
from faultflux.fem.machines.parameters import Machine


class JointResistance(Fault):
    """A resistance in series with one whole phase, outside its parallel branches and inside a delta."""

    kind = "joint_resistance"
    joint_resistance: Number = Field(ge=0, le=1000, description="ohm")
    phase: Phase | None = None

    def placed(self, machine: Machine, draw: PositionDraw, earlier: int) -> Self:
        """A further joint takes the next phase."""
        return self.model_copy(update={"phase": self.phase or PHASES[(int(3 * draw(0)[0]) + earlier) % 3]})

    def apply(self, machine: Machine, state: MotorState) -> MotorState:
        leads = list(state.lead_resistance)
        leads[PHASES.index(self.phase or "a")] += self.severity
        return state._replace(lead_resistance=tuple(leads))

    def lines(self, waves: GapWaves) -> Lines:
        return waves.unbalanced()
