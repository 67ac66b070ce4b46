"""The tables and figures of `faultflux reproduce mgadf`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from faultflux.report.explanations import draw_images
from faultflux.report.scores import draw_confusion
from faultflux.report.textures import draw_accuracies, draw_colours, draw_embeddings
from faultflux.reproduce.mgadf_studies import CNN, ENCODERS, METHOD, NOISE_DB, Studies, encoder_times
from faultflux.reproduce.write_up import markdown_table, write_text
from faultflux.train.metrics import METRICS
from faultflux.train.mgadf import MGADF, GrayImage
from faultflux.train.mgadf.encoders import WINDOW

Results = Mapping[str, Any]

# The paper's Tables 4 to 6, on its own motor: accuracy in %, and the time for an image in ms
_PUBLISHED = {"SVM": 87.35, "BP": 95.59, "RBF": 96.64, CNN: 98.16, "RF": 98.53, METHOD: 99.54, "MGADF": 99.54}
_PUBLISHED |= {"fused": 99.54, str(WINDOW): 99.54}
_PUBLISHED |= {
    f"{name} of {position}": accuracy
    for name, accuracies in {
        "RP": (92.28, 91.66, 92.7),
        "MTF": (95.67, 95.43, 95.7),
        "GASF": (92.69, 92.47, 92.18),
        "GADF": (98.86, 97.33, 97.47),
    }.items()
    for position, accuracy in enumerate(accuracies, 1)
}
_PUBLISHED_TIMES = {"RP": 146.2, "MTF": 183.2, "GASF": 115.3, "GADF": 115.2, "MGADF": 122.1}
_STUDIES = {
    "classifier": "Classifiers",
    "encoding": "Encodings, and each sensor against the fusion",
    "family": "Feature families",
    "length": "Window length",
}
_INTRODUCTION = """\
Scores are the per cent of test windows, as the mean ± standard deviation over the seeds; precision, recall
and F1 are means over the classes. The classifier is DBO-RF unless a row names another. A dagger (†) marks a
training that had not converged. The column "paper" is the accuracy published for its own motor.

The paper's split shuffles windows 60/20/20. That leaks, since every recording is on both sides."""
_HISTOGRAM_WINDOWS = 32  # of each class
_EXAMPLES = 4  # recordings shown of each class


def write_up(output: Path, studies: Studies) -> dict[str, Any]:
    """Draw the figures, and write README.md and results.json. Returns the latter's content."""
    clean = studies.signals[..., :WINDOW]
    results = studies.setting() | {"scores": studies.rows, "milliseconds_an_image": encoder_times(clean)}
    write_text(output / "results.json", text := json.dumps(results))
    results = json.loads(text)
    _draw_signals(output, studies, clean)
    _draw_scores(output, results)
    embeddings = {results["splits"][by]: panels for by, panels in studies.embeddings.items()}
    draw_embeddings(output / "t-sne.png", results["classes"], embeddings)
    pictures = [f"![{path.stem}]({path.name})" for path in sorted(output.glob("*.png"))]
    write_text(output / "README.md", "\n\n".join([tables(results), "## Figures", *pictures]))
    return results


def tables(results: Results) -> str:
    """The scores as Markdown."""
    return "\n\n".join(_sections(results))


