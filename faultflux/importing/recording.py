"""One measured file as a signal with a sample rate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faultflux.argument_types import checked_arguments
from faultflux.errors import InputError, suggest
from faultflux.importing.chosen_channels import ChosenChannels
from faultflux.importing.readers import read_channels
from faultflux.importing.readers.channel import MOST_CHANNELS, refuse_unfit
from faultflux.importing.readers.units import SIGNAL_UNITS
from faultflux.importing.roles import assign_roles
from faultflux.importing.sample_rate import GIVEN, find_rate
from faultflux.importing.selection import choose, name_the_unnamed
from faultflux.store.dataset import Signal


@dataclass(frozen=True)
class Recording:
    """One measured file, in memory.

    Attributes
    ----------
    signal : Signal
        Its `values` have the shape (samples, channels).
    sample_rate : float
        In Hz.
    rate_origin : str
        Where the rate came from, in words.
    """

    signal: Signal
    sample_rate: float
    rate_origin: str


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put the file's name before the message of any bad input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def check_options(signal: str, sample_rate: float | None) -> None:
    if signal not in SIGNAL_UNITS:
        raise InputError(f"no signal '{signal}'; {suggest(signal, SIGNAL_UNITS)}")
    if sample_rate is not None and not 0 < sample_rate < np.inf:
        raise InputError(f"--sample-rate must be a positive number of Hz, not {sample_rate:g}")


def open_recording(
    path: Path, signal: str, choices: Sequence[str | int], sample_rate: float | None, ignore_clock: bool
) -> ChosenChannels:
    """Read a file, choose its channels and find their rate. The samples are not yet checked."""
    with np.errstate(all="ignore"):  # NaN and infinity are reported later, with their place
        channels = read_channels(path)
        assign_roles(channels)
    name_the_unnamed(channels)
    chosen = choose(channels, [choices] if isinstance(choices, str) else choices)
    if len(chosen) > MOST_CHANNELS:
        raise InputError(f"holds over {MOST_CHANNELS} channels; choose some with --channels")
    for channel in chosen:
        refuse_unfit(channel)
    if len(chosen[0].values) < 2:
        raise InputError("holds a single sample, not a recording")
    if not ignore_clock:
        return ChosenChannels(chosen, signal, *find_rate(chosen, channels, sample_rate))
    if sample_rate is None:
        raise InputError("--ignore-clock needs --sample-rate, or a sample_rate column in --labels")
    return ChosenChannels(chosen, signal, sample_rate, GIVEN)


@checked_arguments
def read_recording(
    path: str | Path,
    *,
    signal: str = "vibration",
    channels: Sequence[str | int] | None = None,
    sample_rate: float | None = None,
    ignore_clock: bool = False,
) -> Recording:
    """Read one measured file, as `import_recordings` would store it.

    Parameters
    ----------
    path : str or Path
        A text, LVM, spreadsheet, MAT, HDF5, NumPy, TDMS, UFF 58 or audio file.
    signal : {"vibration", "current"}
        What was measured. Accelerations are converted to m/s², and currents to A.
    channels : sequence of str or int, optional
        Names, groups, patterns, or positions from 1. By default, all signals.
    sample_rate : float, optional
        In Hz, for a file that states none. It must agree within 0.5 % with one that does.
    ignore_clock : bool
        Take the given rate whatever the file's header and time column say.

    Returns
    -------
    Recording

    Raises
    ------
    InputError
        If the file is damaged or ambiguous. The message names the place and the cause.
    """
    check_options(signal, sample_rate)
    with naming(path):
        recording = open_recording(Path(path), signal, channels or (), sample_rate, ignore_clock)
        values = recording.joined()
    return Recording(
        Signal(values, recording.units, recording.names), float(recording.sample_rate), recording.rate_origin
    )
