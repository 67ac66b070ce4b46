"""The charts of the classes that sweep a fault's severity."""

import itertools
from collections.abc import Iterator

import numpy as np

from faultflux.datasets.detectability import CLEAR, Detectability, Signature
from faultflux.report.charts import (
    BLACK,
    BLUE,
    Axis,
    Chart,
    Panel,
    Series,
    draw_charts,
    linear_axis,
    log_axis,
)
from faultflux.report.rendering import number

MOST_SWEEPS = 12
_LINEAR_RANGE = 20  # times the healthy band's top; a linear axis that reaches further would hide the band


def signatures(found: Detectability) -> Iterator[tuple[Chart, str]]:
    """Each sweep's line in the current, and in any signal that shows it sooner, with words for that line."""
    for label, first in itertools.islice(found.sweeps.items(), MOST_SWEEPS):
        for each in found.faults:
            if each.label == label and each.signal in ("current", first.signal) and (line := each.signature):
                quantity = f"{each.signal} ({line.units})" if line.units else each.signal
                place = f"order {number(line.place)}" if found.by_angle else f"{number(line.place)} Hz"
                channel = f", {line.channel}" if line.channel not in ("", each.signal) else ""
                point = f"; {line.operating_point}" if line.operating_point else ""
                yield _signature_chart(label, quantity, line), f"{each.signal} at {place}{channel}{point}"


def _signature_chart(label: str, quantity: str, line: Signature) -> Chart:
    severities, level = np.unique(line.severities, return_inverse=True)
    means = np.bincount(level, line.amplitudes) / np.bincount(level)
    low, high = max(line.healthy - CLEAR * line.deviation, 0), line.healthy + CLEAR * line.deviation
    if max(line.amplitudes) > _LINEAR_RANGE * high:
        y = log_axis(quantity, [line.amplitudes, line.healthy], most=4)
    else:
        y = linear_axis(quantity, [line.amplitudes, low, high])
    series = [
        Series(line.severities, line.amplitudes, "", "specks", BLUE),
        Series(severities, means, "mean", "bold", BLUE),
    ]
    x = linear_axis("severity", [0, severities], margin=0)
    return draw_charts(x, y, [Panel(label, series, band=(low, high, "healthy"))])[0]


def ratios(found: Detectability) -> Iterator[Chart]:
    """How far each sweep stands out in each signal as its severity grows."""
    yardstick = "scatter" if any(each.scatter for each in found.faults) else "noise"
    for label in itertools.islice(found.sweeps, MOST_SWEEPS):
        lines = {each.signal: each.scatter or each.noise for each in found.faults if each.label == label}
        curves = [
            Series(list(line.by_severity), list(line.by_severity.values()), signal)
            for signal, line in lines.items()
            if line.by_severity
        ]
        x = linear_axis("severity", [0, *(curve.x for curve in curves)], margin=0)
        top = log_axis("", [CLEAR, *(curve.y for curve in curves)]).high
        limit = Series([x.low, x.high], [CLEAR, CLEAR], "detectable", "dashed", BLACK)
        y = Axis(f"times the {yardstick}", 0.5, top, log=True)
        yield from draw_charts(x, y, [Panel(label, [*curves, limit])])
