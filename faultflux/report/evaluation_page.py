"""The page of `faultflux evaluate`."""

from collections.abc import Sequence
from typing import Any

from faultflux.report.charts import Axis, Panel, Series, draw_charts, linear_axis
from faultflux.report.rendering import render


def evaluation_page(scores: Sequence[Any]) -> str:
    datasets, models = (list(dict.fromkeys(getattr(one, key) for one in scores)) for key in ("data", "model"))
    noisy = sorted((one for one in scores if one.snr is not None), key=lambda one: one.snr)

    def curve(dataset: str, model: str) -> Series:
        own = [one for one in noisy if (one.data, one.model) == (dataset, model)]
        return Series([one.snr for one in own], [one.accuracy for one in own], model, "bold")

    charts = []
    if len(levels := {one.snr for one in noisy}) > 1:
        panels = [Panel(dataset, [curve(dataset, model) for model in models]) for dataset in datasets]
        charts = draw_charts(
            linear_axis("signal-to-noise ratio (dB)", [[*levels]]),
            Axis("accuracy by window", 0, 1.02),
            panels,
        )
    return render(
        "evaluation.html",
        name=", ".join(models),
        scores=scores,
        datasets=datasets,
        classes=sorted({label for one in scores for label in one.recall}),
        by_noise=charts,
    )
