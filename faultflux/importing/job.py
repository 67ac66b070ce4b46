"""Importing many files into one dataset."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from faultflux.errors import InputError
from faultflux.files import refuse_existing
from faultflux.importing.inputs import find_files, printable, run_names
from faultflux.importing.labels import Entry, Labels
from faultflux.importing.recording import Source, check_options, naming, open_source
from faultflux.importing.selection import plain, sensor_name
from faultflux.store.channels import columns_by_name
from faultflux.store.dataset import Run, create_dataset, write_blocks, write_run


@dataclass(frozen=True)
class ImportedFile:
    """What became of one file."""

    file: Path
    run: str
    label: str
    channels: tuple[str, ...] = ()
    units: str = ""
    samples: int = 0
    sample_rate: float = 0.0  # Hz
    rate_origin: str = ""
    reason: str = ""  # why it was left out, if it was


def import_recordings(
    files: str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    labels: str | Path | None = None,
    label: str | None = None,
    signal: str = "vibration",
    channels: Sequence[str | int] | None = None,
    sample_rate: float | None = None,
    ignore_clock: bool = False,
    skip_bad: bool = False,
    force: bool = False,
) -> list[ImportedFile]:
    """Write one run for each file, folder's file or pattern's match to a new dataset.

    A run's label comes from the table `labels`, else from `label`, else from its folder's name. A bad file
    stops the job and nothing is written, unless `skip_bad` is set. See `read_recording` for the rest.
    """
    check_options(signal, sample_rate)
    refuse_existing(Path(output), force)
    table = None if labels is None else Path(labels)
    paths = find_files([files] if isinstance(files, str | Path) else files, Path(output), table)
    conditions = _conditions(paths, table, label)
    results: list[ImportedFile] = []

    def add_run(dataset: h5py.File, path: Path, name: str, attrs: dict[str, Any]) -> ImportedFile:
        """A function of its own, so that one recording is freed before the next is read."""
        source = open_source(
            path, signal, channels or (), attrs.get("sample_rate", sample_rate), ignore_clock
        )
        if first := next((result for result in results if not result.reason), None):
            _align(source, first, channels or ())
        rate = float(source.sample_rate)
        write_blocks(dataset, name, attrs | {"sample_rate": rate}, signal, source)
        found = source.names, source.units, source.shape[0], rate, source.rate_origin
        return ImportedFile(path, name, attrs["label"], *found)

    with create_dataset(output, force=force) as dataset:
        for path, name, attrs in zip(paths, run_names(paths), conditions):
            try:
                with naming(path):
                    results.append(add_run(dataset, path, name, attrs))
            except InputError as error:
                if not skip_bad:
                    raise
                reason = printable(str(error)).replace("\0", "")
                write_run(dataset, Run(name, attrs | {"reason": reason}, {}))
                results.append(ImportedFile(path, name, attrs["label"], reason=reason))
        if all(result.reason for result in results):
            raise InputError(results[0].reason)
    return results


def _conditions(paths: list[Path], table: Path | None, label: str | None) -> list[dict[str, Any]]:
    """The attributes of every run, found before any recording is read."""
    if label is not None and not label.strip():
        raise InputError("--label is empty")
    entries: list[Entry | None] = [None] * len(paths)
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


def _check_entries(paths: list[Path], entries: list[Entry | None], label: str | None) -> None:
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


def _align(source: Source, first: ImportedFile, choices: Sequence[str | int]) -> None:
    """Keep each sensor in the column that it has in the first run, unless positions were asked for."""
    if any(str(choice).isdigit() for choice in choices) or len(source.names) != len(first.channels):
        return
    wanted, names = list(map(sensor_name, first.channels)), list(map(sensor_name, source.names))
    if columns := columns_by_name(wanted, names):
        source.channels = [source.channels[column] for column in columns]
    elif any(name != other and name in wanted for name, other in zip(names, wanted)):
        raise InputError(
            f"has the channels {', '.join(source.names)}, but {first.file} has {', '.join(first.channels)}; "
            "choose matching ones with --channels"
        )
