"""Small tables that users type, with named columns, as text or in a workbook."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from faultflux.encoding import encoding_of, read_text
from faultflux.errors import InputError
from faultflux.importing.readers import READERS
from faultflux.importing.readers.cells import Row, decimal_mark, quantity
from faultflux.importing.readers.dialect import split_lines
from faultflux.importing.readers.layout import cell_at

LARGEST_TABLE = 1 << 26  # bytes
MOST_ROWS = 1_000_000
HEADER_WITHIN = 100  # rows
LAST_LINE = HEADER_WITHIN + 1 + MOST_ROWS  # with a row of units
TOO_LONG = f"has more than the limit of {MOST_ROWS:,} rows"


def readings(path: Path) -> Iterator[tuple[Iterator[Row], str]]:
    """The ways to read the file as a table: each sheet, or each separator."""
    if not path.is_file():
        raise InputError("no such file")
    if path.stat().st_size > LARGEST_TABLE:
        raise InputError(f"is over {LARGEST_TABLE >> 20} MB, too large for such a table")
    if READERS.get(path.suffix.lower()) == "workbook":
        from python_calamine import CalamineError

        from faultflux.importing.readers.workbook import sheets

        try:
            yield from ((_sheet_rows(sheet), "") for _, sheet in sheets(path))
        except CalamineError as error:
            raise InputError(f"is damaged or not a workbook ({error})") from None
        return
    with path.open(encoding=encoding_of(path), errors="replace") as file:  # only to count its lines
        if any(map(str.strip, itertools.islice(file, LAST_LINE, None))):
            raise InputError(TOO_LONG)
    lines = read_text(path).replace("\0", "").rstrip().split("\n")
    for separator in ",;\t|":
        yield split_lines(lines, separator), separator


def _sheet_rows(sheet: Iterator[list[Any]]) -> Iterator[Row]:
    from faultflux.importing.readers.workbook import as_text

    for line, cells in enumerate(sheet, 1):
        row = Row(line, list(map(as_text, cells)))
        if line > LAST_LINE and any(row.cells):
            raise InputError(TOO_LONG)
        yield row


def read_numbers(path: Path, columns: Mapping[str, Sequence[str]]) -> list[list[float]]:
    """The rows under these headings. Each comes with the spellings of the one unit that it may state."""
    for rows, separator in readings(path):
        for row in itertools.islice(rows, HEADER_WITHIN):
            stated = [
                re.fullmatch(r"([^(\[]*)[(\[]?([^)\]]*).*", cell.casefold(), re.DOTALL) for cell in row.cells
            ]
            names = [re.sub(r"[\W_]", "", match[1]) if match else "" for match in stated]
            if not set(columns) <= set(names):
                continue
            for name, match in zip(names, stated):
                if name in columns and names.count(name) > 1:
                    raise InputError(f"line {row.line}: two columns are named '{name}'")
                if name in columns and match and not _states(match[2], columns[name]):
                    raise InputError(f"line {row.line}: {name} is in '{match[2]}', not in {columns[name][0]}")
            places = {name: names.index(name) for name in columns}
            body = list(rows)
            if body and all(_states(cell_at(body[0].cells, places[name]), columns[name]) for name in columns):
                body = body[1:]  # a row of units
            if sum(any(row.cells) for row in body) > MOST_ROWS:
                raise InputError(TOO_LONG)
            return _numbers(body, len(names), places, columns, separator)
    raise InputError(f"has no header with the columns {', '.join(columns)}")


def _states(cell: str, spellings: Sequence[str]) -> bool:
    return cell.strip(" ([])-").casefold() in ("", *map(str.casefold, spellings))


def _numbers(
    rows: list[Row], width: int, places: Mapping[str, int], units: Mapping[str, Sequence[str]], separator: str
) -> list[list[float]]:
    for row in rows:
        if any(row.cells[width:]):
            raise InputError(f"line {row.line} has more values than the header")
    chosen = [
        Row(row.line, [cell_at(row.cells, place) for place in places.values()])
        for row in rows
        if any(row.cells)
    ]
    decimal, numbers = decimal_mark(chosen, separator) or ".", []
    for row in chosen:
        values = [quantity(cell, decimal) for cell in row.cells]
        for name, cell, value in zip(places, row.cells, values):
            if not value or not _states(value[1], units[name]):
                raise InputError(
                    f"line {row.line}: {name} must be a number in {units[name][0]}, not '{cell[:40]}'"
                )
        numbers.append([value[0] for value in values if value])
    return numbers
