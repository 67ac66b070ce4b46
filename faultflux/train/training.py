"""Dataset -> windows -> split -> fitted model -> scores -> model folder."""

import hashlib
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from faultflux.argument_types import checked_arguments
from faultflux.assessment.assessor import Assessor
from faultflux.assessment.fitting import fit_assessors
from faultflux.assessment.scoring import score_assessors
from faultflux.datasets.splits import Split, cross_validation, split_windows
from faultflux.datasets.windows import Windows
from faultflux.errors import InputError
from faultflux.files import locked_folder
from faultflux.train import fine_tuning
from faultflux.train.defaults import model_name, windows_for_new
from faultflux.train.features.variants import main_features, spare_features
from faultflux.train.metrics import METRICS, by_window, evaluate
from faultflux.train.model_folder import (
    TrainedModel,
    load_model,
    refuse_existing_model,
    saved_model,
)
from faultflux.train.registry import (
    FOR_NETWORKS,
    FUSION,
    Classifier,
    DiagnosisModel,
    OwnCode,
    SelfAssessingModel,
    Settings,
    TrainingTask,
    create_model,
)

_MOST_CLASSES_SHOWN = 12


@checked_arguments
def train(
    data: str | Path | Sequence[str | Path],
    output: str | Path | None = None,
    *,
    model: str | Classifier | Callable | None = None,
    base: str | Path | TrainedModel | None = None,
    encoder: str | Callable | None = None,
    signal: str | Sequence[str] | None = None,
    channels: Sequence[str | int] | None = None,
    window: int | None = None,
    hop: int | None = None,
    split: str | None = None,
    hold_out: Mapping[str, Any] | None = None,
    folds: int | None = None,
    seed: int = 0,
    device: str | None = None,
    force: bool = False,
    progress: bool = False,
    **options: Any,
) -> TrainedModel:
    """Train a model on a dataset, and score it on motors or recordings that it has not seen.

    Parameters
    ----------
    data : str, Path or a sequence of those
        Generated or imported datasets, as for :func:`faultflux.datasets.windows.load_windows`.
    output : str or Path, optional
        The folder to save the model in. With it, an interrupted network resumes when the call is repeated.
    model : str, estimator or callable, optional
        ``"fusion"``, a network such as ``"resnet9"``, or a texture model such as ``"mgadf-forest"``. The
        default is fusion, or ResNet-9 if there is an ``encoder``. Or your own: a scikit-learn classifier,
        which gets each window as one row; or a class or function that makes a torch module from windows to
        logits, and is passed those of ``channels``, ``length`` and ``classes`` that it names.
    base : str, Path or TrainedModel, optional
        A trained model to fine-tune. Its kind, encoder and window are kept.
    encoder : str or callable, optional
        The image that the model takes of each window, such as ``"swt"``. A function of your own takes a NumPy
        batch of (n, channels, length), in the signal's unit, and returns features or images of (n, ...).
    signal : str or sequence of str, optional
        Measurable signals. Fusion takes all by default, and the others their encoder's usual one.
    channels : sequence of str, optional
        Names, or positions from 1, within the first signal.
    window, hop : int, optional
        A window's length, and the step from one window to the next, in samples.
    split : str, optional
        What is kept whole: ``"motor"``, ``"run"`` or any attribute of the runs. The default is the motor,
        where runs name one. ``"window"`` and ``"time"`` put parts of one run on both sides, and so leak.
    hold_out : mapping, optional
        Values that are tested and never trained on, such as ``{"speed": 3000}`` or ``{"dataset": "rig"}``.
    folds : int, optional
        Cross-validate in so many folds. The first fold's model is kept.
    seed : int
        Fixes the split and the training.
    device : str, optional
        For a network: ``"cpu"``, ``"cuda"``, ``"cuda:1"`` or ``"mps"``. The default is the GPU, if any.
    force : bool
        Replace a model that is in ``output``.
    progress : bool
        Show bars on standard error.
    **options
        The model's own options, such as ``epochs``.

    Returns
    -------
    TrainedModel
        The model, with its scores in ``results``.

    Raises
    ------
    InputError
        If an option does not suit the model, or the dataset has too few classes, motors or runs.
    """
    if folds is not None and hold_out:
        raise InputError("--folds tests every run, so it does not go with --hold-out")
    if output is not None:
        refuse_existing_model(Path(output), force)
    if base is None:
        if model is None and encoder is None and device not in (None, "cpu"):
            raise InputError(f"the default model has no use for --device {device}; {FOR_NETWORKS}")
        own = OwnCode(None if isinstance(model, str) else model, encoder if callable(encoder) else None)
        model, start = model_name(model, encoder), None
        encoder, windows = windows_for_new(data, model, encoder, window, hop, signal, channels)
    else:
        base = base if isinstance(base, TrainedModel) else load_model(base, device)
        if window or encoder or model not in (None, base.settings.model):
            raise InputError("--from keeps that model's kind, encoder and window, so they cannot be given")
        model, encoder, own = base.settings.model, base.settings.encoder, base.settings.own
        options = {**base.settings.options, **options}
        windows, start = fine_tuning.windows_for(base, data, hop, signal, channels)
        split = split or fine_tuning.best_split(windows)
    if len(windows.classes) < 2 and model != FUSION:
        raise InputError(
            f"{windows.source}: every run has the label '{windows.classes[0]}'; {model} needs two classes, "
            "and only the default model learns from one"
        )
    if folds is None:
        splits = [split_windows(windows, split, hold_out, seed)]
    else:
        splits = cross_validation(windows, split, folds, seed)
    settings = Settings(model, encoder, windows.classes, windows.windowing, int(seed), options, own)
    if output is None:
        return fit_and_score(settings, splits, None, progress, device, start)
    return fit_and_save(settings, splits, Path(output), force, progress, device, start=start)


