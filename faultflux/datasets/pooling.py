"""The runs of several datasets as one set, in which each run and motor keeps a name of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from faultflux.errors import InputError

Datasets = str | Path | Sequence[str | Path]
RunAttributes = dict[str, Any]


def dataset_names(data: Datasets) -> dict[str, Path]:
    """Each dataset by its file's stem, or by its whole path where two have the same."""
    paths = [Path(each) for each in ([data] if isinstance(data, str | Path) else data)]
    if not paths:
        raise InputError("data: names no dataset")
    resolved, stems = [path.resolve() for path in paths], [path.stem for path in paths]
    for place, path in enumerate(paths):
        if resolved.index(resolved[place]) != place:
            raise InputError(f"{path}: is named twice")
    return {path.stem if stems.count(path.stem) == 1 else path.as_posix(): path for path in paths}


def pooled(
    runs: Mapping[str, Sequence[RunAttributes]], studies: Sequence[Mapping[str, Any] | None]
) -> tuple[RunAttributes, ...]:
    """Each dataset's runs, with their `specimen`. Of several datasets, also with their `dataset`.

    A specimen is one physical motor, or a recording of an unnamed one. Two studies of one seed and machine
    draw the same specimens, so a split keeps those together although their names differ.
    """
    found = []
    for (dataset, own), study in zip(runs.items(), studies):
        names_motors = any(str(run.get("motor", "")) for run in own)
        for run in own:
            motor = run.get("motor", "") if names_motors else run["name"]
            added: RunAttributes = {"specimen": f"{dataset}/{motor}"}
            if study is not None:
                machine = run.get("machine", study.get("machine"))
                added = {
                    "machine": machine,
                    "specimen": f"{machine}, seed {study.get('seed')}, motor {motor}",
                }
            if len(runs) > 1:
                added |= {"dataset": dataset, "name": f"{dataset}/{run['name']}"}
                added |= {"motor": f"{dataset}/{motor}", "is_named": names_motors}
            found.append(run | added)
    return tuple(found)
