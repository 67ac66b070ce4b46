"""Probabilities that come true as often as they say: temperature scaling (Guo et al., 2017).

Windows of one recording share a motor, so more of them add less certainty than independent ones would. The
temperature is therefore fitted for each number of windows.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from faultflux.assessment.sampling import split_by_run

_BINS = 10
_LEAST = 1e-12  # of a probability
_FALSE_ALARMS = 0.012  # of healthy runs
_FEW_RUNS = 0.7  # added to the bias where too few runs were held out to see so rare an alarm
_MOST_BIAS = 4.0


def fit_sharpness(logits: np.ndarray, labels: np.ndarray, trials: int) -> float:
    """The inverse temperature under which the softmax of (n, classes) fits the labels best.

    As in Platt's scaling, the targets allow for an error that so few `trials` may have missed.
    """
    from scipy.optimize import minimize_scalar

    classes, doubt = logits.shape[1], 1 / (trials + 2)
    if classes == 1:
        return 1.0
    targets = np.where(np.eye(classes, dtype=bool), 1 - doubt, doubt / (classes - 1))[labels]

    def loss(log_sharpness: float) -> float:
        return -np.sum(targets * log_softmax(np.exp(log_sharpness) * logits, axis=1))

    return float(np.exp(minimize_scalar(loss, bounds=(-9, 5), options={"xatol": 1e-3}).x))


def _pooled(probabilities: np.ndarray, starts: Any) -> np.ndarray:
    sums = np.add.reduceat(probabilities.astype(float), starts)
    return np.log(sums / sums.sum(axis=1, keepdims=True) + _LEAST)


@dataclass(frozen=True)
class Calibration:
    counts: np.ndarray  # of windows, rising
    sharpness: np.ndarray  # the inverse temperature at each count
    bias: np.ndarray | float = 0.0  # added to each class's logit

    @classmethod
    def fit(cls, probabilities: np.ndarray, labels: np.ndarray, run: np.ndarray) -> Calibration:
        """From windows that the model was not trained on. Those of a run follow one another."""
        firsts = np.flatnonzero(np.diff(run, prepend=-1))
        sizes = np.diff(firsts, append=len(run))
        place = np.arange(len(run)) - np.repeat(firsts, sizes)
        counts = np.unique(np.geomspace(1, np.median(sizes), 4).round().astype(int))
        sharpness = []
        for count in counts:
            starts = np.flatnonzero(
                (place % count == 0) & ((place == 0) | (place + count <= sizes.repeat(sizes)))
            )
            trials = round(np.sqrt(len(firsts) * len(starts)))  # pieces of one run are not independent
            sharpness.append(fit_sharpness(_pooled(probabilities, starts), labels[starts], trials))
        return cls(counts, np.array(sharpness))

    def sparing(
        self, healthy: int, probabilities: np.ndarray, labels: np.ndarray, run: np.ndarray
    ) -> Calibration:
        """With the healthy class favoured, if these held-out windows would else give too many false alarms.

        Severities that hardly show look healthy, and a sweep has many more of those than healthy runs.
        """
        own, is_healthy = labels == healthy, np.arange(probabilities.shape[1]) == healthy
        if not own.any() or is_healthy.all():
            return self
        runs = split_by_run(probabilities[own], run[own])
        logits = np.log([self(windows) + _LEAST for windows in runs])
        leads = logits[:, ~is_healthy].max(axis=1) - logits[:, healthy]
        share = (1 - _FALSE_ALARMS) * (1 + 1 / len(leads))
        needed = np.quantile(leads, min(share, 1), method="higher") + _FEW_RUNS * (share > 1)
        return dataclasses.replace(self, bias=is_healthy * np.clip(needed, 0, _MOST_BIAS))

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        """One recording's (windows, classes) to its (classes,)."""
        sharpness = np.interp(np.log(len(probabilities)), np.log(self.counts), self.sharpness)
        return softmax(sharpness * _pooled(probabilities, [0])[0] + self.bias)

    def of_windows(self, probabilities: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness[0] * np.log(probabilities + _LEAST) + self.bias, axis=1)


def reliability(probabilities: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """The expected calibration error of the likeliest class, over ten even bins of its probability."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    which = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    bins = [
        {
            "confidence": float(confidence[held].mean()),
            "accuracy": float(right[held].mean()),
            "count": int(held.sum()),
        }
        for held in (which == number for number in np.unique(which))
    ]
    error = sum(row["count"] * abs(row["confidence"] - row["accuracy"]) for row in bins) / len(labels)
    return {"ece": error, "bins": bins}
