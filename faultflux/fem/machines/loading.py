"""Reading a machine, and refusing one that cannot be wound or drawn."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from faultflux.argument_types import checked_arguments
from faultflux.config import blaming, find_toml, read_toml
from faultflux.fem.machines.drawing_keys import take_drawing_keys
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.slices import axial_slices
from faultflux.fem.machines.winding import lay_out

MachineLike = str | Path | Mapping[str, Any] | Machine


@checked_arguments
def load_machine(machine: MachineLike, relative_to: Path = Path()) -> Machine:
    """Read and check a machine.

    Parameters
    ----------
    machine
        A built-in name, a TOML file, or the same table as a dict. Lengths are in mm.
    relative_to
        The folder from which a file's name is taken.

    Returns
    -------
    Machine
        The frozen parameters, with every default filled in.

    Raises
    ------
    InputError
        If a key is wrong, the winding is unbalanced or the parts do not fit. The message names the key.
    """
    source, table, folder = _table_of(machine, relative_to)
    with blaming(source):
        if not isinstance(table, Machine):
            table, drawings = take_drawing_keys(table)
            if drawings:
                from faultflux.fem.machines.tracing.trace import (
                    traced,
                )  # late, since few machines need shapely

                table = traced(table, drawings, folder)
        checked = Machine.model_validate(table)
        lay_out(checked)
        draw(checked)
        axial_slices(checked)
    return checked


def machine_files(machine: MachineLike, relative_to: Path = Path()) -> list[Path]:
    """The files that `load_machine` reads with these arguments: the machine's own, and its drawings."""
    source, table, folder = _table_of(machine, relative_to)
    with blaming(source):
        drawings = None if isinstance(table, Machine) else take_drawing_keys(table)[1]
        return [source] * isinstance(source, Path) + list(drawings.files(folder) if drawings else ())


def _table_of(machine: MachineLike, relative_to: Path) -> tuple[Any, Mapping[str, Any] | Machine, Path]:
    """What to blame for it, the table, and the folder from which its drawings are named."""
    if not isinstance(machine, str | Path):
        return "machine", machine, relative_to
    table = read_toml(path := find_toml(machine, "machines", relative_to))
    return path, table if "name" in map(str.lower, table) else {"name": path.stem} | table, path.parent
