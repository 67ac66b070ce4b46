"""A plausible machine for a motor of which only the data sheet is known."""

import math
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomli_w
from threadpoolctl import threadpool_limits

from faultflux.argument_types import checked_arguments
from faultflux.characteristics.fitting import Tried, fit_sketch
from faultflux.characteristics.sheet import Sheet, refuse_implausible
from faultflux.characteristics.sketch import REMANENCE
from faultflux.characteristics.slot_counts import likely_slots
from faultflux.characteristics.visibility import FAULTS, new_orders
from faultflux.config import blaming, read_toml, rounded
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import is_balanced
from faultflux.files import refuse_existing, refuse_input, written_new

__all__ = ["Fitted", "fit"]

_MAGNETS = {
    "surface": "on the rotor's surface",
    "inset": "set into the rotor's surface",
    "flat": "flat and buried",
    "v": "buried in a V",
}


class Fitted(NamedTuple):
    """What `fit` returns."""

    machine: dict[str, Any]
    """The table of a machine's file, which any function that takes a machine accepts."""
    errors: dict[str, float]
    """Its `back_emf`, `ld` and `lq` over the sheet's, less 1."""
    notes: list[str]
    """What was assumed, and which slot counts are likely if none was given."""


@checked_arguments
def fit(
    sheet: str | Path | Mapping[str, Any], output: str | Path | None = None, force: bool = False
) -> Fitted:
    """Find a machine of usual proportions that has a data sheet's back-EMF, inductances and resistance.

    Parameters
    ----------
    sheet
        A TOML file, or the same table as a dict. What `datasheet` gives is one.
    output
        A TOML file to write the machine to, with the notes at its top.
    force
        Replace that file if it exists.

    Raises
    ------
    InputError
        If the sheet's values contradict each other, or no usual motor has them.
    """
    files = [Path(sheet)] if isinstance(sheet, str | Path) else []
    if output:
        refuse_input(Path(output), files)
        refuse_existing(Path(output), force)
    table = read_toml(files[0]) if files else sheet
    with blaming(files[0] if files else "sheet"), threadpool_limits(1):
        checked = Sheet.model_validate(table)
        refuse_implausible(checked)
        if checked.slots and not is_balanced(checked.slots, checked.poles):
            raise ValueError(f"slots: {checked.slots} give no balanced winding with {checked.poles} poles")
        best = fit_sketch(checked, checked.slots or likely_slots(checked)[0])
    errors = dict(zip(("back_emf", "ld", "lq"), np.expm1(best.errors).tolist()))
    machine = rounded(({"name": checked.name} if checked.name else {}) | best.sketch.table())
    fitted = Fitted(machine, errors, _assumptions(best, errors) + _on_slots(best))
    if output:
        comments = [
            textwrap.fill(note, 108, initial_indent="# ", subsequent_indent="#   ") for note in fitted.notes
        ]
        with written_new(Path(output), force) as draft:
            draft.write_text("\n".join([*comments, "", tomli_w.dumps(machine)]), encoding="utf-8")
    return fitted


def _assumptions(best: Tried, errors: dict[str, float]) -> list[str]:
    sketch = best.sketch
    coils = "tooth coils" if sketch.coil_pitch == 1 else f"coils that span {sketch.coil_pitch} slots"
    return [
        "Against the sheet: "
        + ", ".join(f"{key} {100 * error:+z.1f} %" for key, error in errors.items())
        + ".",
        f"Assumed: magnets of {REMANENCE} T, {_MAGNETS[sketch.shape]}, which gives the sheet's lq / ld.",
        f"Assumed: a star of {coils}, in two layers and all in series, without skew.",
        f"Assumed: a bore of {2 * sketch.bore:.0f} mm, a stack of {sketch.length:.0f} mm and an air gap of "
        f"{sketch.gap * sketch.bore:.2f} mm, with {sketch.loading / 1e3:.0f} A for each mm round the bore.",
        f"Assumed: {100 * sketch.end_share:.0f} % of ld lies in the end windings.",
    ]


def _on_slots(best: Tried) -> list[str]:
    sheet = best.sketch.sheet
    if sheet.slots:
        return []
    notes = [
        f"Assumed: {best.sketch.slots} slots. The count decides which faults show, and at which orders. "
        "To tell, count the teeth, or the detents in one turn of the shaft with the leads open."
    ]
    for slots in likely_slots(sheet):
        machine = Machine.model_validate(best.sketch._replace(slots=slots).table())
        shows = [f"{kind.replace('_', ' ')} {new_orders(machine, kind) or 'none'}" for kind in FAULTS]
        notes.append(
            f"{slots} slots: {math.lcm(slots, sheet.poles)} detents; new orders: {', '.join(shows)}."
        )
    return notes
