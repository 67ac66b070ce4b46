"""The search for a sketch that has a data sheet's back-EMF and inductances.

Flux linkage grows with turns × length × radius, and inductance with turns² × length. So those three meet the
back-EMF and the mean inductance exactly, for any cross-section. The cross-section is left to meet L_q / L_d,
and to bring the current along the bore near what such a motor usually carries.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from faultflux.characteristics.sheet import Sheet, sheet_of
from faultflux.characteristics.sketch import SHAPES, Sketch
from faultflux.errors import InputError
from faultflux.fem.machines.loading import load_machine
from faultflux.units import MM

EMF_LIMIT, INDUCTANCE_LIMIT = 0.02, 0.05
CLOSE = 0.02  # the error in L_q / L_d at which a search ends
GAPS = 0.009, 0.04  # of the bore's radius
GAP_EXPONENT = 0.5  # about how the current along the bore grows with the gap, at the same data sheet
SLENDERNESS = 1.8  # the stack's length over the bore's radius
END_SHARES = 0.02, 0.3  # of L_d
MOST_TRIES = 5


class Tried(NamedTuple):
    sketch: Sketch
    found: Sheet  # of its field

    @property
    def errors(self) -> np.ndarray:
        """Of the back-EMF, L_d and L_q, as logarithms."""
        found, wanted = self.found, self.sketch.sheet
        return np.log([found.back_emf / wanted.back_emf, found.ld / wanted.ld, found.lq / wanted.lq])

    @property
    def saliency_error(self) -> float:
        return float(self.errors[2] - self.errors[1])

    @property
    def is_within_limits(self) -> bool:
        return bool((abs(np.expm1(self.errors)) < [EMF_LIMIT, INDUCTANCE_LIMIT, INDUCTANCE_LIMIT]).all())


def fit_sketch(sheet: Sheet, slots: int) -> Tried:
    """The first kind of rotor that can have this data sheet."""
    reached = []
    for shape in _shapes(sheet):
        try:
            best = _fit_shape(_first_guess(sheet, slots, shape))
        except InputError:  # these magnets do not fit between so many or so few poles
            continue
        if best.is_within_limits:
            return best
        reached.append(best.found.lq / best.found.ld)
    ratio = sheet.lq / sheet.ld
    nearest = f"; the nearest has {min(reached, key=lambda x: abs(x - ratio)):.2f}" if reached else ""
    raise ValueError(
        f"no usual motor with {slots} slots and {sheet.poles} poles has lq / ld = {ratio:.2f}{nearest}. "
        "Check ld, lq and slots"
    )


def _shapes(sheet: Sheet) -> Iterator[str]:
    ratio = sheet.lq / sheet.ld
    spans = {"surface": (0, 1.1), "flat": (0, 2.6), "inset": (1, 2), "v": (1.5, math.inf)}
    return (shape for shape in SHAPES if spans[shape][0] < ratio < spans[shape][1])


def _usual_loading(sheet: Sheet) -> float:
    """A/m. A larger motor has deeper slots."""
    return 22e3 * (sheet.rating.torque / 10) ** 0.2


def _first_guess(sheet: Sheet, slots: int, shape: str) -> Sketch:
    stress = 0.6 * _usual_loading(sheet)  # Pa, along the rotor's surface
    bore = (sheet.magnet_torque / (2 * math.pi * stress * SLENDERNESS)) ** (1 / 3) / MM
    turns = _usual_loading(sheet) * math.pi * bore * MM / slots / sheet.rating.current
    return Sketch(sheet, slots, shape, bore, SLENDERNESS * bore, max(1, round(turns)))


def _tried(sketch: Sketch) -> Tried:
    return Tried(sketch, sheet_of(load_machine(sketch.table())))


def _rescaled(tried: Tried, rewound: bool = True) -> Sketch:
    """With the turns, length and radius that meet the back-EMF and the mean inductance."""
    sketch, turns = tried.sketch, tried.sketch.turns
    wanted, found = (
        math.sqrt(each.ld * each.lq) - sketch.end_inductance for each in (sketch.sheet, tried.found)
    )
    flux, inductance = sketch.sheet.back_emf / tried.found.back_emf, wanted / found  # the factors needed
    if rewound:
        too_short = SLENDERNESS * sketch.bore / sketch.length
        turns = max(1, round(turns * (inductance**2 / flux / too_short) ** (1 / 3)))
    gain = turns / sketch.turns
    return sketch._replace(
        turns=turns, length=sketch.length * inductance / gain**2, bore=sketch.bore * flux * gain / inductance
    )


def _fit_shape(first: Sketch) -> Tried:
    sketch = _rescaled(_tried(first))
    gap = sketch.gap * (_usual_loading(first.sheet) / sketch.loading) ** (1 / GAP_EXPONENT)
    tried = _tried(sketch._replace(gap=float(np.clip(gap, *GAPS))))
    tried = _closest(_tried(_rescaled(tried)), "saliency", 0.0, 1.0)
    if first.shape != "surface":
        tried = _closest(tried, "end_share", *END_SHARES[::-1])
        tried = _closest(tried, "gap", *GAPS[::-1])
    for _ in range(MOST_TRIES):
        if max(abs(tried.errors[0]), abs(tried.errors[1:].mean())) < 0.003:
            break
        tried = _tried(_rescaled(tried, rewound=False))
    return tried


def _closest(tried: Tried, key: str, least_salient: float, most_salient: float) -> Tried:
    """Move one proportion toward an end of its range until L_q / L_d is met, by false position."""
    if abs(tried.saliency_error) < CLOSE:
        return tried

    def moved(to: Any) -> Tried:
        return _tried(_rescaled(tried)._replace(**{key: to}))

    end = least_salient if tried.saliency_error > 0 else most_salient
    other, tried = tried, moved(end)
    for _ in range(MOST_TRIES):
        if abs(tried.saliency_error) < CLOSE or tried.saliency_error * other.saliency_error > 0:
            break
        share = tried.saliency_error / (tried.saliency_error - other.saliency_error)
        value = (1 - share) * getattr(tried.sketch, key) + share * getattr(other.sketch, key)
        between = moved(value)
        other, tried = (other if between.saliency_error * tried.saliency_error > 0 else tried), between
    return tried
