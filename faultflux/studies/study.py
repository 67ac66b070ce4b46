"""The keys of a study, their defaults and their limits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from faultflux.code_digest import code_digest
from faultflux.config import (
    Count,
    NonNegative,
    Number,
    Positive,
    Record,
    blaming,
    find_toml,
    lower_keys,
    one_of,
    plain,
    read_toml,
)
from faultflux.errors import InputError, suggest
from faultflux.fem import load_machine
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.maps.offsets import LARGEST_OFFSET
from faultflux.studies.classes import Variant, grid_size, paper_classes, variants_of
from faultflux.studies.fleet import IDEAL_SENSORS, NO_VARIATION, SensorErrors, Variation
from faultflux.studies.operation import Operation
from faultflux.vibration.keys import Vibration

MOST_RUNS = 2_000_000
MOST_SAMPLES = 20_000_000  # PWM periods or samples in one run
MOST_VIBRATION_SAMPLES = 4_000_000
EXTRA_SIGNALS = ("neutral_voltage", "group_voltage", "search_coil_voltage", "force", "vibration")


class DriveSettings(Record):
    pwm_frequency: Annotated[Number, Field(ge=500, le=500_000, multiple_of=1)] = 10_000.0  # Hz
    dead_time: NonNegative = 1e-6  # s
    dc_link: Positive | None = None  # V; None: the machine's
    inertia: Positive | None = None  # kg·m²; likewise
    friction: NonNegative | None = None  # N·m·s/rad; likewise
    strategy: Annotated[Literal["mtpa", "id0"], one_of("mtpa", "id0")] = "mtpa"
    current_bandwidth: Positive | None = None  # Hz; None: a twentieth of the PWM frequency
    speed_bandwidth: Annotated[Number, Field(ge=0.1)] | None = None  # Hz; None: 20, or a tenth of the above

    @model_validator(mode="after")
    def _short_dead_time(self) -> Self:
        if self.dead_time * self.pwm_frequency > 0.1:
            raise ValueError(f"dead_time: {self.dead_time:g} s is more than a tenth of the PWM period")
        return self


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

    machine: Any = "ipm-9s8p"  # a built-in name, a file or a table
    coupling: Annotated[Literal["mapped", "direct"], one_of("mapped", "direct")] = "mapped"
    seed: Annotated[int, Field(strict=True)] = 1
    duration: Positive = 1.0  # s
    sample_rate: Annotated[Number, Field(ge=10, le=2e6, multiple_of=1)] | None = None  # Hz; None: the PWM's
    motors: Count = 8
    variation: Annotated[Variation, _preset("none", NO_VARIATION)] = Field(default_factory=Variation)
    sensors: Annotated[SensorErrors, _preset("ideal", IDEAL_SENSORS)] = Field(default_factory=SensorErrors)
    record: Annotated[
        tuple[Annotated[str, one_of(*EXTRA_SIGNALS)], ...],
        BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    ] = ()
    drive: DriveSettings = Field(default_factory=DriveSettings)
    operation: Operation = Field(default_factory=Operation)
    vibration: Vibration | None = None  # None: the defaults, if it is recorded
    solver: Numerics = Field(default_factory=Numerics)
    classes: Annotated[dict[str, Any], Field(min_length=1)] = Field(default_factory=paper_classes)


@dataclass(frozen=True)
class Study:
    """A checked study, with every default filled in. `machine` has the drive's link, inertia and friction."""

    source: str
    keys: StudyKeys
    machine: Machine
    sample_rate: float  # Hz

    def variants(self) -> list[Variant]:
        found = []
        for label, faults in self.keys.classes.items():
            with blaming(f"{self.source}: classes.{label}"):
                if not label.strip() or not label.isprintable() or len(label) > 100:
                    raise ValueError("a class's name has 1 to 100 printable characters")
                found += variants_of(label, faults, self.machine)
        return found

    @property
    def points(self) -> int:
        return len(self.keys.operation.speed or ()) * len(self.keys.operation.load or ())

    @property
    def samples(self) -> int:
        return round(self.keys.duration * self.sample_rate)

    @property
    def oversampling(self) -> int:
        """Samples simulated in a PWM period, before the anti-alias filter."""
        ratio = self.sample_rate / self.keys.drive.pwm_frequency
        return 1 if ratio <= 1 else max(16, math.ceil(4 * ratio))

    def resolved(self) -> dict[str, Any]:
        """The study as a dataset stores it."""
        keys = self.keys.model_dump(mode="json", exclude={"machine"}, exclude_none=True)
        parameters = self.machine.model_dump(mode="json", exclude_none=True)
        return {"machine": self.machine.name} | keys | {"machine_parameters": parameters}

    def common(self) -> dict[str, Any]:
        """All that a run depends on beside its motor's number and its class, as JSON has it."""
        shared = {key: value for key, value in self.resolved().items() if key not in ("motors", "classes")}
        return shared | {"simulation": simulation_digest()}


