"""Reading the lines, blocks and materials of FEMM's `.fem` file."""

import cmath
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from faultflux.fem.machines.drawing import Edge, Material
from faultflux.fem.machines.tracing.linework import MOST_CURVES, Block, Curve, Linework, along
from faultflux.units import MU_0

MILLIMETRES = {
    "inches": 25.4,
    "millimeters": 1,
    "centimeters": 10,
    "meters": 1e3,
    "mils": 0.0254,
    "microns": 1e-3,
}
MAGNETIC = 20  # the relative permeability from which a material is steel
CONDUCTIVE = 10  # MS/m
SAME_MAGNET = 0.01  # of the remanence


class _Substance(NamedTuple):
    permeability: float  # relative; the greatest along a B-H table
    coercivity: float  # A/m
    conductivity: float  # MS/m
    fill: float
    b: list[float]
    h: list[float]

    def material(self, in_circuit: bool) -> Material:
        if self.coercivity:
            return Material.MAGNET
        if self.permeability > MAGNETIC:
            return Material.STEEL
        return Material.COPPER if in_circuit or self.conductivity > CONDUCTIVE else Material.AIR

    @property
    def remanence(self) -> float:
        return MU_0 * self.permeability * self.coercivity


def read_femm(path: Path) -> tuple[Linework, float]:
    """In the file's own unit, and how many mm that is."""
    text = path.read_text(encoding="latin-1").lower()  # no name in it is used
    try:
        unit = MILLIMETRES[_entry(text, "lengthunits")]
        nodes = [complex(float(x), float(y)) for x, y, *_ in _table(text, "numpoints")]
        edges = [Edge(nodes[int(a)], nodes[int(b)]) for a, b, *_ in _table(text, "numsegments")]
        for a, b, sweep, *_ in _table(text, "numarcsegments"):
            edges.append(Edge(nodes[int(a)], nodes[int(b)], math.radians(float(sweep) % 360)))
        substances = [_substance(each.partition("<endblock>")[0]) for each in text.split("<beginblock>")[1:]]
        labels = [
            (row, substances[int(row[2]) - 1]) for row in _table(text, "numblocklabels") if int(row[2]) > 0
        ]
        blocks, depth = [_block(*label) for label in labels], float(_entry(text, "depth")) * unit
    except (ValueError, LookupError) as error:
        raise ValueError(f"is not a whole FEMM magnetics file ({error})") from None
    used = {
        kind: [one for (_, one), block in zip(labels, blocks) if block.material == kind] for kind in Material
    }
    keys = {"stack_length": depth} | _steel(used[Material.STEEL]) | _magnet(used[Material.MAGNET])
    return Linework([Curve(along(edge)) for edge in edges], blocks, keys), unit


def _entry(text: str, name: str) -> str:
    if not (found := re.search(rf"[\[<]{name}[\]>][ \t]*=[ \t]*(\S+)", text)):
        raise ValueError(f"it has no {name}")
    return found[1]


def _table(text: str, name: str) -> list[list[str]]:
    if (count := int(_entry(text, name))) > MOST_CURVES:
        raise ValueError(f"{name} is past the limit of {MOST_CURVES:,}")
    rows = re.split(rf"[\[<]{name}[\]>]", text, maxsplit=1)[1].splitlines()[1 : 1 + count]
    if len(rows) < count:
        raise ValueError(f"it ends within {name}")
    return [row.split() for row in rows]


def _substance(text: str) -> _Substance:
    b, h = np.array(_table(text, "bhpoints"), float).reshape(-1, 2).T
    linear, coercivity, conductivity, fill = (
        float(_entry(text, key)) if f"<{key}>" in text else default
        for key, default in (("mu_x", 1.0), ("h_c", 0.0), ("sigma", 0.0), ("lamfill", 1.0))
    )
    secants = b[h > 0] / h[h > 0] / MU_0
    permeability = (secants[-1] if coercivity else secants.max()) if len(secants) else linear
    return _Substance(
        float(permeability), coercivity, conductivity, fill, b[h >= 0].tolist(), h[h >= 0].tolist()
    )


def _block(row: list[str], substance: _Substance) -> Block:
    """A direction that is given as a formula is left to the magnet's shape."""
    has_formula = len(row) > 9 and bool(row[9].strip('"'))
    direction = 0j if has_formula else cmath.exp(1j * math.radians(float(row[5])))
    return Block(complex(float(row[0]), float(row[1])), substance.material(int(row[4]) > 0), direction)


def _steel(used: list[_Substance]) -> dict[str, Any]:
    """The steel that most blocks have stands for all."""
    if not used:
        return {}
    steel = used[Counter(map(used.index, used)).most_common(1)[0][0]]
    table = (
        {"b": steel.b, "h": steel.h} if steel.b else {"b": [0, 10], "h": [0, 10 / MU_0 / steel.permeability]}
    )
    return {"steel": table, "stacking_factor": steel.fill}


def _magnet(used: list[_Substance]) -> dict[str, Any]:
    if not used:
        return {}
    weakest, strongest = (pick(used, key=lambda each: each.remanence) for pick in (min, max))
    if weakest.remanence < (1 - SAME_MAGNET) * strongest.remanence:
        raise ValueError(
            f"has magnets of {weakest.remanence:.3g} and {strongest.remanence:.3g} T; give all one material, "
            "and weaken any by a fault"
        )
    return {"magnet": {"remanence": strongest.remanence, "permeability": strongest.permeability}}
