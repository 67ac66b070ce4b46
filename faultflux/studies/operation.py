"""A study's [operation] table: steady, ramped, stepped or drawn speeds (rpm) and loads (N·m)."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from faultflux.config import Number, Record, blaming, lower_keys, one_of
from faultflux.simulation import OperatingPoint, Profile
from faultflux.studies.draws import MOST_GRID_POINTS, Range, stream

Level = Annotated[Number, Field(allow_inf_nan=False, ge=-1e9, le=1e9)]  # rpm or N·m
Values = Annotated[tuple[Level, ...], Field(min_length=2, max_length=10_000)]


class Course(Record):
    """Values spread evenly over the recording. The first holds while the drive settles."""

    ramp: Values | None = None
    steps: Values | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.ramp is None) == (self.steps is None):
            raise ValueError("give either ramp or steps")
        return self


_LEVEL: TypeAdapter[float] = TypeAdapter(Level)


def _entries(entries: Any) -> tuple:
    found: list = []
    for place, entry in enumerate(entries if isinstance(entries, list | tuple) else [entries], 1):
        with blaming(f"entry {place}"):
            if isinstance(entry, Course | Range):
                found.append(entry)
            elif not isinstance(entry, Mapping):
                found.append(_LEVEL.validate_python(entry))
            elif {"min", "max"} & set(lower_keys(entry)):
                span = Range.model_validate(entry)
                _LEVEL.validate_python(max(span.min, span.max, key=abs))
                found += span.grid() if span.count else [span]
            else:
                found.append(Course.model_validate(entry))
        if len(found) > MOST_GRID_POINTS:
            raise ValueError(f"has more than the limit of {MOST_GRID_POINTS:,} values")
    if not found:
        raise ValueError("needs at least one value")
    return tuple(found)


Entries = Annotated[tuple[Level | Course | Range, ...], BeforeValidator(_entries)]


class Operation(Record):
    """Every speed is run with every load. Left out, each suits the machine's rating."""

    mode: Annotated[Literal["speed", "torque"], one_of("speed", "torque")] = "speed"
    speed: Entries | None = Field(default=None, description="rpm")
    load: Entries | None = Field(
        default=None, description="N·m; opposes positive speed; in torque mode, the torque commanded"
    )

    @property
    def top_speed(self) -> float:
        """In rpm, whichever way it turns: the most that any motor can be asked for at any time."""
        return max(abs(value) for entry in self.speed or () for value in _levels(entry))

    def rated(self, speed: float, torque: float) -> "Operation":
        third = speed / 3
        speeds = [third, 2 * third, speed, {"ramp": [third, 2 * third]}, {"ramp": [2 * third, speed]}]
        speeds.append({"ramp": [2 * third, speed * 11 / 10, speed]})
        usual = {"speed": self.speed or speeds, "load": self.load or [torque / 2, torque]}
        return Operation.model_validate({"mode": self.mode, **usual})


def _levels(entry: float | Course | Range) -> tuple[float, ...]:
    if isinstance(entry, Range):
        return entry.min, entry.max
    if isinstance(entry, Course):
        return entry.ramp or entry.steps or ()
    return (entry,)


def operating_points(operation: Operation, seed: int, motor: int) -> list[OperatingPoint]:
    """A motor has the same points in every class."""

    def profiles(key: str) -> list[Profile]:
        found = []
        for place, entry in enumerate(getattr(operation, key)):
            if isinstance(entry, Range):
                entry = stream(seed, motor, key, place).uniform(entry.min, entry.max)
            is_course = isinstance(entry, Course)
            found.append(
                Profile(entry.ramp or entry.steps, bool(entry.steps)) if is_course else Profile((entry,))
            )
        return found

    loads = profiles("load")
    return [OperatingPoint(speed, load) for speed in profiles("speed") for load in loads]