def fit_and_save(
    settings: Settings,
    splits: Sequence[Split],
    output: Path,
    force: bool = False,
    progress: bool = False,
    device: str | None = None,
    figures: bool = True,
    assess: bool = True,
    start: DiagnosisModel | None = None,
) -> TrainedModel:
    """`fit_and_score` with checkpoints beside `output`, and then the model's folder there.

    Without `assess` it is one of many trainings that are wanted for their scores, and gets no assessors.
    """
    create_model(settings)  # refuse bad options before anything is written
    with _workspace(output, settings, splits, start) as workspace:
        trained = fit_and_score(settings, splits, workspace, progress, device, start, assess)
        with saved_model(trained, output, force) as folder:
            if figures:
                _draw_figures(folder, trained, splits[0].test)
    return trained


def predict(model: DiagnosisModel, windows: Windows) -> np.ndarray:
    """A model's probabilities for these windows, a batch at a time."""
    return np.concatenate([model.predict_proba(batch) for batch in windows.batches()])


def fit_and_score(
    settings: Settings,
    splits: Sequence[Split],
    workspace: Path | None = None,
    progress: bool = False,
    device: str | None = None,
    start: DiagnosisModel | None = None,
    assess: bool = True,
) -> TrainedModel:
    """Fit a model on each split, and score all their test windows together. The first model is returned."""
    started = time.perf_counter()
    models, assessors, probabilities, folds = [], [], [], []
    for number, split in enumerate(splits, 1):
        model = create_model(settings)
        folder = workspace and workspace / f"fold-{number}"
        job = TrainingTask(split.train, split.validation, split.by, folder, progress, device, start)
        fitting = model.fit(job)
        assessors.append(_assessors_for(model, split, assess))
        models.append(model)
        probabilities.append(predict(model, split.test))
        scores = evaluate(split.test, probabilities[-1])["by_window"]
        folds.append({key: scores[key] for key in METRICS} | {"fit": fitting, "parts": _parts(split)})
    tested = splits[0].test.joined(*(split.test for split in splits[1:]))
    evaluation = evaluate(tested, np.concatenate(probabilities))
    if assess:
        evaluation |= score_assessors(
            [(own[0], split.test, by_window(p)) for own, split, p in zip(assessors, splits, probabilities)]
        )
    results = {
        **{key: evaluation["by_window"][key] for key in METRICS},
        "split": splits[0].by,
        "split_description": splits[0].description,
        "leaks": splits[0].leaks,
        "data": tested.name,
        "fine_tuned": start is not None,
        **settings.stored(),
        **evaluation,
        "fit": folds[0]["fit"],
        "parts": folds[0]["parts"],
        "folds": folds if len(folds) > 1 else None,
        "seconds": time.perf_counter() - started,
    }
    return TrainedModel(settings, models[0], results, assessors[0])


