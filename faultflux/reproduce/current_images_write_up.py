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
IMAGES = {"autocorrelation": "the paper's image", "dq-ripple": "the d and q ripple"}
BASELINES = ("swt", "swt-raw", "array")
FOLDS = 5

PUBLISHED = {"resnet9": "98.62", "pyramid-resnet9": "98.74", "resnet15": "98.74"}  # test accuracy, %
_PUBLISHED_FOLDS = "98.69"
_HEADINGS = {"paper": "shuffled windows (leaks)", "unseen": "unseen motors"}
_INTRODUCTION = """\
# Current images, at the {size} size

Scores are the per cent of test images that were named correctly, and chance is 20. The paper's image is of
one phase, and the ripple's of all three. Each network was trained until it had converged, on the number of
images in brackets; one that did not converge has no score.

- **shuffled windows (leaks)** is the paper's protocol: one ideal motor, ideal sensors, and overlapping
  windows of every run on both sides of the split.
- **unseen motors** is ours: motors with typical tolerances and sensors, tested on those never trained on.
"""


class NetworkTrial(NamedTuple):
    network: str
    encoder: str
    fold: int = 1

    @property
    def name(self) -> str:
        return f"{self.network}-{self.encoder}" + (f"-fold{self.fold}" if self.fold > 1 else "")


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

    def scores(*trial: Any) -> list[str]:
        return [_score(trainings[NetworkTrial(*trial).name]) for trainings in cases]

    def published(figure: str, encoder: str) -> str:
        return figure if encoder == "autocorrelation" else ""

    yield "## The three ResNets"
    rows = [
        [network, image, published(figure, encoder), *scores(network, encoder)]
        for encoder, image in IMAGES.items()
        for network, figure in PUBLISHED.items()
    ]
    yield markdown_table(["network", "image", "paper", *columns], rows)

    yield "## ResNet-9 by class"
    yield "Of each class's windows, and of all runs. A window's images vote, and so do a run's windows."
    rows = []
    for encoder, image in IMAGES.items():
        found = [_by_class(trainings[NetworkTrial("resnet9", encoder).name]) for trainings in cases]
        rows += [[image, row, *(each[row] for each in found)] for row in found[0]]
    yield markdown_table(["image", "", *columns], rows)
    if NetworkTrial("cnn4", BASELINES[0]).name not in cases[0]:
        return

    yield "## Each encoder"
    pairs = [(network, encoder) for network in ("cnn4", "resnet9") for encoder in (*BASELINES, *IMAGES)]
    yield markdown_table(["network", "encoder", *columns], [[*pair, *scores(*pair)] for pair in pairs])

    yield "## Five folds of ResNet-9"
    rows = []
    for encoder, image in IMAGES.items():
        trials = [NetworkTrial("resnet9", encoder, fold) for fold in range(1, FOLDS + 1)]
        rows += [[image, str(trial.fold), "", *scores(*trial)] for trial in trials]
        spreads = (_spread([trainings[trial.name] for trial in trials]) for trainings in cases)
        rows.append([image, "mean ± deviation", published(_PUBLISHED_FOLDS, encoder), *spreads])
    yield markdown_table(["image", "fold", "paper", *columns], rows)


def _if_converged(text: str, *trainings: Results) -> str:
    return text if all(results["fit"]["converged"] for results in trainings) else "not converged"


def _score(results: Results) -> str:
    return _if_converged(f"{100 * results['image_accuracy']:.1f} ({results['fit']['images']:,})", results)


def _spread(folds: list[Results]) -> str:
    scores = [100 * results["image_accuracy"] for results in folds]
    return _if_converged(f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f}", *folds)


def _by_class(results: Results) -> dict[str, str]:
    counts = np.array(results["by_window"]["confusion"])
    shares = dict(zip(results["classes"], counts.diagonal() / np.maximum(counts.sum(axis=1), 1)))
    shares["runs"] = results["by_run"]["accuracy"]
    return {name: _if_converged(f"{100 * share:.1f}", results) for name, share in shares.items()}


def _draw_trainings(folder: Path, trainings: Mapping[str, Results]) -> None:
    """The paper's Figs. 9, 10 and 13 to 16."""
    for network in ("cnn4", "resnet9"):
        names = [NetworkTrial(network, encoder).name for encoder in (*BASELINES, *IMAGES)]
        if curves := {name: trainings[name] for name in names if name in trainings}:
            draw_curves(folder / f"encoders-{network}.png", curves)
    for encoder in IMAGES:
        curves = {network: trainings[NetworkTrial(network, encoder).name] for network in PUBLISHED}
        draw_curves(folder / f"resnets-{encoder}.png", curves)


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
    draw_images(
        folder / "encoders.png", {name: _picture(steady["De50"], name) for name in (*BASELINES, *IMAGES)}
    )


def _is_steady(run: Run) -> bool:
    """Whether its speed is no ramp."""
    return np.size(run.attrs["speed_values"]) == 1 or bool(run.attrs["speed_stepped"])


def _picture(run: Run, name: str = "autocorrelation") -> np.ndarray:
    encoder = get_encoder(name)
    window = run.signals["current"].values[-encoder.window :, : encoder.channels].T[None].astype(np.float32)
    image = encoder.encode(window / encoder.scale_of(window))[0]
    return image[0] if len(image) == 1 else np.interp(np.moveaxis(image, 0, -1), encoder.span, (0, 1))
