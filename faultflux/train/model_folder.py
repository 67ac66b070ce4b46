"""A trained model on disk. Opening one runs no code from it.

model.json    format, format_version, the `Settings`, and the names of the folder's files
results.json  how it was trained and what it scored
heads.npz     the assessors: calibration, severity and novelty. A model of format 1 has none
the rest      the model's own files (safetensors or skops), and figures
"""

import dataclasses
import json
import reprlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from faultflux import __version__
from faultflux.argument_types import checked_arguments
from faultflux.assessment.assessor import Assessor
from faultflux.datasets.windowing import SignalChannels, Windowing
from faultflux.errors import InputError
from faultflux.files import claim_folder, draft_folder
from faultflux.train.assessor_file import load_assessors, save_assessors
from faultflux.train.metrics import by_window
from faultflux.train.registry import (
    ASSESSOR_FILE,
    OWN_ENCODER,
    OWN_ESTIMATOR,
    OWN_MODULE,
    Classifier,
    DiagnosisModel,
    MovableModel,
    OwnCode,
    SelfAssessingModel,
    Settings,
    create_model,
)
from faultflux.train.summary import title

FORMAT = "faultflux-model"
FORMAT_VERSION = 4


@dataclass(frozen=True)
class TrainedModel:
    """A fitted model, as :func:`train` and :func:`load_model` return it.

    Attributes
    ----------
    settings : Settings
        Its ``model``, ``encoder``, ``classes``, ``seed`` and ``options``. ``settings.windowing`` has the
        ``channels``, ``length`` (samples) and ``sample_rate`` (Hz) of the windows that it takes.
    model : object
        The classifier itself.
    results : dict
        How it was trained and what it scored, as in ``results.json``.
    assessors : sequence
        What :func:`faultflux.diagnose.diagnose` uses for calibration, severity and novelty.
    """

    settings: Settings
    model: DiagnosisModel
    results: dict[str, Any]
    assessors: Sequence[Assessor] = ()

    def __repr__(self) -> str:
        cut, results, classes = self.settings.windowing, self.results, reprlib.repr([*self.settings.classes])
        score = f"{results['accuracy']:.1%} on {results['split_description']}"
        return f"<TrainedModel {title(results)} of {classes}, from {cut.signal}: {score}>"

    @checked_arguments
    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        """The probability of each class for each window, without calibration.

        Parameters
        ----------
        windows : array of shape (n, channels, length)
            At the model's sample rate, and in its units.

        Returns
        -------
        ndarray of shape (n, classes)
            In the order of ``settings.classes``.
        """
        windows = np.ascontiguousarray(windows, np.float32)
        shape = (len(self.settings.windowing.channels), self.settings.windowing.length)
        if windows.shape[1:] != shape or not len(windows):
            raise InputError(f"windows: expected (n, {shape[0]}, {shape[1]}), not {windows.shape}")
        if not np.isfinite(windows).all():
            raise InputError("windows: hold a NaN or an infinity")
        return by_window(self.model.predict_proba(windows))

    @checked_arguments
    def predict(self, windows: np.ndarray) -> np.ndarray:
        """The likeliest class of each window.

        Parameters
        ----------
        windows : array of shape (n, channels, length)
            At the model's sample rate, and in its units.

        Returns
        -------
        ndarray of shape (n,)
            Labels.
        """
        return np.array(self.settings.classes)[self.predict_proba(windows).argmax(axis=1)]


