"""Writing variables to a MAT file of version 5, after MathWorks' "MAT-File Format".

SciPy's writer is not used, since Octave cuts its texts short if they hold a letter such as the dot of N·m.
"""

import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from faultflux.export.names import as_matlab_name, distinct

LARGEST_VARIABLE = 2**31 - 1  # bytes; a file may be larger

_HEADER = b"MATLAB 5.0 MAT-file, written by faultflux".ljust(124) + b"\x00\x01IM"
_INT8, _UINT8, _INT32, _UINT32, _MATRIX, _UTF16, _UTF32 = 1, 2, 5, 6, 14, 17, 18  # data types
_CELL, _STRUCT, _CHAR, _LOGICAL = 1, 2, 4, 0x209  # array classes
_NUMBERS = {"<f4": (7, 7), "<f8": (6, 9), "u1": (_LOGICAL, _UINT8)}  # array class and data type
_FIELD_BYTES = 64

Chunks = list[bytes | memoryview]


def write_variables(path: Path, variables: Iterable[tuple[str, Any]]) -> None:
    """Tables become structs, lists of text cells, other lists rows, and whole numbers doubles."""
    with path.open("wb") as file:
        file.write(_HEADER)
        for name, value in variables:
            file.writelines(_matrix(value, name))


def _element(data_type: int, *parts: bytes | memoryview) -> Chunks:
    size = sum(map(len, parts))
    return [struct.pack("<II", data_type, size), *parts, bytes(-size % 8)]


def _matrix(value: Any, name: str = "") -> Chunks:
    kind, shape, content = _content(value)
    flags = _element(_UINT32, struct.pack("<II", kind, 0))
    dimensions = _element(_INT32, struct.pack(f"<{len(shape)}i", *shape))
    opening = b"".join([*flags, *dimensions, *_element(_INT8, name.encode())])
    return _element(_MATRIX, opening, *content)


def _content(value: Any) -> tuple[int, tuple[int, ...], Chunks]:
    if isinstance(value, str):
        is_wide = max(value, default="") > "\uffff"  # readers disagree on the length of a surrogate pair
        data_type, encoding = (_UTF32, "utf-32-le") if is_wide else (_UTF16, "utf-16-le")
        return _CHAR, (int(bool(value)), len(value)), _element(data_type, value.encode(encoding))
    if isinstance(value, Mapping):
        names = distinct(map(as_matlab_name, value))
        parts = [struct.pack("<HHi", _INT32, 4, _FIELD_BYTES)]  # an element in its short form
        fields = _element(_INT8, b"".join(name.encode().ljust(_FIELD_BYTES, b"\0") for name in names))
        return _STRUCT, (1, 1), [*parts, *fields, *(part for x in value.values() for part in _matrix(x))]
    array = np.atleast_2d(value)
    if array.dtype.kind not in "biuf":
        return _CELL, array.shape, [part for item in array.T.flat for part in _matrix(str(item))]
    dtype = "u1" if array.dtype == bool else "<f4" if array.dtype == np.float32 else "<f8"
    kind, data_type = _NUMBERS[dtype]
    return kind, array.shape, _element(data_type, array.astype(dtype, copy=False).ravel("F").view("u1").data)
