"""The separator of a text table."""

import csv
import re
from collections.abc import Iterator

from faultflux.errors import InputError
from faultflux.importing.readers.cells import Row, is_sample

BLANKS = " "  # any run of spaces and tabs
NONE = "\x1f"  # one column
SEPARATORS = ("\t", ";", "|", ",", BLANKS)  # on a tie, the earlier one
_WORD = re.compile(r'"[^"]*"|\S+(?: [(\[][^)\]]{0,99}[)\]])?')  # a unit in brackets stays with its name
_PAIR = re.compile(r"([-+]?\d+),(\d+)([eE][-+]?\d+)?")


def split_line(line: str, separator: str) -> list[str]:
    if separator == BLANKS:
        heading = re.sub(r"^\s*[#%]+\s*(?=[^\W\d])", "", line)  # the mark before names is no column
        return [word.strip('"') for word in _WORD.findall(heading)]
    if '"' in line:
        return next(split_lines([line], separator)).cells
    return [cell.strip() for cell in line.split(separator)]


def split_lines(lines: list[str], separator: str) -> Iterator[Row]:
    """Rows in which a quoted cell may span lines."""
    if separator == BLANKS:
        yield from (Row(number, split_line(line, BLANKS)) for number, line in enumerate(lines, 1))
        return
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    first_line = 1
    try:
        for cells in reader:
            yield Row(first_line, [cell.strip() for cell in cells])
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"a quoted value does not end ({error})") from None


def find_separator(lines: list[str]) -> str:
    """The separator that leaves the most digits of the last lines in whole numbers."""
    numeric = [line for line in lines if re.search(r"\d", line)]
    sample = numeric[-12::2] if len(numeric) > 24 else numeric

    def digits_in_numbers(separator: str) -> int:
        return sum(
            sum(map(str.isdigit, cell))
            for line in sample
            for cell in split_line(line, separator)
            if is_sample(cell)
        )

    present = [
        separator
        for separator in SEPARATORS
        if 2 * sum(separator in line.strip(" ") for line in sample[-6:]) >= len(sample[-6:]) > 0
    ]
    if len(present) > 1:
        present.sort(key=digits_in_numbers, reverse=True)
    if not present or (present[0] == "," and _has_decimal_commas(lines)):
        return NONE
    return present[0]


def _has_decimal_commas(lines: list[str]) -> bool:
    """Whether lines such as `12,5` hold one number and not two."""
    lines = [line.strip() for line in lines if line.strip()]
    values = [line for line in lines if re.match(r"[-+]?\d", line)]
    pairs = [match for line in values if (match := _PAIR.fullmatch(line))]
    if not pairs or any("," in line and not _PAIR.fullmatch(line) for line in values[-16:]):
        return False
    if any(pair[3] or pair[1] == "-0" or re.match(r"0\d", pair[2]) for pair in pairs):
        return True
    if above := lines[: lines.index(values[0])]:
        return "," not in above[-1]
    wholes = [int(pair[1]) for pair in pairs]
    if len({after - before for before, after in zip(wholes, wholes[1:])}) == 1 and wholes[1] > wholes[0]:
        return False  # a counter and a value
    raise InputError(
        f"'{pairs[0][0]}' may be two whole numbers or one with a decimal comma; "
        "add a first line that names the columns"
    )
