"""The HDF5 form of a dataset, generated or imported; docs/datasets.md lists every name.

/                     attrs: format, format_version, faultflux_version, and `study` if generated
/runs/<name>          attrs: label, motor, sample_rate (Hz), the operating point, the faults
/runs/<name>/<array>  (samples,) or (samples, channels); attrs: units, channels, measurable
/failed/<name>        the attrs of a run that was left out, and its `reason`
"""

import io
import json
import os
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Protocol

import h5py
import numpy as np

from faultflux import __version__
from faultflux.argument_types import checked_arguments
from faultflux.errors import InputError, suggest
from faultflux.files import written_new
from faultflux.store.attributes import array_description, attribute, plain_attrs
from faultflux.store.migration import DERIVED_FROM, migrated

FORMAT = "faultflux"
FORMAT_VERSION = 1
UNKNOWN = "unknown"  # the verdict on a run that fits no class, and so no name for one


@dataclass(frozen=True)
class Signal:
    """One quantity of a run, such as its three currents.

    Attributes
    ----------
    values : ndarray
        Of shape (samples,) or (samples, channels).
    units : str
        One unit, or one for each channel, as in "V, A". Empty if the recording stated none.
    channels : tuple of str
        A name for each column.
    measurable : bool
        True if it went through a sensor, and False for ground truth, which no model is given.
    """

    values: np.ndarray
    units: str
    channels: tuple[str, ...]
    measurable: bool = True

    def __repr__(self) -> str:
        channels, kind = reprlib.repr(self.channels), "" if self.measurable else ", ground truth"
        return f"<Signal of {len(self.values):,} samples in {self.units or 'no unit'}: {channels}{kind}>"


def channel_units(units: str, channels: tuple[str, ...]) -> list[str]:
    """A signal's `units`, which are one for all or one for each, as one for each channel."""
    each = units.split(", ")
    return each if len(each) == len(channels) else [units] * len(channels)


@dataclass(frozen=True)
class Run:
    """One simulation or recording.

    Attributes
    ----------
    name : str
        Unique in its dataset.
    attrs : mapping
        Text, numbers and lists of numbers: `label`, `motor`, `sample_rate` (Hz), and what else is known of
        the operating point and the faults.
    signals : mapping of str to Signal
        By name, such as "current". A run that was left out has none, and `attrs` holds its `reason`.
    """

    name: str
    attrs: Mapping[str, Any]
    signals: Mapping[str, Signal]

    def __repr__(self) -> str:
        held = ", ".join(self.signals) or "left out"
        return f"<Run '{self.name}' of class '{self.attrs.get('label')}': {held}>"


def write_run(file: h5py.File, run: Run) -> None:
    parent = file["runs" if run.signals else "failed"]
    group = h5py.Group(h5py.h5g.create(parent.id, run.name.encode(), gcpl=_group_layout()))
    _annotate(group, run.attrs)
    for name, signal in run.signals.items():
        array = group.create_dataset(name, data=signal.values)
        _describe(array, signal.units, signal.channels, signal.measurable)


@cache
def _group_layout() -> h5py.h5p.PropGCID:
    """No times, and attributes in the group's header, where they are smaller and quicker than in a tree."""
    layout = h5py.h5p.create(h5py.h5p.GROUP_CREATE)
    layout.set_attr_phase_change(256, 128)
    layout.set_obj_track_times(False)
    return layout


def runs_as_image(runs: Iterable[Run]) -> bytes:
    """The bytes of a dataset that holds these runs. HDF5 1.14's image of an open file has a bad checksum."""
    with start_dataset(image := io.BytesIO()) as file:
        for run in runs:
            write_run(file, run)
    return image.getvalue()


def copy_runs(source: Path, file: h5py.File) -> None:
    """Add another dataset's runs, those left out too."""
    with h5py.File(source, "r", locking=False) as part:
        for kind in ("runs", "failed"):
            origin, target = part[kind].id, file[kind].id
            for name in origin:
                h5py.h5o.copy(origin, name, target, name)


def _describe(array: h5py.Dataset, units: str, channels: tuple[str, ...], measurable: bool) -> None:
    _annotate(array, {"units": units, "channels": channels, "measurable": np.uint8(measurable)})


def _annotate(node: h5py.HLObject, attrs: Mapping[str, Any]) -> None:
    """As `node.attrs.update` on a new node, at a quarter of the cost; a simulated run has about 50."""
    for key, value in attrs.items():
        array = np.asarray(value, order="C")
        if array.dtype.kind == "U":
            array = array.astype(h5py.string_dtype())
        stored, in_memory, space = _attribute_form(array.dtype, array.shape)
        h5py.h5a.create(node.id, key.encode(), stored, space).write(array, in_memory)


@lru_cache(maxsize=64)
def _attribute_form(dtype: np.dtype, shape: tuple[int, ...]) -> tuple:
    return h5py.h5t.py_create(dtype, logical=True), h5py.h5t.py_create(dtype), h5py.h5s.create_simple(shape)


class BlockSource(Protocol):
    """A measured (samples, channels) array that comes in blocks of rows, so that it is never held twice."""

    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def dtype(self) -> np.dtype: ...
    @property
    def units(self) -> str: ...
    @property
    def names(self) -> tuple[str, ...]: ...
    def blocks(self) -> Iterator[np.ndarray]: ...


