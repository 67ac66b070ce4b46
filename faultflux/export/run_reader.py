"""A dataset's runs, one at a time, with their samples still on disk."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import h5py

from faultflux.errors import InputError, suggest
from faultflux.progress import ProgressBar
from faultflux.store.attributes import array_description, plain_attrs, reading_run
from faultflux.store.dataset import channel_units


class StoredSignal(NamedTuple):
    array: h5py.Dataset  # (samples,) or (samples, channels)
    units: str
    channels: tuple[str, ...]
    measurable: bool

    def channel_units(self) -> list[str]:
        return channel_units(self.units, self.channels)


class StoredRun(NamedTuple):
    name: str
    attrs: dict[str, Any]
    signals: dict[str, StoredSignal]


class RunReader:
    """The runs of an open dataset, with only the `wanted` signals if any are named."""

    def __init__(self, file: h5py.File, wanted: Sequence[str], progress: bool) -> None:
        self.file, self._wanted, self._progress = file, wanted, progress
        self.names: list[str] = list(file["runs"])
        if not self.names:
            raise InputError(f"{file.filename}: holds no run")
        for signal in wanted:
            if "/" in signal or not any(signal in run for run in file["runs"].values()):
                hint = suggest(signal, file["runs"][self.names[0]])
                raise InputError(f"{file.filename}: no run has the signal '{signal}'; {hint}")

    def each(self, purpose: str) -> Iterator[StoredRun]:
        return map(self._open, ProgressBar(purpose, "run", self._progress, self.names, delay=1))

    def size(self, name: str) -> int:
        """Bytes, with any samples that are not float32 as float64."""
        with reading_run(self.file, name):
            return sum(x.size * (4 if x.dtype == "float32" else 8) for x in self._arrays(name).values())

    def _arrays(self, name: str) -> dict[str, h5py.Dataset]:
        group = self.file["runs"][name]
        return {key: group[key] for key in group if key in self._wanted or not self._wanted}

    def _open(self, name: str) -> StoredRun:
        with reading_run(self.file, name):
            attrs = plain_attrs(self.file["runs"][name])
            if "label" not in attrs or not attrs.get("sample_rate", 0) > 0:
                raise ValueError("it needs a label and a positive sample_rate")
            return StoredRun(name, attrs, {key: _signal(x) for key, x in self._arrays(name).items()})


def _signal(array: h5py.Dataset) -> StoredSignal:
    return StoredSignal(array, *array_description(array))
