"""The runs of datasets as a pandas table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from faultflux.argument_types import checked_arguments
from faultflux.datasets.ground_truth import fault_kinds
from faultflux.datasets.pooling import dataset_names
from faultflux.store.dataset import open_dataset, run_attributes

# Stored as a magnitude and a direction in degrees:
_VECTORS = ("load_ripple", "unbalance") + tuple(
    f"{share}_{kind}_eccentricity" for share in ("total", "built_in") for kind in ("static", "dynamic")
)
_BY_PHASE = ("phase_resistance", "sensor_gain", "sensor_offset")


@checked_arguments
def run_table(data: str | Path | Sequence[str | Path]) -> Any:
    """A row for each run, with its attributes as columns. No signal is read.

    Each kind of simulated fault has a column of its severity, such as ``demagnetization``, which is 0 in
    runs without it. A vector becomes its magnitude and ``NAME_angle`` (degrees), and a value for each phase
    becomes ``NAME_a`` to ``NAME_c``. Other lists, such as a ramp's ``speed_values``, stay lists.

    Parameters
    ----------
    data : str, Path or a sequence of those
        The datasets.

    Returns
    -------
    pandas.DataFrame
        Indexed by the run's name; for several datasets, by the dataset's and the run's.
    """
    import pandas as pd

    tables, kinds = {}, set()
    for dataset, path in dataset_names(data).items():
        with open_dataset(path) as file:
            runs = {name: run_attributes(file, name) for name in file["runs"]}
        kinds |= {kind for run in runs.values() for kind in fault_kinds(run)}
        tables[dataset] = pd.DataFrame([*map(_flat, runs.values())], pd.Index(list(runs), name="run"))
    table = pd.concat(tables, names=["dataset"])
    for column in table.columns:
        if column in kinds or (column[:-2] in kinds and column[-1].isdigit()):
            table.loc[table["fault_kinds"].notna() & table[column].isna(), column] = 0
    first = [key for key in ("label", "motor", "speed", "load", "severity", *sorted(kinds)) if key in table]
    table = table[[*first, *table.columns.drop(first)]]
    return table if len(tables) > 1 else table.droplevel("dataset")


def _flat(run: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in run.items():
        names = [key, f"{key}_angle"] if key in _VECTORS else [f"{key}_{phase}" for phase in "abc"]
        is_split = key in _VECTORS + _BY_PHASE and isinstance(value, list) and len(value) == len(names)
        flat |= dict(zip(names, value)) if is_split else {key: value}
    return flat
