"""What the header of a table, or the settings beside it, say about each column."""

import re
from dataclasses import dataclass

from faultflux.errors import InputError
from faultflux.importing.readers.cells import Row, is_number, is_sample, quantity
from faultflux.importing.readers.layout import TableLayout, cell_at, holds_clock, is_text
from faultflux.importing.readers.rates import named_rate, sole_rate, stated_rates
from faultflux.importing.readers.units import is_unit, split_unit

_SETTINGS = {
    "name": re.compile(r"(?i)(trace|signal|channel) ?names?|source|channel data"),
    "unit": re.compile(r"(?i)(vertical |v|y[ _]?|engineering |signal |channel )?units?(_label)?|einheit"),
    "axis_unit": re.compile(r"(?i)(horizontal |h|x[ _]?|time ?)units?(_label)?"),
}
_AXIS_IN_TITLE = re.compile(r"(?i)\b(?:time|t|zeit|freq|frequency) ?[(\[/] ?(\w+)")
_NO_UNIT = ("", "-", "value", "sequence", "none")
_NOTES = re.compile(r"(?i)comments?|notes?|remarks?")


@dataclass
class Column:
    name: str = ""
    unit: str = ""
    axis_unit: str = ""
    rate: float | None = None  # Hz
    clock: bool = False  # it holds times of day


@dataclass(frozen=True)
class Header:
    columns: dict[int, Column]  # those that hold samples, by their place in the row
    vacant: dict[int, str]  # the names of columns whose first rows are empty
    ignored: set[int]  # columns of text


def read_header(layout: TableLayout, decimal: str) -> Header:
    columns = {index: Column(clock=holds_clock(layout, index)) for index in layout.numbers}
    names, units = _name_rows(layout)
    beside = [_without(row, layout.numbers + layout.texts) for row in layout.samples]
    settings = layout.header + [row for row in beside if any(row.cells)]
    for row in settings:
        _apply_settings(row.cells, columns)
    for index, column in columns.items():
        name, unit = split_unit(cell_at(names, index))
        stated = cell_at(units, index).strip("()[] ")
        is_distinct = name and names.count(names[index]) == 1
        column.name = name if is_distinct else column.name or name
        column.unit = unit or column.unit if stated.lower() in _NO_UNIT else stated
    if not names and layout.header and (axis := _AXIS_IN_TITLE.search(" ".join(layout.header[-1].cells))):
        for column in columns.values():
            column.axis_unit = column.axis_unit or axis[1]
    _apply_rates(settings, columns, decimal)
    others = {index: name for index, name in enumerate(names) if name and index not in columns}
    ignored = {*layout.texts, *(index for index, name in others.items() if _NOTES.fullmatch(name))}
    return Header(columns, {index: name for index, name in others.items() if index not in ignored}, ignored)


def _without(row: Row, columns: list[int]) -> Row:
    if len(row.cells) == len(columns):
        return Row(row.line, [])
    return Row(row.line, ["" if index in columns else cell for index, cell in enumerate(row.cells)])


def _setting(cell: str) -> str | None:
    key = cell.strip("#%:= ")
    return next((field for field, pattern in _SETTINGS.items() if pattern.fullmatch(key)), None)


def _apply_settings(cells: list[str], columns: dict[int, Column]) -> None:
    """Take `Vertical Units,V,A` for the columns below it, or for the pair of columns beside it."""
    for at, key in enumerate(cells):
        if not key or (at and cells[at - 1]) or not (field := _setting(key)):
            continue
        following = [index for index in columns if index > at]
        if field == "axis_unit":
            values = dict.fromkeys(columns, cell_at(cells, at + 1))
        elif at + 1 in columns:
            values = {index: cell_at(cells, index) for index in following}
            if field == "name" and not all(values.values()):
                continue  # `Source,bench 2` is about the file
        else:
            values = dict.fromkeys(following[1:2], cell_at(cells, at + 1))
        for index, value in values.items():
            if value:
                setattr(columns[index], field, value if field == "name" else value.rpartition(":")[2].strip())


def _apply_rates(settings: list[Row], columns: dict[int, Column], decimal: str) -> None:
    shared: list[float] = []
    own: dict[int, list[float]] = {index: [] for index in columns}
    for row, below in zip(settings, [*settings[1:], Row(0, [])]):
        key, *values = row.cells
        if len(columns) > 1 and all(is_number(cell_at(row.cells, index)) for index in columns if index):
            each = {index: stated_rates([key, row.cells[index]], decimal) for index in columns if index}
            if 0 not in columns and all(each.values()):
                for index, rates in each.items():
                    own[index] += rates
                continue
        shared += stated_rates(row.cells, decimal)
        for name, cell in zip(row.cells, below.cells):  # a key above its value
            if (number := quantity(cell, decimal)) and (rate := named_rate(name, *number)):
                shared.append(rate)
    for index, column in columns.items():
        column.rate = sole_rate(own[index] or shared)


def _name_rows(layout: TableLayout) -> tuple[list[str], list[str]]:
    """The row of names and the row of units; either may be empty."""
    rows = [
        _uncommented(row.cells)
        for row in layout.header
        if any(re.search(r"\w", cell) for cell in row.cells) and not _setting(row.cells[0])
    ]
    units: list[str] = []
    has_names = len(rows) > 1 and _are_names(rows[-2], layout)
    if rows and _are_units([cell_at(rows[-1], index) for index in layout.numbers], has_names):
        units = rows.pop()
    names = rows[-1] if rows else []
    filled = len(layout.numbers) + len(layout.texts)
    if not _are_names(names, layout):
        # A lone row such as `Second,Volt` both names the columns and states their units.
        named_apart = any(_setting(row.cells[0]) == "name" for row in layout.header)
        return [] if named_apart or any(re.search(r"[(\[]", unit) for unit in units) else units, units
    if 1 < len(names) < filled:
        first = [row.cells[0] for row in layout.samples[:3]]
        if len(names) == filled - 1 and first == ["1", "2", "3"]:
            return ["", *names], units  # R heads no column of row numbers
        if all(cell.lstrip("+-").isdigit() for cell in layout.samples[0].cells):
            raise InputError(
                f"line {layout.samples[0].line} has {filled} values under {len(names)} names; "
                "if commas both separate values and mark decimals, save the file with semicolons"
            )
    return names, units


def _uncommented(cells: list[str]) -> list[str]:
    return [cells[0].lstrip("#%/ ") or cells[0], *cells[1:]]


def _are_units(cells: list[str], has_names: bool) -> bool:
    known = [is_unit(cell) or bool(re.fullmatch(r"[(\[].*[)\]]", cell)) for cell in cells]
    if not any(known) or any(map(is_sample, cells)):
        return False
    if not has_names and all(len(cell) <= 1 for cell in cells) and "s" not in cells:
        return False  # lone letters are names
    could_be_phases = all(len(cell) == 1 and cell.isupper() for cell in cells)  # U, V, W
    unknown = sum(not unit and cell.lower() not in _NO_UNIT for unit, cell in zip(known, cells))
    return not unknown or (not could_be_phases and 2 * unknown <= len(cells) and has_names)


def _are_names(cells: list[str], layout: TableLayout) -> bool:
    """Names head most columns, and are words or channel numbers; a title or a setting is neither."""
    names = [name for index in layout.numbers if (name := cell_at(cells, index))]
    if not names or stated_rates(names, "."):
        return False
    if len(names) == 1 and len(layout.numbers) > 1:
        return len(layout.numbers) == 2 and not cells[layout.numbers[0]]
    return all(is_text(name) or (name.isdigit() and len(name) < 3) for name in names)
