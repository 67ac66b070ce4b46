"""The keys of a study, with their defaults and limits."""

from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from faultflux.config import Count, Number, Positive, Record, one_of
from faultflux.errors import suggest
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.simulation.signals import EXTRA_SIGNALS
from faultflux.studies.classes import paper_classes
from faultflux.studies.drive_keys import DriveKeys
from faultflux.studies.operation import Operation
from faultflux.studies.tolerances import IDEAL_SENSORS, NO_VARIATION, SensorErrors, Variation
from faultflux.vibration.keys import Vibration

MOST_MACHINES = 1000


def _preset(name: str, table: Mapping[str, Any]) -> BeforeValidator:
    """Let the names "typical" and `name` stand for tables."""

    def expand(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value.lower() not in ("typical", name):
            raise ValueError(f"unknown name '{value}'; {suggest(value, ('typical', name))}")
        return table if value.lower() == name else {}

    return BeforeValidator(expand)


class StudyKeys(Record):
    """A study as its file has it."""

    machine: Any = Field(
        default="ipm-9s8p", description="a built-in name, a file or a table; or a list of them"
    )
    coupling: Annotated[Literal["mapped", "direct"], one_of("mapped", "direct")] = "mapped"
    seed: Annotated[int, Field(strict=True)] = 1
    duration: Positive = Field(default=1.0, description="s")
    sample_rate: Number | None = Field(
        default=None,
        ge=10,
        le=2e6,
        multiple_of=1,
        description="Hz; left out: the PWM's, if there is only one, or else 10000",
    )
    motors: Count = 8
    variation: Annotated[Variation, _preset("none", NO_VARIATION)] = Field(default_factory=Variation)
    sensors: Annotated[SensorErrors, _preset("ideal", IDEAL_SENSORS)] = Field(default_factory=SensorErrors)
    record: Annotated[
        tuple[Annotated[str, one_of(*EXTRA_SIGNALS)], ...],
        BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    ] = ()
    drive: DriveKeys = Field(default_factory=DriveKeys)
    operation: Operation = Field(default_factory=Operation)
    vibration: Vibration | None = Field(default=None, description="left out: the defaults, if it is recorded")
    solver: Numerics = Field(default_factory=Numerics)
    classes: Annotated[dict[str, Any], Field(min_length=1)] = Field(default_factory=paper_classes)

    @field_validator("machine")
    @classmethod
    def _names_a_machine(cls, machine: Any) -> Any:
        listed = machine if isinstance(machine, list | tuple) else [machine]
        if not 0 < len(listed) <= MOST_MACHINES:
            raise ValueError(f"a list has 1 to {MOST_MACHINES} machines")
        for each in listed:
            if not isinstance(each, str | PathLike | Mapping | Machine):
                raise ValueError(f"expected a table, a file or a built-in name, not {each!r}")
        return machine
