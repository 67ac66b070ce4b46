"""The tables and figures of `faultflux reproduce current-images`."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from faultflux.plots.explanations import draw_images
from faultflux.plots.scores import Results, draw_curves
from faultflux.plots.waveforms import draw_drive, draw_torques
from faultflux.reproduce.write_up import markdown_table, write_text
from faultflux.store.dataset import Run, open_dataset, read_run
from faultflux.train.registry import get_encoder

PROTOCOLS = {"paper": "window", "unseen": "motor"}  # and what each keeps whole
ENCODERS = ("swt", "swt-raw", "autocorrelation", "array")
FOLDS = 5

_PUBLISHED = {"resnet9": "98.62", "pyramid-resnet9": "98.74", "resnet15": "98.74"}  # test accuracy, %
_PUBLISHED_FOLDS = "98.69"
_HEADINGS = {"paper": "shuffled windows (leaks)", "unseen": "unseen motors"}
_INTRODUCTION = """\
# Current images, at the {size} size

Scores are the per cent of test images that were named correctly, one image a phase, as in the paper.
Chance is 20. A dagger (†) marks a training that had not converged, or had not yet left chance.

- **shuffled windows (leaks)** is the paper's protocol: one ideal motor, ideal sensors, and overlapping
  windows of every run on both sides of the split.
- **unseen motors** is ours: motors with typical tolerances and sensors, tested on those never trained on.
"""


class NetworkTrial(NamedTuple):
    network: str
    encoder: str = "autocorrelation"
    fold: int = 1
    stacked: bool = False  # the three phases in one image; the paper did not try this

    @property
    def name(self) -> str:
        fold = f"-fold{self.fold}" if self.fold > 1 else ""
        return f"{self.network}-{self.encoder}{fold}" + ("-stacked" if self.stacked else "")


def write_up(output: Path, size: str, results: Mapping[str, Any]) -> None:
    """Draw the figures, and write README.md and results.json."""
    sections = [tables(size, results)]
    for machine, protocols in results.items():
        _draw_signals(output / machine)
        for protocol, trainings in protocols.items():
            _draw_trainings(output / machine / protocol, trainings)
        pictures = [path.relative_to(output) for path in sorted((output / machine).rglob("*.png"))]
        sections.append(f"## Figures for {machine}")
        sections += [f"{path.as_posix()}\n\n![{path.stem}]({path.as_posix()})" for path in pictures]
    write_text(output / "results.json", json.dumps(results))
    write_text(output / "README.md", "\n\n".join(sections))


def tables(size: str, results: Mapping[str, Any]) -> str:
    """The scores as Markdown."""
    return "\n\n".join([_INTRODUCTION.format(size=size).strip(), *_tables(results)])


def _tables(results: Mapping[str, Any]) -> Iterator[str]:
    cases = [trainings for protocols in results.values() for trainings in protocols.values()]
    columns = [f"{machine}, {_HEADINGS[protocol]}" for machine in results for protocol in results[machine]]

    def scores(name: str) -> list[str]:
        return [_score(trainings[name]) for trainings in cases]

    yield "## The three ResNets"
    rows = [
        [network, published, *scores(NetworkTrial(network).name)] for network, published in _PUBLISHED.items()
    ]
    rows.append(
        ["resnet9, three phases in one image", "", *scores(NetworkTrial("resnet9", stacked=True).name)]
    )
    yield markdown_table(["network", "paper", *columns], rows)

    yield "## Each encoder"
    pairs = [(network, encoder) for network in ("cnn4", "resnet9") for encoder in reversed(ENCODERS)]
    rows = [
        [*pair, f"{cases[0][NetworkTrial(*pair).name]['fit']['images']:,}", *scores(NetworkTrial(*pair).name)]
        for pair in pairs
    ]
    yield markdown_table(["network", "encoder", "images trained on", *columns], rows)

    yield "## Five folds of ResNet-9"
    names = [NetworkTrial("resnet9", fold=fold).name for fold in range(1, FOLDS + 1)]
    folds = [[trainings[name] for name in names] for trainings in cases]
    rows = [[str(fold), "", *scores(name)] for fold, name in enumerate(names, 1)]
    rows.append(["mean ± deviation", _PUBLISHED_FOLDS, *map(_spread, folds)])
    yield markdown_table(["fold", "paper", *columns], rows)

    yield "## ResNet-9 by class"
    yield "All five folds together. A window's three phases vote, and so do a run's windows."
    yield markdown_table(["", *columns], zip(*[_by_class(folds[0]), *(_by_class(f).values() for f in folds)]))


def _score(results: Results) -> str:
    fit = results["fit"]
    learnt = max(row["validation_accuracy"] for row in fit["history"]) > 1.25 / len(results["classes"])
    return f"{100 * results['image_accuracy']:.1f}" + ("" if learnt and fit["converged"] else " †")


def _spread(folds: list[Results]) -> str:
    scores = [100 * results["image_accuracy"] for results in folds]
    return f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f}"


def _by_class(folds: list[Results]) -> dict[str, str]:
    classes = folds[0]["classes"]
    windows, runs = (np.sum([fold[key]["confusion"] for fold in folds], 0) for key in ("by_window", "by_run"))
    shares = {"windows": windows.trace() / windows.sum(), "runs": runs.trace() / runs.sum()}
    shares |= {f"{label} windows": windows[k, k] / windows[k].sum() for k, label in enumerate(classes)}
    for fault, labels in (
        ("demagnetization", ("He", "De25", "De50")),
        ("eccentricity", ("He", "Se10", "Se20")),
    ):
        places = [classes.index(label) for label in labels]
        among = windows[np.ix_(places, places)]
        shares[f"{fault}: among {', '.join(labels)} (chance 33.3)"] = among.trace() / max(among.sum(), 1)
    return {name: f"{100 * share:.1f}" for name, share in shares.items()}


def _draw_trainings(folder: Path, trainings: Mapping[str, Results]) -> None:
    """The paper's Figs. 9, 10 and 13 to 16."""
    for network in ("cnn4", "resnet9"):
        curves = {
            f"{network}, {encoder}": trainings[NetworkTrial(network, encoder).name] for encoder in ENCODERS
        }
        draw_curves(folder / f"encoders-{network}.png", curves)
    draw_curves(
        folder / "resnets.png", {network: trainings[NetworkTrial(network).name] for network in _PUBLISHED}
    )


