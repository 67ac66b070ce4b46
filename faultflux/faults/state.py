"""The state of a motor and its drive: all that a tolerance or a fault can change."""

import math
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from faultflux.control.circuit import Short
from faultflux.control.sensors import Sensors
from faultflux.control.shaft import Mechanics
from faultflux.fem.machines.geometry import strip_count
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.rotor_state import Eccentricity, MagnetLoss, RotorState

MAX_ECCENTRICITY = 0.9  # of the gap, for all of a motor's faults together


class MotorState(NamedTuple):
    """A fault returns a copy with some parts replaced, as in `state._replace(dead_time=5e-6)`."""

    remanence: tuple[float, ...]  # of each strip of magnet, over the nominal, by scatter and temperature
    phase_resistance: tuple[float, ...]  # ohm, of each phase's coils
    dc_link: float  # V
    mechanics: Mechanics
    dead_time: float = 0.0  # s
    device_drop: float = 0.0  # V
    sensors: Sensors = Sensors()
    eccentricity: Eccentricity = Eccentricity()
    added_offset: float = 0.0  # of the gap: the sum of the faults' offsets, whatever their directions
    magnet_losses: tuple[MagnetLoss, ...] = ()
    lead_resistance: tuple[float, ...] = (0.0, 0.0, 0.0)  # ohm, in series with each whole phase
    shorts: tuple[Short, ...] = ()

    @property
    def rotor(self) -> RotorState:
        return RotorState(self.eccentricity, np.array(self.remanence), self.magnet_losses)

    def offset_by(self, static: complex = 0j, dynamic: complex = 0j) -> Self:
        """With the rotor moved by these shares of the gap. Refuses what could bring it to the stator."""
        total = self.added_offset + abs(static) + abs(dynamic)
        if total > MAX_ECCENTRICITY + 1e-12:
            raise ValueError(
                f"static_eccentricity and dynamic_eccentricity add up to {total:g} of the gap, which "
                f"{'closes' if total >= 1 or math.isclose(total, 1) else 'nearly closes'} it; "
                f"the limit is {MAX_ECCENTRICITY}"
            )
        moved = Eccentricity(self.eccentricity.static + static, self.eccentricity.dynamic + dynamic)
        return self._replace(eccentricity=moved, added_offset=total)


ALL_PARTS = frozenset(MotorState._fields)
ROTOR_PARTS = frozenset({"remanence", "eccentricity", "added_offset", "magnet_losses"})


@lru_cache(maxsize=16)
def nominal_state(machine: Machine) -> MotorState:
    """The machine exactly as drawn and rated, with ideal sensors and no dead time."""
    return MotorState(
        remanence=(1.0,) * strip_count(machine),
        phase_resistance=(machine.winding.resistance,) * 3,
        dc_link=machine.rating.dc_link,
        mechanics=Mechanics(machine.rating.inertia, machine.rating.friction, 0j),
    )