def _assessors_for(model: DiagnosisModel, split: Split, wanted: bool) -> Sequence[Assessor]:
    if isinstance(model, SelfAssessingModel):
        return model.assessors
    if not wanted:
        return ()
    main = main_features(split.train)
    extractors = [main, *spare_features(main, shorter=False)]  # the model itself needs a whole window
    return fit_assessors(lambda some: by_window(predict(model, some)), extractors, split, model.settings.seed)


def _draw_figures(folder: Path, trained: TrainedModel, test: Windows) -> None:
    """The scores as pictures, and for a network what it sees in one test window of each class."""
    from faultflux.plots import explanations, scores  # matplotlib is slow to import

    results = trained.results
    scores.draw_confusion(folder / "confusion.png", results)
    if results["by_condition"]:
        scores.draw_conditions(folder / "operating-points.png", results)
    if "history" in results["fit"]:
        scores.draw_curves(folder / "curves.png", {f"{results['model']}, {results['encoder']}": results})
    if explain := getattr(trained.model, "explain", None):
        shown = test[np.unique(test.labels, return_index=True)[1][:_MOST_CLASSES_SHOWN]]
        labels, seen = [test.classes[label] for label in shown.labels], explain(shown.read(), shown.labels)
        explanations.draw_feature_maps(folder / "feature-maps.png", labels, seen.pictures, seen.feature_maps)
        explanations.draw_grad_cam(folder / "grad-cam.png", labels, seen.pictures, seen.heat)


def _parts(split: Split) -> dict[str, Any]:
    """Who is in each part, so that a split can be checked and used again."""
    parts: dict[str, Any] = {}
    for name in ("train", "validation", "test"):
        windows = getattr(split, name)
        runs = [windows.runs[run] for run in np.unique(windows.run)]
        motors = sorted({run.get("motor", "") for run in runs} - {""}, key=str)
        parts[name] = {"windows": len(windows), "motors": motors, "runs": [run["name"] for run in runs]}
        parts[name]["specimens"] = sorted({run["specimen"] for run in runs})
    return parts


@contextmanager
def _workspace(
    output: Path, settings: Settings, splits: Sequence[Split], start: DiagnosisModel | None
) -> Iterator[Path]:
    """A folder beside the output that only this very job finds again. It goes once the job has finished."""
    versions = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, splits[0].train.paths)]
    identity = hashlib.sha256(repr((settings, versions)).encode())
    if start and settings.model != FUSION:  # what it makes of a window stands for its weights
        identity.update(predict(start, splits[0].train[:1]).tobytes())
    for split in splits:
        for part in (split.train, split.validation):
            identity.update(part.run.tobytes() + part.start.tobytes())
    output = output.resolve()
    folder = output.with_name(f"{output.name}.unfinished-{identity.hexdigest()[:8]}")
    with locked_folder(folder, f"{output}: another job is training this model"):
        try:
            yield folder
        except BaseException:
            if not any(folder.glob("fold-*/*")):  # there is nothing to resume from
                _remove_checkpoints(folder)
            raise
        _remove_checkpoints(folder)


def _remove_checkpoints(workspace: Path) -> None:
    for fold in workspace.glob("fold-*"):
        shutil.rmtree(fold)
