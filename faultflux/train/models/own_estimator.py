"""A user's scikit-learn classifier as a model, stored with skops."""

import pkgutil
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import skops.io
from scipy.special import softmax
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from faultflux.assessment.sampling import thin_evenly
from faultflux.errors import InputError
from faultflux.train.registry import OWN_ESTIMATOR, Settings, TrainingTask, encoder_of

FILE = "estimator.skops"
MOST_VALUES = 1 << 28  # that it is fitted on; they are in memory at once
_SAMPLE_WINDOWS = 300  # that set the scale
_BATCH_VALUES = 1 << 24
_TOO_POWERFUL = {"numpy", "scipy", *sys.stdlib_module_names}  # to trust all their classes


class OwnEstimator:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.encoder, self.scale = settings, encoder_of(settings), 1.0
        self.estimator: Any = None

    def fit(self, job: TrainingTask) -> dict[str, Any]:
        self.estimator = _seeded_copy(self.settings.own.model, self.settings.seed)
        if job.workspace:
            self._require_storable()
        self.scale = self.encoder.scale_of(thin_evenly(job.train, _SAMPLE_WINDOWS).read())
        of_one = self._rows(job.train[:1].read())
        windows = thin_evenly(job.train, max(1, MOST_VALUES // of_one.size))
        rows = [self._rows(batch) for batch in windows.batches(max(1, _BATCH_VALUES // of_one.size))]
        self.estimator.fit(np.concatenate(rows), windows.labels.repeat(len(of_one)))
        return {"windows": len(windows)}

    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        rows = self._rows(windows)
        probabilities = np.zeros((len(rows), len(self.settings.classes)))
        probabilities[:, self.estimator.classes_] = _probabilities(self.estimator, rows)
        return probabilities.reshape(len(windows), -1, len(self.settings.classes))

    def _rows(self, windows: np.ndarray) -> np.ndarray:
        """One for each image. They are flat, unless the estimator's tags say that it takes three axes."""
        encoded = self.encoder.encode(self.encoder.views(windows / self.scale))
        first = self.estimator
        while isinstance(first, Pipeline):
            first = first[0]
        keeps_axes = hasattr(first, "__sklearn_tags__") and get_tags(first).input_tags.three_d_array
        return encoded if keeps_axes else encoded.reshape(len(encoded), -1)

    def _require_storable(self) -> None:
        """Before the work, which a failure to open it again would lose."""
        try:
            stored = skops.io.dumps(self.estimator)
            skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
        except Exception as error:  # skops passes on whatever importing a name raises
            raise InputError(
                f"model: cannot be saved ({error}); define its functions and classes at a module's top "
                "level, or pass a function as `encoder`"
            ) from None

    def save(self, folder: Path) -> None:
        skops.io.dump([self.estimator, self.scale], folder / FILE, compression=zipfile.ZIP_DEFLATED)

    def load(self, folder: Path) -> None:
        path, given = folder / FILE, self.settings.own.model
        passed = skops.io.get_untrusted_types(data=skops.io.dumps(given))
        packages = {"sklearn", *(name.partition(".")[0] for name in passed)} - _TOO_POWERFUL
        try:
            named = skops.io.get_untrusted_types(file=path)
            foreign = [
                x for x in named if x not in (*passed, "numpy.dtype") and not _is_class_of(packages, x)
            ]
            if not foreign:
                self.estimator, self.scale = skops.io.load(path, trusted=named)
        except Exception as error:  # or whatever its zip, JSON and array readers raise
            raise InputError(f"{path}: cannot be read ({error!r})") from None
        if foreign:
            raise InputError(
                f"{path}: needs code that is not scikit-learn's ({', '.join(foreign[:5])}); pass the "
                "estimator again, as in load_model(folder, model=...)"
            )


def _is_class_of(packages: set[str], name: str) -> bool:
    """Fitting adds such objects, as a forest's trees. A function would be called, so none is trusted."""
    package, *modules = name.split(".")
    if package not in packages or "__main__" in modules:
        return False
    found = pkgutil.resolve_name(name)
    return isinstance(found, type) and found.__module__.partition(".")[0] == package


def _seeded_copy(estimator: Any, seed: int) -> Any:
    """Unfitted, and with this seed wherever it has none."""
    try:
        copy = clone(estimator)
    except TypeError as error:
        raise InputError(f"model: {error}") from None
    unset = [
        key for key, value in copy.get_params().items() if key.endswith("random_state") and value is None
    ]
    return copy.set_params(**dict.fromkeys(unset, seed))


def _probabilities(estimator: Any, rows: np.ndarray) -> np.ndarray:
    """Of its `classes_`. From one that has none, scores that the calibration can make some of."""
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(rows)
    if not hasattr(estimator, "decision_function"):
        return np.equal.outer(estimator.predict(rows), estimator.classes_)
    scores = estimator.decision_function(rows)
    return softmax(np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores, axis=1)


MODELS = {OWN_ESTIMATOR: OwnEstimator}
