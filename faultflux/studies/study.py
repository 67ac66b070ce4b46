"""Loading a study: filling in its defaults, expanding its grids, and refusing what cannot be run."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from faultflux.argument_types import checked_arguments
from faultflux.code_digest import code_digest
from faultflux.config import blaming, find_toml, lower_keys, plain, read_toml
from faultflux.control.control_law import OwnController
from faultflux.errors import InputError
from faultflux.faults import Fault, MotorState, nominal_state
from faultflux.fem import Machine, load_machine
from faultflux.fem.machines.loading import machine_files
from faultflux.fem.maps.offsets import LARGEST_OFFSET
from faultflux.simulation.setup import oversampling, running_state
from faultflux.simulation.timing import PASSBAND
from faultflux.store.dataset import UNKNOWN
from faultflux.studies.classes import Variant, grid_size, variants_of
from faultflux.studies.draws import Range
from faultflux.studies.drive_keys import LONGEST_DEAD_TIME, USUAL, ends, with_usual
from faultflux.studies.drives import pwm_span
from faultflux.studies.duty_log import read_duty_log
from faultflux.studies.keys import StudyKeys
from faultflux.studies.operation import Operation
from faultflux.vibration.keys import Vibration

MOST_RUNS = 2_000_000
MOST_SAMPLES = 20_000_000  # PWM periods or samples in one run
MOST_VIBRATION_SAMPLES = 4_000_000


@dataclass(frozen=True)
class Study:
    """A checked study, with every default filled in."""

    source: str
    """Its name or file, for messages."""
    keys: StudyKeys
    """The keys of its file, as attributes."""
    machines: tuple[Machine, ...]
    """Each motor is a specimen of one of these."""
    sample_rate: float
    """In Hz."""
    files: tuple[Path, ...] = field(default=(), compare=False)
    """That it and its machine were read from, and that no output may replace."""
    controller: OwnController | None = None
    """Takes the place of the vector control."""

    def __repr__(self) -> str:
        machines, classes = ", ".join(each.name for each in self.machines), reprlib.repr([*self.keys.classes])
        return (
            f"<Study of {self.keys.motors:,} motors ({machines}) in the classes {classes}, each with "
            f"{self.points:,} runs of {self.keys.duration:g} s at {self.sample_rate:g} Hz>"
        )

    @property
    def machine(self) -> Machine:
        """Its machine, or the first of several."""
        return self.machines[0]

    @cached_property
    def variants(self) -> list[Variant]:
        """Each class, or each point of its grid."""
        found = []
        for label, faults in self.keys.classes.items():
            with blaming(f"{self.source}: classes.{label}"):
                if not label.strip() or not label.isprintable() or len(label) > 100:
                    raise ValueError("a class's name has 1 to 100 printable characters")
                if label.strip().lower() == UNKNOWN:
                    raise ValueError("diagnose gives this name to what fits no class; choose another")
                found += [
                    variants_of(label, faults, machine, partial(self._state_with, machine))
                    for machine in self.machines
                ][0]
        return found

    def __reduce__(self) -> tuple:
        """Leave the variants behind: there may be many, and a worker is sent its own."""
        return Study, (self.source, self.keys, self.machines, self.sample_rate, self.files, self.controller)

    def operation_of(self, machine: Machine) -> Operation:
        return self.keys.operation.rated(machine.rating.speed, machine.rating.torque)

    @cached_property
    def points(self) -> int:
        """Operating points of each motor."""
        return self.operation_of(self.machine).points

    @cached_property
    def pwm_span(self) -> tuple[float, float]:
        """The lowest and highest PWM frequency of any motor, in Hz."""
        if stated := ends(self.keys.drive.pwm_frequency):
            return min(stated), max(stated)
        fundamental = max(self.operation_of(each).top_speed / 60 * each.pole_pairs for each in self.machines)
        return pwm_span(self.keys.drive.stated, fundamental)

    @property
    def samples(self) -> int:
        """Stored of each run."""
        return round(self.keys.duration * self.sample_rate)

    @property
    def simulated_samples(self) -> float:
        """Of a run's recording before the anti-alias filter, at most."""
        lowest, highest = self.pwm_span
        just_below = min(max(self.sample_rate - 1, lowest), highest)
        outside = bool(self.keys.sensors.outside)
        rates = (pwm * oversampling(self.sample_rate, pwm, outside) for pwm in (lowest, just_below, highest))
        return self.keys.duration * max(rates)

    def resolved(self) -> dict[str, Any]:
        """The study as a dataset stores it."""
        keys = self.keys.model_dump(mode="json", exclude={"machine"}, exclude_none=True)
        parameters = [machine.model_dump(mode="json", exclude_none=True) for machine in self.machines]
        resolved = {"machine": self.machine.name} | keys | {"machine_parameters": parameters[0]}
        if len(parameters) > 1:
            resolved |= {"machine": [machine.name for machine in self.machines], "machines": parameters}
        return resolved | ({"controller": self.controller.name} if self.controller else {})

    def common(self) -> dict[str, Any]:
        """All that a run depends on beside its motor's number and its class, as JSON has it."""
        common = {key: value for key, value in self.resolved().items() if key not in ("motors", "classes")}
        own = {"controller": self.controller.token} if self.controller else {}
        return common | own | {"simulation": simulation_digest()}

    def _state_with(self, machine: Machine, faults: list[Fault]) -> MotorState:
        """The nominal motor with these faults, if every motor of the fleet can have them."""
        imposed = self.keys.operation.mode == "torque"
        state = running_state(machine, nominal_state(machine), faults, imposed)
        built_in = self.keys.variation.static_eccentricity + self.keys.variation.dynamic_eccentricity
        if built_in + state.added_offset > LARGEST_OFFSET + 1e-9:
            raise ValueError(
                f"with the variation's built-in eccentricity of up to {built_in:g}, the rotor could close "
                f"the gap; the limit for the sum is {LARGEST_OFFSET}"
            )
        return state


