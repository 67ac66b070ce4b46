"""The legs' duties for a voltage: space-vector or discontinuous PWM (Hava, Kerkman and Lipo, 1999).

A vector beyond the inverter's hexagon is clipped leg by leg, which is overmodulation with the least error.
"""

import math
from typing import NamedTuple

from faultflux.control.compiled import compiled
from faultflux.control.inverter import Inverter, Legs, schedule

HALF_ROOT_3 = math.sqrt(3) / 2


class Modulator(NamedTuple):
    discontinuous: bool = False  # the phase with the largest voltage stays on its rail (DPWM1)
    compensation: float = 0.0  # of a period; added to a leg's duty with the sign of its expected current
    compensation_band: float = 1.0  # A; it fades in between 0 and this current
    follows_link: bool = False  # duties are found from the link's last reading, and not from its mean


@compiled
def to_phases(vector: complex) -> tuple[float, float, float]:
    a = vector.real
    return a, -a / 2 + HALF_ROOT_3 * vector.imag, -a / 2 - HALF_ROOT_3 * vector.imag


@compiled
def start_period(
    modulator: Modulator, inverter: Inverter, legs: Legs, voltage: complex, expected: complex
) -> None:
    """Schedule the edges whose mean is `voltage`, as a share of the link's, for these line currents (A)."""
    phases, currents = to_phases(voltage), to_phases(expected)
    highest, lowest = max(phases), min(phases)
    if not modulator.discontinuous or highest - lowest > 1:
        anchor, anchor_duty = (highest + lowest) / 2, 0.5
    else:
        anchor, anchor_duty = (highest, 1.0) if highest > -lowest else (lowest, 0.0)
    for leg in range(3):
        duty = anchor_duty + (phases[leg] - anchor)
        if 0 < duty < 1:
            duty += modulator.compensation * min(max(currents[leg] / modulator.compensation_band, -1.0), 1.0)
        schedule(inverter, legs, leg, duty)
