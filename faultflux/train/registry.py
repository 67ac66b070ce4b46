"""What an encoder and a model are, and where each one is found. Modules are imported on first use.

An **encoder** is an `Encoder` in the dict `ENCODERS` of the module named in `ENCODER_MODULES`.

A **model** is a callable in the dict `MODELS` of the module named in `MODEL_MODULES`. It is called as
`MODELS[name](settings, **settings.options)` and returns an unfitted `DiagnosisModel`; its keyword
parameters are the options that users may set. `train` then calls `fit`, `predict_proba` on batches of test
windows, and `save`. `load_model` builds it in the same way and calls `load`. Calibration, severity and
novelty are fitted around it; see `faultflux.assessment`.
"""

import dataclasses
import functools
import importlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from faultflux.assessment.assessor import Assessor
from faultflux.datasets.windowing import Windowing
from faultflux.datasets.windows import Windows
from faultflux.errors import InputError, suggest

FUSION = "fusion"
ASSESSOR_FILE = "heads.npz"  # in a model's folder
NO_IMAGE = "features"  # stands for the encoder of a model that takes none
OWN_ESTIMATOR, OWN_MODULE, OWN_ENCODER = "own-estimator", "own-module", "own"  # stand for a user's code
SAMPLES = "samples"  # stands for the encoder of a user's model that takes the windows as they are
OWN_WINDOW = 500  # samples, by default
NETWORKS = ("cnn4", "resnet9", "pyramid-resnet9", "resnet15")
FOR_NETWORKS = "it is for the networks, such as --model resnet9"  # ends the message about such an option
_NETWORK_OPTIONS = {
    "epochs",
    "images_per_epoch",
    "batch_size",
    "learning_rate",
    "rotation",
    "noise",
    "stack_channels",
    "whitening",
    "bf16",
}
_FEATURE_MODELS = ("mgadf-forest", "mgadf-svm", "mgadf-bp", "mgadf-rbf", "mgadf-untuned-forest")

# name: (module, default encoder)
MODEL_MODULES = (
    {FUSION: ("faultflux.train.models.fusion.model", NO_IMAGE)}
    | dict.fromkeys(NETWORKS, ("faultflux.train.models.networks.model", "autocorrelation"))
    | dict.fromkeys(_FEATURE_MODELS, ("faultflux.train.mgadf.models", "mgadf"))
    | {OWN_ESTIMATOR: ("faultflux.train.models.own_estimator", SAMPLES)}
    | {OWN_MODULE: ("faultflux.train.models.networks.own_module", SAMPLES)}
)
ENCODER_MODULES = dict.fromkeys(
    ("dq-ripple", "autocorrelation", "autocorrelation-fixed", "array", "swt", "swt-raw"),
    "faultflux.train.encoders",
) | dict.fromkeys(("mgadf", "gadf", "gasf", "mtf", "recurrence"), "faultflux.train.mgadf.encoders")


@dataclass(frozen=True)
class Encoder:
    """Turns windows (n, `channels`, length) into images (n, planes, height, width), both in float32.

    An encoder of one channel makes one image of each channel of a signal; see `views`.
    """

    encode: Callable[[Any], Any]
    window: int  # the default length, in samples
    channels: int = 1  # that one image takes
    signal: str = "current"  # preferred where a dataset has both
    span: tuple[float, float] = (0.0, 1.0)  # the pixel values of black and white
    takes_tensors: bool = False  # `encode` also works on torch tensors, on their device
    fits_onnx: bool = False  # and in operations that ONNX has
    keeps_amplitude: bool = False  # the windows should first be divided by the training set's deviation
    factors: Callable[[Any], Any] | None = None  # u and v of (n, planes, length), where each plane is u vᵀ
    directions: int = 48  # along each axis, within which a network's whitened stem is learnt
    whitening_floor: float = 1e-4  # of the largest variance among those
    rotation: float = 0.0  # a network's default for that option
    noise: float = 0.0  # likewise

    def views(self, windows: Any) -> Any:
        """(n, channels, length) as what `encode` takes. Each window's views follow one another."""
        return windows.reshape(-1, self.channels, windows.shape[-1])

    def scale_of(self, windows: np.ndarray) -> float:
        """What all windows are divided by, from a sample of the training windows."""
        return (self.keeps_amplitude and float(np.sqrt(windows.var(axis=-1, dtype=float).mean()))) or 1.0


@dataclass(frozen=True)
class OwnCode:
    """What a user passed in place of a model's or an encoder's name. Only its names are stored."""

    model: Any = None  # a scikit-learn classifier, or a factory of torch modules
    encoder: Callable[[np.ndarray], Any] | None = None

    @property
    def names(self) -> dict[str, str]:
        given = {key: getattr(x, "func", x) for key, x in vars(self).items() if x is not None}
        return {key: getattr(each, "__name__", type(each).__name__) for key, each in given.items()}


