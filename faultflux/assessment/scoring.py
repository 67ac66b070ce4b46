"""How well a model's main assessor does on the test runs: calibration, severity, and false unknowns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from faultflux.assessment.assessor import Assessor
from faultflux.assessment.calibration import reliability
from faultflux.assessment.feature_table import severities
from faultflux.assessment.sampling import MOST_WINDOWS, thin_evenly
from faultflux.datasets.windows import Windows


def score_assessors(tests: Sequence[tuple[Assessor, Windows, np.ndarray]]) -> dict[str, Any]:
    """From each fold's assessor, its test windows, and the model's (windows, classes) for those."""
    labels, truths, assessments, of_windows = [], [], [], []
    for assessor, windows, probabilities in tests:
        assert assessor.calibration
        of_windows.append(assessor.calibration.of_windows(probabilities))
        stated = severities(windows)
        order = np.argsort(windows.run, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(windows.run[order])) + 1):
            signals = windows.windowing.by_signal(thin_evenly(windows[own], MOST_WINDOWS).read())
            assessments.append(assessor.assess(signals, probabilities[own]))
            labels.append(windows.labels[own[0]])
            truths.append(stated[own[0]])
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
        "unknown_share": float(np.mean([assessment.reason is not None for assessment in assessments])),
    }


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