@checked_arguments
def load_model(
    folder: str | Path,
    device: str | None = None,
    *,
    model: Classifier | Callable | None = None,
    encoder: Callable | None = None,
) -> TrainedModel:
    """Open a saved model. This runs no code from the folder.

    Parameters
    ----------
    folder : str or Path
        A folder that :func:`train` wrote, in this version or an earlier one.
    device : str, optional
        For a network: ``"cpu"``, ``"cuda"``, ``"cuda:1"`` or ``"mps"``. The default is the GPU, if any.
    model, encoder : optional
        Code of your own, as :func:`train` was given it. An estimator that is all scikit-learn's needs none.

    Returns
    -------
    TrainedModel

    Raises
    ------
    InputError
        If the folder is no model, is damaged, is of a newer format, or needs code that was not passed.
    """
    folder = Path(folder)
    manifest = read_manifest(folder)
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: format version {manifest['format_version']} needs a newer faultflux")
        stored = {field.name: manifest[field.name] for field in dataclasses.fields(Settings) if field.compare}
        cut = stored["windowing"]
        parts = (
            SignalChannels(part["signal"], tuple(part["channels"]), part["units"])
            for part in cut.get("parts", ())
        )
        cut.update(channels=tuple(cut["channels"]), parts=tuple(parts))
        stored.update(classes=tuple(stored["classes"]), windowing=Windowing(**cut))
        settings = Settings(**stored, own=OwnCode(model, encoder))
        results = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    except (AttributeError, KeyError, TypeError, OSError, json.JSONDecodeError) as error:
        raise InputError(f"{folder}: model.json or results.json is damaged ({error!r})") from None
    _require_own_code(folder, settings)
    opened = create_model(settings)
    assessors = load_assessors(folder) if ASSESSOR_FILE in manifest.get("files", ()) else ()
    if isinstance(opened, SelfAssessingModel):
        opened.assessors = assessors
    opened.load(folder)
    return on_device(TrainedModel(settings, opened, results, assessors), device)


def _require_own_code(folder: Path, settings: Settings) -> None:
    """That which the model was trained with, and no other."""
    for key, needed, allowed in (
        ("model", settings.model == OWN_MODULE, settings.model == OWN_ESTIMATOR),
        ("encoder", settings.encoder == OWN_ENCODER, False),
    ):
        if needed and key not in settings.own.names:
            raise InputError(
                f"{folder}: its {key} is your own code, which a model's folder never holds; pass it again in "
                f"Python, as in load_model(folder, {key}=...)"
            )
        if key in settings.own.names and not (needed or allowed):
            raise InputError(
                f"{folder}: was trained with the {key} '{getattr(settings, key)}', so takes none of yours"
            )


def on_device(trained: TrainedModel, device: str | None) -> TrainedModel:
    """A network's copy on this device, or on the GPU if there is one. Other models stay on the CPU."""
    if isinstance(trained.model, MovableModel):
        return dataclasses.replace(trained, model=trained.model.moved_to(device))
    return trained


def refuse_existing_model(folder: Path, force: bool) -> None:
    """Stop before any work unless `folder` is new or empty, or is a model and may be replaced."""
    claim_folder(folder, "a model", force, read_manifest)


@contextmanager
def saved_model(trained: TrainedModel, folder: Path, force: bool = False) -> Iterator[Path]:
    """Yield a draft of the model's folder, for figures. It appears at `folder` whole, or not at all."""
    refuse_existing_model(folder, force)
    folder = folder.resolve()
    with draft_folder(folder) as draft:
        trained.model.save(draft)
        if trained.assessors:
            save_assessors(trained.assessors, draft)
        _write_json(draft / "results.json", trained.results)
        yield draft
        manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, "faultflux_version": __version__}
        files = sorted(path.name for path in draft.iterdir())
        _write_json(draft / "model.json", manifest | trained.settings.stored() | {"files": files})
        refuse_existing_model(folder, force)  # another job may have finished meanwhile
        _move_in(draft, folder)


def _move_in(draft: Path, folder: Path) -> None:
    """Replace an older model's files and keep any others. Without `model.json` a folder is no model."""
    if not folder.exists():
        draft.rename(folder)
        return
    older = ["model.json", *read_manifest(folder).get("files", [])] if any(folder.iterdir()) else []
    for path in sorted(folder.iterdir(), key=lambda path: path.name != "model.json"):
        if path.name in older:
            path.unlink()
    for path in sorted(draft.iterdir(), key=lambda path: path.name == "model.json"):
        path.replace(folder / path.name)


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{folder}: not a faultflux model; its model.json cannot be read ({error})"
        ) from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{folder}: not a faultflux model; its model.json is of another format")
    return manifest


def _write_json(path: Path, value: dict[str, Any]) -> None:
    path.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")
