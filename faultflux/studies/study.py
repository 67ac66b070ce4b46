"""Loading a study: filling in its defaults, expanding its grids, and refusing what cannot be run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from faultflux.argument_types import checked_arguments
from faultflux.code_digest import code_digest
from faultflux.config import blaming, find_toml, lower_keys, plain, read_toml
from faultflux.errors import InputError
from faultflux.faults import Fault, MotorState, nominal_state
from faultflux.fem import Machine, load_machine
from faultflux.fem.machines.loading import machine_files
from faultflux.fem.maps.offsets import LARGEST_OFFSET
from faultflux.simulation.setup import ControlSettings, NominalDrive, oversampling, running_state
from faultflux.simulation.timing import PASSBAND
from faultflux.store.dataset import UNKNOWN
from faultflux.studies.classes import Variant, grid_size, variants_of
from faultflux.studies.keys import DriveSettings, StudyKeys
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
    machine: Machine
    """Its machine, with the drive's link voltage, inertia and friction in the rating."""
    sample_rate: float
    """In Hz."""
    files: tuple[Path, ...] = field(default=(), compare=False)
    """That it and its machine were read from, and that no output may replace."""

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
                found += variants_of(label, faults, self.machine, self._state_with)
        return found

    def __reduce__(self) -> tuple:
        """Leave the variants behind: there may be many, and a worker is sent its own."""
        return Study, (self.source, self.keys, self.machine, self.sample_rate, self.files)

    @property
    def nominal(self) -> NominalDrive:
        return NominalDrive(self.machine, self.keys.solver, _control_settings(self.keys.drive))

    @property
    def points(self) -> int:
        """Operating points of each motor."""
        return len(self.keys.operation.speed or ()) * len(self.keys.operation.load or ())

    @property
    def samples(self) -> int:
        """Stored of each run."""
        return round(self.keys.duration * self.sample_rate)

    @property
    def simulated_samples(self) -> float:
        """Of each run's recording, before the anti-alias filter."""
        pwm = self.keys.drive.pwm_frequency
        return self.keys.duration * pwm * oversampling(self.sample_rate, pwm)

    def resolved(self) -> dict[str, Any]:
        """The study as a dataset stores it."""
        keys = self.keys.model_dump(mode="json", exclude={"machine"}, exclude_none=True)
        parameters = self.machine.model_dump(mode="json", exclude_none=True)
        return {"machine": self.machine.name} | keys | {"machine_parameters": parameters}

    def common(self) -> dict[str, Any]:
        """All that a run depends on beside its motor's number and its class, as JSON has it."""
        common = {key: value for key, value in self.resolved().items() if key not in ("motors", "classes")}
        return common | {"simulation": simulation_digest()}

    def _state_with(self, faults: list[Fault]) -> MotorState:
        """The nominal motor with these faults, if every motor of the fleet can have them."""
        imposed = self.keys.operation.mode == "torque"
        state = running_state(self.machine, nominal_state(self.machine), faults, imposed)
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
        keys = StudyKeys.model_validate(plain(lower_keys(study) | changes))
    folder = Path() if "machine" in changes else folder
    with blaming(f"{source}: machine"):
        machine = load_machine(keys.machine, folder)
    loaded = _with_defaults(source, keys, machine, files + machine_files(keys.machine, folder))
    _check_size(loaded)
    variants = loaded.variants
    with blaming(source):
        _check(loaded, variants)
    return loaded


def _control_settings(drive: DriveSettings) -> ControlSettings:
    current_bandwidth = drive.current_bandwidth or drive.pwm_frequency / 20
    speed_bandwidth = drive.speed_bandwidth or min(20.0, current_bandwidth / 10)
    return ControlSettings(drive.pwm_frequency, drive.strategy, current_bandwidth, speed_bandwidth)


def _with_defaults(source: str, keys: StudyKeys, machine: Machine, files: list[Path]) -> Study:
    given = keys.drive.model_dump(include={"dc_link", "inertia", "friction"}, exclude_none=True)
    installed = machine.model_copy(update={"rating": machine.rating.model_copy(update=given)})
    sample_rate = keys.sample_rate or keys.drive.pwm_frequency
    filled = {
        "machine": machine,
        "sample_rate": sample_rate,
        "drive": keys.drive.model_copy(update=_control_settings(keys.drive)._asdict()),
        "operation": keys.operation.rated(machine.rating.speed, machine.rating.torque),
    }
    if keys.vibration or "vibration" in keys.record:
        record = tuple(dict.fromkeys([*keys.record, "vibration"]))
        filled |= {"vibration": keys.vibration or Vibration(), "record": record}
    read = tuple(path.absolute() for path in files)
    return Study(source, keys.model_copy(update=filled), installed, sample_rate, read)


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
    if study.simulated_samples > most:
        raise ValueError(f"duration: a run would pass the limit of {most:,} simulated samples")
    if keys.vibration and keys.solver.backend == "femm":
        raise ValueError(
            "record: vibration needs the forces on the teeth, which only the skfem back end gives"
        )
    if study.samples < 1:
        raise ValueError("duration: is shorter than one sample")
    _check_rates(study)
    if "neutral_voltage" in keys.record and study.machine.winding.connection == "delta":
        raise ValueError("record: a delta winding has no neutral point")
    for variant in variants:
        if variant.latest_onset >= keys.duration:
            raise ValueError(
                f"classes.{variant.label}: onset: is not within the duration of {keys.duration:g} s"
            )


def _check_rates(study: Study) -> None:
    """The inverter must make the fundamental, and the recording keep it, at the highest speed of any run."""
    speed, share = study.keys.operation.top_speed, PASSBAND / 2
    fundamental = speed / 60 * study.machine.pole_pairs
    least = math.ceil(fundamental / share - 1e-6)
    for key, rate, loses in (
        ("drive.pwm_frequency", study.keys.drive.pwm_frequency, "the inverter cannot make"),
        ("sample_rate", study.sample_rate, "the anti-alias filter would remove"),
    ):
        if rate < least:
            raise ValueError(
                f"{key}: at {rate:.0f} Hz, {loses} the fundamental, which is {fundamental:.6g} Hz at the top "
                f"operation.speed of {speed:.10g} rpm; it may be at most {share:g} of this rate, so give "
                f"{least} Hz or more, or lower the speed"
            )
