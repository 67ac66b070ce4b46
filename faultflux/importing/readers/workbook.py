"""Spreadsheet workbooks. Each sheet with columns of numbers is a group of channels."""

import datetime
import itertools
import re
import zipfile
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CellError, SheetTypeEnum, load_workbook

from faultflux.errors import InputError
from faultflux.importing.readers.body import SETTINGS_ROWS, TableBody
from faultflux.importing.readers.cells import Row, decimal_mark
from faultflux.importing.readers.channel import Channel
from faultflux.importing.readers.header import read_header
from faultflux.importing.readers.layout import HEAD_SIZES, NoSamples, find_layout

MOST_CELLS = 100_000_000  # in the used range of a sheet
BLOCK_ROWS = 2048


def read(path: Path) -> list[Channel]:
    tables = []
    for name, rows in sheets(path):
        try:
            tables.append(_read_sheet(name, rows))
        except NoSamples:
            continue
        except InputError as error:
            raise InputError(f"sheet '{name}': {error}") from None
    if not tables:
        raise InputError("no sheet holds columns of numbers")
    return [channel for table in tables for channel in table]


def sheets(path: Path) -> Iterator[tuple[str, Iterator[list[Any]]]]:
    """Each sheet's name and its rows from row 1. Formulas give their saved values, and are never run."""
    _refuse_vast_sheets(path)
    with load_workbook(path) as workbook:
        for entry in workbook.sheets_metadata:
            if entry.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
                if sheet.height:
                    yield entry.name, sheet.iter_rows(preserve_errors=True)


def _refuse_vast_sheets(path: Path) -> None:
    """A stray cell in a far corner makes the library reserve memory for every cell up to it."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
                if corner:
                    width = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
                    if width * int(corner[2]) > MOST_CELLS:
                        raise InputError(
                            f"a sheet reaches to cell {(corner[1] + corner[2]).decode()}, over "
                            f"{MOST_CELLS:,} cells; delete the stray cells"
                        )


def as_text(cell: Any, decimal: str = ".") -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.date) and not isinstance(cell, datetime.datetime):
        return f"{cell} 00:00:00"  # the library drops the time of a stamp at midnight
    return str(cell).strip()


def as_rows(rows: list[list[Any]], first: int, decimal: str = ".") -> list[Row]:
    return [Row(number, [as_text(cell, decimal) for cell in row]) for number, row in enumerate(rows, first)]


def _read_sheet(name: str, rows: Iterator[list[Any]]) -> list[Channel]:
    head = list(itertools.islice(rows, HEAD_SIZES[-1]))
    layout = find_layout(lambda count: as_rows(head[:count], 1))
    typed = [
        Row(row.line, [cell.strip() for cell in head[row.line - 1] if isinstance(cell, str)])
        for row in layout.samples
    ]
    decimal = decimal_mark(typed, separator="") or "."  # of numbers stored as text
    body = TableBody(read_header(layout, decimal), decimal, separator="", line_word="row")
    number = layout.samples[0].line
    rows = itertools.chain(head[number - 1 :], rows)
    for size in itertools.chain([SETTINGS_ROWS], itertools.repeat(BLOCK_ROWS)):
        if not (block := list(itertools.islice(rows, size))):
            break
        if size == SETTINGS_ROWS or not _add_clean(body, block, number):
            body.add_rows(as_rows(block, number, decimal))
        number += len(block)
    return body.channels(group=name)


def _add_clean(body: TableBody, block: list[list[Any]], first: int) -> bool:
    """Append rows that hold plain numbers and nothing beside them, or return False."""
    columns = []
    for index in range(len(block[0])):
        cells = list(map(itemgetter(index), block))
        if index in body.header.columns:
            if body.decimal != "." and str in set(map(type, cells)):
                return False
            try:
                columns.append(np.fromiter(map(float, cells), float, len(cells)))
            except TypeError, ValueError:
                return False
        elif index not in body.header.ignored and cells.count("") < len(cells):
            return False
    if body.header.ignored and isinstance(block[-1][0], str) and block[-1][0] != block[0][0]:
        return False  # the last row may be one of totals
    body.add_block(columns, range(first, first + len(block)))
    return True
