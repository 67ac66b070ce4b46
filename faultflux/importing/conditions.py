"""Each file's label and other attributes: from the table of labels, from `--label`, or from its folder."""

import os
from pathlib import Path
from typing import Any

from faultflux.errors import InputError
from faultflux.importing.inputs import printable
from faultflux.importing.labels import LabelRow, Labels
from faultflux.importing.names import plain
from faultflux.importing.recording import naming


def run_conditions(paths: list[Path], table: Path | None, label: str | None) -> list[dict[str, Any]]:
    """The attributes of every run, found before any recording is read."""
    if label is not None and not label.strip():
        raise InputError("--label is empty")
    entries: list[LabelRow | None] = [None] * len(paths)
    if table:
        with naming(table):
            labels = Labels(table)
            entries = [labels.entry_for(path) for path in paths]
            _check_entries(paths, entries, label)
    conditions = []
    for path, entry in zip(paths, entries):
        if not table and path.stem.lower() == "labels":
            raise InputError(f"{path}: is not a recording; to use it as the table of labels, give --labels")
        folder = Path(os.path.normpath(path.absolute())).parent.name
        attrs = {"label": printable(label.strip() if label else folder), "motor": ""}
        conditions.append(
            attrs | (entry.attrs if entry else {}) | {"source_file": printable(path.as_posix())}
        )
    return conditions


def _check_entries(paths: list[Path], entries: list[LabelRow | None], label: str | None) -> None:
    owners: dict[int, Path] = {}
    spellings: dict[tuple[str, str], str] = {}
    for path, entry in zip(paths, entries):
        if entry is None:
            if label is None:
                raise InputError(f"has no row for {path}; add one, or give such files a --label")
            continue
        if (owner := owners.setdefault(entry.line, path)) != path:
            raise InputError(
                f"line {entry.line}: '{entry.file}' matches {owner} and {path}; give each its path"
            )
        for key in ("label", "motor"):
            value = entry.attrs.get(key, "")
            if (other := spellings.setdefault((key, plain(value)), value)) != value:
                raise InputError(
                    f"line {entry.line}: the {key} '{value}' differs from '{other}' only in case, "
                    "spacing or punctuation; spell one thing one way"
                )
