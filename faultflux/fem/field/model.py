"""A machine's field model, in the machine's terms. The scikit-fem and FEMM back ends both offer it.

The rotor angle is 0 when the centre line of pole 1, a north pole, lies on +x, the axis of phase a. Torque
is anticlockwise, about the rotor's centre; force acts on the rotor, in the stator's axes.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from faultflux.config import Number, Positive, Record, one_of

# The last rows of a table from `FieldModel.linearise`, and the entries of `FieldSolution.forces`.
TORQUE, FORCE, TORQUE_AND_FORCE = -3, slice(-2, None), slice(-3, None)
# Its columns. `Sources` names the other rows, and tells the slopes apart.
VALUE, SLOPES = 0, slice(1, None)


class Numerics(Record):
    """A study's [solver] table. The three sizes scale the defaults: 0.5 halves one."""

    backend: Annotated[Literal["skfem", "femm"], one_of("skfem", "femm")] = "skfem"
    mesh_size: Annotated[Number, Field(ge=0.2, le=4)] = 1.0
    angle_step: Annotated[Number, Field(ge=0.1, le=8)] = 1.0
    current_step: Annotated[Number, Field(ge=0.2, le=8)] = 1.0
    refine: bool = Field(default=True, description="false: a quick map, neither refined nor corrected")
    timeout: Positive = Field(default=120.0, description="s that FEMM may take for one solve")

    @property
    def is_coarse(self) -> bool:
        """Whether a map is to be coarser than the default. It is then neither refined nor corrected."""
        return not self.refine or self.angle_step > 1 or self.current_step > 1


class FieldPoint(NamedTuple):
    """All that one field solution depends on."""

    angle: float  # rad, mechanical
    offset: complex  # of the rotor's centre, as a share of the gap
    ampere_turns: np.ndarray  # (coil sides,) in +z
    strengths: np.ndarray  # (strips,) each strip of magnet's remanence over the nominal one


class FieldSolution(NamedTuple):
    side_flux: np.ndarray  # (coil sides,) Wb: what one conductor spread over the side links
    forces: np.ndarray  # torque in N·m, then force in x and y in N
    potential: Any = None  # a start for a neighbouring point, where the back end takes one


@dataclass(frozen=True, eq=False)
class Sources:
    """What the rows and columns of a linearised solution stand for."""

    ports: np.ndarray  # (ports, coil sides): windings, as their conductors
    pieces: np.ndarray  # (pieces, strips): sets of strips whose strength changes together
    tooth_loads: int = 0  # rows for them in a table: none, or three for each tooth

    @property
    def rows(self) -> int:
        return len(self.ports) + self.tooth_loads + 3

    @property
    def columns(self) -> int:
        return 1 + len(self.ports) + len(self.pieces)

    @property
    def flux_rows(self) -> slice:
        return slice(0, len(self.ports))

    @property
    def tooth_rows(self) -> slice:
        return slice(len(self.ports), len(self.ports) + self.tooth_loads)

    @property
    def current_columns(self) -> slice:
        return slice(1, 1 + len(self.ports))

    @property
    def strength_columns(self) -> slice:
        return slice(1 + len(self.ports), self.columns)


class FieldModel(Protocol):
    """A solver for one machine's field."""

    def solve(self, point: FieldPoint, start: Any = None) -> FieldSolution:
        """The field at a point. `start` is the potential of a nearby solution."""
        ...

    def linearise(
        self, point: FieldPoint, sources: Sources, start: Any = None, rough: bool = False
    ) -> tuple[np.ndarray, Any]:
        """Solve the field, and take the slopes of its results.

        Parameters
        ----------
        point
            Where to solve.
        sources
            The windings and magnets that the table is for.
        start
            The potential of a nearby solution.
        rough
            Slopes good to about a percent are enough, which is cheaper.

        Returns
        -------
        table
            Rows are each port's flux linkage (Wb), any tooth loads (see `teeth`), the torque (N·m), and the
            force (N) in x and y. Columns are the value, its slope with each port's current (per A), then its
            slope with each piece's strength.
        potential
            A start for a neighbour, or None.
        """
        ...


def rotation(angle: np.ndarray | float) -> np.ndarray:
    """(..., 2, 2), anticlockwise."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([np.stack([cos, -sin], axis=-1), np.stack([sin, cos], axis=-1)], axis=-2)
