"""A machine with its faults at rest: the field at given rotor angles and currents."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from faultflux.argument_types import checked_arguments
from faultflux.config import blaming
from faultflux.errors import InputError
from faultflux.faults import FaultLike, apply_faults, nominal_state, parse_faults
from faultflux.faults.state import ROTOR_PARTS
from faultflux.fem.field.model import FieldPoint
from faultflux.fem.field.skfem_model import FieldPicture, SkfemModel
from faultflux.fem.machines.loading import MachineLike, load_machine
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out

POINT_COLUMNS = {"angle": ("deg", "degree", "degrees", "°"), "ia": ("A",), "ib": ("A",), "ic": ("A",)}
MOST_POINTS = 1_000_000
LARGEST_ANGLE = 1e12  # degrees; beyond it, a float is too coarse for a place within one turn
LARGEST_CURRENT = 1000  # times the rated one


@checked_arguments
def field_picture(
    machine: MachineLike, point: ArrayLike, faults: Sequence[FaultLike] = (), short_current: float = 0.0
) -> FieldPicture:
    """The mesh and the field at one point, for a figure of your own.

    Parameters
    ----------
    machine, faults, short_current
        As for `solve`.
    point
        The angle in mechanical degrees, and ia, ib and ic in A.

    Returns
    -------
    FieldPicture
        The nodes (m), elements, materials, vector potential (Wb/m) and flux density (T).
    """
    return StaticCase(machine, point, faults, short_current).picture(1.0)


class StaticCase:
    """A checked machine with its faults, and the points at which to solve it."""

    def __init__(
        self,
        machine: MachineLike,
        points: ArrayLike | str | Path,
        faults: Sequence[FaultLike],
        short_current: float,
    ):
        self.machine = machine = load_machine(machine)
        parsed = parse_faults(faults)
        with blaming("fault"):
            in_field, because = ROTOR_PARTS | {"shorts"}, "which the field at given currents does not show"
            state = apply_faults(machine, nominal_state(machine), parsed, in_field, because)
        self.rows = _rows(machine, points, short_current)
        self.angles = np.radians(self.rows[:, 0] % 360)
        self.eccentricity, self._strengths = state.eccentricity, state.rotor.strengths
        self._layout, self._short_current = lay_out(machine), short_current
        self.shorted = sum((short.share for short in state.shorts), np.zeros(self._layout.coils))

    def coil_currents(self, index: int) -> np.ndarray:
        return self._layout.phase_share @ self.rows[index, 1:] - self.shorted * self._short_current

    def point(self, index: int) -> FieldPoint:
        angle, sides = self.angles[index], self.coil_currents(index) @ self._layout.conductors
        return FieldPoint(angle, complex(self.eccentricity.at(angle)), sides, self._strengths)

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
