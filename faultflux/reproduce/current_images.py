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
from tqdm import tqdm

from faultflux.datasets.splits import cross_validation
from faultflux.datasets.windows import load_windows
from faultflux.errors import InputError, suggest
from faultflux.generate import generate
from faultflux.reproduce.current_images_write_up import ENCODERS, FOLDS, PROTOCOLS, name_of, write_up
from faultflux.reproduce.write_up import claim_folder
from faultflux.train.registry import Settings, get_encoder, get_model
from faultflux.train.training import fit_and_save

LOADS = {"ipm-9s8p": [5, 10], "prius-2004": [30, 60]}  # N·m; the second is series-wound and integer-slot
SPEEDS = [1000, 2000, 3000, {"ramp": [1000, 2000]}, {"ramp": [2000, 3000]}, {"ramp": [2000, 3300, 3000]}]
CLASSES = {
    "He": [],
    "De25": [{"demagnetization": 0.25, "poles": [1, 2]}],
    "De50": [{"demagnetization": 0.5, "poles": [1, 2]}],
    "Se10": [{"static_eccentricity": 0.1}],
    "Se20": [{"static_eccentricity": 0.2}],
}
SAMPLE_RATE = 10_000  # Hz


@dataclass(frozen=True)
class Size:
    name: str
    motors: int  # under our protocol; the paper's has one
    duration: float  # s
    images_per_class: int  # of the paper's one motor; ours takes the same hop
    epochs: int
    images_per_epoch: int
    swt_images_per_epoch: int  # these cost ten times as much
    test_images: int  # at most


DEFAULT = Size("default", 10, 1.0, 2000, 8, 4000, 400, 1500)
FULL = Size("full", 10, 1.0, 10_000, 60, 35_000, 35_000, 10_000)


def study(machine: str, protocol: str, size: Size, seed: int) -> dict[str, Any]:
    if protocol == "paper":
        fleet = {"motors": 1, "variation": "none", "sensors": "ideal"}
    else:
        fleet = {"motors": size.motors, "variation": "typical", "sensors": "typical"}
    sampling = {"seed": seed, "duration": size.duration, "sample_rate": SAMPLE_RATE}
    operation = {"speed": SPEEDS, "load": LOADS[machine]}
    return {"machine": machine, **sampling, **fleet, "operation": operation, "classes": CLASSES}


def trainings() -> Iterator[tuple[str, str, int]]:
    """Network, encoder and fold, the slowest first. All but the cross-validation share the first fold."""
    yield from ((network, "autocorrelation", 1) for network in ("resnet15", "pyramid-resnet9"))
    yield from (("resnet9", "autocorrelation", fold) for fold in range(2, FOLDS + 1))
    yield from ((network, encoder, 1) for network in ("resnet9", "cnn4") for encoder in ENCODERS)


def reproduce(
    output: str | Path = "current-images",
    size: Size = DEFAULT,
    machines: Sequence[str] = tuple(LOADS),
    seed: int = 0,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Generate the data, run every training, and write the tables and figures into the folder `output`.

    Returns each training's results, by machine, protocol and the training's name.
    """
    get_model("resnet9")
    from faultflux.train.network_model import choose_device

    on_cpu = choose_device(device).type == "cpu"
    for machine in machines:
        if machine not in LOADS:
            raise InputError(f"machine '{machine}' is not in this experiment; {suggest(machine, LOADS)}")
    if seed < 0 or (jobs is not None and jobs < 1):
        raise InputError(f"the seed must be at least 0 and the jobs at least 1, not {seed} and {jobs}")
    output = Path(output)
    claim_folder(output, {"paper": "current-images", "seed": seed, **dataclasses.asdict(size)})
    cases = [(machine, protocol) for machine in dict.fromkeys(machines) for protocol in PROTOCOLS]
    for machine, protocol in cases:
        if not (data := output / machine / protocol / "data.h5").exists():
            generate(study(machine, protocol, size, seed), data, jobs=jobs)
    tasks = [(*case, *training) for training in trainings() for case in cases]
    finished = joblib.Parallel(jobs or (-1 if on_cpu else 1), return_as="generator")(
        joblib.delayed(_train)(output / machine / protocol, *training, size, seed, device)
        for machine, protocol, *training in tasks
    )
    results: dict[str, Any] = {}
    for found, task in zip(tqdm(finished, "training", len(tasks), unit="model", disable=not progress), tasks):
        results.setdefault(task[0], {}).setdefault(task[1], {})[name_of(*task[2:])] = found
    write_up(output, size.name, results)
    return results


def _train(
    folder: Path, network: str, encoder: str, fold: int, size: Size, seed: int, device: str | None
) -> dict[str, Any]:
    output = folder / name_of(network, encoder, fold)
    if (output / "model.json").exists():
        return json.loads((output / "results.json").read_text(encoding="utf-8"))
    length = get_encoder(encoder).window
    windows_per_run = size.images_per_class / (3 * len(SPEEDS) * len(LOADS[folder.parent.name]))
    hop = max(1, round((size.duration * SAMPLE_RATE - length) / max(windows_per_run - 1, 1)))
    windows = load_windows(folder / "data.h5", length, hop, "current")
    split = cross_validation(windows, PROTOCOLS[folder.name], FOLDS, seed, validation=1 / 8)[fold - 1]
    tested = np.linspace(0, len(split.test), min(len(split.test), size.test_images // 3), False, dtype=int)
    split = dataclasses.replace(split, test=split.test[tested])
    images = size.swt_images_per_epoch if encoder.startswith("swt") else size.images_per_epoch
    options = {"epochs": size.epochs, "images_per_epoch": images}
    settings = Settings(network, encoder, windows.classes, windows.windowing, seed, options)
    figures = output.name == name_of("resnet9")
    return fit_and_save(settings, [split], output, device=device, figures=figures).results
