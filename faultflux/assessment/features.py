"""What assessment needs of the features that describe a window."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Protocol

import numpy as np

from faultflux.datasets.windowing import SignalChannels

Signals = Mapping[str, np.ndarray]  # (windows, channels, samples) for each signal
SHAFT = ("angle", "speed")  # signals of the shaft; they may be constant, and still be alive


class NoveltyRole(IntEnum):
    """What a feature says of whether a recording is like the training data."""

    SHAPE = 0  # it counts in the distance from the training data
    SIZE = 1  # it counts too, and has a range that it should keep to
    NOISE = 2  # nothing: it tells of the sensors' noise, and a cleaner recording is no stranger


class Topic(IntEnum):
    """What a feature is about, for the checks that expect some features from others."""

    OTHER = 0
    DUTY = 1  # speed and load
    HARMONIC = 2  # the size of one of the supply's that a healthy machine has too: the 5th, 7th, 11th, …
    LINE = 3  # the size of any other order of three phases
    FLUX = 4  # the voltage over the speed
    PHASOR = 5  # such a harmonic in phase with the fundamental, followed by its part in quadrature
    BETWEEN = 6  # the level of what lies between the orders


class FeatureExtractor(Protocol):
    """Turns windows of some signals into one row of numbers each."""

    def __call__(self, signals: Signals) -> np.ndarray:
        """(windows, features)."""

    @property
    def parts(self) -> tuple[SignalChannels, ...]:
        """The signals that it takes."""

    @property
    def length(self) -> int:
        """The samples that it takes of each."""

    @property
    def top(self) -> float:
        """The highest frequency that it uses, in Hz."""

    @property
    def matches_probes(self) -> bool:
        """Whether it undoes the errors of three current probes, and so is to be trained on such errors."""

    @property
    def names(self) -> list[str]:
        """Each feature's name, for people to read."""

    @property
    def roles(self) -> np.ndarray:
        """Each feature's `NoveltyRole`."""

    @property
    def topics(self) -> np.ndarray:
        """Each feature's `Topic`."""

    def columns_of(self, signal: str, topic: Topic) -> np.ndarray:
        """Those on a topic that describe the ripple of this signal's three phases."""

    @property
    def fingerprint_columns(self) -> np.ndarray:
        """The columns of supply frequency and fundamental, then of the 5th and 7th harmonics; or none."""
