"""A study's [operation] table: the speeds (rpm) and loads (N·m) of a motor's runs."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from faultflux.config import Count, NonNegative, Number, Record, blaming, lower_keys, one_of
from faultflux.simulation import OperatingPoint, Profile
from faultflux.studies.draws import MOST_GRID_POINTS, Range, stream
from faultflux.studies.duty_log import DutyLog
from faultflux.units import RPM

FAN_KNOTS = 8  # of a fan's load, along each ramp of its speed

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


class Fan(Record):
    fan: Level = Field(description="N·m at the rated speed; it goes with the speed squared")


class ByAngle(Record):
    by_angle: Values = Field(description="N·m, at even angles over a revolution")


_LAWS: dict[str, type[Record]] = {"fan": Fan, "by_angle": ByAngle}
_LEVEL: TypeAdapter[float] = TypeAdapter(Level)


def _entries(entries: Any, laws: Mapping[str, type[Record]]) -> tuple:
    found: list = []
    for place, entry in enumerate(entries if isinstance(entries, list | tuple) else [entries], 1):
        with blaming(f"entry {place}"):
            if isinstance(entry, Course | Range | Fan | ByAngle):
                found.append(entry)
            elif not isinstance(entry, Mapping):
                found.append(_LEVEL.validate_python(entry))
            elif {"min", "max"} & set(lower_keys(entry)):
                span = Range.model_validate(entry)
                _LEVEL.validate_python(max(span.min, span.max, key=abs))
                found += span.grid() if span.count else [span]
            else:
                kind = next((laws[key] for key in lower_keys(entry) if key in laws), Course)
                found.append(kind.model_validate(entry))
        if len(found) > MOST_GRID_POINTS:
            raise ValueError(f"has more than the limit of {MOST_GRID_POINTS:,} values")
    if not found:
        raise ValueError("needs at least one value")
    return tuple(found)


Speeds = Annotated[tuple[Level | Course | Range, ...], BeforeValidator(partial(_entries, laws={}))]
Loads = Annotated[
    tuple[Level | Course | Range | Fan | ByAngle, ...], BeforeValidator(partial(_entries, laws=_LAWS))
]


class Operation(Record):
    """Every speed is run with every load. Left out, each suits the machine's rating."""

    mode: Annotated[Literal["speed", "torque"], one_of("speed", "torque")] = "speed"
    speed: Speeds | None = Field(default=None, description="rpm")
    load: Loads | None = Field(
        default=None, description="N·m; opposes positive speed; in torque mode, the torque commanded"
    )
    draws: Count | None = Field(
        default=None, description="runs of each speed and load, with ranges drawn anew"
    )
    drift: NonNegative | None = Field(default=None, description="rpm/s, the most; in every second draw")
    log: DutyLog | None = Field(default=None, description="a file or table, in place of speed and load")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.log and (self.speed or self.load):
            raise ValueError("log: has the speed and the load, so leave those keys out")
        if self.drift and not self.draws:
            raise ValueError("drift: needs draws")
        if self.mode == "torque" and any(isinstance(entry, ByAngle) for entry in self.load or ()):
            raise ValueError("load: by_angle acts on the shaft, so it has no effect in torque mode")
        return self

    @property
    def top_speed(self) -> float:
        """In rpm, whichever way it turns: the most that any motor can be asked for at any time."""
        levels = self.log.speed if self.log else [x for entry in self.speed or () for x in _levels(entry)]
        return max(map(abs, levels))

    @property
    def points(self) -> int:
        return (1 if self.log else len(self.speed or ()) * len(self.load or ())) * (self.draws or 1)

    def rated(self, speed: float, torque: float) -> Operation:
        """With what is left out filled in, for this rating."""
        if self.log:
            return self
        third = speed / 3
        ramps = [third, 2 * third], [2 * third, speed], [2 * third, speed * 11 / 10, speed]
        usual: dict[str, Any] = {
            "speed": [third, 2 * third, speed, *({"ramp": ramp} for ramp in ramps)],
            "load": [torque / 2, torque],
        }
        if self.draws:
            usual = {
                "speed": {"min": speed / 5, "max": speed * 11 / 10},
                "load": {"min": torque / 10, "max": torque},
                "drift": None if self.speed else third,
            }
        return Operation.model_validate(usual | {key: value for key, value in self if value is not None})


def _levels(entry: float | Course | Range) -> tuple[float, ...]:
    if isinstance(entry, Range):
        return entry.min, entry.max
    if isinstance(entry, Course):
        return entry.ramp or entry.steps or ()
    return (entry,)


def operating_points(
    operation: Operation, seed: int, motor: int, rated_speed: float, duration: float
) -> list[OperatingPoint]:
    """A motor has the same points in every class. Its rated speed is in rpm, and a run's duration in s."""
    if operation.log:
        places = stream(seed, motor, "log").random(operation.draws).tolist() if operation.draws else [0.0]
        return [operation.log.stretch(duration, place) for place in places]

    def profile(entry: Any, key: str, place: int, *run: int) -> Profile:
        if isinstance(entry, Course):
            return Profile(_levels(entry), bool(entry.steps))
        if not isinstance(entry, Range):
            return Profile((entry,))
        random = stream(seed, motor, key, place, *run)
        value = random.uniform(entry.min, entry.max)
        if not (key == "speed" and operation.drift and (motor + run[-1]) % 2):
            return Profile((value,))
        reach = operation.drift * duration
        return Profile((value, random.uniform(max(entry.min, value - reach), min(entry.max, value + reach))))

    points = []
    for draw in range(operation.draws or 1):
        for row, speed_entry in enumerate(operation.speed or ()):
            for column, entry in enumerate(operation.load or ()):
                speed = profile(speed_entry, "speed", row, *[column, draw] * bool(operation.draws))
                if isinstance(entry, Fan):
                    points.append(_against_fan(speed, entry.fan / rated_speed**2))
                elif isinstance(entry, ByAngle):
                    mean = float(np.mean(entry.by_angle))
                    swing = tuple(load - mean for load in entry.by_angle)
                    points.append(OperatingPoint(speed, Profile((mean,)), by_angle=swing))
                else:
                    load = profile(entry, "load", column, *[row, draw] * bool(operation.draws))
                    points.append(OperatingPoint(speed, load))
    return points


def _against_fan(speed: Profile, drag: float) -> OperatingPoint:
    """`drag` is in N·m/rpm²."""
    speeds = np.array(speed.values)
    if not speed.stepped and len(speeds) <= 100:
        speeds = speed.at(np.linspace(0, 1, FAN_KNOTS * (len(speeds) - 1) + 1))
    load = Profile(tuple((drag * speeds * abs(speeds)).tolist()), speed.stepped)
    return OperatingPoint(speed, load, drag / RPM**2)
