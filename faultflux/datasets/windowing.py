"""How windows are cut: their signals, channels, length and rate."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class SignalChannels:
    """One signal of a window: its name, its channels' names and their unit."""

    signal: str
    channels: tuple[str, ...]
    units: str


@dataclass(frozen=True)
class Windowing:
    """How windows were cut. A model keeps this, so that new recordings can be cut alike.

    Attributes
    ----------
    signal : str
        Its name; the names of several are joined by "+".
    channels : tuple of str
        A name for each row of a window.
    units : str
        One unit for each signal.
    length, hop : int
        The samples in a window, and from the start of one to the next.
    sample_rate : float
        In Hz.
    bandwidth : float or None
        In Hz, of the low-pass filter that resampled runs went through.
    parts : tuple
        Each signal's name, channels and unit, where a window stacks several signals.
    """

    signal: str
    channels: tuple[str, ...]
    units: str
    length: int
    hop: int
    sample_rate: float
    bandwidth: float | None = None
    parts: tuple[SignalChannels, ...] = ()

    @property
    def signals(self) -> dict[str, SignalChannels]:
        parts = self.parts or (SignalChannels(self.signal, self.channels, self.units),)
        return {part.signal: part for part in parts}

    def by_signal(self, windows: np.ndarray) -> dict[str, np.ndarray]:
        """(n, channels, length) as one such array for each signal."""
        ends = np.cumsum([len(part.channels) for part in self.signals.values()])
        return dict(zip(self.signals, np.split(windows, ends[:-1], axis=1)))

    @classmethod
    def of(cls, parts: Sequence[SignalChannels], *cutting: Any) -> Windowing:
        """Windows of these signals; `cutting` holds the fields from `length` to `bandwidth`."""
        if len(parts) == 1:
            return cls(parts[0].signal, parts[0].channels, parts[0].units, *cutting)
        channels = tuple(f"{part.signal} {name}" for part in parts for name in part.channels)
        signal, units = "+".join(part.signal for part in parts), ", ".join(part.units for part in parts)
        return dataclasses.replace(cls(signal, channels, units, *cutting), parts=tuple(parts))
