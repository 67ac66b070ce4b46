"""A log of speed and load against time, as a drive or a test bench records it."""

import math
import re
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from faultflux.config import Number, Record, blaming
from faultflux.simulation import OperatingPoint, Profile
from faultflux.units import RPM

MOST_ROWS = 100_000
MOST_BYTES = 50_000_000
MOST_KNOTS = 5000  # of one run's profile

Column = Annotated[
    tuple[Annotated[Number, Field(ge=-1e12, le=1e12)], ...], Field(min_length=2, max_length=MOST_ROWS)
]
# For each column, the words of its name, and the factor for each spelling of a unit.
_COLUMNS = {
    "speed": (
        {"speed", "rpm"},
        {"": 1.0, "rpm": 1.0, "1/min": 1.0, "r/min": 1.0, "min-1": 1.0, "rad/s": 1 / RPM},
    ),
    "load": ({"load", "torque"}, {"": 1.0, "nm": 1.0, "mnm": 1e-3, "knm": 1e3}),
}


class DutyLog(Record):
    """The values are joined by straight lines."""

    time: Column = Field(description="s")
    speed: Column = Field(description="rpm")
    load: Column = Field(description="N·m")

    @model_validator(mode="after")
    def _one_table(self) -> Self:
        if not len(self.time) == len(self.speed) == len(self.load):
            raise ValueError("time, speed and load must be equally long")
        if (stalls := np.flatnonzero(np.diff(self.time) <= 0)).size:
            raise ValueError(f"time: must rise, but does not after {self.time[stalls[0]]:g} s")
        return self

    @property
    def duration(self) -> float:
        return self.time[-1] - self.time[0]

    def stretch(self, duration: float, place: float) -> OperatingPoint:
        """So many seconds of it; `place` is 0 for the first and 1 for the last."""
        start = self.time[0] + place * (self.duration - duration)
        steps = np.diff(self.time)
        is_even = np.ptp(steps) < 1e-6 * steps.min() and not place  # then the knots can be its own rows
        knots = min(math.ceil(duration / steps.min() * (1 if is_even else 8) - 1e-6) + 1, MOST_KNOTS)
        times = np.linspace(start, start + duration, max(knots, 2))
        speed, load = (tuple(np.interp(times, self.time, each).tolist()) for each in (self.speed, self.load))
        return OperatingPoint(_profile(speed), _profile(load))


def _profile(values: tuple[float, ...]) -> Profile:
    return Profile(values if len(set(values)) > 1 else values[:1])


def read_duty_log(path: Path) -> DutyLog:
    """From a table with columns of time, speed, and load or torque, in any form that can be imported."""
    from faultflux.importing.readers import read_channels
    from faultflux.importing.readers.channel import ChannelRole, refuse_damage, refuse_unfit
    from faultflux.importing.readers.units import SECONDS, spelling
    from faultflux.importing.roles import assign_roles, time_unit, words

    with blaming(path):
        if path.is_file() and path.stat().st_size > MOST_BYTES:
            raise ValueError(f"is larger than the limit of {MOST_BYTES:,} bytes")
        assign_roles(channels := read_channels(path))
        table, quantities = {}, set().union(*(names for names, _ in _COLUMNS.values()))
        for each in channels:  # `speed_rad_s` is no time in seconds
            each.role = ChannelRole.SIGNAL if quantities & set(words(each.name)) else each.role
        for key, (names, units) in {"time": (set[str](), SECONDS | {"": 1.0}), **_COLUMNS}.items():
            found = [
                each
                for each in channels
                if (each.role is ChannelRole.TIME if key == "time" else names & set(words(each.name)))
            ]
            if len(found) != 1:
                held = ", ".join(each.name or "unnamed" for each in channels[:12])
                raise ValueError(
                    f"needs one column named {key}, but has {len(found)}; its columns are {held}"
                )
            column = found[0]
            refuse_unfit(column)
            refuse_damage(column, 0, column.values)
            unit = time_unit(column) if key == "time" else _unit(column.name, column.unit)
            if spelling(unit) not in units:
                raise ValueError(f"column '{column.name}': is in {unit}; give seconds, rpm or rad/s, and N·m")
            table[key] = (column.values.astype(float) * units[spelling(unit)]).tolist()
        return DutyLog.model_validate(table)


def _unit(name: str, stated: str) -> str:
    """What follows the quantity's own name, as in `speed_rad_s` or `Torque (kNm)`."""
    rest = re.split(r"(?i)^.*(?:speed|load|torque|(?=rpm))", name)[-1].strip(" _()[],/")
    return stated or re.sub(r"(?i)^rad[ _]?(?:per)?[ _]?s(?:ec)?$", "rad/s", rest)
