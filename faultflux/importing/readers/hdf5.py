"""Plain HDF5 files."""

import math
from pathlib import Path

import h5py
import numpy as np

from faultflux.errors import InputError
from faultflux.importing.readers.channel import Channel
from faultflux.importing.readers.variables import Variables, add_array, to_channels

MAPPED_FROM = 1 << 20  # bytes


def read(path: Path) -> list[Channel]:
    variables: Variables = {}
    attributes: Variables = {}

    def visit(name: str, node: h5py.HLObject) -> None:
        key = tuple(name.split("/")) if name else ()
        if isinstance(node, h5py.Dataset):
            add_array(variables, key, load(node, path))
        for attribute in node.attrs:
            try:
                add_array(attributes, (*key, attribute), _with_text(np.asarray(node.attrs[attribute])))
            except OSError, TypeError:
                continue  # a type that NumPy lacks is neither a rate nor a unit

    with h5py.File(path, "r") as file:
        visit("", file)
        file.visititems(visit)  # follows no link to another file
    return to_channels(variables, attributes)


def load(dataset: h5py.Dataset, path: Path) -> np.ndarray:
    """A dataset's values. A large one that lies in one piece is mapped, and read only when it is used."""
    if not dataset.size:
        return np.empty(0)
    if dataset.external or dataset.is_virtual:
        raise InputError(f"'{dataset.name}' is stored in another file; import that file")
    if not _is_written(dataset):
        raise InputError(
            f"'{dataset.name}' is cut off: part of it was never written, and would read as padding"
        )
    offset = dataset.id.get_offset()
    is_plain = dataset.dtype.kind in "iuf" and dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype)
    if offset is not None and is_plain and dataset.nbytes >= MAPPED_FROM:
        return np.asarray(np.memmap(path, dataset.dtype, "r", offset, dataset.shape))
    return _with_text(np.asarray(dataset[()]))


def _is_written(dataset: h5py.Dataset) -> bool:
    if dataset.size < 64:
        return True  # a setting left at its default
    if dataset.chunks is None:
        return dataset.id.get_storage_size() > 0
    chunks = math.prod(math.ceil(size / chunk) for size, chunk in zip(dataset.shape, dataset.chunks))
    return dataset.id.get_num_chunks() >= chunks


def _with_text(array: np.ndarray) -> np.ndarray:
    """Strings of variable length as an array of text."""
    if array.dtype.kind != "O" or not all(isinstance(item, str | bytes) for item in array.flat):
        return array
    return np.array([item if isinstance(item, str) else item.decode(errors="replace") for item in array.flat])
