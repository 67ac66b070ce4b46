"""The texture models of `faultflux train`: images, their fused textures, and a classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from faultflux.datasets.windows import Windows
from faultflux.errors import InputError
from faultflux.progress import ProgressBar
from faultflux.train.mgadf.classifiers import CLASSIFIERS, fit_classifier, new_classifier
from faultflux.train.mgadf.descriptors.hog import BLOCK
from faultflux.train.mgadf.forest import LabelledRows
from faultflux.train.mgadf.named_encoder import NamedEncoder
from faultflux.train.mgadf.pca import FusedTextures
from faultflux.train.mgadf.storage import read_estimators, write_estimators
from faultflux.train.mgadf.textures import FAMILIES, HOG, WindowTextures
from faultflux.train.options import require_flag, require_whole, with_options_of
from faultflux.train.registry import Settings, TrainingTask, get_encoder

FILE = "model.skops"


class TextureModel:
    """The model behind every name in `CLASSIFIERS`. The keywords are the options of `faultflux train`."""

    def __init__(
        self,
        settings: Settings,
        components: int = 50,
        families: Sequence[str] = tuple(FAMILIES),
        per_channel: bool = False,
        cell: int = 16,
        **parameters: Any,
    ) -> None:
        if settings.own.encoder:
            raise InputError(
                f"encoder: {settings.model} takes only named encoders; as `model`, give a pipeline of "
                "faultflux.train.mgadf's steps"
            )
        self.settings, self.encoder = settings, get_encoder(settings.encoder)
        self.classifier = new_classifier(settings.model, settings.seed, **parameters)
        self.classifier.check_parameters()
        require_flag("per_channel", per_channel)
        self.images = NamedEncoder(settings.encoder)
        probe = np.linspace(0, 1, settings.windowing.length) * np.ones((1, self.encoder.channels, 1))
        largest_cell = min(self.images.transform(probe).shape[2:]) // BLOCK
        hog = HOG(cell=min(require_whole("cell", cell, 2), largest_cell))
        names = families if isinstance(families, list | tuple) else [families]
        textures = WindowTextures(
            self.images, [hog if name == "hog" else str(name) for name in names], per_channel
        )
        textures.block_sizes(probe)  # refuses bad options before any work
        components = require_whole("components", components, 1)
        self.textures = FusedTextures(textures, components, random_state=settings.seed)

    def fit(self, job: TrainingTask) -> dict[str, Any]:
        total = len(job.train) + len(job.validation)
        with ProgressBar("textures", " windows", job.progress, total=total, leave=False) as bar:
            train = self._fit_textures(job.train, bar)
            validation = np.concatenate(self._features(job.validation, bar)), self._labels(job.validation)
            bar.set_description("classifier")
            tuning = fit_classifier(self.classifier, train, validation, job.by)
        return tuning | {"validation_accuracy": float(self.classifier.score(*validation))}

    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        features = self.textures.transform(self.encoder.views(windows))
        probabilities = np.zeros((len(features), len(self.settings.classes)))
        probabilities[:, self.classifier.classes_] = self.classifier.predict_proba(features)
        images = self._images_per_window
        return probabilities if images == 1 else probabilities.reshape(len(windows), images, -1)

    def save(self, folder: Path) -> None:
        write_estimators(folder / FILE, self.textures, self.classifier)

    def load(self, folder: Path) -> None:
        textures, classifier = read_estimators(folder / FILE)
        if type(textures) is not FusedTextures or type(classifier) is not type(self.classifier):
            raise InputError(f"{folder / FILE}: is not the {self.settings.model} that model.json describes")
        self.textures, self.classifier = textures, classifier

    @property
    def _images_per_window(self) -> int:
        return len(self.settings.windowing.channels) // self.encoder.channels

    def _fit_textures(self, windows: Windows, bar: ProgressBar) -> LabelledRows:
        """Fit the PCA on a sample that fits in memory; return the features and label of every image."""
        order = np.random.default_rng(self.settings.seed).permutation(len(windows))
        size = self.textures.max_fit_windows // self._images_per_window
        sample, rest = (windows[np.sort(part)] for part in np.split(order, [size]))
        signals = self.encoder.views(sample.read())
        self.images.deviation = self.encoder.scale_of(signals)
        features = self.textures.fit_transform(signals)
        bar.update(len(sample))
        return np.concatenate([features, *self._features(rest, bar)]), self._labels(sample.joined(rest))

    def _features(self, windows: Windows, bar: ProgressBar) -> list[np.ndarray]:
        features = []
        for batch in windows.batches():
            features.append(self.textures.transform(self.encoder.views(batch)))
            bar.update(len(batch))
        return features

    def _labels(self, windows: Windows) -> np.ndarray:
        return windows.labels.repeat(self._images_per_window)


MODELS = {model: with_options_of(TextureModel, classifier) for model, classifier in CLASSIFIERS.items()}