StudyLike = str | Path | Mapping[str, Any] | Study


def simulation_digest() -> str:
    """Changes with any code that a run's values depend on."""
    return code_digest("faults", "simulation", "studies")


@checked_arguments
def load_study(study: StudyLike = "default", **changes: Any) -> Study:
    """Read and check a study.

    Parameters
    ----------
    study
        A built-in name, a TOML file, or the same table as a dict.
    **changes
        Replace top-level keys, as in ``motors=2``.

    Raises
    ------
    InputError
        If the study cannot be run. The message names the file, the key and the cause.
    """
    source, folder, files = "study", Path(), []
    if isinstance(study, Study):
        if not changes:
            return study
        files, study = list(study.files), dict(study.keys)
    elif not isinstance(study, Mapping):
        path = find_toml(study, "studies")
        source, folder, files, study = str(study), path.parent, [path], read_toml(path)
        if not study:
            raise InputError(f"{source}: is empty; `faultflux show default` prints a study to start from")
    with blaming(source):
        table = plain(lower_keys(study) | changes)
        files += _read_log(table, Path() if "operation" in changes else folder)
        keys = StudyKeys.model_validate(table)
    folder = Path() if "machine" in changes else folder
    listed = keys.machine if isinstance(keys.machine, list) else [keys.machine]
    with blaming(f"{source}: machine"):
        machines = tuple(load_machine(each, folder) for each in listed)
    files += [path for each in listed for path in machine_files(each, folder)]
    loaded = _with_defaults(source, keys, machines, files)
    _check_size(loaded)
    variants = loaded.variants
    with blaming(source):
        _check(loaded, variants)
    return loaded


def _read_log(table: dict[str, Any], folder: Path) -> list[Path]:
    """Put the values of a log that the study names in the place of its name. Returns the file, if any."""
    operation = lower_keys(table["operation"]) if isinstance(table.get("operation"), Mapping) else {}
    if not isinstance(name := operation.get("log"), str | Path):
        return []
    with blaming("operation.log"):
        table["operation"] = operation | {"log": read_duty_log(folder / name)}
    return [folder / name]


