"""The MGADF paper's comparisons as numbers: classifiers, encodings, feature families, lengths and noise."""

import dataclasses
import functools
import importlib.util
import timeit
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from faultflux.datasets.noise import add_noise
from faultflux.datasets.windows import Windows
from faultflux.progress import ProgressBar
from faultflux.reproduce.mgadf_windows import LENGTHS, SeededSplit, seeded_splits, shortened
from faultflux.train import mgadf
from faultflux.train.metrics import by_window, confusion_matrix, scores
from faultflux.train.mgadf.classifiers import fit_classifier, new_classifier
from faultflux.train.mgadf.encoders import WINDOW, ImageEncoder
from faultflux.train.registry import Settings, TrainingTask, create_model

NOISE_LEVELS = {"20 dB": 20, "10 dB": 10, "5 dB": 5}  # a comparison's name: its signal-to-noise ratio
ENCODERS: dict[str, type[ImageEncoder]] = {
    "RP": mgadf.RecurrencePlot,
    "MTF": mgadf.MarkovTransitionField,
    "GASF": mgadf.GASF,
    "GADF": mgadf.GADF,
}
FAMILIES = ("Tamura", "HOG", "LBP")
METHOD, CNN, SPECTRUM = "DBO-RF", "CNN", "RF on the log spectrum"
MODELS = {  # the paper's name of a classifier: ours
    "SVM": "mgadf-svm",
    "BP": "mgadf-bp",
    "RBF": "mgadf-rbf",
    "RF": "mgadf-untuned-forest",
    METHOD: "mgadf-forest",
}
METHOD_ROWS = {"length": str(WINDOW), "encoding": "MGADF", "family": "fused"}  # its row in other comparisons
_MOST_POINTS = 800  # in a t-SNE


class _ImageVariant(NamedTuple):
    """The method with another image than the paper's."""

    comparison: str
    row: str
    textures: mgadf.WindowTextures
    length: int = WINDOW


