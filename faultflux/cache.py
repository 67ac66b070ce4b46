"""Arrays kept between jobs. Jobs may share the folder: each entry is made once, and appears whole."""

import hashlib
import io
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from faultflux.files import written_whole

Arrays = dict[str, np.ndarray]
Obtain = Callable[[str, Callable[[], Arrays], bool], bytes]  # takes what `cached` does, and gives it packed

_obtain: ContextVar[Obtain] = ContextVar("obtain", default=lambda name, make, wait: pack(make()))


def cache_folder() -> Path:
    """`FAULTFLUX_CACHE`, or the user's cache folder. An account without one gets a temporary folder."""
    if chosen := os.environ.get("FAULTFLUX_CACHE"):
        return Path(chosen)
    with suppress(OSError, RuntimeError):  # there may be no home, or none that can be entered
        if (folder := user_cache_path("faultflux")).is_absolute():
            nearest = next(each for each in (folder, *folder.parents) if each.exists())
            if nearest.is_dir() and os.access(nearest, os.W_OK):
                return folder
    return Path(_temporary_folder().name)


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory:
    """It is removed when the process ends."""
    return tempfile.TemporaryDirectory(prefix="faultflux-", ignore_cleanup_errors=True)


def digest(*parts: object) -> str:
    """A short name for values whose `repr` says all about them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def entry_path(name: str) -> Path:
    return cache_folder() / f"{name}.npz"


def cached(name: str, make: Callable[[], Arrays], wait: bool = True) -> Arrays:
    """Load an entry, or make and store it. Without `wait`, raise Timeout if another job is making it."""
    if (arrays := load(name)) is not None:
        return arrays
    path = entry_path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock"), timeout=-1 if wait else 0):
        if (arrays := load(name)) is None:
            store(name, packed := _obtain.get()(name, make, wait))
            arrays = _unpack(packed)
    return arrays


@contextmanager
def obtaining_by(obtain: Obtain) -> Iterator[None]:
    """Let missing entries come from elsewhere, such as a cluster's client."""
    token = _obtain.set(obtain)
    try:
        yield
    finally:
        _obtain.reset(token)


def share_work(entries: Iterable[tuple[str, Callable[[], Arrays]]]) -> None:
    """Make the missing entries that no other job is making, so that jobs with the same needs split them."""
    for name, make in entries:
        if not entry_path(name).exists():
            try:
                cached(name, make, wait=False)
            except Timeout:
                continue


def load(name: str) -> Arrays | None:
    """None if the entry is missing or damaged; a zip file carries a checksum of each array."""
    try:
        return _unpack(entry_path(name).read_bytes())
    except OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile:
        return None


def store(name: str, packed: bytes) -> None:
    with written_whole(entry_path(name)) as draft:
        draft.write_bytes(packed)


def pack(arrays: Arrays) -> bytes:
    np.savez(stream := io.BytesIO(), allow_pickle=False, **arrays)
    return stream.getvalue()


def _unpack(packed: bytes) -> Arrays:
    return dict(np.lib.npyio.NpzFile(io.BytesIO(packed)))