def simulation_digest() -> str:
    """Changes with any code that a run's values depend on."""
    return code_digest("faults", "fem", "control", "vibration", "studies")


def load_study(study: str | Path | Mapping[str, Any] | Study = "default", **changes: Any) -> Study:
    """A checked study, from a built-in name, a TOML file or a table. `changes` replace top-level keys."""
    if isinstance(study, Study):
        return load_study(dict(study.keys), **changes) if changes else study
    source, folder = "study", Path()
    if not isinstance(study, Mapping):
        path = find_toml(study, "studies")
        source, folder, study = str(study), path.parent, read_toml(path)
    with blaming(source):
        keys = StudyKeys.model_validate(plain(lower_keys(study) | changes))
    with blaming(f"{source}: machine"):
        machine = load_machine(keys.machine, Path() if "machine" in changes else folder)

    given = keys.drive.model_dump(include={"dc_link", "inertia", "friction"}, exclude_none=True)
    installed = machine.model_copy(update={"rating": machine.rating.model_copy(update=given)})
    current_bandwidth = keys.drive.current_bandwidth or keys.drive.pwm_frequency / 20
    speed_bandwidth = keys.drive.speed_bandwidth or min(20.0, current_bandwidth / 10)
    bandwidths = {"current_bandwidth": current_bandwidth, "speed_bandwidth": speed_bandwidth}
    sample_rate = keys.sample_rate or keys.drive.pwm_frequency
    filled = {
        "machine": machine,
        "sample_rate": sample_rate,
        "drive": keys.drive.model_copy(update=bandwidths),
        "operation": keys.operation.rated(machine.rating.speed, machine.rating.torque),
    }
    if keys.vibration or "vibration" in keys.record:
        record = tuple(dict.fromkeys([*keys.record, "vibration"]))
        filled |= {"vibration": keys.vibration or Vibration(), "record": record}
    loaded = Study(source, keys.model_copy(update=filled), installed, sample_rate)
    _check_size(loaded)
    variants = loaded.variants()
    with blaming(source):
        _check(loaded, variants)
    return loaded


def _check_size(study: Study) -> None:
    """Before any grid is expanded."""
    runs = 0
    for label, faults in study.keys.classes.items():
        with blaming(f"{study.source}: classes.{label}"):
            runs += grid_size(faults) * study.keys.motors * study.points
    if runs > MOST_RUNS:
        counted = f"motors × classes × operating points make {runs:,} runs"
        raise InputError(f"{study.source}: {counted}; the limit is {MOST_RUNS:,}")


def _check(study: Study, variants: list[Variant]) -> None:
    keys = study.keys
    most = MOST_VIBRATION_SAMPLES if keys.vibration else MOST_SAMPLES
    if keys.duration * keys.drive.pwm_frequency * study.oversampling > most:
        raise ValueError(f"duration: a run would pass the limit of {most:,} simulated samples")
    if keys.vibration and keys.solver.backend == "femm":
        raise ValueError(
            "record: vibration needs the forces on the teeth, which only the skfem back end gives"
        )
    if study.samples < 1:
        raise ValueError("duration: is shorter than one sample")
    if "neutral_voltage" in keys.record and study.machine.winding.connection == "delta":
        raise ValueError("record: a delta winding has no neutral point")
    built_in = keys.variation.static_eccentricity + keys.variation.dynamic_eccentricity
    for variant in variants:
        if (
            built_in + sum(variant.largest("static_eccentricity", "dynamic_eccentricity"))
            > LARGEST_OFFSET + 1e-9
        ):
            raise ValueError(
                f"classes.{variant.label}: with the variation's built-in eccentricity of up to {built_in:g}, "
                f"the rotor could close the gap; the limit for the sum is {LARGEST_OFFSET}"
            )
        if max(variant.largest("onset"), default=0) >= keys.duration:
            raise ValueError(
                f"classes.{variant.label}: onset: is not within the duration of {keys.duration:g} s"
            )
