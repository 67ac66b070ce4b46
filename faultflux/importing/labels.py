"""The table that gives each file its label and its conditions."""

import filecmp
import itertools
import os
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faultflux.errors import InputError
from faultflux.importing.readers.cells import Row, decimal_mark, is_missing, quantity
from faultflux.importing.readers.layout import cell_at
from faultflux.importing.readers.rates import named_rate, names_rate, sole_rate
from faultflux.importing.readers.tables import HEADER_WITHIN, readings
from faultflux.importing.roles import words

LONGEST_CELL = 10_000  # characters
_FILE_HEADINGS = ("filename", "filepath", "path")
_TEXT_COLUMNS = ("file", "label", "motor")
_RESERVED = ("source_file", "reason")


@dataclass(frozen=True)
class LabelRow:
    line: int
    file: str  # with forward slashes
    attrs: dict[str, Any]  # label, and those of motor, sample_rate and the other columns that are filled


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


class Labels:
    """A table with the columns `file` and `label`, as CSV or in a workbook."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._by_name: dict[str, list[LabelRow]] = defaultdict(list)
        self._by_path: dict[str, list[LabelRow]] = defaultdict(list)
        self._folders: set[str] = set()
        for entry in _entries(path):
            self._folders.update(_folded(entry.file).split("/")[:-1])
            self._by_name[_folded(entry.file.rpartition("/")[2])].append(entry)
            self._by_path[os.path.realpath(path.parent / entry.file)].append(entry)

    def entry_for(self, file: Path) -> LabelRow | None:
        """The row with the file's path from the table, or else the one whose path or name ends the file's."""
        found = self._by_path.get(os.path.realpath(file))
        if not found:
            full = _folded(Path(os.path.normpath(file.absolute())).as_posix())
            named = self._by_name.get(_folded(file.name), [])
            ending = [entry for entry in named if full.endswith("/" + _folded(entry.file).lstrip("./"))]
            longest = max((len(entry.file) for entry in ending), default=0)
            found = (
                [entry for entry in ending if len(entry.file) == longest]
                or [entry for entry in named if self._could_be_copy(file, entry)]
                or [entry for entry in self._by_name.get(_folded(file.stem), []) if "/" not in entry.file]
            )
        for other in found[1:]:
            if other.attrs != found[0].attrs:
                raise InputError(f"lines {found[0].line} and {other.line} both match {file}, and differ")
        if found and not found[0].attrs["label"]:
            raise InputError(f"line {found[0].line}: '{found[0].file}' has no label")
        return found[0] if found else None

    def _could_be_copy(self, file: Path, entry: LabelRow) -> bool:
        """Whether a file of a row's name, in another folder than the row's, may be that row's file."""
        listed = self.path.parent / entry.file
        if listed.is_file():
            return filecmp.cmp(listed, file, shallow=False)
        folder = _folded(file.absolute().parent.name)
        return folder not in self._folders or folder == _folded(listed.parent.name)


def _headings(row: Row) -> list[str]:
    keys = ["".join(words(cell)) for cell in row.cells]
    if "file" not in keys:
        keys = ["file" if key in _FILE_HEADINGS else key for key in keys]
    return [key if key in _TEXT_COLUMNS else cell for key, cell in zip(keys, row.cells)]


def _entries(path: Path) -> list[LabelRow]:
    for rows, separator in readings(path):
        for row in itertools.islice(rows, HEADER_WITHIN):
            if {"file", "label"} <= set(headings := _headings(row)):
                _check_headings(headings, row.line)
                return _read_rows(list(rows), headings, separator)
    raise InputError("has no header with the columns 'file' and 'label'")


def _check_headings(headings: list[str], line: int) -> None:
    for heading, count in Counter(headings).items():
        if heading and count > 1:
            raise InputError(f"line {line}: two columns are named '{heading}'")
        if heading in _RESERVED:
            raise InputError(
                f"line {line}: a dataset keeps the name '{heading}' for itself; rename the column"
            )


def _read_rows(rows: list[Row], headings: list[str], separator: str) -> list[LabelRow]:
    rows = [row for row in rows if cell_at(row.cells, headings.index("file"))]
    numeric = [index for index, heading in enumerate(headings) if heading and heading not in _TEXT_COLUMNS]
    numbers = [Row(row.line, [cell_at(row.cells, index) for index in numeric]) for row in rows]
    decimal = decimal_mark(numbers, separator) or "."
    if separator == ";":
        _refuse_unclear_points(numbers)
    entries = []
    for row in rows:
        if any(row.cells[len(headings) :]):
            raise InputError(
                f"line {row.line} has more values than the header; quote a text that holds '{separator}'"
            )
        if max(map(len, row.cells)) > LONGEST_CELL:
            raise InputError(
                f"line {row.line}: a value is over {LONGEST_CELL} characters; is a quote left open?"
            )
        cells = {heading: cell for heading, cell in zip(headings, row.cells) if heading and cell}
        attrs: dict[str, Any] = {"label": ""} | {
            heading: unicodedata.normalize("NFC", cell) if heading in _TEXT_COLUMNS else _typed(cell, decimal)
            for heading, cell in cells.items()
        }
        attrs = {key: value for key, value in attrs.items() if words(key) != ["sample", "rate"]}
        if rate := _sample_rate(cells, decimal, row.line):
            attrs["sample_rate"] = rate
        entries.append(LabelRow(row.line, attrs.pop("file").replace("\\", "/"), attrs))
    return entries


def _refuse_unclear_points(rows: list[Row]) -> None:
    """Between semicolons, 12.000 is twelve thousand in some countries, unless another number says not."""
    marked = [
        (row.line, cell) for row in rows for cell in row.cells if re.fullmatch(r"-?[\d.]*\d[.,]\d+", cell)
    ]
    if marked and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for _, cell in marked):
        line, cell = marked[0]
        raise InputError(
            f"line {line}: the point in '{cell}' may mark decimals or thousands; write it without"
        )


def _typed(cell: str, decimal: str) -> str | int | float:
    """A number as a number. Serial numbers, and values with a unit, stay text."""
    number = quantity(cell, decimal)
    if not number or number[1] or re.match(r"0\d|\d+[dD]", cell) or not abs(number[0]) < 1e15:
        return cell
    return int(number[0]) if number[0].is_integer() else number[0]


def _sample_rate(cells: dict[str, str], decimal: str, line: int) -> float | None:
    rates = []
    for heading, cell in cells.items():
        if re.match(r"(?i)sampl|fs", heading) and names_rate(heading) and not is_missing(cell):
            number = quantity(cell, decimal)
            if not number or not (rate := named_rate(heading, *number)):
                raise InputError(f"line {line}: {heading} must be a positive number of Hz, not '{cell}'")
            rates.append(rate)
    if rates and sole_rate(rates) is None:
        raise InputError(f"line {line}: two columns give different sample rates")
    return sole_rate(rates)
