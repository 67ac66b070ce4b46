"""A machine's field model, in the machine's terms. The scikit-fem and FEMM back ends both offer it.

The rotor angle is 0 when the centre line of pole 1, a north pole, lies on +x, the axis of phase a. Torque
is anticlockwise, about the rotor's centre; force acts on the rotor, in the stator's axes.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from faultflux.config import Number, Positive, Record, one_of


class Numerics(Record):
    """A study's [solver] table. The three sizes scale the defaults: 0.5 halves one."""

    backend: Annotated[Literal["skfem", "femm"], one_of("skfem", "femm")] = "skfem"
    mesh_size: Annotated[Number, Field(ge=0.2, le=4)] = 1.0
    angle_step: Annotated[Number, Field(ge=0.1, le=8)] = 1.0
    current_step: Annotated[Number, Field(ge=0.2, le=8)] = 1.0
    timeout: Positive = 120.0  # s that FEMM may take for one solve


class FieldPoint(NamedTuple):
    angle: float  # rad
    offset: complex  # of the rotor's centre, as a share of the gap
    ampere_turns: np.ndarray  # (coil sides,) in +z
    strengths: np.ndarray  # (strips,)


class FieldSolution(NamedTuple):
    side_flux: np.ndarray  # (coil sides,) Wb: what one conductor spread over the side links
    forces: np.ndarray  # torque in N·m, then force in x and y in N
    potential: Any = None  # a start for a neighbouring point, where the back end takes one


@dataclass(frozen=True, eq=False)
class Sources:
    """What slopes are taken against."""

    ports: np.ndarray  # (ports, coil sides): windings, as their conductors
    pieces: np.ndarray  # (pieces, strips): sets of strips whose strength changes together
    tooth_loads: int = 0  # rows for them in a table: none, or three for each tooth

    @property
    def rows(self) -> int:
        return len(self.ports) + self.tooth_loads + 3


class FieldModel(Protocol):
    def solve(self, point: FieldPoint, start: Any = None) -> FieldSolution: ...

    def linearise(
        self, point: FieldPoint, sources: Sources, start: Any = None, rough: bool = False
    ) -> tuple[np.ndarray, Any]:
        """The solution's table, and a start for a neighbour.

        Rows are each port's flux linkage, any tooth loads (see `teeth`), then torque and the two forces.
        Columns are the value, its slope with each port's current, then its slope with each piece's strength.
        `rough` slopes, good to about a percent, are cheaper.
        """
        ...


def rotation(angle: np.ndarray | float) -> np.ndarray:
    """(..., 2, 2), anticlockwise."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([np.stack([cos, -sin], axis=-1), np.stack([sin, cos], axis=-1)], axis=-2)
