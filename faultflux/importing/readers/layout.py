"""Where the samples lie in a table, told from the shape of its first rows and from no maker's name."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from faultflux.errors import InputError
from faultflux.importing.readers.cells import Row, clock_seconds, is_missing, is_number, is_sample
from faultflux.importing.readers.channel import MOST_CHANNELS

HEAD_SIZES = (48, 512, 4096)  # lines searched for the start of the samples, in turn
_LETTER = re.compile(r"[^\W\d_]")
_NEAR_NUMBER = re.compile(r"^[-+]?\d|\d[.,]\d| -?\d+$")
_DIGIT = re.compile(r"\d")


class NoSamples(InputError):
    """A table holds no columns of numbers."""


@dataclass(frozen=True)
class TableLayout:
    """Which rows of a table are its header, and which columns hold numbers."""

    header: list[Row]  # the rows above the samples, without the empty ones
    samples: list[Row]  # the first rows of samples
    numbers: list[int]  # the columns that hold numbers or clock times
    texts: list[int]  # the columns that hold text in most rows


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def is_text(cell: str) -> bool:
    return bool(cell) and not is_sample(cell) and not is_missing(cell)


def _leading_word(row: Row) -> str:
    """The first cell, if it is a word as the key of a setting is."""
    first = next(filter(None, row.cells))
    return first if _LETTER.search(first) and is_text(first) else ""


def find_layout(read_head: Callable[[int], list[Row]]) -> TableLayout:
    """Find the samples. `read_head(n)` gives the first n lines, and is asked for more after a long header."""
    for size in HEAD_SIZES:
        head = read_head(size)
        rows = [row for row in head if any(row.cells)]
        if any(len(row.cells) > MOST_CHANNELS and any(row.cells[MOST_CHANNELS:]) for row in rows):
            raise InputError(f"has over {MOST_CHANNELS} columns; save one channel a column, one sample a row")
        shapes = [tuple(i for i, cell in enumerate(row.cells) if is_sample(cell)) for row in rows]
        settled = len(rows) >= 16 and len(set(shapes[-16:])) == 1 and shapes[-1]
        if (settled and len({_leading_word(row) for row in rows[-16:]}) <= 3) or len(head) < size // 2:
            break
    votes: Counter[tuple[int, ...]] = Counter()
    for row, shape in zip(rows, shapes):
        if shape:
            votes[shape] += 1 if _leading_word(row) else 16
    if not votes:
        raise NoSamples(f"holds no columns of numbers{_within(head)}")
    shape = max(reversed(votes), key=votes.__getitem__)
    typical = [row for row, other in zip(rows, shapes) if other == shape][-16:]
    texts = [
        column
        for column in range(len(typical[-1].cells))
        if column not in shape and all(cell_at(row.cells, column) for row in typical)
    ]
    keys = {_leading_word(row) for row in typical}
    if 0 in texts and len(keys) == len(typical) > 3 and not all(map(_DIGIT.search, keys)):
        raise NoSamples(f"holds settings but no columns of samples{_within(head)}")
    start = _first_sample(rows, shapes, shape, texts)
    if start is None:
        raise NoSamples(f"holds no columns of numbers{_within(head)}")
    samples = rows[start:]
    numbers = _number_columns(samples, shapes[start:], shape, texts)
    return TableLayout(rows[:start], samples, numbers, [column for column in texts if column not in numbers])


def _within(head: list[Row]) -> str:
    return f" in its first {HEAD_SIZES[-1]} lines" if len(head) >= HEAD_SIZES[-1] else ""


def _first_sample(
    rows: list[Row], shapes: list[tuple[int, ...]], shape: tuple[int, ...], texts: list[int]
) -> int | None:
    """The first run of whole rows, extended upwards over damaged ones so that they are reported."""

    def is_setting(row: Row) -> bool:
        key = shape[0] - 1
        return key >= 0 and key not in texts and not any(row.cells[:key]) and is_text(cell_at(row.cells, key))

    def is_damaged_sample(index: int) -> bool:
        row = rows[index]
        cells = [cell_at(row.cells, column) for column in shape]
        if is_setting(row) or not any(cells):
            return False
        if not any(map(is_text, cells)):
            return not all(cell in ("", "-", "--", "---") for cell in cells)  # a rule, or units of none
        if is_sample(cells[0]):
            return True
        if len(cells) < 2 or not all(map(is_sample, cells[1:])):
            return False
        return (index > 0 and whole[index - 1]) or bool(_NEAR_NUMBER.search(cells[0]))

    needed = set(shape)
    whole = [needed.issubset(other) and not is_setting(row) for row, other in zip(rows, shapes)]
    starts = (
        index for run in (3, 2, 1) for index in range(len(rows)) if whole[index : index + run] == [True] * run
    )
    start = next(starts, None)
    if start is None:
        return None
    while start and is_damaged_sample(start - 1):
        start -= 1
    if start == 0 and _counts_columns(rows):
        return 1
    return start


def _counts_columns(rows: list[Row]) -> bool:
    """Whether the first row is `0,1,2`, as pandas heads the columns of a bare array."""
    names = [cell for cell in rows[0].cells if cell]
    if names != [str(number) for number in range(len(names))] or len(rows) < 2:
        return False
    if not rows[0].cells[0] and rows[1].cells[0] == "0":
        return True
    fractions = [cell for row in rows[1:9] for cell in row.cells if is_number(cell)]
    return len(names) > 1 and all("." in cell or "," in cell for cell in fractions)


def _number_columns(
    samples: list[Row], shapes: list[tuple[int, ...]], shape: tuple[int, ...], texts: list[int]
) -> list[int]:
    """Those of the usual row, and those with holes; not the values of settings beside the samples."""
    counts = Counter(column for other in shapes for column in other)

    def is_damaged_signal(column: int) -> bool:
        left = column - 1
        if column and left not in counts and left not in texts:
            return not any(is_text(cell_at(row.cells, left)) for row in samples)  # the keys of settings
        return 4 * counts[column] > sum(is_text(cell_at(row.cells, column)) for row in samples)

    with_holes = [
        column
        for column in counts
        if column not in shape and counts[column] > 1 and is_damaged_signal(column)
    ]
    only_missing = [
        column
        for column, cell in enumerate(samples[0].cells)
        if cell.lower().lstrip("+-") in ("nan", "inf") and column not in counts
    ]
    return sorted({*shape, *with_holes, *only_missing})


def holds_clock(layout: TableLayout, column: int) -> bool:
    cells = [cell_at(row.cells, column) for row in layout.samples[:5]]
    return 2 * sum(clock_seconds(cell) is not None for cell in cells) > len(cells)
