"""The page of `faultflux datasheet`."""

from typing import Any

import numpy as np

from faultflux.report.charts import Chart, Panel, Series, draw_charts, linear_axis
from faultflux.report.rendering import render


def datasheet_page(sheet: dict[str, Any]) -> str:
    emf, inductance, cogging, ripple, mtpa, envelope = (
        sheet["details"][key] for key in ("back_emf", "inductance", "cogging", "ripple", "mtpa", "envelope")
    )
    harmonics = Series(emf["orders"], np.multiply(emf["shares"], 100), kind="stems")
    axes = [
        Series(inductance["current"], np.multiply(inductance[key], 1e3), name, "bold")
        for key, name in (("ld", "d"), ("lq", "q"))
    ]
    rated = Series([sheet["rating"]["speed"]], [sheet["rating"]["torque"]], "rating", "dots")
    return render(
        "datasheet.html",
        name=sheet["name"],
        sheet=sheet,
        flux=[
            _chart(
                "Back-EMF at 1000 rpm",
                "electrical degrees",
                "V between lines",
                _curve(emf, "angle", "voltage"),
            ),
            _chart("Its harmonics", "order", "% of the fundamental", harmonics),
            _chart("Inductances", "A rms in that axis", "mH", *axes),
        ],
        ripple=[
            _chart("Cogging", "degrees", "N·m", _curve(cogging, "angle", "torque")),
            _chart("Torque at the rated current", "degrees", "N·m", _curve(ripple, "angle", "torque")),
        ],
        limits=[
            _chart("Most torque for each ampere", "A rms", "N·m", _curve(mtpa, "current", "torque")),
            _chart("Its currents", "i_d (A peak)", "i_q (A peak)", _curve(mtpa, "id", "iq")),
            _chart("Most torque at each speed", "rpm", "N·m", _curve(envelope, "speed", "torque"), rated),
        ],
    )


def _curve(table: dict[str, Any], x: str, y: str) -> Series:
    return Series(table[x], table[y], kind="bold")


def _chart(title: str, across: str, up: str, *series: Series) -> Chart:
    """Both axes take in 0."""
    x = linear_axis(across, [[0], *(each.x for each in series)])
    y = linear_axis(up, [[0], *(each.y for each in series)])
    return draw_charts(x, y, [Panel(title, series)])[0]
