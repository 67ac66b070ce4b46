"""The keys of a machine's table that name drawings, and what tracing them needs to know."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from faultflux.config import Number, Record, lower_keys, one_of
from faultflux.fem.machines.parameters import Poles, Slots

# For each of those keys, its table and its name in a machine's file.
PLACES = {
    "drawing": ("", "drawing"),
    "drawing_unit": ("", "drawing_unit"),
    "stator_drawing": ("stator", "drawing"),
    "rotor_drawing": ("rotor", "drawing"),
    "points": ("magnet", "points"),
    "magnetisation": ("magnet", "magnetisation"),
}


class DrawingKeys(Record):
    drawing: str | Path | None = Field(default=None, description="a DXF or FEMM file of the cross-section")
    drawing_unit: Annotated[Literal["mm", "cm", "m", "inch"], one_of("mm", "cm", "m", "inch")] | None = None
    stator_drawing: str | Path | None = None
    rotor_drawing: str | Path | None = None
    points: tuple[tuple[Number, Number], ...] = Field(
        default=(), max_length=512, description="[x, y] in each magnet of a pole, as the drawing has them"
    )
    magnetisation: Annotated[Literal["radial", "parallel"], one_of("radial", "parallel")] | None = None
    slots: Slots
    poles: Poles

    def files(self, folder: Path) -> tuple[Path, Path]:
        """The stator's and the rotor's."""
        stator, rotor = self.stator_drawing or self.drawing, self.rotor_drawing or self.drawing
        if not (stator and rotor):
            raise ValueError(
                f"{'rotor' if stator else 'stator'}.drawing: is required, since the other part has one"
            )
        return folder / stator, folder / rotor


def take_drawing_keys(machine: Mapping[str, Any]) -> tuple[dict[str, Any], DrawingKeys | None]:
    """The table without them, and those keys. A table that names no drawing stays as it is."""
    table = lower_keys(machine)
    parts = {name: table.get(name, {}) for name in ("stator", "rotor", "magnet")}
    if not all(isinstance(part, Mapping) for part in parts.values()):
        return dict(machine), None
    parts = {name: lower_keys(part) for name, part in parts.items()}
    tables = {"": table, **parts}
    if all(tables[name].get("drawing") is None for name in ("", "stator", "rotor")):
        return dict(machine), None
    keys = {own: tables[name].pop(key) for own, (name, key) in PLACES.items() if key in tables[name]}
    keys |= {
        key: parts[name][key] for name, key in (("stator", "slots"), ("rotor", "poles")) if key in parts[name]
    }
    return table | parts, DrawingKeys.model_validate(keys)
