"""Random access to a signal's samples, at one rate for all runs.

HDF5 keeps a plain array as one block of bytes, so a window is a seek and a read: no HDF5 handle is shared
with workers, and nothing stays in memory. Arrays that are compressed, unlike each other or at mixed rates
are first copied, one at a time, to a temporary file of that form.
"""

import os
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path

import h5py
import numpy as np

from faultflux.datasets.resampling import resample_signal
from faultflux.errors import InputError


class SampleReader:
    """Reads `columns[k]` of the array named `arrays[k]`, for each run k."""

    def __init__(
        self,
        file: h5py.File,
        arrays: Sequence[str],
        columns: Sequence[list[int]],
        rates: Sequence[float],
        rate: float,
        bandwidth: float | None,
    ) -> None:
        found = [
            (array.id.get_offset(), len(array), (array.dtype, array.shape[1:], tuple(chosen)))
            for array, chosen in zip(map(file.get, arrays), columns)
        ]
        offsets, samples, layouts = zip(*found)
        if bandwidth is None and None not in offsets and len(set(layouts)) == 1:
            self._path = Path(file.filename).resolve()
            self._dtype, self._width = layouts[0][0], int(np.prod(layouts[0][1]))
            self._columns = columns[0]
            self._offsets, self.samples = np.array(offsets), np.array(samples)
        else:

            def taken(name: str, chosen: list[int], own_rate: float) -> np.ndarray:
                values, signal = np.column_stack([file[name][()]])[:, chosen], name.rpartition("/")[2]
                return resample_signal(signal, values, own_rate, rate, bandwidth) if bandwidth else values

            self._copy(map(taken, arrays, columns, rates), len(columns[0]))
        self._version = _version(self._path.stat())

    def _copy(self, runs: Iterable[np.ndarray], width: int) -> None:
        self._dtype, self._width = np.dtype(np.float32), width
        self._columns = list(range(self._width))
        offsets, samples = [], []
        with tempfile.NamedTemporaryFile(prefix="faultflux-", suffix=".samples", delete=False) as copy:
            self._path = Path(copy.name)
            weakref.finalize(self, _remove, self._path, os.getpid())
            for values in runs:
                offsets.append(copy.tell())
                samples.append(len(values))
                copy.write(np.ascontiguousarray(values, self._dtype).data)
        self._offsets, self.samples = np.array(offsets), np.array(samples)

    def read(self, run: np.ndarray, start: np.ndarray, length: int) -> np.ndarray:
        """`length` samples from each run and start, as (n, channels, length) in float32."""
        windows = np.empty((len(run), length, self._width), self._dtype)
        places = self._offsets[run] + start * self._width * self._dtype.itemsize
        with self._path.open("rb", buffering=0) as file:
            if _version(os.fstat(file.fileno())) != self._version:
                raise InputError(f"{self._path}: changed while it was being read")
            for place, window in zip(places.tolist(), windows):
                file.seek(place)
                file.readinto(window)
        return np.ascontiguousarray(windows.transpose(0, 2, 1)[:, self._columns], np.float32)


class ChainedReader:
    """One signal of several datasets, with their runs one after another."""

    def __init__(self, readers: Sequence[SampleReader], channels: int) -> None:
        self._readers, self._channels = readers, channels
        self._ends = np.cumsum([0, *(len(reader.samples) for reader in readers)])
        self.samples = np.concatenate([reader.samples for reader in readers])

    def read(self, run: np.ndarray, start: np.ndarray, length: int) -> np.ndarray:
        if len(self._readers) == 1:
            return self._readers[0].read(run, start, length)
        windows = np.empty((len(run), self._channels, length), np.float32)
        for reader, first, end in zip(self._readers, self._ends, self._ends[1:]):
            own = (first <= run) & (run < end)
            windows[own] = reader.read(run[own] - first, start[own], length)
        return windows


class JoinedReader:
    """Several signals of the same runs, with their channels one after another."""

    def __init__(self, readers: Sequence[ChainedReader]) -> None:
        self._readers = readers
        self.samples = np.min([reader.samples for reader in readers], axis=0)

    def read(self, run: np.ndarray, start: np.ndarray, length: int) -> np.ndarray:
        return np.concatenate([reader.read(run, start, length) for reader in self._readers], axis=1)


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked worker inherits the finalizer
        path.unlink(missing_ok=True)
