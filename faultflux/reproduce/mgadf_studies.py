"""The MGADF paper's comparisons as numbers. All of them share one set of windows and the same splits."""

import dataclasses
import functools
import importlib.util
import sys
import timeit
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.manifold import TSNE
from tqdm import tqdm

from faultflux.datasets.splits import Split, split_windows
from faultflux.datasets.windows import Windows, load_windows
from faultflux.errors import InputError
from faultflux.train import mgadf
from faultflux.train.metrics import by_window, confusion_matrix, scores
from faultflux.train.mgadf.classifiers import fit_classifier, new_classifier
from faultflux.train.mgadf.encoders import WINDOW, ImageEncoder
from faultflux.train.registry import Job, Settings, create_model

LENGTHS = (64, 128, 256, 512)  # samples
NOISE_DB = (20, 10, 5)
ENCODERS: dict[str, type[ImageEncoder]] = {
    "RP": mgadf.RecurrencePlot,
    "MTF": mgadf.MarkovTransitionField,
    "GASF": mgadf.GASF,
    "GADF": mgadf.GADF,
}
FAMILIES = ("Tamura", "HOG", "LBP")
METHOD = "DBO-RF"
CLASSIFIERS = {
    "SVM": "mgadf-svm",
    "BP": "mgadf-bp",
    "RBF": "mgadf-rbf",
    "RF": "mgadf-untuned-forest",
    METHOD: "mgadf-forest",
}
CNN, SPECTRUM = "CNN", "RF on the log spectrum"
_MOST_POINTS = 800  # in a t-SNE


@dataclass(frozen=True)
class Trial:
    """One split under one seed, with the places of its parts among all the windows."""

    split: Split
    seed: int
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def add_noise(windows: np.ndarray, snr_db: float, random: np.random.Generator) -> np.ndarray:
    """White noise by Eq. 29, for each window and channel. A sensor's offset does not count as signal."""
    deviation = windows.std(axis=-1, keepdims=True) * 10 ** (-snr_db / 20)
    return (windows + deviation * random.standard_normal(windows.shape)).astype(np.float32)


