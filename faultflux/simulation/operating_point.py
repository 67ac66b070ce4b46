"""The speed and the load along one run."""

from typing import NamedTuple

import numpy as np

from faultflux.units import RPM

MOST_SHOWN = 20  # values in a caption


class Profile(NamedTuple):
    """Values spread evenly over the recording, joined by ramps or as steps. One value is steady."""

    values: tuple[float, ...]
    stepped: bool = False

    def at(self, share: np.ndarray) -> np.ndarray:
        """At these shares of the recording."""
        count = len(self.values)
        if self.stepped:
            return np.array(self.values)[np.clip(share * count + 1e-9, 0, count - 1).astype(int)]
        return np.interp(share, np.linspace(0, 1, count), self.values)

    @property
    def mean(self) -> float:
        values = np.array(self.values)
        return float(
            values.mean() if self.stepped or len(values) == 1 else (values[1:] + values[:-1]).mean() / 2
        )

    def __str__(self) -> str:
        kind = "" if len(self.values) == 1 else "steps " if self.stepped else "ramp "
        if len(self.values) > MOST_SHOWN:
            return f"{kind}of {len(self.values)} values, {min(self.values):.10g} to {max(self.values):.10g}"
        return kind + " to ".join(f"{value:.10g}" for value in self.values)


class OperatingPoint(NamedTuple):
    speed: Profile  # rpm
    load: Profile  # N·m; at an imposed speed, the torque commanded
    drag: float = 0.0  # N·m·s²/rad², of a fan, whose `load` is what it would be at the speed asked for
    by_angle: tuple[float, ...] = ()  # N·m added to `load`, at even angles over a revolution

    @property
    def profiles(self) -> tuple[Profile, Profile]:
        return self.speed, self.load

    @property
    def top_speed(self) -> float:
        """In rad/s, whichever way it turns."""
        return max(map(abs, self.speed.values)) * RPM

    @property
    def lowest_speed(self) -> float:
        """In rad/s; 0 on a ramp that reverses."""
        values = self.speed.values
        return (
            0.0 if min(values) < 0 < max(values) and not self.speed.stepped else min(map(abs, values)) * RPM
        )

    def __str__(self) -> str:
        return f"{self.speed} rpm, {self.load} N·m"
