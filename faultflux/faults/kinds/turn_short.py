"""A short between turns of one phase."""

import math
from decimal import ROUND_UP, Context
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from faultflux.config import Count, Number
from faultflux.control.circuit import Short
from faultflux.faults.fault import PHASES, Fault, Phase, PositionDraw
from faultflux.faults.lines import GapWaves, Lines
from faultflux.faults.state import MotorState
from faultflux.fem.machines.geometry import slot_aspect
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.units import MM, MU_0

MAX_SHORT = 0.3  # of a phase's series turns
SLACK = 1e-9  # turns, for a share that was rounded when it was written


class TurnShort(Fault):
    """A contact bridges some turns, from the start of one coil on along its branch."""

    kind = "turn_short"
    other_severity_keys = ("shorted_turns",)
    whole_number_keys = ("shorted_turns", "coil")
    most_in_class = 3  # each is an axis of the map

    turn_short: Number | None = Field(
        default=None, ge=0, le=MAX_SHORT, description="of the phase's series turns; rounded to whole turns"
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
        share = self._share(machine)
        if any(np.any(other.share * share) for other in state.shorts):
            raise ValueError("coil: two shorts reach the same coil; name another phase or coil")
        short = Short(share, self.resistance, self._leakage(machine, share))
        return state._replace(shorts=(*state.shorts, short))

    def attributes(self, machine: Machine) -> dict[str, Any]:
        """The severity is that of the whole turns, and not the share that was asked for."""
        turns = self._turns(machine)
        return super().attributes(machine) | {
            self.kind: turns / _series_turns(machine),
            "shorted_turns": turns,
            "leakage": self._leakage(machine, self._share(machine)),
        }

    def lines(self, waves: GapWaves) -> Lines:
        return waves.unbalanced()

    def _turns(self, machine: Machine) -> int:
        """The whole turns that the short bridges. Refuses less than one, and more than the limit."""
        series = _series_turns(machine)
        most = math.floor(MAX_SHORT * series + SLACK)
        of_phase = f"of the {series} series turns in a phase of {machine.name}"
        if self.shorted_turns is not None:
            if self.shorted_turns > most:
                raise ValueError(f"shorted_turns: the limit is {most}, which is {MAX_SHORT:.0%} {of_phase}")
            return self.shorted_turns
        asked = self.severity * series
        if asked and not most:
            raise ValueError(f"turn_short: one {of_phase} is already past the limit of {MAX_SHORT:.0%}")
        if 0 < asked < 1 - SLACK:
            least = Context(prec=3, rounding=ROUND_UP).divide(1, series)
            raise ValueError(
                f"turn_short: shorts less than one {of_phase}; give {least} or more, also as the min of "
                "a drawn range, or give shorted_turns"
            )
        return min(math.floor(asked + 0.5 + SLACK), most)

    def _share(self, machine: Machine) -> np.ndarray:
        """(coils,): the share of each coil's turns that the short bridges."""
        layout = lay_out(machine)
        first = PHASES.index(self.phase or "a") * layout.coils // 3 + (self.coil or 1) - 1
        branch = np.flatnonzero(layout.branch == layout.branch[first])
        share = np.zeros(layout.coils)
        reached = self._turns(machine) / machine.winding.turns - np.arange(len(branch))
        share[np.roll(branch, branch[0] - first)] = np.clip(reached, 0, 1)
        return share

    def _leakage(self, machine: Machine, share: np.ndarray) -> float:
        """H. The field model spreads the shorted turns over their coil sides, but they lie at one end.

        The current that this moves within a side adds the slot leakage of a triangular ampere-turn profile.
        """
        if self.leakage is not None:
            return self.leakage
        aspect = slot_aspect(machine) / machine.winding.layers
        moved_turns = machine.winding.turns * share * (1 - share)
        return float(2 * MU_0 * machine.stack_length * MM * aspect / 3 * moved_turns @ moved_turns)


def _series_turns(machine: Machine) -> int:
    """Along one branch of a phase."""
    layout = lay_out(machine)
    return machine.winding.turns * layout.coils // layout.branches
