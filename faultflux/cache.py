"""Arrays kept between jobs. Jobs may share the folder: each entry is made once, and appears whole."""

import hashlib
import os
import zipfile
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from faultflux.files import written_whole

Arrays = dict[str, np.ndarray]


def cache_folder() -> Path:
    return Path(os.environ.get("FAULTFLUX_CACHE") or user_cache_path("faultflux"))


def digest(*parts: object) -> str:
    """A short name for values whose `repr` says all about them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@cache
def code_digest(*packages: str) -> str:
    """Changes with the source of these packages, so that nothing made by other code is reused."""
    root = Path(__file__).parent
    return digest([path.read_bytes() for name in packages for path in sorted((root / name).glob("*.py"))])


def entry_path(name: str) -> Path:
    return cache_folder() / f"{name}.npz"


def cached(name: str, make: Callable[[], Arrays], wait: bool = True) -> Arrays:
    """Load an entry, or make and store it. Without `wait`, raise Timeout if another job is making it."""
    path = entry_path(name)
    if (arrays := _load(path)) is not None:
        return arrays
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock"), timeout=-1 if wait else 0):
        if (arrays := _load(path)) is None:
            arrays = make()
            with written_whole(path) as draft:
                np.savez(draft, allow_pickle=False, **arrays)
    return arrays


def share_work(entries: Iterable[tuple[str, Callable[[], Arrays]]]) -> None:
    """Make the missing entries that no other job is making, so that jobs with the same needs split them."""
    for name, make in entries:
        if not entry_path(name).exists():
            try:
                cached(name, make, wait=False)
            except Timeout:
                continue


def _load(path: Path) -> Arrays | None:
    """None if the entry is missing or damaged; a zip file carries a checksum of each array."""
    try:
        with path.open("rb") as stream:
            return dict(np.lib.npyio.NpzFile(stream))
    except (OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None
