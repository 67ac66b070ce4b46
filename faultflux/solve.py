"""Static field solutions: flux linkage, torque and rotor force at given angles and currents."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from faultflux.config import blaming
from faultflux.errors import InputError
from faultflux.faults import Fault, TurnShort, parse_faults
from faultflux.fem import load_machine
from faultflux.fem.backends import field_model
from faultflux.fem.femm.problem_file import FemmCircuit, femm_problem
from faultflux.fem.field.model import FieldModel, FieldPoint, FieldSolution, Numerics
from faultflux.fem.field.skfem_model import FieldPicture, SkfemModel
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.state import check_faults, eccentricity, shorted_share, strengths
from faultflux.files import refuse_existing, written_whole

POINT_COLUMNS = {"angle": ("deg", "degree", "degrees", "°"), "ia": ("A",), "ib": ("A",), "ic": ("A",)}
MOST_POINTS = 1_000_000
LARGEST_ANGLE = 1e12  # degrees; beyond it, a float is too coarse for a place within one turn
LARGEST_CURRENT = 1000  # times the rated one
SMOOTH_STEP = 0.1  # electrical rad, up to which the last two solutions predict the next

MachineLike = str | Path | Mapping[str, Any] | Machine
Faults = Sequence[str | Mapping[str, Any] | Fault]


class Solved(NamedTuple):
    """Each array has a row for each point. Flux linkages leave out the end windings."""

    flux_linkage: np.ndarray  # (points, 3) Wb
    torque: np.ndarray  # (points,) N·m, anticlockwise about the axis of rotation
    force: np.ndarray  # (points, 2) N, on the rotor in the stator's x and y
    group_flux_linkage: np.ndarray  # (points, 3, coil groups of a phase) Wb


def solve(
    machine: MachineLike,
    points: ArrayLike | str | Path,
    faults: Faults = (),
    backend: str = "skfem",
    mesh_size: float = 1.0,
    short_current: float = 0.0,
    plot: str | Path | None = None,
    save: str | Path | None = None,
    force: bool = False,
    timeout: float = 120.0,
) -> Solved:
    """Solve rows of (angle in mechanical degrees, ia, ib, ic in A), or a table with those columns.

    The currents are the phase windings', shared equally by parallel branches; `short_current` flows through
    the contact of each short. For the last point, `plot` draws the field and `save` writes a FEMM file.
    """
    case = _Case(machine, points, faults, short_current)
    with blaming("solve"):
        numerics = Numerics.model_validate({"backend": backend, "mesh_size": mesh_size, "timeout": timeout})
    for path in filter(None, (plot, save)):
        refuse_existing(Path(path), force)
    layout = lay_out(case.machine)
    with threadpool_limits(1):
        if plot:
            _plot(Path(plot), case, mesh_size)
        if save:
            _save(Path(save), case, mesh_size)
        with blaming(case.machine.name):
            walk = _walk(field_model(case.machine, numerics), case)
            table = np.array([np.append(layout.conductors @ s.side_flux, s.forces) for s in walk])
    coil_flux, torque, pull = table[:, :-3], table[:, -3], table[:, -2:]
    shaft_torque = torque + (case.offsets.lever(case.machine, case.angles) * pull).sum(axis=1)
    groups = (coil_flux @ layout.in_group.T).reshape(len(table), 3, -1)
    return Solved(coil_flux @ layout.phase_share, shaft_torque, pull, groups)


def field_picture(
    machine: MachineLike, point: ArrayLike, faults: Faults = (), short_current: float = 0.0
) -> FieldPicture:
    """The mesh and the field at one point, for `faultflux.report.field` or a figure of your own."""
    return _Case(machine, point, faults, short_current).picture(1.0)


class _Case:
    """A checked machine with its faults, and the points at which to solve it."""

    def __init__(
        self, machine: MachineLike, points: ArrayLike | str | Path, faults: Faults, short_current: float
    ):
        self.machine = machine = load_machine(machine)
        parsed = parse_faults(faults)
        with blaming("fault"):
            check_faults(machine, parsed)
        self.rows = _rows(machine, points, short_current)
        self.angles = np.radians(self.rows[:, 0] % 360)
        self.offsets, self._strengths = eccentricity(parsed), strengths(machine, parsed)
        self._layout, self._short_current = lay_out(machine), short_current
        shares = [shorted_share(machine, fault) for fault in parsed if isinstance(fault, TurnShort)]
        self.shorted = sum(shares, np.zeros(self._layout.coils))

    def coil_currents(self, index: int) -> np.ndarray:
        return self._layout.phase_share @ self.rows[index, 1:] - self.shorted * self._short_current

    def point(self, index: int) -> FieldPoint:
        angle, sides = self.angles[index], self.coil_currents(index) @ self._layout.conductors
        return FieldPoint(angle, complex(self.offsets.at(angle)), sides, self._strengths)

    def picture(self, mesh_size: float) -> FieldPicture:
        with blaming(self.machine.name):
            return SkfemModel(self.machine, mesh_size).picture(self.point(-1))


def _rows(machine: Machine, points: ArrayLike | str | Path, short_current: float) -> np.ndarray:
    source = points if isinstance(points, str | Path) else "points"
    with blaming(source):
        if isinstance(points, str | Path):
            from faultflux.importing.readers.tables import read_numbers

            points = read_numbers(Path(points), POINT_COLUMNS)
        rows = np.atleast_2d(np.asarray(points, float))
        if rows.ndim != 2 or rows.shape[1] != 4 or not 1 <= len(rows) <= MOST_POINTS:
            raise ValueError(f"needs from 1 to {MOST_POINTS:,} rows of angle, ia, ib and ic")
        limit = LARGEST_CURRENT * machine.rated_phase_current
        sound = (abs(rows) <= [LARGEST_ANGLE, limit, limit, limit]).all(axis=1)
        if not sound.all():
            raise ValueError(
                f"point {np.argmin(sound) + 1}: values must be finite, currents within {limit:.0f} A, "
                f"and the angle within {LARGEST_ANGLE:g} degrees"
            )
    if not abs(short_current) <= limit:
        raise InputError(f"short_current: must be finite, and within {limit:.0f} A")
    return rows


def _walk(model: FieldModel, case: _Case) -> Iterator[FieldSolution]:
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


def _plot(path: Path, case: _Case, mesh_size: float) -> None:
    from faultflux.report.field import draw_field

    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a picture's name ends in .png, .svg or .pdf")
    with written_whole(path) as draft:
        draw_field(draft, case.picture(mesh_size), case.machine.name)


def _save(path: Path, case: _Case, mesh_size: float) -> None:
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
