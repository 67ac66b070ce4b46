"""Users' text files are UTF-8, or UTF-16 with its byte-order mark as Excel and PowerShell write it."""

import codecs
from pathlib import Path

from faultflux.errors import InputError


def is_utf16(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def encoding_of(path: Path) -> str:
    return "utf-16" if is_utf16(path) else "utf-8-sig"


def read_text(path: Path) -> str:
    """With any line ends made \\n."""
    try:
        return path.read_text(encoding=encoding_of(path))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file in UTF-8") from None
