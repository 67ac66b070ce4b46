"""The one line, at one operating point, by which a sweep is shown in its signal's own unit."""

from collections.abc import Sequence

import numpy as np

from faultflux.datasets.detectability.results import Signature, Visibility
from faultflux.datasets.detectability.separation import ClassStatistics
from faultflux.datasets.detectability.spectral_lines import LineTable


def sweep_signature(
    table: LineTable,
    found: Visibility,
    magnitude: np.ndarray,
    names: Sequence[tuple[str, float]],
    healthy: ClassStatistics,
) -> Signature:
    """`magnitude` is (rows, lines), and `names` holds each line's channel and place."""
    rows = (table.label == found.label) & np.isfinite(table.severity)
    spread = healthy.scatter if found.scatter else np.sqrt(healthy.noise)
    weights = np.broadcast_to(healthy.rows + 1e-30, spread.shape)
    mean, deviation = (np.average(each, axis=0, weights=weights) for each in (healthy.mean, spread))
    points = np.intersect1d(table.point[rows], healthy.point)

    def clearness(point: int) -> np.ndarray:
        """On a compressed scale, so that a line that holds in every run beats one that is huge in a few."""
        shifts = (magnitude[rows & (table.point == point)] - mean[point]) / deviation[point]
        return abs(np.arcsinh(shifts).mean(axis=0))

    place, line = divmod(int(np.argmax([clearness(point) for point in points])), len(names))
    shown = rows & (table.point == (point := points[place]))
    return Signature(
        *names[line],
        operating_point=table.point_names[point],
        units=table.units[found.signal],
        severities=tuple(table.severity[shown].tolist()),
        amplitudes=tuple(magnitude[shown, line].tolist()),
        healthy=float(mean[point, line]),
        deviation=float(deviation[point, line]),
    )
