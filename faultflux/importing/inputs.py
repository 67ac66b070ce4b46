"""The files that are to be imported, and the names of their runs."""

import glob
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from faultflux.errors import InputError
from faultflux.importing.readers import READERS
from faultflux.store.dataset import open_dataset

_NOT_RECORDINGS = ("readme", "license", "licence")


def find_files(
    arguments: Iterable[str | Path],
    output: Path | None = None,
    labels: Path | None = None,
    purpose: str = "import",
) -> list[Path]:
    """Each file once, with folders searched and patterns expanded, which Windows leaves to the program."""
    target, table = output and output.resolve(), labels and labels.resolve()
    files: dict[Path, Path] = {}
    for argument in map(Path, arguments):
        matches = [argument] if argument.exists() else sorted(glob.glob(str(argument), recursive=True))  # noqa: PTH207
        if not matches:
            raise InputError(f"{argument}: no such file")
        for match in map(Path, matches):
            for file in _recordings_in(match) if match.is_dir() else [match]:
                files.setdefault(file.resolve(), file)
    if target and (target == table or (target in files and not is_dataset(target))):
        raise InputError(f"{output}: is also an input; write the dataset to another file")
    found = [file for resolved, file in files.items() if resolved not in (target, table)]
    if not found:
        raise InputError(f"no recordings to {purpose}; name files, or folders that hold some")
    return found


def is_dataset(path: Path) -> bool:
    try:
        open_dataset(path).close()
    except InputError:
        return False
    return True


def _recordings_in(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in READERS
        and file.stem.lower() not in _NOT_RECORDINGS
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
        and file.is_file()
        and not (READERS[file.suffix.lower()] == "hdf5" and is_dataset(file))
    )


def printable(text: str) -> str:
    """A path's text without the undecodable bytes that HDF5 cannot store."""
    return os.fsencode(text).decode(errors="replace")


def run_names(files: list[Path]) -> list[str]:
    """Each file's stem; where stems repeat, with its folder's name, and then with a number."""
    stems = Counter(file.stem for file in files)
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for file in files:
        stem = file.stem if stems[file.stem] == 1 else f"{file.absolute().parent.name}_{file.stem}"
        name = stem = printable(stem).strip(".") or "run"
        while name in names:
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    return list(names)
