"""The results of `faultflux reproduce mgadf` as Markdown, beside the published figures."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from faultflux.reproduce.mgadf_comparisons import (
    CNN,
    METHOD,
    METHOD_ROWS,
    NOISE_LEVELS,
    channel_rows,
    length_rows,
    per_cent,
)
from faultflux.reproduce.write_up import markdown_table
from faultflux.train.metrics import METRICS

Results = Mapping[str, Any]  # as in results.json

# The paper's Tables 4 to 6, on its own motor: accuracy in %, and the time for an image in ms
_PUBLISHED_BY_CLASSIFIER = {"SVM": 87.35, "BP": 95.59, "RBF": 96.64, CNN: 98.16, "RF": 98.53, METHOD: 99.54}
_PUBLISHED_BY_CHANNEL = {
    "RP": (92.28, 91.66, 92.7),
    "MTF": (95.67, 95.43, 95.7),
    "GASF": (92.69, 92.47, 92.18),
    "GADF": (98.86, 97.33, 97.47),
}
_PUBLISHED_TIMES = {"RP": 146.2, "MTF": 183.2, "GASF": 115.3, "GADF": 115.2, "MGADF": 122.1}
_TITLES = {
    "classifier": "Classifiers",
    "encoding": "Encodings, and each sensor against the fusion",
    "family": "Feature families",
    "length": "Window length",
}
_INTRODUCTION = """\
Scores are the per cent of test windows, as the mean ± standard deviation over the seeds; precision, recall
and F1 are means over the classes. The classifier is DBO-RF unless a row names another. A dagger (†) marks a
training that had not converged. The column "paper" is the accuracy published for its own motor.

The paper's split shuffles windows 60/20/20. That leaks, since every recording is on both sides. Its own
protocol also has a single motor, which the built-in study gives a column for."""


def tables(results: Results) -> str:
    return "\n\n".join(_sections(results))


def _sections(results: Results) -> Iterator[str]:
    yield from ("# The MGADF studies", _setting_table(results), _INTRODUCTION)
    for comparison, title in _TITLES.items():
        yield from (f"## {title}", _comparison_table(results, comparison))
    yield from ("## Accuracy with white noise on the test windows", _noise_table(results))
    yield from ("## What the beetles chose", _tuning_table(results))
    yield from ("## Time for one image", _time_table(results))


def _setting_table(results: Results) -> str:
    windowing, epochs = results["windowing"], results["epochs"]
    setting = {
        "data": results["data"],
        "signal": f"{windowing['signal']} at {windowing['sample_rate']:g} Hz",
        "red, green, blue": ", ".join(windowing["channels"]),
        "classes": ", ".join(results["classes"]),
        "windows": f"{results['windows']} of {windowing['length']} samples, hop {windowing['hop']}",
        "seeds": results["seeds"],
        "CNN": f"{epochs} epochs" if epochs else "left out; it needs torch and --epochs",
    }
    return markdown_table(["", ""], setting.items())


def _comparison_table(results: Results, comparison: str) -> str:
    splits, scores = results["splits"], results["scores"][comparison]
    published = _published_accuracies(results["windowing"]["channels"])
    columns = [(by, metric) for by in splits for metric in METRICS]
    headings = [f"{splits[by]}: accuracy" if metric == "accuracy" else metric for by, metric in columns]
    alone = [results["one_motor"]["scores"][comparison]] if "one_motor" in results else []
    headings[:0] = ["one motor, shuffled windows (leaks): accuracy"] * len(alone)
    rows = [
        [
            row,
            published.get(row, ""),
            *(_over_seeds(each[row]["window"]) for each in alone),
            *(_over_seeds(scores[row][by], metric) for by, metric in columns),
        ]
        for row in (length_rows(scores) if comparison == "length" else scores)
    ]
    return markdown_table([comparison, "paper", *headings], rows)


def _noise_table(results: Results) -> str:
    splits, scores = results["splits"], results["scores"]
    columns = [(by, level) for by in splits for level in NOISE_LEVELS]
    rows = [
        [row, *(_over_seeds(scores[level][row][by]) for by, level in columns)] for row in scores["classifier"]
    ]
    return markdown_table(["classifier", *(f"{splits[by]}, {level}" for by, level in columns)], rows)


def _tuning_table(results: Results) -> str:
    rows = []
    for by, seeds in results["scores"]["classifier"][METHOD].items():
        choices = ", ".join(f"{seed['trees']} / {seed['minimum_leaf']}" for seed in seeds)
        rows.append([results["splits"][by], seeds[0]["objective"], choices])
    return markdown_table(["split", "objective", "trees / minimum leaf, for each seed"], rows)


def _time_table(results: Results) -> str:
    times = results["milliseconds_an_image"]
    rows = [[name, _PUBLISHED_TIMES[name], f"{time:.3f}"] for name, time in times.items()]
    return markdown_table(["encoder", "paper (ms)", "here (ms)"], rows)


def _published_accuracies(channels: Sequence[str]) -> dict[str, float]:
    """By the name of our row."""
    published = _PUBLISHED_BY_CLASSIFIER | dict.fromkeys(
        METHOD_ROWS.values(), _PUBLISHED_BY_CLASSIFIER[METHOD]
    )
    for encoder, accuracies in _PUBLISHED_BY_CHANNEL.items():
        published.update(zip(channel_rows(encoder, channels), accuracies))
    return published


def _over_seeds(seeds: Sequence[Results], metric: str = "accuracy") -> str:
    values = per_cent(seeds, metric)
    text = f"{np.mean(values):.1f}" + (f" ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else "")
    return text if all(seed.get("converged", True) for seed in seeds) else f"{text} †"
