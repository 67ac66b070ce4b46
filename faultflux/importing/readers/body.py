"""The samples of a table, gathered column by column."""

import bisect
import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from faultflux.errors import InputError
from faultflux.importing.readers.cells import (
    Row,
    clock_seconds,
    decimal_mark,
    is_missing,
    is_number,
    quantity,
)
from faultflux.importing.readers.channel import Channel, ChannelRole
from faultflux.importing.readers.header import Header
from faultflux.importing.readers.layout import cell_at, is_text
from faultflux.importing.readers.units import spelling

SETTINGS_ROWS = 24  # the first rows, beside which an instrument may write settings
SHORT_CELL = 7  # bytes
HALF_DAY = 43200.0  # s
_SUMMARY = re.compile(
    r"(?i)(grand )?(total|sum|summe|mean|average|avg|median|min|max|rms|std|count)(s|imum)?\W*"
)


class TableBody:
    """Takes clean blocks of numbers at once, and any other rows one by one, which finds what is wrong."""

    def __init__(self, header: Header, decimal: str | None, separator: str, line_word: str = "line") -> None:
        self.header = header
        self.decimal = decimal  # None until a number shows it
        self.separator = separator
        self.rows = 0
        self._line_word = line_word
        self._buffers = {index: np.empty(0) for index in header.columns}
        self._first_rows: list[int] = []  # of each block
        self._lines: list[Sequence[int]] = []  # of each block's rows
        self._cell_units: dict[int, str] = {}
        self._problems: dict[int, str] = {}
        self._footer: Row | None = None

    def reserve(self, text_bytes: int) -> None:
        """Make room for the rows that so much text is likely to hold. Room left unused takes no memory."""
        self._grow(text_bytes // (SHORT_CELL * len(self._buffers)))

    def _grow(self, capacity: int) -> None:
        for index, old in self._buffers.items():
            self._buffers[index] = np.empty(capacity)
            self._buffers[index][: self.rows] = old[: self.rows]

    def add_block(self, columns: Iterable[np.ndarray], lines: Sequence[int]) -> None:
        """Append one float64 array for each of the header's columns, read from these lines."""
        if not len(lines):
            return
        self._refuse_after_footer()
        end = self.rows + len(lines)
        if end > len(next(iter(self._buffers.values()))):
            self._grow(2 * end)
        for buffer, values in zip(self._buffers.values(), columns):
            buffer[self.rows : end] = values
        self._first_rows.append(self.rows)
        self._lines.append(lines)
        self.rows = end

    def add_rows(self, rows: Iterable[Row]) -> None:
        """Append rows of text. Empty rows, and notes or totals below the last sample, are passed over."""
        rows = [row for row in rows if any(row.cells)]
        self.decimal = self.decimal or decimal_mark(rows, self.separator)
        samples: list[list[float]] = []
        lines: list[int] = []
        footer = self._footer
        for row in rows:
            if self._is_note(row, footer is not None):
                footer = footer or row
                continue
            self._footer = footer
            self._refuse_after_footer()
            samples.append([self._value(row, index) for index in self._buffers])
            lines.append(row.line)
            if len(row.cells) > len(self._buffers):
                self._check_other_cells(row, self.rows + len(lines))
        self.add_block(np.array(samples).T, np.array(lines).data)
        self._footer = footer

    def _refuse_after_footer(self) -> None:
        if self._footer:
            text = next(filter(None, self._footer.cells))[:40]
            raise InputError(
                f"{self._line_word} {self._footer.line}: '{text}' interrupts the samples; "
                "a file holds one recording with one header"
            )

    def _is_note(self, row: Row, below_note: bool) -> bool:
        at, first = next((index, cell) for index, cell in enumerate(row.cells) if cell)
        if not is_text(first):
            return False
        cells = [cell_at(row.cells, index) for index in self._buffers]
        if at + 1 < min(self._buffers) and at not in self.header.ignored and all(map(is_number, cells)):
            return False  # a setting beside a sample
        if _SUMMARY.fullmatch(first) or (below_note and at not in self.header.ignored):
            return True
        if len(cells) == 1 and re.search(r"\d", cells[0]) and not re.match(r"[#%]|.*[:=]", cells[0]):
            return False  # a damaged number
        return all(not cell or is_text(cell) for cell in cells) or bool(re.search(r"^[#%]|[:=]$", first))

    def _value(self, row: Row, index: int) -> float:
        cell = cell_at(row.cells, index)
        if self.header.columns[index].clock:
            if (seconds := clock_seconds(cell)) is not None:
                return seconds
        elif number := quantity(cell, self.decimal or "."):
            value, unit = number
            first_unit = self._cell_units.setdefault(index, unit)
            if unit != first_unit and spelling(unit) != spelling(first_unit):
                self._note_problem(index, row, f"'{cell}' is not in the unit of the values above it")
            return value
        if cell and not is_missing(cell):
            self._note_problem(index, row, f"'{cell[:40]}' is not a number")
        return math.nan

    def _note_problem(self, index: int, row: Row, cause: str) -> None:
        self._problems.setdefault(index, f"{self._line_word} {row.line}: {cause}")

    def _check_other_cells(self, row: Row, count: int) -> None:
        for index, cell in enumerate(row.cells):
            if index in self._buffers or index in self.header.ignored or not is_number(cell):
                continue
            if index in self.header.vacant:
                self._note_problem(index, row, "it has a value here, and none in other rows")
            elif count > 1 and (count > SETTINGS_ROWS or not is_text(row.cells[index - 1] if index else "")):
                raise InputError(
                    f"{self._line_word} {row.line}: '{cell}' lies outside the "
                    f"{len(self._buffers)} columns of numbers that the other rows have"
                )

    def place(self, row: int) -> str:
        block = bisect.bisect_right(self._first_rows, row) - 1
        return f"{self._line_word} {self._lines[block][row - self._first_rows[block]]}"

    def channels(self, group: str = "") -> list[Channel]:
        if len(self._buffers) > max(self.rows, 64):
            raise InputError(
                f"has {len(self._buffers)} columns and {self.rows} rows; save one channel a column"
            )
        channels = {}
        for index, column in self.header.columns.items():
            values = self._buffers[index][: self.rows]
            unit = self._cell_units.get(index) or column.unit
            channel = Channel(column.name, values, unit, group, column.rate, axis_unit=column.axis_unit)
            if column.clock:
                channel.values, channel.unit, channel.role = _unwrapped(values), "s", ChannelRole.TIME
            channels[index] = channel
        for index in self._problems.keys() - channels.keys():
            channels[index] = Channel(
                self.header.vacant[index], np.broadcast_to(np.nan, self.rows), group=group
            )
        for index, channel in channels.items():
            channel.place, channel.problem = self.place, self._problems.get(index, "")
        return [channels[index] for index in sorted(channels)]


def _unwrapped(times: np.ndarray) -> np.ndarray:
    """Times of day made to run on through the hour, noon or midnight at which their clock restarts."""
    steps = np.diff(times)
    for period in (3600.0, HALF_DAY, 2 * HALF_DAY):
        if (restarts := (steps >= -period) & (steps < 60 - period)).any():
            times[1:] += period * np.cumsum(restarts)
    return times
