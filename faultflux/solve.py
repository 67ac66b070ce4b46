"""Static field solutions: flux linkage, torque and rotor force at given angles and currents."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from faultflux.argument_types import checked_arguments
from faultflux.config import blaming
from faultflux.errors import InputError
from faultflux.faults import FaultLike
from faultflux.fem.backends import field_model
from faultflux.fem.femm.problem_file import FemmCircuit, femm_problem
from faultflux.fem.field.model import FORCE, TORQUE, FieldModel, FieldSolution, Numerics
from faultflux.fem.machines.loading import MachineLike, machine_files
from faultflux.fem.machines.winding import lay_out
from faultflux.files import refuse_existing, refuse_input, written_whole
from faultflux.simulation.static_field import StaticCase, field_picture

__all__ = ["Solved", "field_picture", "solve"]

SMOOTH_STEP = 0.1  # electrical rad, up to which the last two solutions predict the next


class Solved(NamedTuple):
    """What `solve` returns. Each array has a row for each point; flux linkages leave out the end windings."""

    flux_linkage: np.ndarray
    """(points, 3) Wb, of the phases."""
    torque: np.ndarray
    """(points,) N·m, anticlockwise about the axis of rotation."""
    force: np.ndarray
    """(points, 2) N, on the rotor in the stator's x and y."""
    group_flux_linkage: np.ndarray
    """(points, 3, coil groups of a phase) Wb."""


@checked_arguments
def solve(
    machine: MachineLike,
    points: ArrayLike | str | Path,
    faults: Sequence[FaultLike] = (),
    backend: str = "skfem",
    mesh_size: float = 1.0,
    short_current: float = 0.0,
    plot: str | Path | None = None,
    save: str | Path | None = None,
    force: bool = False,
    timeout: float = 120.0,
) -> Solved:
    """Solve a machine's nonlinear magnetostatic field by finite elements, at given angles and currents.

    Parameters
    ----------
    machine
        A built-in name, a TOML file, or the same table as a dict.
    points
        Rows of (angle, ia, ib, ic), or a CSV file with those columns. The angle is in mechanical degrees.
        The currents are the phase windings' in A, shared equally by parallel branches.
    faults
        Each as a dict, or as text such as ``"demagnetization=0.25, poles=[1,2]"``.
    backend
        "skfem", or "femm" for an installed FEMM.
    mesh_size
        Scales every element: 0.5 halves them.
    short_current
        A, through the contact of each short.
    plot
        A PNG, SVG or PDF file in which to draw the last point's field.
    save
        A FEMM file to write for the last point.
    force
        Replace those files if they exist. The machine's and the points' own files are never replaced.
    timeout
        s that FEMM may take for one solve.

    Returns
    -------
    Solved
        Flux linkages, torque and the force on the rotor. Torque is Maxwell's stress in the gap,
        and force is by virtual work.
    """
    case = StaticCase(machine, points, faults, short_current)
    with blaming("solve"):
        numerics = Numerics.model_validate({"backend": backend, "mesh_size": mesh_size, "timeout": timeout})
    inputs = machine_files(machine) + ([Path(points)] if isinstance(points, str | Path) else [])
    _check_outputs([Path(path) for path in (plot, save) if path], inputs, force)
    layout = lay_out(case.machine)
    with threadpool_limits(1):
        if plot:
            _plot(Path(plot), case, mesh_size)
        if save:
            _save(Path(save), case, mesh_size)
        with blaming(case.machine.name):
            walk = _walk(field_model(case.machine, numerics), case)
            table = np.array([np.append(layout.conductors @ s.side_flux, s.forces) for s in walk])
    coil_flux, torque, pull = table[:, : layout.coils], table[:, TORQUE], table[:, FORCE]
    shaft_torque = torque + (case.eccentricity.lever(case.machine, case.angles) * pull).sum(axis=1)
    groups = (coil_flux @ layout.in_group.T).reshape(len(table), 3, -1)
    return Solved(coil_flux @ layout.phase_share, shaft_torque, pull, groups)


def _check_outputs(outputs: list[Path], inputs: list[Path], force: bool) -> None:
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise InputError(f"{outputs[0]}: is named for both plot and save; give each its own file")
    for path in outputs:
        refuse_input(path, inputs)
        refuse_existing(path, force)


def _walk(model: FieldModel, case: StaticCase) -> Iterator[FieldSolution]:
    """Solve each point from the one before, or from the last two where the path runs on smoothly."""
    scale = [math.radians(case.machine.pole_pairs), *[1 / case.machine.rated_phase_current] * 3]
    steps = np.diff(case.rows * scale, axis=0, prepend=np.nan)
    bend = np.linalg.norm(np.diff(steps, axis=0, prepend=np.nan), axis=1)
    smooth = (bend < 0.3 * np.linalg.norm(steps, axis=1)) & (abs(steps[:, 0]) < SMOOTH_STEP)
    last: Any = None
    before = None
    for index in range(len(case.rows)):
        start = 2 * last - before if smooth[index] and before is not None else last
        try:
            solution = model.solve(case.point(index), start)
        except ArithmeticError as error:
            raise InputError(f"point {index + 1}: {error}") from None
        last, before = solution.potential, last
        yield solution


def _plot(path: Path, case: StaticCase, mesh_size: float) -> None:
    from faultflux.report.field import draw_field

    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a picture's name ends in .png, .svg or .pdf")
    with written_whole(path) as draft:
        draw_field(draft, case.picture(mesh_size), case.machine.name)


def _save(path: Path, case: StaticCase, mesh_size: float) -> None:
    """Each branch is a circuit, and so is each shorted coil, which has a current of its own."""
    layout, currents = lay_out(case.machine), case.coil_currents(-1)
    parallel, per_phase = layout.branches // 3, layout.coils // 3
    circuits: dict[str, list[int]] = {}
    for coil, is_shorted in enumerate(case.shorted):
        name = "ABC"[coil // per_phase] + (str(layout.branch[coil] % parallel + 1) if parallel > 1 else "")
        name += f" shorted coil {coil % per_phase + 1}" if is_shorted else ""
        circuits.setdefault(name, []).append(coil)
    windings = [
        FemmCircuit(name, currents[coils[0]], layout.conductors[coils].sum(axis=0))
        for name, coils in circuits.items()
    ]
    with written_whole(path) as draft:
        draft.write_text(femm_problem(case.machine, case.point(-1), windings, mesh_size))
