"""Reading attributes through h5py's low-level calls, which are several times as fast as its objects."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import h5py
import numpy as np
from h5py import h5a, h5t

from faultflux.errors import InputError

_TEXT = h5py.string_dtype()
_IN_MEMORY = {
    h5t.TypeFloatID: (np.dtype(float), h5t.NATIVE_DOUBLE),
    h5t.TypeIntegerID: (np.dtype(np.int64), h5t.NATIVE_INT64),
    h5t.TypeStringID: (_TEXT, h5t.py_create(_TEXT)),
}


def attribute(node: Any, key: bytes) -> Any:
    """One attribute of a low-level group or array, as plain Python values."""
    stored = h5a.open(node, key)
    kind, shape = stored.get_type(), stored.shape
    is_text = isinstance(kind, h5t.TypeStringID)
    if shape is None or type(kind) not in _IN_MEMORY or (is_text and not kind.is_variable_str()):
        return _decoded(np.asarray(h5py.HLObject(node).attrs[key]).tolist())
    dtype, in_memory = _IN_MEMORY[type(kind)]
    values = np.empty(shape, dtype)
    stored.read(values, in_memory)
    return _decoded(values.tolist()) if is_text else values.tolist()


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decoded, value))
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def plain_attrs(node: h5py.HLObject) -> dict[str, Any]:
    """A node's attributes as plain Python values."""
    keys: list[bytes] = []
    h5a.iterate(node.id, keys.append)
    return {key.decode(errors="replace"): attribute(node.id, key) for key in keys}


class ArrayDescription(NamedTuple):
    """The attributes of a run's array, which are the fields of a `Signal` after its values."""

    units: str
    channels: tuple[str, ...]
    measurable: bool


def array_description(array: h5py.Dataset) -> ArrayDescription:
    """None of them has a default: without `measurable`, ground truth would pass for a sensor's signal."""

    def damaged(cause: str) -> InputError:
        return InputError(f"{array.file.filename}: {array.name} {cause}")

    if not isinstance(array, h5py.Dataset) or array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise damaged("is not one column of numbers for each channel")
    attrs = plain_attrs(array)
    if lost := [f"'{key}'" for key in ArrayDescription._fields if key not in attrs]:
        raise damaged(f"has lost its attribute{'s' * (len(lost) > 1)} {', '.join(lost)}")
    channels, columns = np.atleast_1d(attrs["channels"]), (*array.shape, 1)[1]
    if channels.shape != (columns,):
        raise damaged(f"has {columns} columns, but {channels.size} names in its attribute 'channels'")
    return ArrayDescription(str(attrs["units"]), tuple(map(str, channels)), bool(np.all(attrs["measurable"])))


def members(group: h5py.h5g.GroupID) -> list[bytes]:
    """The names in a low-level group."""
    names: list[bytes] = []
    group.links.iterate(names.append)
    return names


def text_attribute(run: h5py.h5g.GroupID, key: bytes) -> str:
    return str(attribute(run, key))


def number_attribute(run: h5py.h5g.GroupID, key: bytes) -> float:
    return np.array(attribute(run, key), float).item()


@contextmanager
def reading_run(file: h5py.File, name: str) -> Iterator[None]:
    """Blame a run that was edited out of shape."""
    try:
        yield
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        raise InputError(f"{file.filename}: run '{name}' is damaged ({error})") from None
