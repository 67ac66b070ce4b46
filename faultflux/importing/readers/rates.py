"""Sample rates that a file states in words: `Sample Rate: 25.6 kHz`, `Delta_X`, a variable `fs`."""

import math
import re
from collections.abc import Iterable

from faultflux.importing.readers.cells import quantity
from faultflux.importing.readers.units import HERTZ, SECONDS, spelling

AGREEMENT = 5e-3  # rates this close are one rate, rounded in two ways

_RATE = r"sampl(?:e|ing)[ _-]?(?:rate|freq(?:uency)?)|scan[ _]?rate|abtast(?:rate|frequenz)|f_?s|s(?:r|rate)"
_STEP = (
    r"sampl(?:e|ing)[ _-]?(?:interval|period)|time[ _]?(?:step|interval|increment)|delta[ _]?[xt]|dt"
    r"|(?:[xt][ _]?)?increment|[xt]inc|tinterval|hresolution"
)
_KEY_UNIT = r"[(\[](?P<bracket>[^)\]]{0,20})[)\]]|(?:in )?(?P<suffix>k?hz|[mu]?s)"
_KEY = rf"(?:(?P<rate>{_RATE})|{_STEP})(?:[ _]*(?:{_KEY_UNIT}))?"
_NAME = re.compile(rf"(?i)(?:.*[_ ](?=sampl))?{_KEY}")
_STATEMENT = re.compile(
    rf"(?i)(?:^|(?<=[\t#%;,(])|(?<=[^a-z] )|(?<![a-z])(?=sampl|fs)) *{_KEY}[\s:=,;\"]+(?:ch\d: *)?\(?"
    r"(?P<number>\+?\d+(?:[.,]\d+| \d{3}\b)*(?:e[-+]?\d+)?)"
    r"(?P<split>\t\d{3}\b|\t\d+ ?[a-z]*hz)?(?P<gap>\s*)[(\[]?(?P<unit>[^\s\d,;.()\[\]\"]*)"
)


def tidy(rate: float) -> float:
    """Drop the binary rounding error of 1 / step."""
    return float(f"{rate:.12g}")


def _to_rate(key: re.Match[str], value: float, unit: str) -> float | None:
    unit = spelling(unit or key["bracket"] or key["suffix"] or ("hz" if key["rate"] else "s"))
    if not 1e-15 < value < math.inf:
        return None
    if unit in HERTZ:
        return tidy(value * HERTZ[unit]) if key["rate"] else None  # a step in Hz belongs to a spectrum
    return tidy(1 / (value * SECONDS[unit])) if unit in SECONDS else None


def names_rate(name: str) -> bool:
    return bool(_NAME.fullmatch(name.strip()))


def named_rate(name: str, value: float, unit: str = "") -> float | None:
    """The rate in Hz that a value of this name states, if it states one."""
    key = _NAME.fullmatch(name.strip())
    return _to_rate(key, value, unit) if key else None


def stated_rates(cells: list[str], decimal: str) -> list[float]:
    """The rates in Hz that a line of a header states."""
    rates = []
    for match in _STATEMENT.finditer("\t".join(" ".join(cell.split()) for cell in cells)):
        number = quantity(match["number"], decimal) or quantity(
            match["number"], "." if decimal == "," else ","
        )
        unit = match["unit"]
        if "\t" in match["gap"] and spelling(unit) not in HERTZ | SECONDS:
            unit = ""  # the next cell is about something else
        cut_at_comma = match["split"] and match["split"].strip() != match["number"]  # 25,600 Hz in a CSV
        if number and not cut_at_comma and (rate := _to_rate(match, number[0], unit)):
            rates.append(rate)
    return rates


def agree(rate: float, other: float) -> bool:
    return math.isclose(rate, other, rel_tol=AGREEMENT)


def sole_rate(rates: Iterable[float]) -> float | None:
    """The one rate that all statements give, in its shortest form; None if they differ."""
    rates = sorted(rates, key=lambda rate: len(repr(rate)))
    return rates[0] if rates and all(agree(rate, rates[0]) for rate in rates) else None
