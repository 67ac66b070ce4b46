"""A training's results as text."""

from collections.abc import Sequence
from typing import Any

from faultflux.train.metrics import METRICS
from faultflux.train.registry import NO_IMAGE, SAMPLES


def title(results: dict[str, Any], key: str = "model") -> str:
    """The name of the model or the encoder, which may be a user's own."""
    return results.get("own", {}).get(key, results[key])


def describe(results: dict[str, Any]) -> str:
    windowing, over, folds = results["windowing"], results["intervals_over"], results["folds"]
    images = "" if results["encoder"] in (NO_IMAGE, SAMPLES) else f"{title(results, 'encoder')} images of "
    lines = [
        f"{title(results)} on {images}{windowing['signal']}: windows of "
        f"{windowing['length']} samples at {windowing['sample_rate']:g} Hz, hop {windowing['hop']}",
        f"tested on {results['split_description']}" + (f", in {len(folds)} folds" if folds else ""),
        "",
    ]
    levels = [["%", "accuracy", "precision", "recall", "F1"]]
    for unit in ("window", "run"):
        level = results[f"by_{unit}"]
        levels.append([f"{level['count']} {unit}s", *(with_interval(level, key) for key in METRICS)])
    lines += aligned(levels)
    if over["count"] > 1:
        lines.append(
            f"95 % intervals over {over['count']} {over['unit']}s; chance is {results['chance']:.1%}"
        )
    else:
        lines.append(
            f"one {over['unit']} was tested, so there is no interval; chance is {results['chance']:.1%}"
        )
    if folds:
        lines.append(
            "folds: " + ", ".join(f"{fold['accuracy']:.1%}" for fold in folds) + "; the first is kept"
        )
    if results["fit"].get("converged") is False:
        lines.append("training had not converged; more --epochs may score higher")
    if calibration := results.get("calibration"):
        lines.append(
            f"by run, the calibration error is {calibration['by_run']['ece']:.1%}, and "
            f"{results['unknown_share']:.1%} would be called unknown"
        )
    if severity := results.get("severity"):
        errors = ", ".join(f"{row['label']} {row['error']:.2g}" for row in severity["by_class"])
        lines.append(f"mean error in severity: {severity['error']:.2g} ({errors})")
    for kind, row in results.get("faults", {}).items():
        lines.append(
            f"{kind}: mean error {row['error']:.2g}; the 90 % interval holds in {row['coverage']:.0%} of runs"
        )
    if len(results["classes"]) == 1:
        lines.append(
            "with one class, accuracy says nothing: the model tells that class from all else, as unknown"
        )
    elif importances := results["fit"].get("importances"):
        lines.append("it rests most on " + "; ".join(row["feature"] for row in importances[:3]))
    confusion = [[label, *row] for label, row in zip(results["classes"], results["by_window"]["confusion"])]
    lines += ["", *aligned([["true \\ predicted", *results["classes"]], *confusion])]
    conditions = results["by_condition"]
    for key in ["operating_point"] if "operating_point" in conditions else conditions:
        rows = [[row["value"], f"{row['accuracy']:.1%}"] for row in conditions[key]]
        lines += ["", *aligned([[key, "accuracy"], *rows])]
    return "\n".join(lines)


def with_interval(level: dict[str, Any], metric: str = "accuracy") -> str:
    """A score in per cent, followed by its interval if it has one."""
    text = f"{100 * level[metric]:.1f}"
    if level["intervals"]:
        low, high = level["intervals"][metric]
        text += f" ({100 * low:.0f} to {100 * high:.0f})"
    return text


def aligned(rows: Sequence[Sequence[Any]]) -> list[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows)]
    return ["  ".join(str(cell).ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
