"""The page of a diagnosis: for each recording its verdict, severities, course in time and spectrum."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from faultflux.diagnose import Diagnosis
from faultflux.diagnose.judging import Judgement
from faultflux.report.charts import BLUE, GRAY, Axis, Chart, Panel, Series, draw_charts, linear_axis, log_axis
from faultflux.report.rendering import render
from faultflux.train.features.extractor import DriveFeatures
from faultflux.train.model_folder import TrainedModel

MOST_IN_FULL = 12  # recordings; the others are a row of the table each
_MOST_ROWS = 2000
_MOST_CURVES = 6
_MOST_POINTS = 600  # of a curve in time
_LONGEST_EXCERPT = 1 << 17  # samples


class Shown(NamedTuple):
    diagnosis: Diagnosis
    course: list[Chart]
    spectra: list[Chart]


def diagnosis_page(
    trained: TrainedModel, judged: Iterable[tuple[Diagnosis, Judgement]]
) -> tuple[str, list[Diagnosis]]:
    diagnoses: list[Diagnosis] = []
    shown: list[Shown] = []
    for diagnosis, judgement in judged:
        diagnoses.append(diagnosis)
        if len(shown) < MOST_IN_FULL:
            spectra = list(_orders(diagnosis, judgement)) or list(_frequencies(judgement))
            shown.append(Shown(diagnosis, list(_course(diagnosis, judgement)), spectra))
    name = diagnoses[0].file if len(diagnoses) == 1 else f"{len(diagnoses)} recordings"
    values = {"results": trained.results, "rows": diagnoses[:_MOST_ROWS], "count": len(diagnoses)}
    return render("diagnosis.html", name=name, shown=shown, **values), diagnoses


def _course(diagnosis: Diagnosis, judgement: Judgement) -> Iterator[Chart]:
    found, assessor = judgement.findings, judgement.accepted.assessor
    if not (found and assessor):
        return
    windows = np.concatenate([stretch.windows for stretch in judgement.stretches])
    windows = windows[:: 1 + len(windows) // _MOST_POINTS]
    times, changes = (
        judgement.times[windows],
        [(time, f"a change at {time:.2f} s") for time in diagnosis.changes],
    )
    x = Axis("s", 0, judgement.times[0] + judgement.times[-1])
    probabilities, classes = found.probabilities[windows], list(diagnosis.probabilities)
    if assessor.calibration:
        probabilities = assessor.calibration.of_windows(probabilities)
    likeliest = np.sort(np.argsort(-probabilities.max(axis=0))[:_MOST_CURVES])
    curves = [Series(times, probabilities[:, place], classes[place], "dots") for place in likeliest]
    yield from draw_charts(
        x, Axis("probability", -0.03, 1.03), [Panel("Each window's class", curves, changes)]
    )
    if assessor.gauge and diagnosis.faults:
        for kind, severities in zip(
            assessor.gauge.kinds, assessor.gauge.by_window(found.readings[windows]).T
        ):
            fault = diagnosis.faults[kind]
            dots, band = (
                Series(times, severities, kind="dots"),
                (fault.low, fault.high, "the verdict's interval"),
            )
            panel = Panel(kind.replace("_", " ").capitalize(), [dots], changes, band)
            yield from draw_charts(x, linear_axis("severity", [0, severities, fault.high]), [panel])


def _orders(diagnosis: Diagnosis, judgement: Judgement) -> Iterator[Chart]:
    """The lines that the model saw in each three-phase signal, over those of its healthy motors."""
    found, assessor = judgement.findings, judgement.accepted.assessor
    if not (found and assessor and isinstance(features := assessor.features, DriveFeatures)):
        return
    for part in features.parts:
        lines = features.lines_of(part.signal)
        if not lines:
            continue
        columns, orders = np.array(list(lines)), list(lines.values())
        sizes = np.median(found.values[judgement.deciding][:, columns], axis=0)
        series = [Series(orders, sizes, "this recording", "stems", BLUE)]
        if assessor.healthy:
            usual = assessor.scale.undone(assessor.healthy.mean[None], columns)[0]
            series.append(Series(orders, usual, "usual when healthy", "specks", GRAY))
        marks = [
            (order, name)
            for column, order in lines.items()
            if (name := features.names[column]) in diagnosis.evidence
        ]
        x, y = (
            linear_axis("order of the rotation", [orders], whole=True),
            log_axis(part.units, [sizes[sizes > 0]], 4),
        )
        yield from draw_charts(
            x, y, [Panel(f"Lines of the {part.signal}, without the fundamental", series, marks)]
        )


def _frequencies(judgement: Judgement) -> Iterator[Chart]:
    from scipy.signal import welch

    rate, length = judgement.accepted.sample_rate, judgement.accepted.length
    for part in judgement.accepted.parts if judgement.findings else ():
        first, last = np.rint(judgement.times[judgement.deciding[[0, -1]]] * rate - length / 2).astype(int)
        values = judgement.signals[part.signal][first : min(last + length, first + _LONGEST_EXCERPT)]
        frequencies, power = welch(values, rate, nperseg=min(len(values), 2048), scaling="spectrum", axis=0)
        curves = [
            Series(frequencies, np.sqrt(2 * each), name)
            for name, each in zip(part.channels[:_MOST_CURVES], power.T)
        ]
        y = log_axis(part.units, [curve.y for curve in curves])
        yield from draw_charts(Axis("Hz", 0, rate / 2), y, [Panel(f"Spectrum of the {part.signal}", curves)])
