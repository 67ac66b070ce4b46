"""Claiming and writing an output, so that its path holds either the old one or the whole new one."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from faultflux.errors import InputError


def refuse_existing(path: Path, force: bool) -> None:
    """Stop before any work if writing `path` would destroy something."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if path.exists() and not force:
        raise InputError(f"{path}: exists already; choose another name, or replace it with --force")


def refuse_input(path: Path, inputs: Iterable[Path]) -> None:
    """Stop if `path` is one of the files that the job reads, by whatever link or spelling."""
    for source in inputs:
        with suppress(OSError):  # nothing is there yet
            if source.samefile(os.path.realpath(path)):
                raise InputError(f"{path}: is also the input {source}; write to another file")


def claim_folder(folder: Path, kind: str, force: bool, check_older: Callable[[Path], object]) -> None:
    """Stop before any work unless `folder` is new or empty, or holds an older output that may be replaced.

    `kind` names the output in the message, as in "a model". With `force`, `check_older` is given a folder
    that holds something, and raises an `InputError` unless that is such an output.
    """
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not force:
        raise InputError(f"{folder}: exists already; choose another name, or replace {kind} with --force")
    check_older(folder)


@contextmanager
def locked_folder(folder: Path, refusal: str) -> Iterator[Path]:
    """Make a folder for unfinished work, and keep other jobs out of it: they get `InputError(refusal)`.

    The folder stays only if the block leaves something in it.
    """
    from filelock import FileLock, Timeout  # late, since commands that only read need none

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield folder
    finally:
        with suppress(OSError):  # Windows refuses, and removes it on release
            (folder / "lock").unlink()
        lock.release()
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a draft path beside `path`, and move the draft there if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_of(path)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def written_new(path: Path, force: bool) -> Iterator[Path]:
    """`written_whole`, unless something is at `path` before or after the block."""
    refuse_existing(path, force)
    with written_whole(path) as draft:
        yield draft
        refuse_existing(path, force)  # another job may have finished meanwhile


@contextmanager
def draft_folder(folder: Path) -> Iterator[Path]:
    """An empty folder beside `folder`. What the block has not moved away is removed."""
    draft = _draft_of(folder)
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}.draft{path.suffix}")
