"""A short between turns of one phase."""

from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from faultflux.config import Count, Number
from faultflux.control.circuit import Short
from faultflux.faults.fault import PHASES, Fault, Phase, PositionDraw
from faultflux.faults.lines import GapWaves, Lines
from faultflux.faults.state import MotorState
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.units import MM, MU_0

MAX_SHORT = 0.3  # of a phase's series turns


class TurnShort(Fault):
    """A contact bridges some turns, from the start of one coil on along its branch."""

    kind = "turn_short"
    other_severity_keys = ("shorted_turns",)
    whole_number_keys = ("shorted_turns", "coil")
    most_in_class = 3  # each is an axis of the map

    turn_short: Number | None = Field(
        default=None, ge=0, le=MAX_SHORT, description="of the phase's series turns"
    )
    shorted_turns: Count | None = Field(default=None, description="instead of `turn_short`")
    phase: Phase | None = None
    coil: Count | None = Field(default=None, description="of that phase")
    resistance: Number = Field(default=0.1, ge=0, le=1e9, description="ohm, of the contact")
    leakage: Number | None = Field(default=None, ge=0, le=1, description="H; left out: from the slot's shape")

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if (self.turn_short is None) == (self.shorted_turns is None):
            raise ValueError("give either turn_short or shorted_turns")
        return self

    def placed(self, machine: Machine, draw: PositionDraw, earlier: int) -> Self:
        """A further short takes the next phase, so that shorts keep their distance."""
        for_phase, for_coil = draw(0)
        phase = self.phase or PHASES[(int(3 * for_phase) + earlier) % 3]
        coil = self.coil or 1 + int(for_coil * lay_out(machine).coils / 3)
        return self.model_copy(update={"phase": phase, "coil": coil})

    def apply(self, machine: Machine, state: MotorState) -> MotorState:
        if (self.coil or 1) > (coils := lay_out(machine).coils // 3):
            raise ValueError(f"coil: {machine.name} has only {coils} coils in a phase")
        if (fraction := self._fraction(machine)) > MAX_SHORT + 1e-12:
            raise ValueError(f"shorted_turns: is {fraction:.0%} of the phase; the limit is {MAX_SHORT:.0%}")
        share = self._share(machine)
        if any(np.any(other.share * share) for other in state.shorts):
            raise ValueError("coil: two shorts reach the same coil; name another phase or coil")
        short = Short(share, self.resistance, self._leakage(machine, share))
        return state._replace(shorts=(*state.shorts, short))

    def attributes(self, machine: Machine) -> dict[str, Any]:
        leakage = self._leakage(machine, self._share(machine))
        return super().attributes(machine) | {self.kind: self._fraction(machine), "leakage": leakage}

    def lines(self, waves: GapWaves) -> Lines:
        return waves.unbalanced()

    def _fraction(self, machine: Machine) -> float:
        """The share of the phase's series turns that the short bridges."""
        if self.shorted_turns is None:
            return self.severity
        layout = lay_out(machine)
        return self.shorted_turns * layout.branches / (layout.coils * machine.winding.turns)

    def _share(self, machine: Machine) -> np.ndarray:
        """(coils,): the share of each coil's turns that the short bridges."""
        layout = lay_out(machine)
        first = PHASES.index(self.phase or "a") * layout.coils // 3 + (self.coil or 1) - 1
        branch = np.flatnonzero(layout.branch == layout.branch[first])
        share = np.zeros(layout.coils)
        reached = self._fraction(machine) * len(branch) - np.arange(len(branch))
        share[np.roll(branch, branch[0] - first)] = np.clip(reached, 0, 1)
        return share

    def _leakage(self, machine: Machine, share: np.ndarray) -> float:
        """H. The field model spreads the shorted turns over their coil sides, but they lie at one end.

        The current that this moves within a side adds the slot leakage of a triangular ampere-turn profile.
        """
        if self.leakage is not None:
            return self.leakage
        slot = machine.stator.slot
        aspect = slot.depth / ((slot.top_width + slot.bottom_width) / 2) / machine.winding.layers
        moved_turns = machine.winding.turns * share * (1 - share)
        return float(2 * MU_0 * machine.stack_length * MM * aspect / 3 * moved_turns @ moved_turns)
