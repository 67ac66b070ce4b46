"""The study file that makes a generated dataset again."""

from pathlib import Path

import tomli_w

from faultflux.argument_types import checked_arguments
from faultflux.errors import InputError
from faultflux.store.dataset import open_dataset, stored_study


@checked_arguments
def study_text(data: str | Path) -> str:
    """A dataset's study as TOML, with its machines and every default written out.

    Parameters
    ----------
    data : str or Path
        A generated dataset.

    Returns
    -------
    str
        With the version of faultflux that the dataset names, it gives the same runs.
    """
    with open_dataset(data) as file:
        study = stored_study(file)
    if "machine_parameters" not in study:
        raise InputError(f"{data}: holds recordings, which no study made")
    first = study.pop("machine_parameters")
    study["machine"] = study.pop("machines", first)
    study.pop("controller", None)  # a study file never names code
    return tomli_w.dumps(study)
