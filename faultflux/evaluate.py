"""Scoring trained models on other datasets, and under added noise."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from faultflux.argument_types import checked_arguments, checked_value
from faultflux.datasets.noise import add_noise
from faultflux.datasets.pooling import dataset_names
from faultflux.datasets.windows import Windows
from faultflux.diagnose.recordings import opened
from faultflux.errors import InputError
from faultflux.progress import ProgressBar
from faultflux.report.pages import claim_page, write_page
from faultflux.train import TrainedModel, metrics
from faultflux.train.options import require_number
from faultflux.train.recutting import windows_for, with_classes
from faultflux.train.registry import DiagnosisModel
from faultflux.train.summary import aligned, title

_FROM_ENCODER = ("angle", "speed")  # signals that get no noise


class Score(NamedTuple):
    """One model on one dataset, at one level of noise. Accuracies are from 0 to 1.

    Attributes
    ----------
    model, data : str
        Their names.
    snr : float or None
        In dB; None without added noise.
    accuracy, low, high : float
        By window, and its 95 % interval. The ends are None if only one motor or recording was tested.
    run_accuracy, run_low, run_high : float
        The same by run.
    f1 : float
        By window, as the mean over the classes.
    recall : dict of str to float
        The share of each class's windows that was named.
    windows, runs : int
        How many were scored.
    trained_on : int
        The dataset's runs of motors that the model was trained on. They are left out, unless they are all.
    leaks : bool
        Whether they are all, so that the scores say little about a new motor.
    other_classes : tuple of str
        Of the dataset, that the model does not know. Their runs are left out.
    """

    model: str
    data: str
    snr: float | None
    accuracy: float
    low: float | None
    high: float | None
    run_accuracy: float
    run_low: float | None
    run_high: float | None
    f1: float
    recall: dict[str, float]
    windows: int
    runs: int
    trained_on: int
    leaks: bool
    other_classes: tuple[str, ...]

    @property
    def remarks(self) -> list[str]:
        seen = (
            "leaks: it was trained on these motors"
            if self.leaks
            else f"without {self.trained_on} runs of training motors"
        )
        return [seen] * bool(self.trained_on) + [f"without the class {label}" for label in self.other_classes]


@checked_arguments
def evaluate(
    models: str | Path | TrainedModel | Sequence[str | Path | TrainedModel] | Mapping[str, Any],
    data: str | Path | Sequence[str | Path],
    snr: Sequence[float] = (),
    *,
    report: str | Path | None = None,
    channels: Sequence[str | int] | None = None,
    seed: int = 0,
    device: str | None = None,
    force: bool = False,
    progress: bool = False,
) -> list[Score]:
    """Score each model on each dataset, as it is and under white noise.

    The scores are those of :func:`faultflux.train.train`, on the motors that the model was not trained on.

    Parameters
    ----------
    models : str, Path, TrainedModel, or a sequence or dict of those
        A dict's keys name the models. Open one that needs code of your own with ``load_model`` first.
    data : str, Path or a sequence of those
        Labelled datasets. They are resampled to each model's rate.
    snr : sequence of float
        Further signal-to-noise ratios, in dB, of each window and channel. Angle and speed get no noise.
    report : str or Path, optional
        An HTML page to write.
    channels : sequence of str, optional
        Names, or positions from 1, in the order of the models' channels.
    seed : int
        Fixes the noise.
    device : str, optional
        For a network, as in ``load_model``.
    force : bool
        Replace `report` if it exists.
    progress : bool
        Show a bar on standard error.

    Returns
    -------
    list of Score
        ``pandas.DataFrame(scores)`` makes a table of them.

    Raises
    ------
    InputError
        If a dataset lacks a model's signals, or has none of its classes.
    """
    datasets = dataset_names(data)
    for level in snr:
        require_number("snr", level, -100, 200)
    require_number("seed", seed, 0)
    if report is not None:
        claim_page(Path(report), force, datasets.values())
    named, levels = _named(models, device), [None, *dict.fromkeys(map(float, snr))]
    cases = [(name, model, dataset) for dataset in datasets for name, model in named.items()]
    scores = [
        score
        for name, model, dataset in ProgressBar("scoring", "model", progress, cases, delay=1)
        for score in _scores(
            name, model, dataset, *windows_for(model, datasets[dataset], channels=channels), levels, seed
        )
    ]
    if report is not None:
        from faultflux.report.evaluation_page import evaluation_page

        write_page(evaluation_page(scores), Path(report), force)
    return scores


def describe(scores: Sequence[Score]) -> str:
    """The scores as a table of text."""

    def per_cent(value: float, low: float | None, high: float | None) -> str:
        return f"{100 * value:.1f}" + (
            "" if low is None or high is None else f" ({100 * low:.1f} to {100 * high:.1f})"
        )

    rows = [["data", "model", "noise", "% of windows", "% of runs", "runs", ""]]
    for one in scores:
        noise = "none" if one.snr is None else f"{one.snr:g} dB"
        by_window, by_run = (
            per_cent(one.accuracy, one.low, one.high),
            per_cent(one.run_accuracy, one.run_low, one.run_high),
        )
        rows.append([one.data, one.model, noise, by_window, by_run, str(one.runs), "; ".join(one.remarks)])
    return "\n".join([*aligned(rows), "Intervals are at 95 %, over the motors or recordings."])


def _named(models: Any, device: str | None) -> dict[str, TrainedModel]:
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, str | Path | TrainedModel) else list(models)
        names = [title(each.results) if isinstance(each, TrainedModel) else str(each) for each in listed]
        models = {
            name if names.count(name) == 1 else f"{name} ({number})": each
            for number, (name, each) in enumerate(zip(names, listed), 1)
        }
    if not models:
        raise InputError("models: names no model")
    return {
        name: opened(checked_value("models", each, str | Path | TrainedModel), device)
        for name, each in models.items()
    }


def _scores(
    name: str,
    trained: TrainedModel,
    dataset: str,
    windows: Windows,
    model: DiagnosisModel,
    levels: Sequence[float | None],
    seed: int,
) -> Iterator[Score]:
    classes = trained.settings.classes
    others = tuple(label for label in windows.classes if label not in classes)
    if others == windows.classes:
        known, held = ", ".join(classes), ", ".join(others)
        raise InputError(f"{windows.source}: has none of the classes of {name} ({known}), but {held}")
    windows = with_classes(windows, classes)
    seen = _was_trained_on(trained.results, windows)
    tested = windows if seen.all() else windows[~seen]
    for snr in levels:
        found = metrics.evaluate(tested, _predicted(model, tested, snr, np.random.default_rng(seed)))
        by_window, by_run = found["by_window"], found["by_run"]
        counts = np.array(by_window["confusion"])
        yield Score(
            name,
            dataset,
            snr,
            *_with_interval(by_window),
            *_with_interval(by_run),
            f1=by_window["f1"],
            recall={
                label: float(row[k] / row.sum())
                for k, (label, row) in enumerate(zip(classes, counts))
                if row.any()
            },
            windows=by_window["count"],
            runs=by_run["count"],
            trained_on=len(np.unique(windows.run[seen])),
            leaks=bool(seen.all()),
            other_classes=others,
        )


def _with_interval(level: Mapping[str, Any]) -> tuple[float, float | None, float | None]:
    low, high = level["intervals"]["accuracy"] if level["intervals"] else (None, None)
    return level["accuracy"], low, high


def _was_trained_on(results: Mapping[str, Any], windows: Windows) -> np.ndarray:
    """For each window. Models before format 4 name their dataset and its runs, but no specimens."""
    parts = [results["parts"][part] for part in ("train", "validation")]
    if "specimens" in parts[0]:
        return np.isin(windows.attribute("specimen"), [each for part in parts for each in part["specimens"]])
    return np.isin(windows.attribute("run"), [run for part in parts for run in part["runs"]]) & (
        results["data"] == windows.name
    )


def _predicted(
    model: DiagnosisModel, windows: Windows, snr: float | None, random: np.random.Generator
) -> np.ndarray:
    found = []
    for batch in windows.batches():
        if snr is not None:
            signals = windows.windowing.by_signal(batch).items()
            batch = np.hstack(
                [x if name in _FROM_ENCODER else add_noise(x, snr, random) for name, x in signals]
            )
        found.append(model.predict_proba(batch))
    return np.concatenate(found)