def _with_defaults(source: str, keys: StudyKeys, machines: tuple[Machine, ...], files: list[Path]) -> Study:
    """What depends on the machine is filled in only if there is one."""
    filled: dict[str, Any] = {"machine": list(machines)}
    if len(machines) == 1:
        rating = machines[0].rating
        filled = {"machine": machines[0], "operation": keys.operation.rated(rating.speed, rating.torque)}
    if keys.operation.log and "duration" not in keys.model_fields_set:
        filled["duration"] = keys.operation.log.duration
    if keys.vibration or "vibration" in keys.record:
        record = tuple(dict.fromkeys([*keys.record, "vibration"]))
        filled |= {"vibration": keys.vibration or Vibration(), "record": record}
    keys, read = keys.model_copy(update=filled), tuple(path.absolute() for path in files)

    def with_drive(drive: dict[str, Any]) -> Study:
        pwm = ends(drive.get("pwm_frequency"))
        rate = keys.sample_rate or (pwm[0] if len(set(pwm)) == 1 else USUAL["pwm_frequency"])
        update = {"drive": keys.drive.model_copy(update=drive), "sample_rate": rate}
        return Study(source, keys.model_copy(update=update), machines, rate, read)

    stated = keys.drive.stated
    if not keys.variation.drive:
        is_one = len(machines) == 1 and not any(isinstance(x, tuple | Range) for x in stated.values())
        return with_drive(with_usual(stated, machines[0]) if is_one else USUAL | stated)
    if (study := with_drive(stated)).simulated_samples <= _most_samples(keys):
        return study
    return with_drive({"pwm_frequency": USUAL["pwm_frequency"]} | stated)  # too long to draw that


def _most_samples(keys: StudyKeys) -> int:
    return MOST_VIBRATION_SAMPLES if keys.vibration else MOST_SAMPLES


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
    if study.simulated_samples > (most := _most_samples(keys)):
        raise ValueError(f"duration: a run would pass the limit of {most:,} simulated samples")
    if keys.vibration and keys.solver.backend == "femm":
        raise ValueError(
            "record: vibration needs the forces on the teeth, which only the skfem back end gives"
        )
    if study.samples < 1:
        raise ValueError("duration: is shorter than one sample")
    if (log := keys.operation.log) and keys.duration > log.duration * (1 + 1e-9):
        raise ValueError(f"duration: is longer than the {log.duration:g} s of operation.log")
    longest = max(ends(keys.drive.dead_time), default=0)
    if longest * study.pwm_span[1] > LONGEST_DEAD_TIME:
        raise ValueError(f"drive: dead_time: {longest:g} s is more than a tenth of the PWM period")
    for machine in study.machines:
        _check_rates(study, machine)
    if "neutral_voltage" in keys.record and any(
        each.winding.connection == "delta" for each in study.machines
    ):
        raise ValueError("record: a delta winding has no neutral point")
    for variant in variants:
        if variant.latest_onset >= keys.duration:
            raise ValueError(
                f"classes.{variant.label}: onset: is not within the duration of {keys.duration:g} s"
            )


def _check_rates(study: Study, machine: Machine) -> None:
    """The inverter must make the fundamental, and the recording keep it, at the highest speed of any run."""
    speed, share = study.operation_of(machine).top_speed, PASSBAND / 2
    fundamental = speed / 60 * machine.pole_pairs
    least = math.ceil(fundamental / share - 1e-6)
    for key, rate, loses in (
        ("drive.pwm_frequency", study.pwm_span[0], "the inverter cannot make"),
        ("sample_rate", study.sample_rate, "the anti-alias filter would remove"),
    ):
        if rate < least:
            raise ValueError(
                f"{key}: at {rate:.0f} Hz, {loses} the fundamental, which is {fundamental:.6g} Hz at the top "
                f"operation.speed of {speed:.10g} rpm; it may be at most {share:g} of this rate, so give "
                f"{least} Hz or more, or lower the speed"
            )
