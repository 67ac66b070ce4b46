"""Units as instruments spell them."""

import re
import unicodedata

LONGEST_NAME = 300  # characters; a longer text is searched for no unit
STANDARD_GRAVITY = 9.80665  # m/s²


def _table(*entries: tuple[float, str]) -> dict[str, float]:
    return {spelling: factor for factor, spellings in entries for spelling in spellings.split()}


SECONDS = _table(
    (1.0, "s sec secs second seconds sek sekunden"),
    (1e-3, "ms msec msecs millis millisec millisecond milliseconds"),
    (1e-6, "us usec usecs micros microsec microsecond microseconds"),
    (1e-9, "ns nsec nanos nanosecond nanoseconds"),
    (1e-12, "ps"),
    (60.0, "min mins minute minutes"),
    (3600.0, "h hr hour hours"),
)
HERTZ = {
    prefix + unit: factor
    for prefix, factor in (("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9))  # nobody samples in millihertz
    for unit in ("hz", "hertz", "s/s", "sa/s", "sps", "samples/s", "samples/sec", "samples/second")
}
ACCELERATION = _table(
    (1.0, "m/s2 m/s/s m/sec2 ms-2 mps2 m/ss m/s\ufffd"),
    (STANDARD_GRAVITY, "g gs gn"),
    (1e-3 * STANDARD_GRAVITY, "mg"),
    (1e-6 * STANDARD_GRAVITY, "ug"),
    (1e-2, "cm/s2 gal"),
    (1e-3, "mm/s2"),
    (1e-6, "um/s2"),
    (0.0254, "in/s2 in/sec2"),
    (0.3048, "ft/s2 ft/sec2"),
)
CURRENT = _table((1.0, "a amp amps ampere amperes"), (1e-3, "ma milliamps"), (1e-6, "ua"), (1e3, "ka"))
SIGNAL_UNITS = {"vibration": ("m/s²", ACCELERATION), "current": ("A", CURRENT)}

_KEPT = re.compile(
    r"[muk]?(v|volts?|w|n|nm|pa|m|m/s|ohms?)|newtons?|bar|psi|in/s|ips|mils?|rpm|deg|rad|(deg|rad|°)/s"
    r"|°[cf]?|deg[cf]|db\w*|%|ml|counts?|lsb|\ufffd+[a-z]|.*/hz"
)
_BRACKETED = re.compile(r"(.*?)[\s_]*(?:\(([^()]*)\)|\[([^\[\]]*)\])", re.DOTALL)
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_TRAILING = re.compile(r"(.*?)(?:\s*\bin\s+|\s*[/,]\s*)(\S+)")
_SUFFIXED = re.compile(r"(.*(?i:acc|vib).*|(?i:a?[xyz]))[_ ](m?g|mps2)|(.+)[_ ](mA|mV)")


def spelling(unit: str) -> str:
    """A unit in the form that the tables of this module use."""
    plain = unicodedata.normalize("NFKC", unit).casefold().replace("μ", "u").replace("−", "-")
    return re.sub(r"[\s^*·.'()\[\]]", "", plain)


def is_unit(text: str) -> bool:
    key = spelling(text)
    return any(key in table for table in (SECONDS, HERTZ, ACCELERATION, CURRENT)) or bool(
        _KEPT.fullmatch(key)
    )


def split_unit(heading: str) -> tuple[str, str]:
    """The name and the unit in `Time (ms)`, `x [g]`, `t/s`, `C1 in V` or `acc_g`."""
    if len(heading) > LONGEST_NAME:
        return heading, ""
    if match := _BRACKETED.fullmatch(heading.translate(_WIDE_BRACKETS)):
        name, in_round, in_square = match.groups()
        if is_unit(in_round or "") or (in_square and not in_square.isdigit()):
            return name, (in_round or in_square).strip()
    elif (match := _TRAILING.fullmatch(heading)) and is_unit(match[2]) and not is_unit(heading):
        return match[1], match[2]
    elif match := _SUFFIXED.fullmatch(heading):
        return match[1] or match[3], match[2] or match[4]
    return heading, ""


def convert(unit: str, signal: str) -> tuple[str, float]:
    """The unit in which a channel is stored, and the factor that takes its values there."""
    target, factors = SIGNAL_UNITS[signal]
    factor = factors.get(spelling(unit))
    return (unit, 1.0) if factor is None else (target, factor)
