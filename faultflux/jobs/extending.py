"""What a dataset at the output path has of a study already."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import h5py

from faultflux.errors import InputError
from faultflux.files import refuse_existing, refuse_input
from faultflux.store.dataset import open_dataset
from faultflux.studies.runs import Batch
from faultflux.studies.study import Study, simulation_digest


class ExistingRuns(NamedTuple):
    """The dataset has every run of these classes on the first `motors` motors."""

    classes: frozenset[str] = frozenset()
    motors: int = 0

    def has(self, batch: Batch) -> bool:
        return batch.motor < self.motors and batch.variant.label in self.classes


def already_held(output: Path, study: Study, force: bool) -> ExistingRuns:
    """Refuse an output that is anything but this study, perhaps with fewer motors or classes."""
    refuse_input(output, study.files)
    if force or not output.is_file() or not h5py.is_hdf5(output):
        refuse_existing(output, force)
        return ExistingRuns()
    try:
        with open_dataset(output) as file:
            stored = json.loads(file.attrs["study"]) | {"simulation": file.attrs.get("simulation")}
        difference = _difference(stored, study)
    except KeyError, TypeError, ValueError, InputError:
        difference = "it is no generated dataset"
    if difference:
        raise InputError(
            f"{output}: exists already, and {difference}; choose another name, or replace it with --force"
        )
    return ExistingRuns(frozenset(stored["classes"]), stored["motors"])


def _difference(stored: dict[str, Any], study: Study) -> str | None:
    if stored["simulation"] != simulation_digest():
        return "another version of faultflux simulated it"
    if study.controller or "controller" in stored:
        return "runs under a controller of your own are never reused"
    common, classes = study.common(), study.resolved()["classes"]
    for key in [*common, *sorted(stored.keys() - {"motors", "classes"})]:
        if stored.get(key) != common.get(key):
            return f"its study differs in '{key}'"
    for label, faults in stored["classes"].items():
        if classes.get(label) != faults:
            return f"this study lacks or changes its class '{label}'"
    return f"it has {stored['motors']} motors" if stored["motors"] > study.keys.motors else None
