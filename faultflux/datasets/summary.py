"""What `faultflux info` tells of a dataset."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from faultflux.datasets.store import open_dataset, plain_attrs


def info(path: str | Path) -> dict[str, Any]:
    """Summarise a dataset from its attributes, without reading any signal."""
    classes: Counter[str] = Counter()
    motors, rates, seconds = set(), set(), 0.0
    signals: dict[str, Any] = {}
    with open_dataset(path) as file:
        for run in file["runs"].values():
            attrs, names = run.attrs, list(run)
            classes[attrs["label"]] += 1
            motors.add(str(attrs["motor"]))
            rates.add(rate := float(attrs["sample_rate"]))
            seconds += len(run[names[0]]) / rate
            signals |= {name: plain_attrs(run[name]) for name in names if name not in signals}
        root = plain_attrs(file)
        failed = [{"name": name, **plain_attrs(run)} for name, run in file["failed"].items()]
    return {
        "file": str(path),
        "format_version": root["format_version"],
        "faultflux_version": root["faultflux_version"],
        "runs": classes.total(),
        "seconds": seconds,
        "classes": dict(classes),
        "motors": len(motors - {""}),
        "sample_rates": sorted(rates),
        "signals": {
            name: attrs | {"measurable": bool(attrs["measurable"])} for name, attrs in signals.items()
        },
        "failed": failed,
        "study": json.loads(root["study"]) if "study" in root else None,
    }


def describe(summary: dict[str, Any], most_failures: int = 10) -> str:
    """The summary as text."""
    study, failed = summary["study"], summary["failed"]
    rates = ", ".join(f"{rate:g}" for rate in summary["sample_rates"])
    lines = [f"{summary['file']}: {summary['runs']} runs, {summary['seconds']:g} s of signal"]
    if rates:
        lines[0] += f" at {rates} Hz"
    if study:
        lines.append(f"machine  {study['machine']}, {study['coupling']} coupling, seed {study['seed']}")
    if summary["motors"]:
        lines.append(f"motors   {summary['motors']}")
    lines.append("classes  " + ", ".join(f"{label} ({runs})" for label, runs in summary["classes"].items()))
    for name, signal in summary["signals"].items():
        kind = "measurable" if signal["measurable"] else "ground truth"
        lines.append(f"signal   {name} ({', '.join(signal['channels'])}) in {signal['units']}, {kind}")
    if failed:
        lines.append(f"left out {len(failed)} runs")
        lines += [f"  {run['name']}: {run['reason']}" for run in failed[:most_failures]]
    if len(failed) > most_failures:
        lines.append("  `faultflux info --json` lists the rest")
    return "\n".join(lines)
