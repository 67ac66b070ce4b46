"""What `faultflux info` tells of a dataset."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from faultflux import __version__
from faultflux.argument_types import checked_arguments
from faultflux.store.attributes import (
    array_description,
    members,
    number_attribute,
    plain_attrs,
    reading_run,
    text_attribute,
)
from faultflux.store.dataset import open_dataset

CACHED_FROM = 2000  # runs; HDF5 takes about 0.3 ms to find each one's attributes


@checked_arguments
def info(path: str | Path) -> dict[str, Any]:
    """Summarise a dataset from its attributes, without reading any signal.

    From 2,000 runs on, the summary is kept in the cache until the file changes.

    Parameters
    ----------
    path : str or Path
        The dataset.

    Returns
    -------
    dict
        `file`, `format_version`, `faultflux_version`, the numbers of `runs` and `motors`, the `seconds` of
        signal, `classes` (the runs of each), `sample_rates` (Hz), `signals` (each one's units and channels,
        and whether it is measurable), `failed` (the runs left out) and `study` (None for recordings).
    """
    with open_dataset(path) as file:
        summary = _cached_summary(file) if len(file["runs"]) >= CACHED_FROM else _summary(file)
    return {"file": str(path)} | summary


def _cached_summary(file: h5py.File) -> dict[str, Any]:
    from faultflux.cache import cached, digest

    status = Path(file.filename).stat()
    name = digest(__version__, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    try:
        kept = cached(f"summaries/{name}", lambda: {"json": np.array(json.dumps(_summary(file)).encode())})
    except OSError:  # looking at a file needs no cache that can be written to
        return _summary(file)
    return json.loads(kept["json"].item())


def _summary(file: h5py.File) -> dict[str, Any]:
    root = plain_attrs(file)
    return {
        "format_version": root.get("format_version"),
        "faultflux_version": root.get("faultflux_version"),
        **tally(file, members(file["runs"].id)),
        "failed": [{"name": name, **plain_attrs(run)} for name, run in file["failed"].items()],
        "study": json.loads(root["study"]) if "study" in root else None,
    }


def tally(file: h5py.File, names: list[bytes]) -> dict[str, Any]:
    """What these runs hold."""
    classes: Counter[str] = Counter()
    motors, rates, seconds = set(), set(), 0.0
    signals: dict[str, Any] = {}
    runs = file["runs"].id
    for name in names:
        with reading_run(file, name.decode(errors="replace")):
            run = h5py.h5g.open(runs, name)
            classes[text_attribute(run, b"label")] += 1
            motors.add(text_attribute(run, b"motor"))
            rates.add(rate := number_attribute(run, b"sample_rate"))
            arrays = members(run)
            seconds += h5py.h5d.open(run, arrays[0]).shape[0] / rate
            for array in map(bytes.decode, arrays):
                if array not in signals:
                    stated = array_description(h5py.Group(run)[array])
                    signals[array] = stated._asdict() | {"channels": list(stated.channels)}
    return {
        "runs": classes.total(),
        "seconds": seconds,
        "classes": dict(classes),
        "motors": len(motors - {""}),
        "sample_rates": sorted(rates),
        "signals": signals,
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
        units = signal["units"] or "no stated unit"
        lines.append(f"signal   {name} ({', '.join(signal['channels'])}) in {units}, {kind}")
    if failed:
        lines.append(f"left out {len(failed)} runs")
        lines += [f"  {run['name']}: {run['reason']}" for run in failed[:most_failures]]
    if len(failed) > most_failures:
        lines.append("  `faultflux info --json` lists the rest")
    return "\n".join(lines)
