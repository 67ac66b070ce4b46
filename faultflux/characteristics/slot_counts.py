"""The slot counts that a motor with a given data sheet is likely to have."""

from fractions import Fraction

from faultflux.characteristics.sheet import Sheet
from faultflux.fem.machines.winding import is_balanced

SALIENT = 1.7  # L_q over L_d, from which tooth coils are rare
MOST_SLOTS, MOST_LISTED = 72, 5
# Slots for each pole and phase, the commonest first.
_TOOTH_COILS = [Fraction(*each) for each in ((2, 5), (2, 7), (1, 2), (3, 8), (3, 10))]
_DISTRIBUTED = [Fraction(*each) for each in ((2, 1), (3, 1), (3, 2), (1, 1))]


def likely_slots(sheet: Sheet) -> list[int]:
    """The likeliest first. Tooth coils are usual with six poles or more, unless the rotor is salient."""
    has_tooth_coils = sheet.poles > 4 and sheet.lq < SALIENT * sheet.ld
    shares = _TOOTH_COILS + _DISTRIBUTED if has_tooth_coils else _DISTRIBUTED + _TOOTH_COILS
    counts = [int(count) for share in shares if (count := 3 * sheet.poles * share).denominator == 1]
    possible = [count for count in counts if is_balanced(count, sheet.poles)]
    return [count for count in possible if count <= max(MOST_SLOTS, min(possible))][:MOST_LISTED]
