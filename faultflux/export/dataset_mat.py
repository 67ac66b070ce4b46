"""A dataset as a MAT file. Each run is a variable of its own, so the file may pass the format's 2 GB."""

import itertools
from pathlib import Path
from typing import Any

from faultflux.errors import InputError
from faultflux.export.mat_file import LARGEST_VARIABLE, write_variables
from faultflux.export.names import as_matlab_name, distinct
from faultflux.export.run_reader import RunReader, StoredRun
from faultflux.store.attributes import plain_attrs

LARGEST_RUN = LARGEST_VARIABLE - 2**20  # bytes of samples, which leaves room for the attributes


def write_runs(path: Path, runs: RunReader) -> None:
    for name in runs.names:
        if (size := runs.size(name)) > LARGEST_RUN:
            raise InputError(
                f"{runs.file.filename}: run '{name}' has {size / 2**30:.1f} GB, and a MAT variable "
                "holds 2 GB; choose fewer signals with --signal, or open the dataset itself with h5read"
            )
    names = distinct(as_matlab_name(f"run_{name}") for name in runs.names)
    variables = zip(names, map(_struct, runs.each("runs")))
    write_variables(path, itertools.chain([("dataset_info", plain_attrs(runs.file))], variables))


def _struct(run: StoredRun) -> dict[str, Any]:
    fields = {
        "name": run.name,
        "label": str(run.attrs["label"]),
        "sample_rate": run.attrs["sample_rate"],
        "attributes": run.attrs,
    }
    for key in ("units", "channels", "measurable"):
        fields[key] = {name: getattr(signal, key) for name, signal in run.signals.items()}
    for name, signal in zip(distinct([*fields, *run.signals])[len(fields) :], run.signals.values()):
        fields[name] = signal.array[()].reshape(-1, len(signal.channels))
    return fields
