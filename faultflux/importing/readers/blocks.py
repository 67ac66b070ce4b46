"""The lines of samples in a text file, parsed by Arrow in blocks that fit the processor's cache."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from faultflux.errors import InputError
from faultflux.importing.readers.body import TableBody
from faultflux.importing.readers.cells import CLOCK, Row
from faultflux.importing.readers.dialect import BLANKS, split_line

BLOCK_BYTES = 1 << 20  # also the longest line
FEWEST_LINES = 32  # a block that Arrow refuses is split until its parts are this short
_LINE_END = re.compile(rb"[\r\n]")


def whole_lines(file: BinaryIO, end: int) -> Iterator[bytes]:
    """Blocks of whole lines from the file's position up to byte `end`."""
    while (start := file.tell()) < end:
        stop = end if end - start <= BLOCK_BYTES else _last_line_end(file, start, start + BLOCK_BYTES)
        file.seek(start)
        if not (block := file.read(stop - start)):
            raise InputError("got shorter while it was read")
        yield block


def _last_line_end(file: BinaryIO, start: int, stop: int) -> int:
    """Found before the block is read, which saves copying it to cut it."""
    for window in (max(stop - 4096, start), start):
        file.seek(window)
        text = file.read(stop - window)
        if cut := text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1:
            return window + cut
    raise InputError(f"has a line of over {BLOCK_BYTES} bytes; save one sample a row")


def add_lines(body: TableBody, lines: list[bytes], first_line: int) -> None:
    body.add_rows(
        Row(number, split_line(line.decode(errors="replace"), body.separator))
        for number, line in enumerate(lines, first_line)
    )


def add_text(body: TableBody, block: bytes, first_line: int, splits: int = 3) -> int:
    """Append a block of whole lines, and return the number of the next line."""
    try:
        return first_line + _add_clean(body, block, first_line)
    except pa.ArrowInvalid:
        lines = block.splitlines(keepends=True)
    if splits and len(lines) > 8 * FEWEST_LINES:
        size = len(lines) // 8 + 1
        for start in range(0, len(lines), size):
            add_text(body, b"".join(lines[start : start + size]), first_line + start, splits - 1)
    else:
        add_lines(body, lines, first_line)
    return first_line + len(lines)


def _add_clean(body: TableBody, block: bytes, first_line: int) -> int:
    """Append a block in which every line has the same form, and return its number of lines."""
    table = _parse(body, _squeezed(block) if body.separator == BLANKS else block)
    if b'"' in block and table.num_rows != len(block.splitlines()):
        raise pa.ArrowInvalid("a quote spans lines")
    count = table.num_rows
    columns = [table.column(f"f{index}").chunk(0) for index in body.header.columns]
    lines: range | memoryview = range(first_line, first_line + count)
    if any(column.null_count for column in columns):
        filled = [column.is_valid().to_numpy(zero_copy_only=False) for column in columns]
        if any(not np.array_equal(each, filled[0]) for each in filled) or body.header.ignored:
            raise pa.ArrowInvalid("some cells are empty")
        columns = [column.drop_null() for column in columns]
        lines = (first_line + np.flatnonzero(filled[0])).data
    values = [_seconds(column) if column.type == pa.string() else _view(column) for column in columns]
    if body.decimal is None and b"." in block and any((column % 1).any() for column in values):
        body.decimal = "."
    body.add_block(values, lines)
    return count


def _parse(body: TableBody, block: bytes) -> pa.Table:
    columns, ignored = body.header.columns, body.header.ignored
    opening = _LINE_END.split(block[:65536], maxsplit=1)[0].decode(errors="replace")
    width = len(split_line(opening, body.separator) if '"' in opening else opening.split(body.separator))
    if width <= max(columns):
        raise pa.ArrowInvalid("the first line is short")
    types = {f"f{index}": pa.null() for index in range(width) if index not in ignored}
    types |= {f"f{index}": pa.string() if column.clock else pa.float64() for index, column in columns.items()}
    names = [f"f{index}" for index in range(width)]
    return csv.read_csv(
        pa.BufferReader(block),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
        csv.ParseOptions(
            delimiter=body.separator, quote_char=b'"' in block and '"', ignore_empty_lines=False
        ),
        csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=["", " "],
            strings_can_be_null=True,
            decimal_point=body.decimal or ".",
        ),
        memory_pool=pa.system_memory_pool(),  # it keeps one block's memory for the next
    ).combine_chunks()


def _view(array: pa.Array) -> np.ndarray:
    """An Arrow array of numbers that has no nulls, without a copy."""
    return np.from_dlpack(array)


def _squeezed(block: bytes) -> bytes:
    """Columns aligned by runs of blanks, as columns separated by one space."""
    codes = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    keep = codes != ord(" ")
    keep[1:] |= codes[:-1] > ord(" ")
    return block if keep.all() and b"\t" not in block else codes[keep].tobytes()


def _seconds(stamps: pa.Array) -> np.ndarray:
    """Times of day, in s."""
    import pyarrow.compute as pc

    with suppress(pa.ArrowInvalid):  # ISO 8601 has a parser of its own, far faster than a pattern
        nanoseconds = _view(stamps.cast(pa.timestamp("ns")).cast(pa.int64()))
        return nanoseconds % (86400 * 10**9) / 1e9
    parts = pc.extract_regex(stamps, CLOCK)
    if parts.null_count:
        raise pa.ArrowInvalid("not all cells are times")
    hours, minutes, seconds = (
        _view(pc.utf8_lpad(pc.replace_substring(part, ",", "."), 1, "0").cast(pa.float64()))
        for part in parts.flatten()
    )
    return 3600 * hours + 60 * minutes + seconds
