"""Reading comparable excerpts of the sampled runs. h5py's low-level calls cost a third of its objects."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import h5py
import numpy as np

from faultflux.datasets.detectability.sampling import SampledRun
from faultflux.datasets.signals import unusable_signal
from faultflux.errors import InputError
from faultflux.store.attributes import array_description, members, number_attribute
from faultflux.store.channels import shared_columns
from faultflux.store.dataset import is_steady, run_attributes

SAMPLES = 4096  # read of a run with an angle, or more if that is less than LEAST_TURNS
LEAST_TURNS = 4
MOST_SAMPLES = 65536
SAMPLES_IN_TIME = 16384  # read of a run without one
_MOST_CHANNELS = 48
_PROFILES = ("speed_values", "load_values")


class SharedSignal(NamedTuple):
    """A measurable signal that all the runs have."""

    channels: tuple[str, ...]
    columns: list[list[int]]  # of those channels, in each run
    units: str


class Excerpt(NamedTuple):
    """The samples that are read of one run, or of half of it."""

    run: SampledRun
    severity: float  # NaN if the run states none
    rate: float  # Hz
    arrays: dict[str, np.ndarray]  # (samples, channels)


def shared_signals(
    file: h5py.File, sampled: Sequence[SampledRun], wanted: Sequence[str] | None
) -> dict[str, SharedSignal]:
    """The `wanted` signals or all, with the angle if there is one."""
    runs, shared = file["runs"], {}
    held = [set(members(h5py.h5g.open(runs.id, run.name.encode()))) for run in sampled]
    for name in sorted(map(bytes.decode, set.intersection(*held))) if sampled else ():
        alike = "study" in file.attrs  # recordings need not be
        described = [array_description(runs[run.name][name]) for run in sampled[: 1 if alike else None]]
        units = {attrs.units for attrs in described} - {""}
        if all(attrs.measurable for attrs in described) and len(units) < 2:
            columns = [
                own[:_MOST_CHANNELS] for own in shared_columns([attrs.channels for attrs in described])
            ]
            channels = tuple(described[0].channels[column] for column in columns[0])
            shared[name] = SharedSignal(
                channels, columns * len(sampled) if alike else columns, "".join(units)
            )
    for name in wanted or ():
        if name not in shared:
            raise unusable_signal(file.filename, name, shared)
    return {name: signal for name, signal in shared.items() if name in (*(wanted or shared), "angle")}


def run_numbers(file: h5py.File, run: SampledRun, *keys: bytes) -> list[float]:
    """These attributes of a run, with NaN for those that it lacks or that are no numbers."""
    group = h5py.h5g.open(file.id, f"runs/{run.name}".encode())

    def is_number(key: bytes) -> bool:
        return h5py.h5a.exists(group, key) and h5py.h5a.open(group, key).dtype.kind in "iuf"

    return [number_attribute(group, key) if is_number(key) else np.nan for key in keys]


def read_excerpts(
    file: h5py.File, sampled: Sequence[SampledRun], shared: dict[str, SharedSignal], halved: frozenset[str]
) -> Iterator[Excerpt]:
    """Each starts at its onset. On a ramp all start at the last onset, so that they have the same speed."""
    numbers = [run_numbers(file, run, b"sample_rate", b"speed", b"severity", b"onset") for run in sampled]
    onsets = [onset if onset > 0 and "study" in file.attrs else 0 for *_, onset in numbers]
    last = max(onsets)
    for place, (run, (rate, speed, severity, _)) in enumerate(zip(sampled, numbers)):
        if not rate > 0:
            raise InputError(f"{file.filename}: run '{run.name}' needs a positive sample_rate")
        start = onsets[place] if not last or is_steady(run_attributes(file, run.name, _PROFILES)) else last
        turn = 60 * rate / (abs(speed) + 1e-9)
        most = (
            min(np.fmax((LEAST_TURNS + 0.2) * turn, SAMPLES), MOST_SAMPLES)
            if "angle" in shared
            else SAMPLES_IN_TIME
        )
        parts, arrays = 1 + (run.label in halved), {}
        for name, signal in shared.items():
            array = h5py.h5d.open(file.id, f"runs/{run.name}/{name}".encode())
            values = _read(array, int(np.ceil(start * rate)), int(most) * parts)[:, signal.columns[place]]
            if not np.isfinite(values).all():
                raise InputError(f"{file.filename}: /runs/{run.name}/{name} holds a NaN or an infinity")
            arrays[name] = np.array_split(values, parts)
        for part in range(parts):
            own = run._replace(fold=part) if parts > 1 else run
            yield Excerpt(own, severity, rate, {name: values[part] for name, values in arrays.items()})


def _read(array: h5py.h5d.DatasetID, first: int, most: int) -> np.ndarray:
    space = array.get_space()
    length, *width = space.shape
    values = np.empty((max(0, min(length - first, most)), *width), np.float32)
    if values.size:
        space.select_hyperslab((first, *[0] * len(width)), values.shape)
        array.read(h5py.h5s.create_simple(values.shape), space, values, h5py.h5t.NATIVE_FLOAT)
    return values if width else values[:, None]
