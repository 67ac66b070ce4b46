"""The page of a dataset. It reads a bounded number of runs, however many there are."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from faultflux.datasets.detectability import CLEAR, INSEPARABLE, ClassPair, Detectability, detectability
from faultflux.datasets.detectability.sampling import MOST_CLASSES
from faultflux.datasets.recipe import study_text
from faultflux.datasets.summary import tally
from faultflux.errors import InputError
from faultflux.plots.drawing import drawing
from faultflux.report import signal_charts, sweep_charts
from faultflux.report.example_runs import example_runs
from faultflux.report.rendering import render
from faultflux.store.attributes import members, plain_attrs
from faultflux.store.dataset import open_dataset, stored_study

if TYPE_CHECKING:
    from faultflux.fem.machines.parameters import Machine

_MOST_COUNTED = 4000  # runs; beyond that the classes' sizes are estimates
_MOST_FAILURES = 20


def dataset_page(path: Path, healthy: str | None = None) -> str:
    found = detectability(path, healthy=healthy)
    with open_dataset(path) as file:
        try:
            study, made_by = stored_study(file), plain_attrs(file)
            contents, runs = _contents(file), example_runs(file, found.healthy)
        except InputError:
            raise
        except (LookupError, OSError, ValueError) as error:
            raise InputError(f"{path}: is damaged ({error})") from None
    machine = _machine(path, study, runs[0].attrs if runs else {})
    spectra = list(signal_charts.order_spectra(runs, found.healthy, machine)) if machine else []
    errors = {(pair.first, pair.second): pair.error for pair in found.pairs}
    return render(
        "dataset.html",
        name=path.name,
        study=study,
        made_by=made_by,
        study_text=study_text(path) if machine else None,
        contents=contents,
        labels=list(dict.fromkeys([*found.classes, *contents["classes"]]))[:MOST_CLASSES],
        signals={name: signal for run in runs for name, signal in run.signals.items()},
        found=found,
        visibility={(each.label, each.signal): each for each in found.faults},
        errors=errors | {pair[::-1]: error for pair, error in errors.items()},
        overlapping=_overlapping(found),
        clear=CLEAR,
        inseparable=INSEPARABLE,
        signatures=list(sweep_charts.signatures(found)),
        sweep_ratios=list(sweep_charts.ratios(found)),
        machine=machine,
        fields=_field_pictures(machine) if machine else [],
        runs=runs,
        waveforms=list(signal_charts.waveforms(runs)),
        by_order=bool(spectra),
        spectra=spectra or list(signal_charts.frequency_spectra(runs, found.healthy)),
        images=list(signal_charts.images(runs)),
    )


def _overlapping(found: Detectability) -> list[ClassPair]:
    """The inseparable pairs of the healthy class and one that is detectable on average."""
    detectable = [{found.healthy, each.label} for each in found.faults if each.detectable]
    return [pair for pair in found.inseparable if {pair.first, pair.second} in detectable]


def _contents(file: h5py.File) -> dict[str, Any]:
    names, failed = members(file["runs"].id), file["failed"]
    counted = np.random.default_rng(0).permutation(len(names))[:_MOST_COUNTED]
    found = tally(file, [names[index] for index in np.sort(counted)])
    scale = len(names) / max(len(counted), 1)
    return {
        "runs": len(names),
        "estimated": scale > 1,
        "classes": {label: round(scale * count) for label, count in found["classes"].items()},
        "motors": found["motors"],
        "rates": found["sample_rates"],
        "seconds": scale * found["seconds"],
        "failed": len(failed),
        "failures": {
            name.decode(): {key: failed[name].attrs.get(key, "") for key in ("operating_point", "reason")}
            for name in members(failed.id)[:_MOST_FAILURES]
        },
    }


def _machine(path: Path, study: dict[str, Any], example: Mapping[str, Any]) -> Machine | None:
    """The study's; or of several, that of the run with these attributes."""
    if "machine_parameters" not in study:
        return None
    from faultflux import fem
    from faultflux.config import blaming

    with blaming(f"{path}: study"):
        tables = study.get("machines") or [study["machine_parameters"]]
        machines = [fem.load_machine(fem.Machine.model_validate(each)) for each in tables]  # reads no file
    own = example.get("machine"), example.get("pole_pairs")
    return next((each for each in machines if (each.name, each.pole_pairs) == own), machines[0])


def _field_pictures(machine: Machine) -> list[bytes]:
    from faultflux.report.field import draw_flux, draw_mesh
    from faultflux.simulation.static_field import field_picture

    picture, files = field_picture(machine, [0, 0, 0, 0]), []
    for draw, width in ((draw_mesh, 4.4), (draw_flux, 5.1)):
        with drawing(file := io.BytesIO(), width, 4.4, dpi=160) as figure:
            draw(figure.subplots(), picture)
        files.append(file.getvalue())
    return files
