"""Steels and magnets by the names of their grades."""

import math
import re
import tomllib
from pathlib import Path
from typing import Any

from faultflux.errors import suggest
from faultflux.units import MU_0

MGOE = 1e5 / (4 * math.pi)  # J/m³
BELOW_NAME = 1.5  # MGOe, by which a typical energy product is below a grade's number
FERRITES = {"y25": 0.38, "y30": 0.385, "y33": 0.42, "y35": 0.41}  # T at 20 °C


def steel_of(grade: object) -> dict[str, Any]:
    """The keys of `[steel]` that this grade stands for."""
    table = tomllib.loads(Path(__file__).with_name("steels.toml").read_text(encoding="utf-8"))
    for name, h in table["h"].items():
        if _spelling(name) == _spelling(grade):
            return {"h": h, "b": table["b"][: len(h)]}
    raise ValueError(f"grade: unknown steel '{grade}'; {suggest(str(grade), table['h'])}")


def magnet_of(grade: object, temperature: float) -> dict[str, float]:
    """The keys of `[magnet]` that this grade stands for, at a temperature in °C.

    A rare-earth grade's number is its energy product, which is B_r² / (4·μ₀·μ_r) on a straight recoil line.
    """
    name = _spelling(grade)
    if name in FERRITES:
        remanence, permeability, coefficient = FERRITES[name], 1.1, -0.002
    elif found := re.fullmatch(r"n(2[5-9]|[34]\d|5[0-6])(m|[sue]?h|ah)?|smco(1[6-9]|2\d|3[0-5])h?", name):
        permeability, coefficient = (1.05, -0.0012) if found[1] else (1.06, -0.00035)
        remanence = math.sqrt(4 * MU_0 * permeability * (int(found[1] or found[3]) - BELOW_NAME) * MGOE)
    else:
        raise ValueError(f"grade: unknown magnet '{grade}'; write one like N42SH, SmCo28 or Y30")
    share = 1 + coefficient * (temperature - 20)
    return {
        "remanence": round(remanence * share, 4),
        "permeability": permeability,
        "temperature_coefficient": round(coefficient / share, 6),
    }


def _spelling(grade: object) -> str:
    return re.sub(r"[\s_-]", "", str(grade).lower())