def _sections(results: Results) -> Iterator[str]:
    splits, scores, windowing = results["splits"], results["scores"], results["windowing"]
    yield "# The MGADF studies"
    setting = {
        "data": results["data"],
        "signal": f"{windowing['signal']} at {windowing['sample_rate']:g} Hz",
        "red, green, blue": ", ".join(windowing["channels"]),
        "classes": ", ".join(results["classes"]),
        "windows": f"{results['windows']} of {windowing['length']} samples, hop {windowing['hop']}",
        "seeds": results["seeds"],
        "CNN": f"{results['epochs']} epochs"
        if results["epochs"]
        else "left out; it needs torch and --epochs",
    }
    yield markdown_table(["", ""], setting.items())
    yield _INTRODUCTION
    headings = [
        f"{split}: accuracy" if key == "accuracy" else key for split in splits.values() for key in METRICS
    ]
    for study, title in _STUDIES.items():
        rows = sorted(scores[study], key=int) if study == "length" else scores[study]
        cells = [[_spread(scores[study][row][by], key) for by in splits for key in METRICS] for row in rows]
        published = [_PUBLISHED.get(row.partition(":")[0], "") for row in rows]
        yield f"## {title}"
        yield markdown_table(
            [study, "paper", *headings], [[a, b, *c] for a, b, c in zip(rows, published, cells)]
        )

    yield "## Accuracy with white noise on the test windows"
    levels = [(by, f"{db} dB") for by in splits for db in NOISE_DB]
    yield markdown_table(
        ["classifier", *(f"{splits[by]}, {level}" for by, level in levels)],
        [[row, *(_spread(scores[level][row][by]) for by, level in levels)] for row in scores["classifier"]],
    )
    yield "## What the beetles chose"
    chosen = scores["classifier"][METHOD]
    yield markdown_table(
        ["split", "objective", "trees / minimum leaf, for each seed"],
        [
            [
                splits[by],
                fits[0]["objective"],
                ", ".join("{trees} / {minimum_leaf}".format(**fit) for fit in fits),
            ]
            for by, fits in chosen.items()
        ],
    )
    yield "## Time for one image"
    times = results["milliseconds_an_image"]
    rows = [[name, _PUBLISHED_TIMES[name], f"{time:.3f}"] for name, time in times.items()]
    yield markdown_table(["encoder", "paper (ms)", "here (ms)"], rows)


def _per_cent(seeds: Sequence[Results], metric: str = "accuracy") -> list[float]:
    return [100 * seed[metric] for seed in seeds]


def _spread(seeds: Sequence[Results], metric: str = "accuracy") -> str:
    values = _per_cent(seeds, metric)
    text = f"{np.mean(values):.1f}" + (f" ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else "")
    return text if all(seed.get("converged", True) for seed in seeds) else f"{text} †"


def _draw_scores(output: Path, results: Results) -> None:
    """The paper's Figs. 7 and 16, and the method's confusion matrices over all seeds."""
    splits, scores = results["splits"], results["scores"]
    lengths = sorted(scores["length"], key=int)
    curves = {
        split: [_per_cent(scores["length"][row][by]) for row in lengths] for by, split in splits.items()
    }
    draw_accuracies(output / "window-length.png", "samples in a window", lengths, {METHOD: curves})
    levels = {"none": "classifier"} | {f"{db} dB": f"{db} dB" for db in NOISE_DB}
    panels = {
        split: {row: [_per_cent(scores[s][row][by]) for s in levels.values()] for row in scores["classifier"]}
        for by, split in splits.items()
    }
    draw_accuracies(output / "noise.png", "added noise, as signal-to-noise ratio", list(levels), panels)
    for by, seeds in scores["classifier"][METHOD].items():
        confusion = np.sum([seed["confusion"] for seed in seeds], axis=0)
        shown = {"model": METHOD, "classes": results["classes"], "split_description": splits[by]}
        shown |= {"accuracy": confusion.trace() / confusion.sum(), "by_window": {"confusion": confusion}}
        draw_confusion(output / f"confusion-by-{by}.png", shown)


def _colour_images(windows: np.ndarray) -> np.ndarray:
    return np.moveaxis(GrayImage(per_channel=True).transform(MGADF().transform(windows)), 1, -1)


def _draw_signals(output: Path, studies: Studies, clean: np.ndarray) -> None:
    """The paper's Figs. 10 to 12 and 14."""
    windows, random, rows = studies.windows, np.random.default_rng(0), {}
    for label, name in enumerate(windows.classes):
        members = np.flatnonzero(windows.labels == label)
        firsts = members[np.unique(windows.run[members], return_index=True)[1]]
        shown = firsts[np.unique(np.linspace(0, len(firsts) - 1, _EXAMPLES).astype(int))]
        runs = [windows.runs[run]["name"] for run in windows.run[shown]]
        sample = _colour_images(clean[random.permutation(members)[:_HISTOGRAM_WINDOWS]])
        shares = np.array([np.bincount(sample[..., plane].ravel(), minlength=256) for plane in range(3)])
        rows[name] = (
            clean[shown[0]],
            shares / sample[..., 0].size,
            dict(zip(runs, _colour_images(clean[shown]))),
        )
    draw_colours(output / "colours.png", windows.windowing.channels, rows)
    pictures = {name: encoder(channel=0).transform(clean[:1])[0, 0] for name, encoder in ENCODERS.items()}
    draw_images(output / "encodings.png", pictures | {"MGADF": _colour_images(clean[:1])[0]})
