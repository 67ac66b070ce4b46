"""Demagnetization of some poles, of one magnet in each, or of part of each magnet."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator

from faultflux.config import Count, Number, Record, blaming
from faultflux.faults.fault import Fault, PositionDraw
from faultflux.faults.lines import GapWaves, Lines
from faultflux.faults.state import MotorState
from faultflux.fem.machines.geometry import draw as draw_machine
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.rotor_state import MagnetLoss


class Adjacent(Record):
    adjacent: Count = Field(le=1000, description="poles in a row")


class Demagnetization(Fault):
    """Magnets lose remanence and keep their recoil permeability."""

    kind = "demagnetization"
    whole_number_keys = ("magnet",)
    list_keys = ("poles",)

    demagnetization: Number = Field(ge=0, le=1, description="share of the remanence lost")
    poles: tuple[Count, ...] | Adjacent | None = Field(default=None, description="from 1; left out: all")
    magnet: Count | None = Field(
        default=None, le=64, description="of a pole, layer by layer and clockwise first; left out: all"
    )
    part: Number = Field(default=1.0, gt=0, le=1, description="of each magnet's length, from its outer end")

    @field_validator("poles", mode="before")
    @classmethod
    def _poles(cls, poles: Any) -> Any:
        if poles is None or isinstance(poles, Mapping | Adjacent):
            with blaming("as a table"):
                return None if poles is None else Adjacent.model_validate(poles)
        poles = poles if isinstance(poles, list | tuple) else [poles]
        if not poles or any(type(pole) is not int or pole < 1 for pole in poles):
            raise ValueError("list pole numbers from 1, such as [1, 2], or write { adjacent = 2 }")
        return tuple(sorted(set(poles)))

    def placed(self, machine: Machine, draw: PositionDraw, earlier: int) -> Self:
        poles, count = self._weak_poles(machine), machine.rotor.poles
        if isinstance(self.poles, Adjacent) and len(poles) <= count:
            first = int(draw(earlier)[0] * count)
            poles = tuple(sorted((pole - 1 + first) % count + 1 for pole in poles))
        return self.model_copy(update={"poles": poles})

    def apply(self, machine: Machine, state: MotorState) -> MotorState:
        if max(self._weak_poles(machine)) > machine.rotor.poles:
            raise ValueError(f"poles: {machine.name} has only {machine.rotor.poles} poles")
        if (self.magnet or 1) > (count := draw_machine(machine).magnets_in_pole):
            raise ValueError(
                f"magnet: {machine.name} has {f'{count} magnets' if count > 1 else 'one magnet'} in each pole"
            )
        loss = MagnetLoss(partial(self._remaining, machine), (self.severity, self.part), self.part == 1)
        return state._replace(magnet_losses=(*state.magnet_losses, loss))

    def lines(self, waves: GapWaves) -> Lines:
        """Equally weak poles only lower the fundamental. Unequal ones put every order into the gap."""
        fundamental, every = {waves.machine.pole_pairs}, set(range(1, waves.highest + 1))
        if len(self._weak_poles(waves.machine)) == waves.machine.rotor.poles:
            return Lines(fundamental, waves.healthy_vibration)
        new = waves.linked((n, n) for n in every) - waves.healthy_terminal
        return Lines(fundamental | new, every - waves.healthy_vibration)

    def _weak_poles(self, machine: Machine) -> tuple[int, ...]:
        if isinstance(self.poles, Adjacent):
            return tuple(range(1, self.poles.adjacent + 1))
        return tuple(self.poles or range(1, machine.rotor.poles + 1))

    def _remaining(self, machine: Machine, severity: float, part: float) -> np.ndarray:
        """(poles × strips,). A quarter of a magnet that `part` covers only partly loses in proportion."""
        magnet, quarter = np.transpose(draw_machine(machine).strips)
        in_pole = np.clip(part * 4 - quarter, 0, 1) * (magnet == self.magnet - 1 if self.magnet else 1)
        remaining = np.ones((machine.rotor.poles, len(in_pole)))
        remaining[np.array(self._weak_poles(machine)) - 1] = 1 - severity * in_pole
        return remaining.ravel()
