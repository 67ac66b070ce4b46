"""What `detectability` finds."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

CLEAR = 3.0  # times the noise, and the scatter, from which a fault counts as detectable
INSEPARABLE = 0.25  # the error from which two classes count as one; a coin's is 0.5


class BestLine(NamedTuple):
    """How far a fault moves the spectral line on which it shows best.

    Attributes
    ----------
    ratio : float
        The shift of the line's magnitude, over the noise or the scatter. It is 0 if the shift does not hold
        from motor to motor.
    channel : str
        The line's channel, or "" for the space vector of three phases.
    place : float
        The line's order of the rotation, or its frequency in Hz for runs without an angle.
    by_severity : dict of float to float
        The ratio at each severity of a sweep; empty for a class of one severity.
    """

    ratio: float
    channel: str
    place: float
    by_severity: dict[float, float]

    @property
    def smallest_severity(self) -> float | None:
        """The severity from which on every ratio of the sweep is 3 or more, if there is one."""
        clear = itertools.takewhile(lambda s: self.by_severity[s] >= CLEAR, sorted(self.by_severity)[::-1])
        return min(clear, default=None) if self.ratio else None


class Signature(NamedTuple):
    """The height of one spectral line over a sweep, as a peak amplitude in its signal's unit.

    The line and the operating point are those at which the sweep stands out most consistently.

    Attributes
    ----------
    channel, place
        The line, as in `BestLine`.
    operating_point : str
        In words; empty if the runs state none.
    units : str
        The signal's, such as "A".
    severities, amplitudes : tuple of float
        One of each for every run.
    healthy : float
        The mean amplitude in the healthy class.
    deviation : float
        The scatter about that, or the noise if there is one motor.
    """

    channel: str
    place: float
    operating_point: str
    units: str
    severities: tuple[float, ...]
    amplitudes: tuple[float, ...]
    healthy: float
    deviation: float


class Visibility(NamedTuple):
    """How well one class shows in one signal, against the healthy class.

    Attributes
    ----------
    label : str
        The class.
    signal : str
        The signal, such as "current".
    noise : BestLine
        Against the rms noise at the line. Its ratio is never less than that of `scatter`.
    scatter : BestLine or None
        Against the line's standard deviation between healthy motors, noise included; None for one motor.
    signature : Signature or None
        None unless the class sweeps a severity.
    """

    label: str
    signal: str
    noise: BestLine
    scatter: BestLine | None
    signature: Signature | None = None

    @property
    def detectable(self) -> bool:
        """Whether the shift is at least 3 times the noise and the scatter."""
        return (self.scatter or self.noise).ratio >= CLEAR

    @property
    def smallest_severity(self) -> float | None:
        """The severity from which on a sweep is detectable, if there is one."""
        return (self.scatter or self.noise).smallest_severity


def first_to_show(faults: Iterable[Visibility]) -> dict[str, Visibility]:
    sweeps: dict[str, list[Visibility]] = {}
    for each in faults:
        if each.noise.by_severity:
            sweeps.setdefault(each.label, []).append(each)

    def lateness(each: Visibility) -> tuple[float, bool]:
        smallest = each.smallest_severity
        return math.inf if smallest is None else smallest, each.signal != "current"

    return {label: min(signals, key=lateness) for label, signals in sweeps.items()}


class ClassPair(NamedTuple):
    """How well two classes can be told apart.

    Attributes
    ----------
    first, second : str
        The classes.
    error : float
        The share of runs of an unseen motor that a linear rule gets wrong, from 0 to 0.5.
    """

    first: str
    second: str
    error: float

    @property
    def separable(self) -> bool:
        """Whether the error is below 0.25."""
        return self.error < INSEPARABLE


@dataclass(frozen=True)
class Detectability:
    """What a dataset's measurable signals show of its faults.

    Attributes
    ----------
    classes : tuple of str
        The classes that were examined.
    healthy : str or None
        The class that faults are compared with. Without one there are only `pairs`.
    faults : tuple of Visibility
        One for each other class and each signal.
    pairs : tuple of ClassPair
        One for each two classes. A sweep that shows takes part at three of its detectable severities.
    by_angle : bool
        Whether lines are orders of the rotation, and not bands in Hz.
    runs : int
        How many runs were read.
    folds : int
        How many motors, or groups of recordings, were held out in turn; 1 if runs were halved instead.
    seconds : float
        How much of each run was read, in s; the median.
    """

    classes: tuple[str, ...]
    healthy: str | None
    faults: tuple[Visibility, ...]
    pairs: tuple[ClassPair, ...]
    by_angle: bool
    runs: int
    folds: int
    seconds: float

    @property
    def sweeps(self) -> dict[str, Visibility]:
        """For each class that sweeps a severity, the signal in which it shows first; current in a tie."""
        return first_to_show(self.faults)

    @property
    def inseparable(self) -> list[ClassPair]:
        """The pairs with an error of 0.25 or more."""
        return [pair for pair in self.pairs if not pair.separable]

    @property
    def error_floor(self) -> float:
        """The error over equally likely classes that the inseparable pairs alone cause."""
        odds = dict.fromkeys(self.classes, 0.0)
        for first, second, error in self.inseparable:
            for label in (first, second):
                odds[label] += error / (1 - error)
        return sum(each / (1 + each) for each in odds.values()) / max(len(odds), 1)
