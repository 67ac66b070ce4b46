"""Reading a machine, and refusing one that cannot be wound or drawn."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from faultflux.argument_types import checked_arguments
from faultflux.config import blaming, find_toml, read_toml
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
    source: object = "machine"
    if isinstance(machine, str | Path):
        source = path = find_toml(machine, "machines", relative_to)
        table = read_toml(path)
        machine = table if "name" in map(str.lower, table) else {"name": path.stem} | table
    with blaming(source):
        checked = machine if isinstance(machine, Machine) else Machine.model_validate(machine)
        lay_out(checked)
        draw(checked)
        axial_slices(checked)
    return checked


def machine_files(machine: MachineLike, relative_to: Path = Path()) -> list[Path]:
    """The file that `load_machine` reads with these arguments, if it reads one."""
    return [find_toml(machine, "machines", relative_to)] if isinstance(machine, str | Path) else []
