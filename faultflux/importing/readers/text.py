"""CSV and other text tables, oscilloscope and logger exports included."""

import io
import re
from pathlib import Path

from faultflux.encoding import is_utf16, read_text
from faultflux.errors import InputError
from faultflux.importing.readers.blocks import add_lines, add_text, whole_lines
from faultflux.importing.readers.body import SETTINGS_ROWS, TableBody
from faultflux.importing.readers.cells import Row, decimal_mark
from faultflux.importing.readers.channel import Channel
from faultflux.importing.readers.dialect import BLANKS, find_separator, split_lines
from faultflux.importing.readers.header import read_header
from faultflux.importing.readers.layout import TableLayout, find_layout

TAIL_LINES, TAIL_BYTES = 6, 4096
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class _Head:
    """The first lines of a file, split by the separator that the last of them show."""

    def __init__(self, opening: bytes) -> None:
        self._matches = _LINE.finditer(opening)
        self.lines: list[bytes] = []
        self.separator = ","

    def rows(self, count: int) -> list[Row]:
        self.lines += [match[0] for _, match in zip(range(count - len(self.lines)), self._matches)]
        texts = [line.decode("utf-8-sig", errors="replace").rstrip("\r\n") for line in self.lines]
        if sum("\0" in text for text in texts) > len(texts) // 2:
            raise InputError("is not UTF-8 text; save it as CSV in UTF-8, or give it its format's suffix")
        texts = [text.replace("\0", "") for text in texts]  # the padding of fixed-width fields
        self.separator = find_separator(texts)
        return list(split_lines(texts, self.separator))


def read(path: Path) -> list[Channel]:
    with io.BytesIO(read_text(path).encode()) if is_utf16(path) else path.open("rb") as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        head = _Head(next(whole_lines(file, size), b""))
        layout = find_layout(head.rows)
        if head.separator == BLANKS:
            _realign_names(layout, head.lines)
        decimal = decimal_mark(layout.samples, head.separator)
        body = TableBody(read_header(layout, decimal or "."), decimal, head.separator)
        body.reserve(size)
        start = layout.samples[0].line - 1
        width = len(layout.samples[-1].cells)
        beside = [row.line for row in layout.samples[:SETTINGS_ROWS] if len(row.cells) != width]
        stop = max([start + 1, *beside])  # lines with settings beside them would slow their whole block
        add_lines(body, [line.removeprefix(b"\xef\xbb\xbf") for line in head.lines[start:stop]], start + 1)
        file.seek(sum(map(len, head.lines[:stop])))
        line = stop + 1
        for block in whole_lines(file, size):
            # The last lines go one by one, since totals or notes may be among them.
            last = block[-TAIL_BYTES:].splitlines(keepends=True)[1:][-TAIL_LINES:] * (file.tell() == size)
            line = add_text(body, block[: len(block) - sum(map(len, last))], line)
            add_lines(body, last, line)
    return body.channels()


def _realign_names(layout: TableLayout, lines: list[bytes]) -> None:
    """Between blanks, a name of several words would shift the names after it. Keep such a row whole."""
    width = len(layout.samples[-1].cells)
    for row in layout.header:
        if len(row.cells) != width:
            text = lines[row.line - 1].decode("utf-8-sig", errors="replace").strip("#% \t\r\n")
            names = re.split(r"\s*[\t,;]\s*|\s{2,}", text)
            row.cells[:] = names if len(names) == width else [text]
