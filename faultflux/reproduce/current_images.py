"""The experiment of Li et al. (2022), DOI 10.1007/s40747-022-00764-z, under its protocol and under ours.

FOLDER/README.md, results.json            the tables, and every score behind them
FOLDER/<machine>/*.png                    the signals and their images
FOLDER/<machine>/<protocol>/data.h5       the runs
FOLDER/<machine>/<protocol>/<training>/   a model's folder

What is finished is kept, so the same call goes on after an interruption.
"""

import dataclasses
import json
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from faultflux.argument_types import checked_arguments
from faultflux.config import builtin_text
from faultflux.datasets.splits import cross_validation
from faultflux.datasets.windows import load_windows
from faultflux.errors import InputError
from faultflux.fem import load_machine
from faultflux.generate import generate
from faultflux.progress import ProgressBar
from faultflux.reproduce.current_images_write_up import (
    BASELINES,
    FOLDS,
    IMAGES,
    PROTOCOLS,
    PUBLISHED,
    NetworkTrial,
    write_up,
)
from faultflux.reproduce.write_up import claim_folder
from faultflux.studies import Study, load_study
from faultflux.train.registry import Settings, get_encoder, get_model
from faultflux.train.training import fit_and_save

STUDY = "current-images"
MACHINES = ("ipm-9s8p", "prius-2004")  # the second is series-wound and integer-slot


@dataclass(frozen=True)
class TrainingBudget:
    name: str
    motors: int  # under our protocol; the paper's has one
    duration: float  # s
    images_per_class: int  # of the paper's one motor; ours takes the same hop
    images_per_epoch: int
    test_images: int  # at most
    every_comparison: bool  # the other encoders, CNN-4 and five folds, beside the three ResNets
    epochs: int | None = None  # None: until each has converged


DEFAULT = TrainingBudget("default", 25, 1.0, 10_000, 2000, 6000, every_comparison=False)
FULL = TrainingBudget("full", 25, 2.0, 10_000, 35_000, 10_000, every_comparison=True)


def study(machine: str, protocol: str, size: TrainingBudget, seed: int) -> Study:
    """The built-in study of the paper's dataset, with its speeds and loads scaled to the machine's rating."""
    table = tomllib.loads(builtin_text(STUDY))
    rating, usual = (load_machine(each).rating for each in (machine, table["machine"]))
    factors = {"speed": rating.speed / usual.speed, "load": rating.torque / usual.torque}
    operation = {key: _scaled(values, factors[key]) for key, values in table["operation"].items()}
    ideal = {"motors": 1, "variation": "none", "sensors": "ideal"}
    fleet = ideal if protocol == "paper" else {"motors": size.motors}
    return load_study(STUDY, machine=machine, seed=seed, duration=size.duration, operation=operation, **fleet)


def _scaled(value: Any, factor: float) -> Any:
    if isinstance(value, dict):
        return {key: _scaled(each, factor) for key, each in value.items()}
    return [_scaled(each, factor) for each in value] if isinstance(value, list) else value * factor


def trainings(size: TrainingBudget) -> Iterator[NetworkTrial]:
    """The slowest first. All but the cross-validation share the first fold."""
    if size.every_comparison:
        yield from (
            NetworkTrial(network, encoder) for encoder in BASELINES for network in ("resnet9", "cnn4")
        )
        yield from (NetworkTrial("cnn4", encoder) for encoder in IMAGES)
        yield from (
            NetworkTrial("resnet9", encoder, fold) for encoder in IMAGES for fold in range(2, FOLDS + 1)
        )
    yield from (NetworkTrial(network, encoder) for network in reversed(PUBLISHED) for encoder in IMAGES)


@checked_arguments
def reproduce(
    output: str | Path = "current-images",
    size: TrainingBudget = DEFAULT,
    machines: Sequence[str] = MACHINES,
    seed: int = 0,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Rebuild the experiment of Li et al. (2022): generate its data, train its networks, and write them up.

    What is finished is kept, so the same call goes on after an interruption.

    Parameters
    ----------
    output : str or Path
        The folder for the data, models, tables and figures. It must be new, empty, or this experiment's.
    size : TrainingBudget
        This module's ``DEFAULT``, or its ``FULL`` for the paper's size.
    machines : sequence of str
        Built-in names or TOML files.
    seed : int
        Fixes the motors, the splits and the trainings.
    jobs : int, optional
        Processes. The default is one a core, or one training at a time on a GPU.
    device : str, optional
        ``"cpu"``, ``"cuda"``, ``"cuda:1"`` or ``"mps"``. The default is the GPU, if any.
    progress : bool
        Show bars on standard error.

    Returns
    -------
    dict
        Each training's results, by machine, protocol and the training's name.
    """
    get_model("resnet9")
    from faultflux.train.models.networks.inputs import choose_device

    on_cpu = choose_device(device).type == "cpu"
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: must be at least 1, not {jobs}")
    output = Path(output)
    studies = {
        (Path(machine).stem, protocol): study(machine, protocol, size, seed)
        for machine in machines
        for protocol in PROTOCOLS
    }
    claim_folder(output, dataclasses.asdict(size) | {"studies": [s.resolved() for s in studies.values()]})
    for (machine, protocol), chosen in studies.items():
        if not (data := output / machine / protocol / "data.h5").exists():
            generate(chosen, data, jobs=jobs, progress=progress)
    tasks = [(*case, training) for training in trainings(size) for case in studies]
    finished = joblib.Parallel(jobs or (-1 if on_cpu else 1), return_as="generator")(
        joblib.delayed(_train)(output / machine / protocol, training, size, seed, device)
        for machine, protocol, training in tasks
    )
    results: dict[str, Any] = {}
    for found, task in zip(ProgressBar("training", "model", progress, finished, total=len(tasks)), tasks):
        results.setdefault(task[0], {}).setdefault(task[1], {})[task[2].name] = found
    write_up(output, size.name, results)
    return results


def _train(
    folder: Path, training: NetworkTrial, size: TrainingBudget, seed: int, device: str | None
) -> dict[str, Any]:
    network, encoder, fold = training
    output = folder / training.name
    if (output / "model.json").exists():
        return json.loads((output / "results.json").read_text(encoding="utf-8"))
    length = get_encoder(encoder).window
    every = load_windows(folder.parent / "paper" / "data.h5", length, 1, "current")
    hop = max(1, 3 * len(every) // (size.images_per_class * len(every.classes)))
    windows = load_windows(folder / "data.h5", length, hop, "current")
    split = cross_validation(windows, PROTOCOLS[folder.name], FOLDS, seed, validation=1 / 8)[fold - 1]
    tested = np.linspace(0, len(split.test), min(len(split.test), size.test_images // 3), False, dtype=int)
    split = dataclasses.replace(split, test=split.test[tested])
    options = {"epochs": size.epochs, "images_per_epoch": size.images_per_epoch}
    settings = Settings(network, encoder, windows.classes, windows.windowing, seed, options)
    figures = (network, fold) == ("resnet9", 1) and encoder in IMAGES
    return fit_and_save(settings, [split], output, device=device, figures=figures, assess=False).results
