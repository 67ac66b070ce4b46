"""LabVIEW measurement files: text tables whose header, which may repeat, states the layout."""

import mmap
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faultflux.errors import InputError
from faultflux.importing.readers.blocks import add_text, whole_lines
from faultflux.importing.readers.body import TableBody
from faultflux.importing.readers.cells import clock_seconds, quantity
from faultflux.importing.readers.channel import Channel, ChannelRole
from faultflux.importing.readers.header import Column, Header
from faultflux.importing.readers.layout import cell_at
from faultflux.importing.readers.rates import named_rate
from faultflux.importing.readers.units import split_unit

ENCODING = "cp1252"  # what LabVIEW writes
_SEGMENT_START = re.compile(rb"^[A-Za-z*][A-Za-z_*]{3,}[\t,\r\n]", re.MULTILINE)


@dataclass(frozen=True)
class _Segment:
    fields: dict[str, list[str]]  # the header's rows by their keys, each with its key in column 0
    header_lines: int
    start: int  # the bytes of its samples
    end: int

    def cell(self, key: str, column: int = 1) -> str:
        return cell_at(self.fields.get(key, []), column)

    def number(self, key: str, column: int = 1) -> float:
        number = quantity(self.cell(key, column).replace(",", "."), ".")
        return number[0] if number else np.nan


def read(path: Path) -> list[Channel]:
    with path.open("rb") as file:
        separator = "," if re.search(rb"\nSeparator,", file.read(1024)) else "\t"
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            segments = _segments(text, separator)
        first = segments[0]
        decimal = first.cell("Decimal_Separator")
        body = TableBody(_header(first), decimal if decimal in (".", ",") else None, separator)
        body.reserve(segments[-1].end)
        line = 1
        starts: list[int] = []  # the first row of each segment
        for segment in segments:
            line += segment.header_lines
            if starts:
                _check_follows(segment, segments[len(starts) - 1], body.rows - starts[-1], line)
            starts.append(body.rows)
            file.seek(segment.start)
            for block in whole_lines(file, segment.end):
                line = add_text(body, block, line)
    channels = body.channels()
    return [channel for channel in channels if channel.name != "X_Value" or _is_clock(channel, starts)]


def _segments(text: mmap.mmap, separator: str) -> list[_Segment]:
    segments: list[_Segment] = []
    position = 0
    repeats = not re.search(rb"Multi_Headings.No", text[:1024])
    names = text.find(b"\nX_Value")
    while names >= 0:
        start = text.find(b"\n", names + 1) + 1 or len(text)
        lines = text[position:start].decode(ENCODING, errors="replace").split("\n")[:-1]
        rows = [[cell.strip() for cell in line.split(separator)] for line in lines]
        names = text.find(b"\nX_Value", start) if repeats else -1
        position = len(text)
        if names >= 0:
            count = text.rfind(b"\nChannels", start - 1, names)
            opening = _SEGMENT_START.search(text, max(start, count - 512), names + 9) if count >= 0 else None
            position = opening.start() if opening else names + 1
        segments.append(_Segment({row[0]: row for row in rows}, len(rows), start, position))
    if not segments or "X_Value" not in segments[0].fields:
        raise InputError("has no line of channel names that starts with X_Value, as an LVM file has")
    return segments


def _header(segment: _Segment) -> Header:
    names = segment.fields["X_Value"]
    columns, vacant, ignored = {}, {}, set()
    for index, heading in enumerate(names):
        name, unit = split_unit(heading)
        if heading == "X_Value":
            if segment.cell("X_Columns") != "No":
                axis_unit = _axis_unit(segment, index + 1)
                columns[index] = Column(heading, axis_unit, rate=_rate(segment, index + 1))
        elif heading in ("Comment", ""):
            ignored.add(index)
        elif segment.number("Samples", index) == 0:
            vacant[index] = name
        else:
            unit = segment.cell("Y_Unit_Label", index) or unit
            columns[index] = Column(name, unit, _axis_unit(segment, index), _rate(segment, index))
    if not columns:
        raise InputError("names no channel")
    return Header(columns, vacant, ignored)


def _axis_unit(segment: _Segment, column: int) -> str:
    dimension = segment.cell("X_Dimension", column).lower()
    return "Hz" if dimension == "frequency" else segment.cell("X_Unit_Label", column) or "s"


def _rate(segment: _Segment, column: int) -> float | None:
    step = segment.number("Delta_X", column)
    # LabVIEW writes a step of 1 for samples that came with no timing.
    return None if step == 1 else named_rate("Delta_X", step, _axis_unit(segment, column))


def _check_follows(segment: _Segment, previous: _Segment, rows: int, line: int) -> None:
    """Segments are one recording if each starts when the last one ended."""
    if any(
        segment.fields.get(key) != previous.fields.get(key) for key in ("X_Value", "Delta_X", "Y_Unit_Label")
    ):
        raise InputError(f"line {line}: a segment with other channels, units or steps starts here")
    step = previous.number("Delta_X")
    offset = segment.number("X0") - previous.number("X0")
    now, before = (clock_seconds(each.cell("Time")) or 0.0 for each in (segment, previous))
    advance = offset or (now - before) % 86400
    rounding = 5e-7 * rows if "E" not in previous.cell("Delta_X") else 0.0  # of a step with six decimals
    if step != 1 and abs(advance - rows * step) > step / 2 + rounding:
        raise InputError(
            f"line {line}: a gap; this segment starts {advance:.6g} s after the last one, "
            f"which lasts {rows * step:.6g} s"
        )


def _is_clock(x_values: Channel, starts: list[int]) -> bool:
    """Whether an X column says more than the header: it does not if it restarts or only counts."""
    values = x_values.values
    restarts = len(starts) > 1 and starts[1] < len(values) and values[starts[1]] == values[0]
    counts = x_values.rate is None and np.array_equal(values[:64], np.arange(len(values[:64])))
    if x_values.unit != "Hz":
        x_values.role = ChannelRole.TIME
    return not restarts and not counts
