"""Where each generated run lies in its study: its class, grid point, motor and operating point."""

import itertools
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

import h5py

from faultflux.store.attributes import members
from faultflux.store.dataset import run_attributes, stored_study

LISTED_FROM = 1000  # runs; HDF5 takes about 0.2 ms to find each one's attributes


class RunKey(NamedTuple):
    """What tells one run of a study from the others. The numbers count from 0."""

    label: str
    grid_point: int | None  # None in a class without a grid
    motor: int
    point: int  # the operating point

    @property
    def name(self) -> str:
        """Under which the run is stored, such as `Sweep_g002_m000_p01`."""
        grid = "" if self.grid_point is None else f"_g{self.grid_point:03d}"
        return f"{_escaped(self.label)}{grid}_m{self.motor:03d}_p{self.point:02d}"


@cache
def _escaped(label: str) -> str:
    return quote(label, safe="")


def run_index(file: h5py.File) -> dict[str, RunKey] | None:
    """Each run's key by its name, or None if the runs do not all state one, as recordings do not."""
    if "study" not in file.attrs:
        return None
    names = [name.decode() for name in members(file["runs"].id)]
    return (_listed(file, set(names)) if len(names) >= LISTED_FROM else None) or _read(file, names)


def _read(file: h5py.File, names: list[str]) -> dict[str, RunKey] | None:
    index = {}
    for name in names:
        attrs = run_attributes(file, name, RunKey._fields)
        numbers = attrs.get("grid_point", 0), attrs.get("motor"), attrs.get("point")
        if not all(isinstance(number, int) for number in numbers):
            return None
        index[name] = RunKey(str(attrs["label"]), attrs.get("grid_point"), attrs["motor"], attrs["point"])
    return index


def _listed(file: h5py.File, names: set[str]) -> dict[str, RunKey] | None:
    """A study runs every combination, so no run need be opened. None if the file holds any other run."""
    attempted = names.union(map(bytes.decode, members(file["failed"].id)))

    def counted(keys: Iterable[RunKey]) -> range:
        """From 0 up to the first of these runs that the study lacks."""
        return range(sum(1 for _ in itertools.takewhile(lambda key: key.name in attempted, keys)))

    index = {}
    for label in stored_study(file).get("classes", ()):
        grid: Sequence[int | None] = counted(RunKey(label, n, 0, 0) for n in itertools.count()) or [None]
        motors = counted(RunKey(label, grid[0], n, 0) for n in itertools.count())
        points = counted(RunKey(label, grid[0], 0, n) for n in itertools.count())
        for numbers in itertools.product(grid, motors, points):
            key = RunKey(label, *numbers)
            if (name := key.name) in names:
                index[name] = key
    return index if len(index) == len(names) else None