@dataclass(frozen=True)
class Settings:
    """All that is needed to build a model again. It is stored in the model's folder as JSON."""

    model: str
    encoder: str
    classes: tuple[str, ...]
    windowing: Windowing
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)  # such as `epochs`
    own: OwnCode = field(default=OwnCode(), compare=False, repr=False)

    def stored(self) -> dict[str, Any]:
        return dataclasses.asdict(dataclasses.replace(self, own=OwnCode())) | {"own": self.own.names}


@dataclass(frozen=True)
class TrainingTask:
    """What a model may use while it is fitted. The test windows are not among it."""

    train: Windows  # classes may be of unequal size; see `Windows.balanced`
    validation: Windows
    by: str  # what the split keeps whole; "window" is the papers' protocol
    workspace: Path | None = None  # a folder that outlives an interruption, for checkpoints
    progress: bool = False  # show a bar on standard error
    device: str | None = None  # for torch; None takes the GPU when there is one
    start: DiagnosisModel | None = None  # a trained model of the same kind, to be fine-tuned


class DiagnosisModel(Protocol):
    settings: Settings

    def fit(self, job: TrainingTask) -> dict[str, Any]:
        """Learn, and return what is worth keeping of how it went, as plain values for JSON."""

    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        """(n, channels, length) to (n, classes), or to (n, views, classes) for one image a channel."""

    def save(self, folder: Path) -> None:
        """Write files that open without running code. `model_folder` lists the names that are taken."""

    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""


@runtime_checkable
class Classifier(Protocol):
    """One of scikit-learn's, or any that follows its conventions."""

    def fit(self, X: Any, y: Any) -> Any: ...
    def predict(self, X: Any) -> Any: ...


@runtime_checkable
class MovableModel(Protocol):
    """A model that can run on a GPU. Its `load` leaves it on the CPU."""

    def moved_to(self, device: str | None) -> DiagnosisModel:
        """A copy on this device of torch's; None takes the GPU when there is one."""


@runtime_checkable
class SelfAssessingModel(Protocol):
    """A model whose `fit` makes its own assessors. They are saved for it, and set before its `load`."""

    assessors: Sequence[Assessor]


def get_encoder(name: str) -> Encoder:
    if name not in ENCODER_MODULES:
        raise InputError(f"unknown encoder '{name}'; {suggest(name, ENCODER_MODULES)}")
    return importlib.import_module(ENCODER_MODULES[name]).ENCODERS[name]


def encoder_for(name: str, windowing: Windowing) -> Encoder:
    """The encoder, once the signal's channels are known to suit it."""
    encoder, channels = get_encoder(name), windowing.channels
    if encoder.channels not in (1, len(channels)):
        raise InputError(
            f"encoder '{name}' takes {encoder.channels} channels, but "
            f"'{windowing.signal}' has {len(channels)} ({', '.join(channels)}); see --channels"
        )
    return encoder


def encoder_of(settings: Settings) -> Encoder:
    """A model's encoder, named or not."""
    channels = len(settings.windowing.channels)
    if settings.encoder == SAMPLES:
        scaled = settings.model == OWN_MODULE
        return Encoder(
            _unchanged, OWN_WINDOW, channels, takes_tensors=True, fits_onnx=True, keeps_amplitude=scaled
        )
    if settings.own.encoder:
        return Encoder(functools.partial(_checked_output, settings.own.encoder), OWN_WINDOW, channels)
    return encoder_for(settings.encoder, settings.windowing)


def _unchanged(windows: Any) -> Any:
    return windows


def _checked_output(encode: Callable[[np.ndarray], Any], windows: np.ndarray) -> np.ndarray:
    encoded = np.asarray(encode(windows))
    if encoded.ndim < 2 or len(encoded) != len(windows) or encoded.dtype.kind not in "biuf":
        raise InputError(
            f"encoder: for windows of {windows.shape} it must give real numbers of ({len(windows)}, ...), "
            f"not {encoded.dtype} of {encoded.shape}"
        )
    if not np.isfinite(encoded).all():
        raise InputError("encoder: gave a NaN or an infinity")
    return np.ascontiguousarray(encoded, np.float32)


def get_model(name: str) -> Callable[..., DiagnosisModel]:
    if name not in MODEL_MODULES:
        raise InputError(f"unknown model '{name}'; {suggest(name, [FUSION, *NETWORKS, *_FEATURE_MODELS])}")
    try:
        return importlib.import_module(MODEL_MODULES[name][0]).MODELS[name]
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("torch", "safetensors"):
            raise
        raise InputError(
            f"model '{name}' needs {error.name}: pip install '.[train]' in faultflux's folder"
        ) from None


def create_model(settings: Settings) -> DiagnosisModel:
    """An unfitted model, once its options and the signal's channels are known to suit it."""
    create = get_model(settings.model)
    if settings.model != FUSION:
        encoder_of(settings)
    known = list(inspect.signature(create).parameters)[1:]
    for key in settings.options:
        if key not in known:
            hint = suggest(key, known) if known else "it has none"
            if key in _NETWORK_OPTIONS:
                hint = FOR_NETWORKS
            raise InputError(f"model '{settings.model}' has no option '{key}'; {hint}")
    return create(settings, **settings.options)
