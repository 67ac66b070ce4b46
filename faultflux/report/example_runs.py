"""The one run of each class that a dataset's page shows."""

from collections import defaultdict
from dataclasses import replace

import h5py
import numpy as np

from faultflux.datasets.detectability.sampling import SampledRun, sample_runs
from faultflux.store.attributes import array_description
from faultflux.store.channels import shared_columns
from faultflux.store.dataset import Run, Signal, is_steady, profile_values, run_attributes

MOST_CLASSES = 12
FIRST_SIGNALS = ("vibration", "current", "voltage")  # on the page, in this order
_MOST_SAMPLES = 32768


def example_runs(file: h5py.File, healthy: str | None) -> list[Run]:
    """The healthy class first. As far as they can be, all are one motor at a steady and high load."""
    cells: dict[tuple[int, int], dict[str, SampledRun]] = defaultdict(dict)
    sampled = sample_runs(file, 800, most_severities=2)
    for run in sampled:  # of a sweep, the last severity stays
        cells[run.fold, run.point][run.label] = run

    def merit(cell: dict[str, SampledRun]) -> tuple:
        attrs = run_attributes(file, next(iter(cell.values())).name)
        if not profile_values(attrs, "speed"):
            return (len(cell),)
        return len(cell), is_steady(attrs), attrs["speed"] != 0, abs(attrs["load"]), abs(attrs["speed"])

    chosen = {run.label: run for run in sampled} | max(cells.values(), key=merit, default={})
    labels = sorted(chosen, key=lambda label: label != healthy)[:MOST_CLASSES]
    return _with_shared_channels([_start_of(file, chosen[label].name) for label in labels])


def _with_shared_channels(runs: list[Run]) -> list[Run]:
    signals = [dict(run.signals) for run in runs]
    for name in {name for own in signals for name in own}:
        holders = [own for own in signals if name in own]
        for own, columns in zip(holders, shared_columns([own[name].channels for own in holders])):
            channels = tuple(own[name].channels[column] for column in columns)
            own[name] = replace(own[name], values=own[name].values[:, columns], channels=channels)
    return [replace(run, signals=own) for run, own in zip(runs, signals)]


def _start_of(file: h5py.File, name: str) -> Run:
    """A run's first samples as (samples, channels), after the fault has set in."""
    group = file["runs"][name]
    attrs = run_attributes(file, name)
    first = int(np.ceil(attrs.get("onset", 0) * attrs["sample_rate"])) if "study" in file.attrs else 0
    signals = {}
    for key in sorted(group, key=lambda key: (*FIRST_SIGNALS, key).index(key)):
        about, values = array_description(group[key]), group[key][first : first + _MOST_SAMPLES]
        values = np.nan_to_num(np.column_stack([values]).astype(np.float32), posinf=0, neginf=0)
        signals[key] = Signal(values, *about)
    return Run(name, attrs | {"label": str(attrs["label"])}, signals)
