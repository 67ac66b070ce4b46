"""One reader for each file format. A reader lists every series in a file, and chooses none.

Readers raise `InputError` without the file's name, which `read_recording` adds. Each is loaded on first
use, since the format libraries are slow to import.
"""

import importlib
from pathlib import Path

from faultflux.errors import InputError
from faultflux.importing.readers.channel import Channel

SUFFIXES = {
    "text": (".csv", ".tsv", ".txt", ".dat", ".asc"),
    "lvm": (".lvm",),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "matlab": (".mat",),
    "hdf5": (".h5", ".hdf5", ".hdf", ".he5"),
    "npy": (".npy", ".npz"),
    "tdms": (".tdms",),
    "uff": (".uff", ".unv", ".uff58"),
    "wav": (".wav", ".wave", ".w64", ".rf64", ".flac"),
}
READERS = {suffix: reader for reader, suffixes in SUFFIXES.items() for suffix in suffixes}


def read_channels(path: Path) -> list[Channel]:
    """Every series in a file. A file with an unknown suffix is read as text."""
    if not path.is_file():
        raise InputError("is a folder; name a file" if path.is_dir() else "no such file")
    with path.open("rb") as file:
        opening = file.read(32)
    if not opening:
        raise InputError("is empty")
    name = "lvm" if b"LabVIEW Measurement" in opening else READERS.get(path.suffix.lower(), "text")
    reader = importlib.import_module(f"{__name__}.{name}")
    if name in ("text", "lvm"):
        return reader.read(path)
    try:
        return reader.read(path)
    except InputError:
        raise
    except Exception as error:  # the libraries raise every type for a damaged file, even bare Exception
        raise InputError(f"is damaged, cut off or not a {path.suffix} file ({error})") from error
