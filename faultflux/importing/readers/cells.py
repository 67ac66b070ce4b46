"""The cells of a table: numbers and clock times as people and instruments write them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from faultflux.errors import InputError
from faultflux.importing.readers.units import is_unit


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]  # stripped


def _grammar(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|\d+)"
    return re.compile(rf"([-+]?(?:{whole}(?:{mark})?|(?=[.,]\d){mark})(?:[eEdD][-+]?\d+)?)\s*(\D.*)?")


_GRAMMARS = {".": _grammar(r"\.\d*", ","), ",": _grammar(r",\d+", ".")}
_TO_PYTHON = {
    ".": str.maketrans("dD", "ee", ", '’"),
    ",": str.maketrans("dD,", "ee.", ". '’"),
}
_PLAIN = re.compile(r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")
_MISSING = re.compile(
    r"(?i)[-+]?(nan|inf|infinity|∞|1\.#\w+)|n/?a|null|none|-{1,3}|#[a-z/0]+[!?]|#n/a"
    r"|[-+]?(err(or)?|over(flow|load|range)?|under(flow|range)|ov[fl]|ol)|[*?]+"
)
CLOCK = (  # only steps matter, so the date and the zone are passed over
    r"^\s*(?:(?:[A-Za-z]+,? )?(?:\d+[-/. ]\w+\.?[-/. ]\d+|[A-Za-z]+\.? \d+,? \d+)[T _,]+)?"
    r"(?:(?P<hours>\d{1,2}):)?(?P<minutes>\d{1,2}):"
    r"(?P<seconds>\d\d(?:[.,]\d+)?)\s*(?:[AaPp][Mm]|Z|UTC|[-+]\d\d:?\d\d)?\s*$"
)
_CLOCK = re.compile(CLOCK, re.ASCII)


def quantity(cell: str, decimal: str) -> tuple[float, str] | None:
    """The number in a cell and the unit typed beside it, or None if the cell holds anything else."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    match = _GRAMMARS[decimal].fullmatch(cell)
    if not match or (match[2] and not is_unit(match[2])):
        return None
    return float(match[1].translate(_TO_PYTHON[decimal])), match[2] or ""


def is_number(cell: str) -> bool:
    return bool(cell and (_PLAIN.fullmatch(cell) or quantity(cell, ",") or quantity(cell, ".")))


def is_missing(cell: str) -> bool:
    """Whether a cell stands in for a number, as NaN and #DIV/0! do."""
    return bool(_MISSING.fullmatch(cell))


def clock_seconds(cell: str) -> float | None:
    """The time of day in a cell, in s."""
    if not (match := _CLOCK.match(cell)):
        return None
    hours, minutes, seconds = match.groups()
    if hours is None and seconds.isdigit():
        return None  # 10:05 may be hours or minutes
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(seconds.replace(",", "."))


def is_sample(cell: str) -> bool:
    return is_number(cell) or (":" in cell and clock_seconds(cell) is not None)


def decimal_mark(rows: Iterable[Row], separator: str) -> str | None:
    """The decimal mark of a table's numbers, or None if none of them has one."""
    votes = {".": 0, ",": 0}
    undecided: dict[str, tuple[int, str]] = {}  # such as 1,234
    for row in rows:
        for cell in row.cells:
            if "," not in cell and "." not in cell:
                continue
            marks = [mark for mark in votes if quantity(cell, mark)]
            if len(marks) == 2:
                undecided.setdefault("," if "," in cell else ".", (row.line, cell))
            elif marks:
                votes[marks[0]] += 1
        if max(votes.values()) >= 12:
            break
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if "," not in undecided:
        return "." if undecided else None
    if separator == ";" and "." not in undecided:  # semicolons are used because the comma is taken
        return ","
    line, cell = undecided[","]
    raise InputError(
        f"line {line}: the comma in '{cell}' may mark decimals or thousands; "
        "save the numbers with a decimal point and no thousands separator"
    )
