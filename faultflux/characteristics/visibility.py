"""Which faults of the rotor a winding lets reach its terminals, by theory and by field solutions."""

import math
from typing import Any

import numpy as np

from faultflux.characteristics.sheet import Sheet
from faultflux.characteristics.sweeps import sweep
from faultflux.faults import parse_fault
from faultflux.faults.lines import GapWaves
from faultflux.fem.machines.parameters import Machine

FAULTS: dict[str, dict[str, Any]] = {
    "static_eccentricity": {"static_eccentricity": 0.2},
    "dynamic_eccentricity": {"dynamic_eccentricity": 0.2},
    "demagnetization": {"demagnetization": 0.25, "poles": [1]},
}
ANGLES = 37  # a prime that few slot counts share, so that no low order is sampled as a constant
LISTED_ORDERS = 4
CLEARLY, WEAKLY = 5e-3, 5e-4  # of the rated current; the second is a step of a 12-bit converter


def new_orders(machine: Machine, kind: str) -> list[int]:
    """The lowest orders of the rotation that theory lets this fault add to the line currents."""
    waves = GapWaves(machine, 6 * machine.pole_pairs + 2)
    lines = waves.together([parse_fault(FAULTS[kind]).lines(waves)])
    return sorted(lines.terminal - {machine.pole_pairs}, key=abs)[:LISTED_ORDERS]


def visibility(machine: Machine, sheet: Sheet, current: complex) -> dict[str, dict[str, Any]]:
    """For each fault, the ripple that it would drive without a current loop, over the rated current.

    The machine carries this i_d + j i_q (A peak in a line).
    """
    angles, found = 2 * math.pi * np.arange(ANGLES) / ANGLES, {}
    healthy, of_rated = sweep(machine, current, angles), (sheet.ld + sheet.lq) / 2 * sheet.rated_current
    for kind, fault in FAULTS.items():
        faulty = sweep(machine, current, angles, [fault])
        size = float(np.std(faulty.flux - healthy.flux)) / of_rated
        found[kind] = {
            "shows": "clearly" if size > CLEARLY else "weakly" if size > WEAKLY else "hardly",
            "severity": fault[kind],
            "size": size,
            "between_branches": round(math.sqrt(2 * np.mean(faulty.between_branches**2)) / of_rated, 9),
            "orders": new_orders(machine, kind),
        }
    return found
