"""The folder of an export of images, which replaces an older export and nothing else."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faultflux.errors import InputError
from faultflux.files import claim_folder, draft_folder

FORMAT = "faultflux-images"
PARTS = ("train", "validation", "test")
INDEX, MANIFEST = "index.csv", "export.json"


def refuse_existing_folder(folder: Path, force: bool) -> None:
    """Stop unless `folder` is new or empty, or is an export whose replacement would lose nothing else."""
    claim_folder(folder, "an export", force, _check_older_export)


def _check_older_export(folder: Path) -> None:
    try:
        if json.loads((folder / MANIFEST).read_bytes())["format"] != FORMAT:
            raise ValueError
        with (folder / INDEX).open(encoding="utf-8-sig", newline="") as file:
            listed = {row["file"] for row in csv.DictReader(file)}
    except OSError, ValueError, LookupError, TypeError, csv.Error:
        raise InputError(
            f"{folder}: is no folder of exported images, so --force does not replace it"
        ) from None
    for path in (path for part in PARTS for path in (folder / part).rglob("*")):
        if path.relative_to(folder).as_posix() not in listed and not path.is_dir():
            raise InputError(f"{path}: is not part of the export, and would be lost; move it away first")


@contextmanager
def folder_written_whole(folder: Path, force: bool) -> Iterator[Path]:
    """Yield a draft beside `folder`, which takes the place of an older export if the block succeeds."""
    folder = folder.resolve()
    with draft_folder(folder) as draft:
        yield draft
        refuse_existing_folder(folder, force)  # another job may have finished meanwhile
        if not folder.exists():
            draft.rename(folder)
            return
        for name in (MANIFEST, INDEX, *PARTS):
            if (folder / name).exists():
                (folder / name).rename(draft / f"older {name}")
        for name in (*PARTS, INDEX, MANIFEST):
            (draft / name).rename(folder / name)