def write_blocks(
    file: h5py.File, name: str, attrs: Mapping[str, Any], signal: str, source: BlockSource
) -> None:
    """Write a run of one signal. If a block raises, the dataset holds nothing of the run."""
    array = file.create_dataset(None, source.shape, source.dtype)  # nameless until it is whole
    rows, start = array.id.get_space(), 0
    for block in source.blocks():
        rows.select_hyperslab((start, 0), block.shape)
        array.id.write(h5py.h5s.create_simple(block.shape), rows, block)
        start += len(block)
    names = tuple(channel.replace("\0", "") for channel in source.names)  # HDF5 text cannot hold a NUL
    _describe(array, source.units.replace("\0", ""), names, measurable=True)
    group = file["runs"].create_group(name)
    _annotate(group, attrs)
    group[signal] = array


def start_dataset(path: str | Path | io.BytesIO, **options: Any) -> h5py.File:
    """Open a dataset for adding runs; a new one if there is none."""
    if not isinstance(path, io.BytesIO) and not Path(path).exists():
        _create_empty(path)
    file = h5py.File(path, "a", libver=("v108", "v108"), **options)  # what MATLAB's h5read opens
    file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, faultflux_version=__version__)
    for name in ("runs", "failed"):
        if name not in file:
            h5py.h5g.create(file.id, name.encode(), gcpl=_group_layout())
    return file


def _create_empty(path: str | Path) -> None:
    """Without the time, which h5py before 3.15 would store, so that the same runs give the same bytes."""
    creation, access = h5py.h5p.create(h5py.h5p.FILE_CREATE), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    creation.set_obj_track_times(False)
    access.set_libver_bounds(h5py.h5f.LIBVER_V18, h5py.h5f.LIBVER_V18)
    access.set_file_locking(False, True)
    h5py.h5f.create(os.fsencode(path), h5py.h5f.ACC_EXCL, creation, access).close()


@contextmanager
def create_dataset(
    path: str | Path, study: Mapping[str, Any] | None = None, force: bool = False
) -> Iterator[h5py.File]:
    """Yield an empty dataset for `write_run`. It appears at `path` only once the block has succeeded.

    Parameters
    ----------
    path : str or Path
        The file to write.
    study : mapping, optional
        The resolved study, which marks the dataset as generated.
    force : bool
        Replace a file that exists.
    """
    with written_new(Path(path), force) as draft, start_dataset(draft) as file:
        if study is not None:
            file.attrs["study"] = json.dumps(study)
        yield file


@checked_arguments
def open_dataset(path: str | Path) -> h5py.File:
    """Open a dataset for reading.

    Parameters
    ----------
    path : str or Path
        A file that `generate` or `import_recordings` wrote.

    Returns
    -------
    h5py.File
        To be used in a `with` block. ``file["runs"]`` lists the runs' names.

    Raises
    ------
    InputError
        If the file is missing, cut off, no dataset, or of a newer format.
    """
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise InputError(f"{path}: not a whole HDF5 file ({error})") from None
    if str(file.attrs.get("format")) != FORMAT or "runs" not in file:
        file.close()
        raise InputError(f"{path}: not a faultflux dataset; `faultflux import` converts recordings")
    if not isinstance(version := file.attrs.get("format_version", 0), int | np.number):
        file.close()
        raise InputError(f"{path}: its attribute 'format_version' is no number")
    if version > FORMAT_VERSION:
        file.close()
        raise InputError(f"{path}: format version {version} needs a newer faultflux")
    return file


@checked_arguments
def read_run(file: h5py.File, name: str) -> Run:
    """Load one run whole.

    Parameters
    ----------
    file : h5py.File
        From `open_dataset`.
    name : str
        One of ``file["runs"]``.

    Returns
    -------
    Run
        Its arrays are in memory, so they outlive the file.
    """
    if name not in file["runs"]:
        raise InputError(f"{file.filename}: no run '{name}'; {suggest(name, list(file['runs'])[:20])}")
    group = file["runs"][name]
    described = {key: array_description(array) for key, array in group.items()}
    signals = {key: Signal(group[key][()], *description) for key, description in described.items()}
    return Run(name, run_attributes(file, name), signals)


def run_attributes(file: h5py.File, name: str, only: Collection[str] | None = None) -> dict[str, Any]:
    """A run's attributes as today's faultflux writes them. To read `only` some is quicker."""
    run = h5py.h5g.open(file.id, f"runs/{name}".encode())
    if only is None:
        attrs = plain_attrs(h5py.Group(run))
    else:
        keys = {*only, *(DERIVED_FROM.get(key, key) for key in only)}
        attrs = {key: attribute(run, key.encode()) for key in keys if h5py.h5a.exists(run, key.encode())}
    return migrated(name, attrs, generated=h5py.h5a.exists(file.id, b"study"))


def profile_values(attrs: Mapping[str, Any], quantity: str) -> list[float]:
    """The values that a run's "speed" or "load" goes through: one if it is steady, none if it is unknown."""
    values = attrs.get(f"{quantity}_values")
    return values if isinstance(values, list) else []


def is_steady(attrs: Mapping[str, Any]) -> bool:
    """Whether a run states a constant speed and load."""
    return len(profile_values(attrs, "speed")) == len(profile_values(attrs, "load")) == 1


def stored_study(file: h5py.File) -> dict[str, Any]:
    """The study that generated a dataset; empty for recordings."""
    return json.loads(file.attrs.get("study", "{}"))