class Comparisons:
    """All comparisons on one set of windows.

    `run` fills `scores[comparison][row][split]` with the scores of each seed, and `embeddings[split][family]`
    with a t-SNE map and its labels. A split is named by what it keeps whole.
    """

    def __init__(
        self, windows: Windows, seeds: int, epochs: int, by: Sequence[str | None] = ("window", None)
    ) -> None:
        self.windows, self.seeds = shortened(windows, WINDOW), seeds
        self.longest_signals = windows.read()
        self.signals = self.longest_signals[..., :WINDOW]
        self.epochs = epochs if importlib.util.find_spec("torch") else 0
        self.splits = seeded_splits(self.windows, seeds, by)
        self.scores: dict[str, dict[str, dict[str, list[dict[str, Any]]]]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(list))
        )
        self.embeddings: dict[str, dict[str, tuple[np.ndarray, np.ndarray]]] = defaultdict(dict)

    def setting(self) -> dict[str, Any]:
        """What is compared, as plain values."""
        splits = [seeded.split for seeded in self.splits]
        return {
            "data": self.windows.name,
            "classes": self.windows.classes,
            "windowing": dataclasses.asdict(self.windows.windowing),
            "windows": len(self.windows),
            "seeds": self.seeds,
            "epochs": self.epochs,
            "splits": {s.by: "shuffled windows (leaks)" if s.leaks else s.description for s in splits},
        }

    def run(self, progress: bool) -> None:
        variants = list(self._image_variants())
        steps = (len(FAMILIES) + 1 + len(variants)) * len(self.splits)
        with ProgressBar("studies", " trials", progress, total=steps) as bar:
            self._compare_on_papers_image(bar)
            for comparison, row, textures, length in variants:
                signals = self.longest_signals[..., :length]
                self._score_method(
                    comparison, row, textures.transform(signals), textures.block_sizes(signals), bar
                )
        for comparison, row in METHOD_ROWS.items():
            self.scores[comparison][row] = self.scores["classifier"][METHOD]

    def _image_variants(self) -> Iterator[_ImageVariant]:
        for length in LENGTHS:
            if length <= self.longest_signals.shape[2] and length != WINDOW:
                yield _ImageVariant("length", str(length), mgadf.WindowTextures(), length)
        for name, encoder in ENCODERS.items():
            for channel, row in enumerate(channel_rows(name, self.windows.windowing.channels)):
                yield _ImageVariant("encoding", row, mgadf.WindowTextures(encoder(channel=channel)))
        yield _ImageVariant("encoding", "MGADF, each colour apart", mgadf.WindowTextures(per_channel=True))

    def _compare_on_papers_image(self, bar: ProgressBar) -> None:
        """Each feature family alone, and then each classifier without and with noise on the test windows."""
        textures = mgadf.WindowTextures()
        clean, sizes = textures.transform(self.signals), textures.block_sizes(self.signals)
        for family, block in zip(FAMILIES, np.split(clean, np.cumsum(sizes)[:-1], axis=1)):
            self._score_method("family", family, block, None, bar)

        noisy = {
            name: add_noise(self.signals, db, np.random.default_rng(db)) for name, db in NOISE_LEVELS.items()
        }
        signals = {"classifier": self.signals} | noisy
        features = {"classifier": clean} | {name: textures.transform(x) for name, x in noisy.items()}
        spectra = {name: _log_spectrum(x) for name, x in signals.items()}
        for seeded in self.splits:
            pca = mgadf.BlockPCA(sizes, random_state=seeded.seed).fit(clean[seeded.train])
            components = {name: pca.transform(x) for name, x in features.items()}
            self._embed(METHOD_ROWS["family"], seeded, components["classifier"])
            for row, model in MODELS.items():
                self._score_classifier(row, model, seeded, components["classifier"], components)
            if self.epochs:
                self._score_cnn(seeded, signals)
            self._score_classifier(SPECTRUM, MODELS["RF"], seeded, spectra["classifier"], spectra)
            bar.update()

    def _score_method(
        self, comparison: str, row: str, features: np.ndarray, sizes: Sequence[int] | None, bar: ProgressBar
    ) -> None:
        """The PCA and the tuned forest on these features, under every split."""
        for seeded in self.splits:
            pca = mgadf.BlockPCA(sizes, random_state=seeded.seed).fit(features[seeded.train])
            components = pca.transform(features)
            self._score_classifier(row, MODELS[METHOD], seeded, components, {comparison: components})
            if comparison == "family":
                self._embed(row, seeded, components)
            bar.update()

    def _score_classifier(
        self, row: str, model: str, seeded: SeededSplit, features: np.ndarray, tests: Mapping[str, np.ndarray]
    ) -> None:
        """Fit on `features`, and test on the features of each comparison in `tests`."""
        classifier, labels = new_classifier(model, seeded.seed), self.windows.labels
        train, validation = ((features[part], labels[part]) for part in (seeded.train, seeded.validation))
        tuning = fit_classifier(classifier, train, validation, seeded.split.by)
        tuning.pop("search", None)
        for comparison, tested in tests.items():
            self._record(comparison, row, seeded, classifier.predict(tested[seeded.test]), tuning)

    def _score_cnn(self, seeded: SeededSplit, tests: Mapping[str, np.ndarray]) -> None:
        options, split = {"epochs": self.epochs}, seeded.split
        model = create_model(
            Settings("cnn4", "mgadf", self.windows.classes, self.windows.windowing, seeded.seed, options)
        )
        converged = model.fit(TrainingTask(split.train, split.validation, split.by))["converged"]
        for comparison, signals in tests.items():
            predicted = by_window(model.predict_proba(signals[seeded.test])).argmax(axis=1)
            self._record(comparison, CNN, seeded, predicted, {"converged": converged})

    def _record(
        self, comparison: str, row: str, seeded: SeededSplit, predicted: np.ndarray, notes: dict[str, Any]
    ) -> None:
        confusion = confusion_matrix(self.windows.labels[seeded.test], predicted, len(self.windows.classes))
        entry = scores(confusion) | notes | {"confusion": confusion.tolist()}
        self.scores[comparison][row][seeded.split.by].append(entry)

    def _embed(self, family: str, seeded: SeededSplit, components: np.ndarray) -> None:
        """Keep the t-SNE map of the first seed's test windows."""
        if seeded.seed == 0:
            shown = np.random.default_rng(0).permutation(seeded.test)[:_MOST_POINTS]
            embedding = TSNE(perplexity=min(30, len(shown) / 3), init="random", max_iter=500, random_state=0)
            points = embedding.fit_transform(components[shown])
            self.embeddings[seeded.split.by][family] = points, self.windows.labels[shown]


def channel_rows(encoder: str, channels: Sequence[str]) -> list[str]:
    """The rows of an encoder that takes one channel at a time."""
    return [f"{encoder} of {position}: {channel}" for position, channel in enumerate(channels, 1)]


def length_rows(rows: Mapping[str, Any]) -> list[str]:
    """The rows of the comparison of window lengths, from the shortest to the longest."""
    return [str(length) for length in LENGTHS if str(length) in rows]


def per_cent(seeds: Sequence[Mapping[str, Any]], metric: str = "accuracy") -> list[float]:
    return [100 * seed[metric] for seed in seeds]


def _log_spectrum(windows: np.ndarray) -> np.ndarray:
    """A baseline that the paper lacks. Unlike its images, this keeps the amplitude."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    magnitude = np.abs(np.fft.rfft(centred * np.hanning(windows.shape[-1])))[..., 1:]
    return np.log(np.maximum(magnitude, np.finfo(np.float32).tiny)).reshape(len(windows), -1)


def encoder_times(windows: np.ndarray) -> dict[str, float]:
    """Milliseconds for one image: the best of ten batches of eight windows."""
    batch = windows[:8]

    def milliseconds(encoder: ImageEncoder) -> float:
        seconds = min(timeit.repeat(functools.partial(encoder.transform, batch), number=1, repeat=10))
        return 1e3 * seconds / len(batch)

    encoders = {name: encoder(channel=0) for name, encoder in ENCODERS.items()} | {"MGADF": mgadf.MGADF()}
    return {name: milliseconds(encoder) for name, encoder in encoders.items()}
