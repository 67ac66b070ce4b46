"""MAT files: versions 4 to 7 through SciPy, and 7.3, which is HDF5."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from faultflux.errors import InputError
from faultflux.importing.readers import hdf5
from faultflux.importing.readers.channel import Channel
from faultflux.importing.readers.variables import Key, Variables, add_array, to_channels

DEEPEST = 32  # levels of structs and cells


class _Contents:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.variables: Variables = {}
        self.objects: list[str] = []  # tables, time series and other classes that only MATLAB decodes

    def add(self, key: Key, value: Any) -> None:
        """Add a value as SciPy loads it."""
        if type(value).__name__ == "MatlabOpaque":
            self.objects.append(".".join(key))
        elif not isinstance(value, np.ndarray):
            return
        elif value.dtype.names:
            for element_key, element in _elements(key, value):
                for field in value.dtype.names:
                    self.add((*element_key, field), element[field])
        elif value.dtype.kind == "O":
            for element_key, element in _elements(key, value):
                self.add(element_key, element)
            self._join_texts(key, value)
        else:
            add_array(self.variables, key, value)

    def add_node(self, key: Key, node: h5py.HLObject) -> None:
        """Add a node of a version 7.3 file, which stores every array transposed."""
        if len(key) > DEEPEST:
            raise InputError(f"'{key[0]}' is nested more than {DEEPEST} levels deep")
        kind = node.attrs.get("MATLAB_class", b"")
        if "MATLAB_object_decode" in node.attrs:
            self.objects.append(".".join(key))
        elif "MATLAB_empty" in node.attrs or "MATLAB_sparse" in node.attrs:
            return
        elif isinstance(node, h5py.Group):
            for name in node:
                if not name.startswith("#") and isinstance(node.get(name, getlink=True), h5py.HardLink):
                    self.add_node((*key, name), node[name])
        elif h5py.check_ref_dtype(node.dtype):
            references = node[()].T
            in_cell = bool(kind)  # otherwise it is one field of an array of structs
            for element_key, reference in _elements(key if in_cell else key[:-1], references):
                self.add_node(element_key if in_cell else (*element_key, key[-1]), node.file[reference])
            self._join_texts(key, references)
        elif kind in (b"char", "char"):
            self.variables[key] = np.array(["".join(map(chr, row)) for row in np.atleast_2d(node[()].T)])
        else:
            add_array(self.variables, key, hdf5.load(node, self.path).T)

    def _join_texts(self, key: Key, cell: np.ndarray) -> None:
        """A cell of strings, such as the channels' names, also becomes one array of text."""
        parts = [self.variables.get(element_key) for element_key, _ in _elements(key, cell)]
        texts = [
            part.item() for part in parts if part is not None and part.dtype.kind == "U" and part.size == 1
        ]
        if texts and len(texts) == len(parts):
            self.variables[key] = np.array(texts)


def _elements(key: Key, array: np.ndarray) -> list[tuple[Key, Any]]:
    """The elements of a cell or struct array, numbered as MATLAB does."""
    if array.size == 1:
        return [(key, array.flat[0])]
    return [((*key, str(number)), element) for number, element in enumerate(array.ravel(order="F"), 1)]


def read(path: Path) -> list[Channel]:
    contents = _Contents(path)
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            contents.add_node((), file)
    else:
        from scipy.io import loadmat

        for name, value in loadmat(path, appendmat=False).items():
            if not name.startswith("__"):
                contents.add((name,), value)
    channels = to_channels(contents.variables)
    if not channels and contents.objects:
        raise InputError(
            "holds a MATLAB object, such as a table or a timeseries, and no plain array; "
            "save its columns as numeric variables"
        )
    return channels
