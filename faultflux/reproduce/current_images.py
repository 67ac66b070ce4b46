"""The experiment of Li et al. (2022), DOI 10.1007/s40747-022-00764-z, under its protocol and under ours.

FOLDER/README.md, results.json            the tables, and every score behind them
FOLDER/<machine>/*.png                    the signals and their images
FOLDER/<machine>/<protocol>/data.h5       the runs
FOLDER/<machine>/<protocol>/<training>/   a model's folder

What is finished is kept, so the same call goes on after an interruption.
"""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from faultflux.argument_types import checked_arguments
from faultflux.datasets.splits import cross_validation
from faultflux.datasets.windows import load_windows
from faultflux.errors import InputError
from faultflux.generate import generate
from faultflux.progress import ProgressBar
from faultflux.reproduce.current_images_write_up import ENCODERS, FOLDS, PROTOCOLS, NetworkTrial, write_up
from faultflux.reproduce.write_up import claim_folder
from faultflux.studies import Study, load_study
from faultflux.train.registry import Settings, get_encoder, get_model
from faultflux.train.training import fit_and_save

MACHINES = ("ipm-9s8p", "prius-2004")  # the second is series-wound and integer-slot


@dataclass(frozen=True)
class TrainingBudget:
    name: str
    motors: int  # under our protocol; the paper's has one
    duration: float  # s
    images_per_class: int  # of the paper's one motor; ours takes the same hop
    schedule: tuple[int, int]  # epochs, and images in each
    swt_schedule: tuple[int, int]  # these images cost ten times as much
    test_images: int  # at most


DEFAULT = TrainingBudget("default", 10, 1.0, 2000, (8, 4000), (4, 600), 1200)
FULL = TrainingBudget("full", 10, 1.0, 10_000, (60, 35_000), (25, 35_000), 10_000)


def study(machine: str, protocol: str, size: TrainingBudget, seed: int) -> Study:
    """The default study, which has the paper's classes, at speeds and loads that suit the machine."""
    ideal = {"motors": 1, "variation": "none", "sensors": "ideal"}
    fleet = ideal if protocol == "paper" else {"motors": size.motors}
    return load_study("default", machine=machine, seed=seed, duration=size.duration, **fleet)


def trainings() -> Iterator[NetworkTrial]:
    """The slowest first. All but the cross-validation share the first fold."""
    yield from (
        NetworkTrial("resnet15"),
        NetworkTrial("pyramid-resnet9"),
        NetworkTrial("resnet9", stacked=True),
    )
    yield from (NetworkTrial("resnet9", fold=fold) for fold in range(2, FOLDS + 1))
    yield from (NetworkTrial(network, encoder) for encoder in ENCODERS for network in ("resnet9", "cnn4"))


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
    from faultflux.train.models.networks.model import choose_device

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
    tasks = [(*case, training) for training in trainings() for case in studies]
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
    network, encoder, fold, stacked = training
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
    epochs, images = size.swt_schedule if encoder.startswith("swt") else size.schedule
    options = {"epochs": epochs, "images_per_epoch": images, "stack_channels": stacked}
    settings = Settings(network, encoder, windows.classes, windows.windowing, seed, options)
    figures = training == NetworkTrial("resnet9")
    return fit_and_save(settings, [split], output, device=device, figures=figures).results
