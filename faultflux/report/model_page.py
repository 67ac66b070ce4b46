"""The page of a model, from the results in its folder. The model itself is not loaded."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from faultflux.errors import InputError
from faultflux.report.charts import BLACK, BLUE, Axis, Chart, Panel, Series, draw_charts, linear_axis
from faultflux.report.rendering import percent, render
from faultflux.train.model_folder import FORMAT_VERSION, read_manifest
from faultflux.train.summary import title

MOST_CLASSES = 30  # in a confusion matrix; of more, the commonest mistakes are listed
_REDRAWN = ("confusion", "curves", "operating-points")
_MOST_PICTURES = 8
_LARGEST_PICTURE = 5_000_000  # bytes

Results = dict[str, Any]


def model_page(folder: Path) -> str:
    manifest = read_manifest(folder)
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: format version {manifest['format_version']} needs a newer faultflux")
        results = json.loads((folder / "results.json").read_text(encoding="utf-8"))
        return render(
            "model.html",
            name=folder.resolve().name,
            results=results,
            model=title(results),
            most_classes=MOST_CLASSES,
            classes=_by_class(results),
            mistakes=_mistakes(results),
            curves=list(_curves(results["fit"])),
            calibration=list(_calibration(results.get("calibration") or {})),
            severities=list(_severities(results.get("severity") or {})),
            pictures=dict(_pictures(folder, manifest.get("files", []))),
        )
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, ArithmeticError, OSError, jinja2.UndefinedError) as error:
        raise InputError(f"{folder}: model.json or results.json is damaged ({error!r})") from None


def _by_class(results: Results) -> list[dict[str, Any]]:
    counts = np.array(results["by_window"]["confusion"])
    return [
        {
            "label": label,
            "windows": int(true),
            "recall": right / true if true else None,
            "precision": right / claimed if claimed else None,
        }
        for label, right, true, claimed in zip(
            results["classes"], counts.diagonal(), counts.sum(1), counts.sum(0)
        )
    ]


def _mistakes(results: Results) -> list[tuple[str, str, int]]:
    """True class, predicted class and windows, the commonest first."""
    counts, classes = np.array(results["by_window"]["confusion"]), results["classes"]
    np.fill_diagonal(counts, 0)
    cells = zip(*np.unravel_index(np.argsort(-counts, axis=None)[:MOST_CLASSES], counts.shape))
    return [
        (classes[row], classes[column], int(counts[row, column]))
        for row, column in cells
        if counts[row, column]
    ]


def _curves(fit: Results) -> Iterator[Chart]:
    if history := fit.get("history"):
        epochs = [row["epoch"] for row in history]
        x, kept = linear_axis("epoch", [epochs], whole=True), [(fit["best_epoch"], "epoch kept")]
        for key in ("accuracy", "loss"):
            curves = [
                Series(epochs, [row[prefix + key] for row in history], name, "bold")
                for prefix, name in (("", "training"), ("validation_", "validation"))
            ]
            top = 1.0 if key == "accuracy" else linear_axis("", (curve.y for curve in curves)).high
            yield from draw_charts(x, Axis(key, 0, top), [Panel(key.capitalize(), curves, kept)])
    if search := fit.get("search"):
        best = Series(np.arange(len(search)), np.array(search), kind="bold")
        y = Axis(fit["objective"], 0, 1.1 * max(search) or 1)
        x = linear_axis("round", [best.x], whole=True)
        yield from draw_charts(x, y, [Panel("The beetles' search for the forest", [best])])


def _calibration(levels: Results) -> Iterator[Chart]:
    for key, level in levels.items():
        stated, right = ([row[name] for row in level["bins"]] for name in ("confidence", "accuracy"))
        curves = [
            Series([0, 1], [0, 1], "ideal", "dashed", BLACK),
            Series(stated, right, kind="dots", colour=BLUE),
        ]
        heading = f"{key.replace('_', ' ').capitalize()}: off by {percent(level['ece'])}"
        yield from draw_charts(
            Axis("stated probability", 0, 1), Axis("share right", 0, 1), [Panel(heading, curves)]
        )


def _severities(severity: Results) -> Iterator[Chart]:
    for row in severity.get("by_class", [])[:MOST_CLASSES]:
        if not np.any([row["true"], row["estimated"]]):  # a healthy class
            continue
        x = linear_axis("true severity", [0, row["true"], row["estimated"]])
        ideal = Series([x.low, x.high], [x.low, x.high], "ideal", "dashed", BLACK)
        estimates = Series(row["true"], row["estimated"], kind="dots", colour=BLUE)
        yield from draw_charts(x, x._replace(title="estimated"), [Panel(row["label"], [ideal, estimates])])


def _pictures(folder: Path, names: list[str]) -> Iterator[tuple[str, bytes]]:
    """The figures that `train` drew with the model and its data at hand."""
    paths = [
        path for path in sorted(folder.glob("*.png")) if path.name in names and path.stem not in _REDRAWN
    ]
    for path in paths[:_MOST_PICTURES]:
        if not path.is_symlink() and path.is_file() and path.stat().st_size <= _LARGEST_PICTURE:
            yield path.stem, path.read_bytes()
