"""A study's [drive] table. Each key is one value, a list or a range, or is left out."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_serializer, field_validator, model_validator

from faultflux.config import NonNegative, Number, Positive, Record, one_of
from faultflux.control.tuning import CURRENT_ZERO
from faultflux.fem.machines.parameters import Machine
from faultflux.studies.draws import Range

MOST_CHOICES = 1000
LONGEST_DEAD_TIME = 0.1  # of a PWM period

Flag = Annotated[bool, Field(strict=True)]
Error = Annotated[Number, Field(ge=-0.75, le=1)]
Strategy = Annotated[Literal["mtpa", "id0", "id0_weakening"], one_of("mtpa", "id0", "id0_weakening")]


class DriveKeys(Record):
    """The types are those of one motor's drive. A study's own table may hold a tuple or a `Range` instead."""

    pwm_frequency: Number | None = Field(default=None, ge=500, le=500_000, multiple_of=1, description="Hz")
    modulation: Annotated[Literal["svpwm", "dpwm"], one_of("svpwm", "dpwm")] | None = None
    overmodulation: Flag | None = None
    dead_time: NonNegative | None = Field(default=None, description="s")
    dead_time_compensation: Number | None = Field(default=None, ge=0, le=2, description="of the dead time")
    device_drop: NonNegative | None = Field(default=None, description="V, across a switch or diode")
    dc_link: Positive | None = Field(default=None, description="V")
    dc_ripple: Number | None = Field(default=None, ge=0, le=0.5, description="of the link, trough to crest")
    dc_ripple_frequency: Number | None = Field(default=None, ge=1, le=10_000, description="Hz")
    dc_feedforward: Flag | None = Field(default=None, description="duties follow the link's readings")
    current_sensors: Annotated[int, Field(strict=True, ge=2, le=3)] | None = None
    current_filter: NonNegative | None = Field(default=None, description="Hz; 0 is none")
    sensorless: Flag | None = None
    observer_bandwidth: Positive | None = Field(default=None, description="Hz, if it is sensorless")
    strategy: Strategy | None = None
    current_bandwidth: Positive | None = Field(default=None, description="Hz")
    current_zero: Number | None = Field(default=None, ge=0.01, le=1, description="of the current bandwidth")
    decoupling: Number | None = Field(default=None, ge=0, le=1, description="share of the d-q coupling")
    complex_integral: Number | None = Field(default=None, ge=0, le=1, description="share of that coupling")
    speed_bandwidth: Number | None = Field(default=None, ge=0.1, description="Hz")
    resistance_error: Error | None = Field(default=None, description="of what the controller was told")
    inductance_error: Error | None = None
    flux_error: Error | None = None
    inertia: Positive | None = Field(default=None, description="kg·m²")
    friction: NonNegative | None = Field(default=None, description="N·m·s/rad")

    @field_validator("*", mode="wrap")
    @classmethod
    def _one_or_many(cls, value: Any, one: Callable[[Any], Any], info: ValidationInfo) -> Any:
        if isinstance(value, Mapping | Range):
            span = Range.model_validate(value)
            if info.field_name == "current_sensors":
                return tuple(one(int(end) if end.is_integer() else end) for end in (span.min, span.max))
            if not span.count:
                one(span.min), one(span.max)
                return span
            value = [round(x) if info.field_name == "pwm_frequency" else x for x in span.grid()]
        if not isinstance(value, list | tuple):
            return one(value)
        if not 0 < len(value) <= MOST_CHOICES or None in value:
            raise ValueError(f"a list has 1 to {MOST_CHOICES} values")
        return tuple(map(one, value)) if len(value) > 1 else one(value[0])

    @field_serializer("*")
    def _as_stated(self, value: Any) -> Any:
        return value

    @model_validator(mode="after")
    def _short_dead_time(self) -> Self:
        longest, fastest = (max(ends(each), default=0) for each in (self.dead_time, self.pwm_frequency))
        if longest * fastest > LONGEST_DEAD_TIME:
            raise ValueError(f"dead_time: {longest:g} s is more than a tenth of the PWM period")
        return self

    @property
    def stated(self) -> dict[str, Any]:
        return {key: value for key, value in self if value is not None}


def ends(value: Any) -> tuple:
    """The values that a key lists, or the ends of its range; none if it is left out."""
    if isinstance(value, Range):
        return value.min, value.max
    return value if isinstance(value, tuple) else () if value is None else (value,)


USUAL: dict[str, Any] = {  # for a key that is left out and not drawn
    "pwm_frequency": 10_000.0,
    "modulation": "svpwm",
    "overmodulation": False,
    "dead_time": 1e-6,
    "dead_time_compensation": 0.0,
    "device_drop": 0.0,
    "dc_ripple": 0.0,
    "dc_ripple_frequency": 300.0,
    "dc_feedforward": True,
    "current_sensors": 3,
    "current_filter": 0.0,
    "sensorless": False,
    "strategy": "mtpa",
    "current_zero": CURRENT_ZERO,
    "complex_integral": 0.0,
    "resistance_error": 0.0,
    "inductance_error": 0.0,
    "flux_error": 0.0,
}


def with_usual(chosen: Mapping[str, Any], machine: Machine) -> dict[str, Any]:
    """One drive, from single values for some of its keys."""
    drive = USUAL | machine.rating.model_dump(include={"dc_link", "inertia", "friction"}) | dict(chosen)
    drive.setdefault("current_bandwidth", drive["pwm_frequency"] / 20)
    drive.setdefault("speed_bandwidth", min(20.0, drive["current_bandwidth"] / 10))
    drive.setdefault("decoupling", 1 - drive["complex_integral"])
    drive.setdefault("observer_bandwidth", usual_observer(drive))
    return drive


def usual_observer(drive: Mapping[str, Any]) -> float:
    """Its bandwidth, in Hz."""
    return min(5 * drive["speed_bandwidth"], drive["current_bandwidth"] / 4)
