"""A machine's data sheet, from its field."""

from pathlib import Path
from typing import Any

import tomli_w
from threadpoolctl import threadpool_limits

from faultflux.argument_types import checked_arguments
from faultflux.characteristics import curves
from faultflux.characteristics.sheet import sheet_of
from faultflux.characteristics.visibility import visibility
from faultflux.config import blaming, rounded
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.loading import MachineLike, load_machine, machine_files
from faultflux.files import refuse_existing, refuse_input, written_new
from faultflux.simulation.commissioning import references_of

__all__ = ["datasheet", "describe"]


@checked_arguments
def datasheet(machine: MachineLike, report: str | Path | None = None, force: bool = False) -> dict[str, Any]:
    """Solve for what an engineer checks first: back-EMF, inductances, ripple, limits and visible faults.

    Parameters
    ----------
    machine
        A built-in name, a TOML file, or the same table as a dict.
    report
        An HTML file in which to plot it.
    force
        Replace that file if it exists.

    Returns
    -------
    dict
        The keys that `fit` reads, and under "details" a table for each curve.
    """
    loaded = load_machine(machine)
    if report:
        refuse_input(Path(report), machine_files(machine))
        refuse_existing(Path(report), force)
    with threadpool_limits(1), blaming(loaded.name):
        sheet, references = sheet_of(loaded), references_of(loaded, Numerics(refine=False), "mtpa")
        rated = curves.at_rated_current(loaded, references)
        details = {
            "faults": visibility(loaded, sheet, rated),
            "back_emf": curves.back_emf(loaded, sheet.back_emf),
            "inductance": curves.saturation(loaded),
            "cogging": curves.cogging(loaded),
            "ripple": curves.torque_ripple(loaded, rated),
            "mtpa": curves.mtpa(loaded, references),
            "envelope": curves.envelope(loaded, references),
        }
    table = sheet.model_dump() | {"details": details}
    if report:
        from faultflux.report.datasheet_page import datasheet_page

        with written_new(Path(report), force) as draft:
            draft.write_text(datasheet_page(table), encoding="utf-8")
    return table


def describe(table: dict[str, Any]) -> str:
    """A data sheet as the TOML file that `fit` reads, with the gist of its details as comments."""
    details = table["details"]
    emf, ripple, limits = details["back_emf"], details["ripple"], details["envelope"]
    harmonics = ", ".join(
        f"{100 * share:.2f} % at {order}" for order, share in zip(emf["orders"], emf["shares"])
    )
    lines = [
        f"Back-EMF: distortion {100 * emf['distortion']:.2f} %",
        f"  {harmonics}",
        f"Cogging: {details['cogging']['peak_to_peak']:.3g} N·m peak to peak, "
        f"{details['cogging']['order']} times a turn",
        f"At the rated current: {ripple['mean']:.4g} N·m, with {ripple['peak_to_peak']:.3g} N·m peak to peak",
        "",
        *_columns({"A rms": "current", "L_d, H": "ld", "L_q, H": "lq"}, details["inductance"], 1),
        *_columns({"N·m": "torque", "A rms": "current", "i_d, A": "id", "i_q, A": "iq"}, details["mtpa"], 2),
        *_columns({"rpm": "speed", "most N·m": "torque"}, limits, 4),
        "In the line currents, as a share of the rated one:",
        *(_visible(kind, found) for kind, found in details["faults"].items()),
        "  a short or a bad joint shows on any winding, as a negative sequence",
    ]
    sheet = tomli_w.dumps(rounded({key: value for key, value in table.items() if key != "details"}))
    units = "# Of the equivalent star: ohm, H, and V rms between lines at 1000 rpm."
    return "\n".join([units, sheet, *(f"# {line}".rstrip() for line in lines)])


def _columns(keys: dict[str, str], curve: dict[str, Any], step: int) -> list[str]:
    rows = zip(*(curve[key][::step] for key in keys.values()))
    heading = "".join(f"{title:>12}" for title in keys)
    return [heading, *("".join(f"{value:z12.4g}" for value in row) for row in rows), ""]


def _visible(kind: str, found: dict[str, Any]) -> str:
    text = f"  {kind} of {100 * found['severity']:g} % shows {found['shows']}: {100 * found['size']:.2g} %"
    text += f", at the orders {found['orders']}" * bool(found["orders"])
    return text + f"; {100 * found['between_branches']:.2g} % between branches" * bool(
        found["between_branches"]
    )
