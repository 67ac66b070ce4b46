"""How well a model's main assessor does on the test runs: calibration, severity, and false unknowns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from faultflux.assessment.assessor import Assessment, Assessor
from faultflux.assessment.calibration import reliability
from faultflux.assessment.feature_table import severities
from faultflux.assessment.sampling import MOST_WINDOWS, split_by_run
from faultflux.datasets.ground_truth import true_severity
from faultflux.datasets.windows import Windows

_ENOUGH_WINDOWS, _FEWEST_OF_RUN = 3000, 12  # that are assessed, spread evenly over each run


def score_assessors(tests: Sequence[tuple[Assessor, Windows, np.ndarray]]) -> dict[str, Any]:
    """From each fold's assessor, its test windows, and the model's (windows, classes) for those."""
    labels, truths, runs, assessments, of_windows = [], [], [], [], []
    for assessor, windows, probabilities in tests:
        assert assessor.calibration
        of_windows.append(assessor.calibration.of_windows(probabilities))
        stated = severities(windows)
        order = np.argsort(windows.run, kind="stable")
        by_run = split_by_run(order, windows.run[order])
        most = np.clip(_ENOUGH_WINDOWS // len(by_run), _FEWEST_OF_RUN, MOST_WINDOWS)
        spread = [own[np.unique(np.linspace(0, len(own) - 1, most).astype(int))] for own in by_run]
        step = max(1, MOST_WINDOWS // max(map(len, spread)))
        for batch in (spread[first : first + step] for first in range(0, len(spread), step)):
            rows = np.concatenate(batch)
            found = assessor.examine(windows.windowing.by_signal(windows[rows].read()), probabilities[rows])
            assessments += [assessor.assess(found[windows.run[rows] == windows.run[own[0]]]) for own in batch]
        firsts = [own[0] for own in by_run]
        runs += [windows.runs[run] for run in windows.run[firsts]]
        labels += windows.labels[firsts].tolist()
        truths += stated[firsts].tolist()
    pooled = np.array([assessment.probabilities for assessment in assessments])
    estimates = np.array([assessment.severities for assessment in assessments])
    swept = any(assessor.severity.members for assessor, _, _ in tests)
    return {
        "calibration": {
            "by_window": reliability(
                np.concatenate(of_windows), np.concatenate([w.labels for _, w, _ in tests])
            ),
            "by_run": reliability(pooled, np.array(labels)),
        },
        "severity": _severity(tests[0][1].classes, np.array(labels), np.array(truths), estimates, pooled)
        if swept
        else None,
        "faults": _faults(runs, assessments),
        "unknown_share": float(np.mean([assessment.reason is not None for assessment in assessments])),
    }


def _faults(
    runs: Sequence[Mapping[str, Any]], assessments: Sequence[Assessment]
) -> dict[str, dict[str, float]]:
    """For each kind, the mean absolute error by run, and the share of runs whose interval holds the truth."""
    found = {}
    for kind in sorted({kind for each in assessments for kind in each.faults}):
        pairs = [
            (each.faults[kind], true_severity(run, kind))
            for each, run in zip(assessments, runs)
            if kind in each.faults
        ]
        found[kind] = {
            "error": float(np.mean([abs(read.severity - true) for read, true in pairs])),
            "coverage": float(np.mean([read.low <= true <= read.high for read, true in pairs])),
        }
    return found


def _severity(
    classes: Sequence[str], labels: np.ndarray, truths: np.ndarray, estimates: np.ndarray, pooled: np.ndarray
) -> dict[str, Any] | None:
    """Mean absolute errors by run. As in `diagnose`, the estimate is that for the class that was found."""
    found = estimates[np.arange(len(labels)), pooled.argmax(axis=1)]
    known = np.isfinite(truths) & np.isfinite(found)
    if not known.any():
        return None
    by_class = []
    for label in np.unique(labels[known]):
        true, estimated = (values[known & (labels == label)] for values in (truths, found))
        by_class.append(
            {
                "label": classes[label],
                "error": float(abs(estimated - true).mean()),
                "error_of_median": float(abs(np.median(true) - true).mean()),
                "true": true.tolist(),
                "estimated": estimated.tolist(),
            }
        )
    return {"error": float(abs(found - truths)[known].mean()), "by_class": by_class}
