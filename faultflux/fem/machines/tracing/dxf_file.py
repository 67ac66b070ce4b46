"""Reading the lines of a DXF file."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import ezdxf.recover
import numpy as np
from ezdxf.lldxf.const import DXFError

from faultflux.fem.machines.tracing.linework import ARC_STEP, MOST_CURVES, Curve, Linework

MILLIMETRES = {1: 25.4, 4: 1.0, 5: 10.0, 6: 1000.0}  # in a unit, by its code in the header
DEEPEST = 16  # blocks within blocks
SMOOTHNESS = 1e-4  # how far a spline's chords may lie from it, over its size


def read_dxf(path: Path) -> tuple[Linework, float | None]:
    """In the file's own unit, and how many mm it says that is. Text and guide lines are left out."""
    try:
        document, _ = ezdxf.recover.readfile(path)
        hidden = {layer.dxf.name.lower() for layer in document.layers if layer.is_off() or layer.is_frozen()}
        dashed = {layer.dxf.name.lower() for layer in document.layers if _is_guide(layer.dxf.linetype)}
        curves = []
        for count, (entity, layer) in enumerate(_simple(document.modelspace(), "0", 0)):
            if count > MOST_CURVES:
                raise ValueError(f"has more than the limit of {MOST_CURVES:,} lines and arcs")
            style = entity.dxf.get("linetype", "bylayer").lower()
            is_guide = layer.lower() in dashed if style == "bylayer" else _is_guide(style)
            if not is_guide and layer.lower() not in hidden and len(vertices := _vertices(entity)) > 1:
                curves.append(
                    Curve(np.array([complex(x, y) for x, y, _ in vertices]), "magnet" in layer.lower())
                )
    except DXFError as error:
        raise ValueError(f"is not a DXF file that can be read ({error}); save it as ASCII DXF") from None
    return Linework(curves), MILLIMETRES.get(document.header.get("$INSUNITS", 0))


def _is_guide(linetype: str) -> bool:
    """Whether it is that of centre lines and pitch circles."""
    return any(name in linetype.lower() for name in ("center", "dash", "phantom", "hidden"))


def _simple(entities: Iterable[Any], outer_layer: str, depth: int) -> Iterator[tuple[Any, str]]:
    """Each with its layer, and with blocks and polylines taken apart. Layer 0 in a block is the block's."""
    if depth > DEEPEST:
        raise ValueError("its blocks are nested too deeply")
    for entity in entities:
        layer = outer_layer if entity.dxf.get("layer", "0") == "0" else entity.dxf.layer
        yield entity, layer
        if entity.dxftype() in ("INSERT", "LWPOLYLINE", "POLYLINE"):
            yield from _simple(entity.virtual_entities(), layer, depth + 1)


def _vertices(entity: Any) -> list[Any]:
    match entity.dxftype():
        case "LINE":
            return [entity.dxf.start, entity.dxf.end]
        case "ARC" | "CIRCLE":
            return list(entity.flattening(abs(entity.dxf.radius) * ARC_STEP**2 / 8))
        case "ELLIPSE":
            return list(entity.flattening(SMOOTHNESS * entity.dxf.major_axis.magnitude))
        case "SPLINE":
            size = np.ptp(np.array(entity.construction_tool().control_points), axis=0).max()
            return list(entity.flattening(SMOOTHNESS * size)) if size else []
    return []