def spread_windows(
    data: str | Path, count: int, signal: str | None, channels: Sequence[str] | None
) -> Windows:
    """About `count` evenly spaced windows, of the longest of `LENGTHS` that every recording holds."""
    samples = load_windows(data, 2, sys.maxsize, signal, channels, prefer="vibration").reader.samples
    if samples.min() < WINDOW:
        raise InputError(f"{data}: a run has {samples.min()} samples, and the paper's window needs {WINDOW}")
    length = max(length for length in LENGTHS if length <= samples.min())
    hop = max(1, int((samples - length).sum() // max(count - len(samples), 1)))
    windows = load_windows(data, length, hop, signal, channels, prefer="vibration")
    if len(names := windows.windowing.channels) != 3:
        raise InputError(
            f"{data}: MGADF fuses 3 channels, but '{windows.windowing.signal}' has {len(names)} "
            f"({', '.join(names)}); see --channels"
        )
    if len(windows) > 2 * count:  # each run gives at least one
        raise InputError(f"{data}: its {len(windows.runs)} runs are too many for about {count} windows")
    if len(windows.classes) < 2:
        raise InputError(f"{data}: every run has the label '{windows.classes[0]}'; the studies need two")
    return windows


class Studies:
    """`run` fills `rows[study][row][split]` with the scores of each seed, and `embeddings[split][family]`."""

    def __init__(self, windows: Windows, seeds: int, epochs: int) -> None:
        self.signals, self.seeds = windows.read(), seeds
        self.epochs = epochs if importlib.util.find_spec("torch") else 0
        self.windows = dataclasses.replace(
            windows, windowing=dataclasses.replace(windows.windowing, length=WINDOW)
        )
        self.trials = [self._trial(by, seed) for by in ("window", None) for seed in range(seeds)]
        self.rows: dict[str, dict[str, dict[str, list[dict[str, Any]]]]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(list))
        )
        self.embeddings: dict[str, dict[str, tuple[np.ndarray, np.ndarray]]] = defaultdict(dict)

    def _trial(self, by: str | None, seed: int) -> Trial:
        def keys(windows: Windows) -> np.ndarray:
            return windows.run.astype(np.int64) * (self.windows.start.max() + 1) + windows.start

        split = split_windows(self.windows, by, seed=seed)
        parts = (split.train, split.validation, split.test)
        return Trial(split, seed, *(np.searchsorted(keys(self.windows), keys(part)) for part in parts))

    def setting(self) -> dict[str, Any]:
        """What is studied, as plain values. `splits` names each split by what it keeps whole."""
        splits = [trial.split for trial in self.trials]
        return {
            "data": self.windows.path.name,
            "classes": self.windows.classes,
            "windowing": dataclasses.asdict(self.windows.windowing),
            "windows": len(self.windows),
            "seeds": self.seeds,
            "epochs": self.epochs,
            "splits": {s.by: "shuffled windows (leaks)" if s.leaks else s.description for s in splits},
        }

    def run(self, progress: bool) -> None:
        count = (1 + len(FAMILIES) + len(self._variants())) * len(self.trials)
        for _ in tqdm(self._steps(), "studies", count, unit=" trials", disable=not progress):
            pass
        for study, row in (("length", str(WINDOW)), ("encoding", "MGADF"), ("family", "fused")):
            self.rows[study][row] = self.rows["classifier"][METHOD]

    def _variants(self) -> list[tuple[str, str, mgadf.WindowTextures, int]]:
        """The study, row, textures and window length of each image other than the paper's own."""
        lengths = [length for length in LENGTHS if length <= self.signals.shape[2] and length != WINDOW]
        variants = [("length", str(length), mgadf.WindowTextures(), length) for length in lengths]
        encodings = {
            f"{name} of {position + 1}: {channel}": mgadf.WindowTextures(encoder(channel=position))
            for name, encoder in ENCODERS.items()
            for position, channel in enumerate(self.windows.windowing.channels)
        }
        encodings["MGADF, each colour apart"] = mgadf.WindowTextures(per_channel=True)
        return variants + [("encoding", row, textures, WINDOW) for row, textures in encodings.items()]

    def _steps(self) -> Iterator[None]:
        yield from self._method_and_families()
        for study, row, textures, length in self._variants():
            signals = self.signals[..., :length]
            yield from self._variant(study, row, textures.transform(signals), textures.block_sizes(signals))

    def _method_and_families(self) -> Iterator[None]:
        """The studies that share the textures of the paper's own image."""
        textures, clean = mgadf.WindowTextures(), self.signals[..., :WINDOW]
        features, sizes = textures.transform(clean), textures.block_sizes(clean)
        for family, block in zip(FAMILIES, np.split(features, np.cumsum(sizes)[:-1], axis=1)):
            yield from self._variant("family", family, block, None)
        signals = {"classifier": clean}
        signals |= {f"{db} dB": add_noise(clean, db, np.random.default_rng(db)) for db in NOISE_DB}
        tested = {study: features if x is clean else textures.transform(x) for study, x in signals.items()}
        spectra = {study: _log_spectrum(x) for study, x in signals.items()}
        for trial in self.trials:
            pca = mgadf.BlockPCA(sizes, random_state=trial.seed).fit(features[trial.train])
            fused = {study: pca.transform(values) for study, values in tested.items()}
            self._embed("fused", trial, fused["classifier"])
            for row, model in CLASSIFIERS.items():
                self._classify(row, model, trial, fused)
            if self.epochs:
                self._train_cnn(trial, signals)
            self._classify(SPECTRUM, CLASSIFIERS["RF"], trial, spectra)
            yield

    def _variant(
        self, study: str, row: str, features: np.ndarray, sizes: Sequence[int] | None
    ) -> Iterator[None]:
        """The tuned forest on other textures."""
        for trial in self.trials:
            fused = (
                mgadf.BlockPCA(sizes, random_state=trial.seed).fit(features[trial.train]).transform(features)
            )
            self._classify(row, CLASSIFIERS[METHOD], trial, {study: fused})
            if study == "family":
                self._embed(row, trial, fused)
            yield

    def _classify(self, row: str, model: str, trial: Trial, features: dict[str, np.ndarray]) -> None:
        """Fit on the first of `features`, and test on each of them for its study."""
        classifier, clean = new_classifier(model, trial.seed), next(iter(features.values()))
        train, validation = (
            (clean[part], self.windows.labels[part]) for part in (trial.train, trial.validation)
        )
        fitting = fit_classifier(classifier, train, validation, trial.split.by)
        fitting.pop("search", None)
        for study, values in features.items():
            self._record(study, row, trial, classifier.predict(values[trial.test]), fitting)

    def _train_cnn(self, trial: Trial, signals: dict[str, np.ndarray]) -> None:
        options, split = {"epochs": self.epochs}, trial.split
        model = create_model(
            Settings("cnn4", "mgadf", self.windows.classes, self.windows.windowing, trial.seed, options)
        )
        fitting = model.fit(Job(split.train, split.validation, split.by))
        for study, values in signals.items():
            predicted = by_window(model.predict_proba(values[trial.test])).argmax(axis=1)
            self._record(study, CNN, trial, predicted, {"converged": fitting["converged"]})

    def _record(
        self, study: str, row: str, trial: Trial, predicted: np.ndarray, fitting: dict[str, Any]
    ) -> None:
        confusion = confusion_matrix(self.windows.labels[trial.test], predicted, len(self.windows.classes))
        self.rows[study][row][trial.split.by].append(
            scores(confusion) | fitting | {"confusion": confusion.tolist()}
        )

    def _embed(self, family: str, trial: Trial, fused: np.ndarray) -> None:
        """The t-SNE of the first seed's test windows, and their labels."""
        if trial.seed == 0:
            shown = np.random.default_rng(0).permutation(trial.test)[:_MOST_POINTS]
            embedding = TSNE(perplexity=min(30, len(shown) / 3), init="random", max_iter=500, random_state=0)
            points = embedding.fit_transform(fused[shown])
            self.embeddings[trial.split.by][family] = points, self.windows.labels[shown]


def _log_spectrum(windows: np.ndarray) -> np.ndarray:
    """A plain yardstick that the paper lacks. Unlike its images, this keeps the amplitude."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    magnitude = np.abs(np.fft.rfft(centred * np.hanning(windows.shape[-1])))[..., 1:]
    return np.log(np.maximum(magnitude, np.finfo(np.float32).tiny)).reshape(len(windows), -1)


def encoder_times(windows: np.ndarray) -> dict[str, float]:
    """Milliseconds for one image: the best of ten batches of eight windows."""
    encoders = {name: encoder(channel=0) for name, encoder in ENCODERS.items()} | {"MGADF": mgadf.MGADF()}
    batch = windows[:8]
    return {
        name: 1e3
        * min(timeit.repeat(functools.partial(encoder.transform, batch), number=1, repeat=10))
        / len(batch)
        for name, encoder in encoders.items()
    }
