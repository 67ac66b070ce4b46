"""A data sheet: what a maker states of a motor, as the values of the equivalent star."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from faultflux.characteristics.sweeps import mean_flux, to_star
from faultflux.config import Positive, Record
from faultflux.fem.machines.parameters import Machine, Poles, Rating, Slots
from faultflux.units import RPM

SMALL_CURRENT = 0.1  # of the rated one, at which a sheet's inductances hold
LINE_VOLTS = math.sqrt(1.5) * 1000 * RPM  # rms at 1000 rpm, for 1 Wb and one pole pair


class Sheet(Record):
    name: str | None = None
    poles: Poles
    slots: Slots | None = None
    resistance: Positive = Field(description="ohm, of a phase")
    ld: Positive = Field(description="H, at a tenth of the rated current, end windings included")
    lq: Positive
    back_emf: Positive = Field(description="V rms between lines at 1000 rpm")
    rating: Rating
    details: dict[str, Any] | None = Field(default=None, exclude=True, description="not read")

    @property
    def magnet_flux(self) -> float:
        """Wb peak."""
        return self.back_emf / LINE_VOLTS / (self.poles // 2)

    @property
    def rated_current(self) -> float:
        """A peak."""
        return math.sqrt(2) * self.rating.current

    @property
    def magnet_torque(self) -> float:
        """N·m, with the rated current along q."""
        return 0.75 * self.poles * self.magnet_flux * self.rated_current


def refuse_implausible(sheet: Sheet) -> None:
    """Stop at values that cannot belong to one motor, which mostly means a wrong unit."""
    rating, emf = sheet.rating, sheet.back_emf * sheet.rating.speed / 1000  # V rms between lines
    torque = sheet.magnet_torque
    if not 0.55 < rating.torque / torque < 2.5:
        raise ValueError(
            f"back_emf: with rating.current it gives {torque:.3g} N·m, not the rated {rating.torque:g}; "
            "give V rms between lines at 1000 rpm, and A rms"
        )
    for key in ("ld", "lq"):
        if not 0.02 < (share := getattr(sheet, key) * sheet.rated_current / sheet.magnet_flux) < 12:
            raise ValueError(
                f"{key}: the rated current would link {share:.3g} times the magnets' flux; give H"
            )
    if math.sqrt(3) * sheet.resistance * rating.current > emf:
        raise ValueError("resistance: its drop at the rated point is more than the back-EMF; give ohm")


def inductances(machine: Machine, shares: Sequence[float], unloaded: complex) -> np.ndarray:
    """(shares, 2): L_d and L_q in H, at these shares of the rated current, and with this flux at none.

    Each is the change of its axis's flux linkage over its current. That of d is against the magnets.
    """
    currents = math.sqrt(2) * machine.rating.current * np.outer(shares, [-1, 1j])
    fluxes = np.array([[mean_flux(machine, current) for current in pair] for pair in currents.tolist()])
    return ((fluxes - unloaded) / currents).real


def sheet_of(machine: Machine) -> Sheet:
    unloaded = mean_flux(machine, 0j)
    ld, lq = inductances(machine, [SMALL_CURRENT], unloaded)[0].tolist()
    return Sheet(
        name=machine.name,
        poles=machine.rotor.poles,
        slots=machine.stator.slots,
        resistance=machine.winding.resistance / to_star(machine) ** 2,
        ld=ld,
        lq=lq,
        back_emf=abs(unloaded) * LINE_VOLTS * machine.pole_pairs,
        rating=machine.rating,
    )
