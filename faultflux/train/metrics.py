"""Scores by window and by run, with intervals over the motors or recordings that were tested."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from faultflux.argument_types import checked_arguments
from faultflux.datasets.windows import Windows
from faultflux.errors import InputError

METRICS = ("accuracy", "precision", "recall", "f1")
_CONDITIONS = ("operating_point", "speed", "load", "severity", "motor", "machine", "dataset")
_MOST_VALUES = 64  # numbers with more values than this were drawn, and are put in bands
_BANDS = 5


def confusion_matrix(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts, with a row for each true class."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def scores(confusion: np.ndarray) -> dict[str, float]:
    """Accuracy, and precision, recall and F1 averaged over the classes that were tested."""
    tested = confusion.sum(axis=1) > 0
    right, true, claimed = (v[tested] for v in (confusion.diagonal(), confusion.sum(1), confusion.sum(0)))
    return {
        "accuracy": float(right.sum() / true.sum()),
        "precision": float(np.mean(right / np.maximum(claimed, 1))),
        "recall": float(np.mean(right / true)),
        "f1": float(np.mean(2 * right / (true + claimed))),
    }


def intervals(confusions: np.ndarray, runs: int) -> dict[str, list[float]] | None:
    """95 % intervals from one confusion matrix a group, or None for a single group.

    Student's t on the jackknife over groups. A few groups can agree by luck, so it is widened to at least
    Wilson's interval for that many runs.
    """
    count = len(confusions)
    if count < 2:
        return None
    total = confusions.sum(axis=0)
    score = np.array(list(scores(total).values()))
    left_out = np.array([list(scores(total - confusion).values()) for confusion in confusions])
    reach = stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * left_out.var(axis=0))
    weight = 1.96**2 / runs
    centre = (score + weight / 2) / (1 + weight)
    wilson = np.sqrt(weight * score * (1 - score) + weight**2 / 4) / (1 + weight)
    ends = np.clip(
        [np.minimum(score - reach, centre - wilson), np.maximum(score + reach, centre + wilson)], 0, 1
    )
    return dict(zip(METRICS, ends.T.tolist()))


def by_window(probabilities: np.ndarray) -> np.ndarray:
    """(n, classes): where a model judged each channel's image apart, the mean of those."""
    return probabilities.mean(axis=1) if probabilities.ndim == 3 else probabilities


@checked_arguments
def evaluate(windows: Windows, probabilities: np.ndarray) -> dict[str, Any]:
    """Score a model's probabilities by window and by run.

    A run's class is the likeliest over its windows. Intervals are at 95 %: Student's t on the jackknife
    over the tested motors or recordings, and at least as wide as Wilson's interval.

    Parameters
    ----------
    windows : Windows
        The test windows, such as ``split.test``.
    probabilities : ndarray of shape (n, classes) or (n, images, classes)
        In the order of ``windows`` and of ``windows.classes``. A window's images are averaged.

    Returns
    -------
    dict
        ``by_window`` and ``by_run`` each hold ``accuracy``, ``precision``, ``recall`` and ``f1``, from 0
        to 1, with their ``intervals``, the ``count`` and the ``confusion`` matrix. The other keys are
        ``intervals_over``, ``chance``, ``by_condition`` and, for images, ``image_accuracy``.

    Raises
    ------
    InputError
        If the probabilities have another shape, or one is not finite.
    """
    probabilities = _checked(windows, np.asarray(probabilities))
    classes, truth = len(windows.classes), windows.labels
    pooled = by_window(probabilities)
    predicted = pooled.argmax(axis=1)
    _, first, run = np.unique(windows.run, return_index=True, return_inverse=True)
    by_run = np.zeros((len(first), classes))
    np.add.at(by_run, run, pooled)
    groups = np.unique(windows.groups(), return_inverse=True)[1]

    def level(truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
        confusions = np.zeros((groups.max() + 1, classes, classes), int)
        np.add.at(confusions, (groups, truth, predicted), 1)
        total = confusions.sum(axis=0)
        bounds = intervals(confusions, len(first))
        return scores(total) | {"count": len(truth), "intervals": bounds, "confusion": total.tolist()}

    result: dict[str, Any] = {
        "by_window": level(truth, predicted, groups),
        "by_run": level(truth[first], by_run.argmax(axis=1), groups[first]),
        "intervals_over": {"unit": windows.default_grouping, "count": int(groups.max() + 1)},
        "chance": float(np.bincount(truth).max() / len(truth)),  # of always naming the commonest class
        "by_condition": _by_condition(windows, predicted == truth),
    }
    if probabilities.ndim == 3:
        result["image_accuracy"] = float(np.mean(probabilities.argmax(axis=2) == truth[:, None]))
    return result


def _checked(windows: Windows, probabilities: np.ndarray) -> np.ndarray:
    """The greatest of a row with a NaN would be its first class, which scores as a guess does."""
    count, classes, shape = len(windows), len(windows.classes), probabilities.shape
    if not count:
        raise InputError("windows: there are none to score")
    if len(shape) not in (2, 3) or (shape[0], shape[-1]) != (count, classes) or not probabilities.size:
        raise InputError(f"probabilities: expected ({count}, {classes}) for these windows, not {shape}")
    if not (finite := np.isfinite(probabilities).reshape(count, -1).all(axis=1)).all():
        raise InputError(
            f"probabilities: {count - finite.sum()} of {count} windows have a NaN or an infinity, first "
            f"window {finite.argmin()}"
        )
    return probabilities


def _by_condition(windows: Windows, right: np.ndarray) -> dict[str, list[dict[str, Any]]]:
    """Accuracy for each value of the attributes that describe how a motor was run."""
    known = dict.fromkeys(key for run in windows.runs for key in run)
    if windows.generated:
        keys = [key for key in _CONDITIONS if key in known]
    else:  # the columns of a table of labels, such as speed_rpm
        keys = [key for key in known if any(word in key.lower() for word in (*_CONDITIONS, "rpm"))]
    tables = {}
    for key in keys:
        values = windows.run_values(key)
        _, first, group = np.unique(windows.groups(key), return_index=True, return_inverse=True)
        rows = [
            {"value": _plain(values[run]), "accuracy": float(hits / count), "windows": int(count)}
            for run, hits, count in zip(windows.run[first], np.bincount(group, right), np.bincount(group))
        ]
        if len(rows) <= _MOST_VALUES and (key == "operating_point" or len(rows) > 1):
            tables[key] = sorted(rows, key=_numbers_first)
        elif key != "motor" and len(rows) > 1 and all(isinstance(row["value"], float) for row in rows):
            tables[key] = _in_bands(sorted(rows, key=_numbers_first))
    return tables


def _in_bands(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    bands = []
    for band in np.array_split([list(row.values()) for row in rows], _BANDS):
        values, accuracies, windows = band.T
        ends = (f"{float(f'{value:.3g}'):g}" for value in values[[0, -1]])
        accuracy = float(np.average(accuracies, weights=windows))
        bands.append({"value": " to ".join(ends), "accuracy": accuracy, "windows": int(windows.sum())})
    return bands


def _plain(value: Any) -> Any:
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _numbers_first(row: dict[str, Any]) -> tuple[float, str]:
    value = row["value"]
    return (value, "") if isinstance(value, int | float) else (np.inf, str(value))
