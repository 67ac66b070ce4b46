"""What every kind of fault states about itself.

Angles are mechanical degrees; poles, magnets and coils count from 1. A position left as None is drawn for
each motor of a fleet, and is otherwise the first one (angle 0, phase a, coil 1).
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Set
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from faultflux.config import NonNegative, Record, one_of
from faultflux.faults.lines import GapWaves, Lines
from faultflux.faults.state import ALL_PARTS, MotorState
from faultflux.fem.machines.parameters import Machine

PHASES = ("a", "b", "c")
Phase = Annotated[Literal["a", "b", "c"], one_of(*PHASES)]

# Two numbers from 0 to 1 for the first, second, ... fault of a kind on one motor; the same in every class.
PositionDraw = Callable[[int], tuple[float, float]]


class Fault(Record):
    """A fault's fields are its keys in a study. Each may be a grid or a range there."""

    kind: ClassVar[str]  # the key that holds the severity, and names the fault
    other_severity_keys: ClassVar[tuple[str, ...]] = ()  # that can name the fault in its place
    whole_number_keys: ClassVar[tuple[str, ...]] = ()  # whose ranges give only whole numbers
    list_keys: ClassVar[tuple[str, ...]] = ()  # whose list or table is one value, and no grid
    most_in_class: ClassVar[int] = 8

    onset: NonNegative | None = Field(
        default=None, description="s into the recording; left out: there from before it starts"
    )

    @property
    def severity(self) -> float:
        return getattr(self, self.kind)

    def placed(self, machine: Machine, draw: PositionDraw, earlier: int) -> Self:
        """With its open positions filled in, on a motor that has `earlier` faults of this kind already."""
        return self

    @abstractmethod
    def apply(self, machine: Machine, state: MotorState) -> MotorState:
        """The state with this fault. Raises ValueError, by key, if the machine cannot have it."""

    def attributes(self, machine: Machine) -> dict[str, Any]:
        """What a run stores of the fault. `kind` must be among them."""
        return self.model_dump(exclude_none=True)

    @abstractmethod
    def lines(self, waves: GapWaves) -> Lines:
        """The orders of the rotation at which theory expects the fault."""


def apply_faults(
    machine: Machine,
    state: MotorState,
    faults: Iterable[Fault],
    honoured: Set[str] = ALL_PARTS,
    because: str = "",
) -> MotorState:
    """The state with all these faults.

    A caller that uses only some parts of the state names them in `honoured`. A fault that changes any other
    is refused, with `because` as the end of the message, since the result would be a healthy one.
    """
    for fault in faults:
        before, state = state, fault.apply(machine, state)
        for part in sorted(ALL_PARTS - honoured):
            if getattr(state, part) is not getattr(before, part):
                raise ValueError(f"{fault.kind}: changes the motor's {part.replace('_', ' ')}, {because}")
    return state
