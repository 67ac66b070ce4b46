"""What a reader returns."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np

from faultflux.errors import InputError

MOST_CHANNELS = 1024
COMPLEX = "it is complex, as a spectrum is, and not a time record"


class ChannelRole(Enum):
    """What a series in a file is. The values are the words of error messages."""

    SIGNAL = "a signal"
    TIME = "a time column"
    INDEX = "an index column"
    FREQUENCY = "a frequency axis"
    LABEL = "a column of labels, dates or settings"


def sample_number(row: int) -> str:
    return f"sample {row + 1}"


@dataclass(eq=False)
class Channel:
    """One series in a file, with only what the file states about it."""

    name: str  # empty if the file gives none
    values: np.ndarray  # (samples,)
    unit: str = ""
    group: str = ""  # the sheet, group, struct or matrix that holds it; levels are joined by "/"
    rate: float | None = None  # Hz
    role: ChannelRole | None = None  # None leaves it to be told from the name and the values
    axis_unit: str = ""  # of the time or frequency axis, where the header states it apart
    problem: str = ""  # why it cannot be imported; raised only if the channel is wanted
    place: Callable[[int], str] = sample_number  # where in the file a sample lies
    matrix: np.ndarray | None = None  # the (samples, columns) array that `values` is a column of
    column: int = 0

    @property
    def path(self) -> str:
        return f"{self.group}/{self.name}" if self.group else self.name


def refuse_damage(channel: Channel, first_row: int, values: np.ndarray) -> None:
    """Name the first of these values of a channel that is NaN, infinite or missing."""
    if not (finite := np.isfinite(values)).all():
        row = int(np.argmin(finite))
        what = "NaN or missing" if np.isnan(values[row]) else "infinite"
        raise InputError(f"channel '{channel.name}', {channel.place(first_row + row)}: the value is {what}")


def refuse_unfit(channel: Channel) -> None:
    if channel.problem:
        raise InputError(f"channel '{channel.name}': {channel.problem}")


def columns_of(matrix: np.ndarray, group: str = "") -> list[Channel]:
    """Unnamed channels that view the columns of a (samples, columns) array."""
    return [
        Channel("", matrix[:, column], group=group, matrix=matrix, column=column)
        for column in range(matrix.shape[1])
    ]


def seconds_of(stamps: np.ndarray) -> np.ndarray:
    """NumPy dates or durations as seconds from the first."""
    return (stamps - stamps[:1]) / np.timedelta64(1, "s")