def _draw_signals(folder: Path) -> None:
    """The paper's Figs. 3, 4, 8 and 11, from the ideal motor under its highest load."""
    with open_dataset(folder / "paper" / "data.h5") as file:
        load = max(group.attrs["load"] for group in file["runs"].values())
        runs = [read_run(file, name) for name, group in file["runs"].items() if group.attrs["load"] == load]
    fastest = max(run.attrs["speed"] for run in runs if _is_steady(run))
    steady = {run.attrs["label"]: run for run in runs if _is_steady(run) and run.attrs["speed"] == fastest}
    ramps = [run for run in runs if run.attrs["label"] == "He" and not _is_steady(run)]
    healthy = [steady["He"], *ramps]
    draw_drive(folder / "drive.png", {run.attrs["operating_point"]: run for run in (healthy[0], healthy[-1])})
    panels = [
        [steady[label] for label in labels] for labels in (("He", "De25", "De50"), ("He", "Se10", "Se20"))
    ]
    draw_torques(folder / "torque.png", panels, 60 / fastest, steady["He"].attrs["operating_point"])
    draw_images(folder / "gray-images.png", {run.attrs["speed_profile"]: _picture(run) for run in healthy})
    draw_images(folder / "encoders.png", {name: _picture(steady["De50"], name) for name in ENCODERS})


def _is_steady(run: Run) -> bool:
    """Whether its speed is no ramp."""
    return np.size(run.attrs["speed_values"]) == 1 or bool(run.attrs["speed_stepped"])


def _picture(run: Run, name: str = "autocorrelation") -> np.ndarray:
    encoder, current = get_encoder(name), run.signals["current"].values[:, 0]
    image = encoder.encode(current[None, None, -encoder.window :].astype(np.float32))[0]
    return image[0] if len(image) == 1 else np.moveaxis(image, 0, -1) / encoder.span[1]
