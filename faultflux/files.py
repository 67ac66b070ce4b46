"""Writing a file so that its path holds either the old one or the whole new one."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faultflux.errors import InputError


def refuse_existing(path: Path, force: bool) -> None:
    """Stop before any work if writing `path` would destroy something."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if path.exists() and not force:
        raise InputError(f"{path}: exists already; choose another name, or replace it with --force")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a draft path beside `path`, and move the draft there if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}.draft{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
