"""One measured file as a signal with a sample rate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faultflux.errors import InputError, suggest
from faultflux.importing.clock import GIVEN, find_rate, refuse_damage, refuse_unfit
from faultflux.importing.readers import read_channels
from faultflux.importing.readers.channel import MOST_CHANNELS, Channel
from faultflux.importing.readers.units import SIGNAL_UNITS, convert, spelling
from faultflux.importing.roles import assign_roles
from faultflux.importing.selection import choose, name_the_unnamed
from faultflux.store.dataset import Signal

BLOCK_BYTES = 1 << 19  # a block is gathered, checked and written while it is in the processor's cache


@dataclass(frozen=True)
class Recording:
    signal: Signal  # its values are (samples, channels)
    sample_rate: float  # Hz
    rate_origin: str  # where the rate came from, in words


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put the file's name before the message of any bad input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


@dataclass
class Source:
    """The chosen channels of a file, not yet joined into one array."""

    channels: list[Channel]
    signal: str
    sample_rate: float  # Hz
    rate_origin: str

    @property
    def names(self) -> tuple[str, ...]:
        names = tuple(channel.name for channel in self.channels)
        return names if len(set(names)) == len(names) else tuple(channel.path for channel in self.channels)

    @property
    def units(self) -> str:
        """One unit, or one for each channel if they differ."""
        units = [convert(channel.unit, self.signal)[0] for channel in self.channels]
        return units[0] if len(set(map(spelling, units))) == 1 else ", ".join(units)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.channels[0].values), len(self.channels)

    @property
    def dtype(self) -> np.dtype:
        """The smallest float that loses nothing."""
        exact = np.result_type(np.float32, *{channel.values.dtype for channel in self.channels})
        return np.dtype(np.float32 if exact.itemsize == 4 else np.float64)

    def whole_matrix(self) -> np.ndarray | None:
        """The array that the reader returned, if it is already what is wanted."""
        matrix = self.channels[0].matrix if len(self.channels) > 1 else self.channels[0].values[:, None]
        if matrix is None or matrix.shape != self.shape or matrix.dtype != self.dtype:
            return None
        in_order = len(self.channels) == 1 or all(
            channel.matrix is matrix and channel.column == column
            for column, channel in enumerate(self.channels)
        )
        return matrix if in_order and set(self._factors()) == {1} and matrix.flags.c_contiguous else None

    def _factors(self) -> list[float]:
        return [convert(channel.unit, self.signal)[1] for channel in self.channels]

    def blocks(self, out: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """The converted and checked samples, as rows of `out` or else in a buffer that is used again."""
        (length, width), dtype = self.shape, self.dtype
        size = max(BLOCK_BYTES // (width * dtype.itemsize), 1)
        matrix, factors = self.whole_matrix(), self._factors()
        buffer = np.empty((min(size, length), width), dtype)
        for start in range(0, length, size):
            rows = slice(start, min(start + size, length))
            if matrix is not None:
                block = matrix[rows]
                if out is not None and not np.may_share_memory(out, matrix):
                    out[rows] = block
            else:
                block = buffer[: rows.stop - start] if out is None else out[rows]
                for column, (channel, factor) in enumerate(zip(self.channels, factors)):
                    if factor == 1:
                        block[:, column] = channel.values[rows]
                    else:
                        np.multiply(channel.values[rows], factor, out=block[:, column], dtype=dtype)
            if not (finite := np.isfinite(block)).all():
                column = int(np.argmin(finite)) % width
                refuse_damage(self.channels[column], start, block[:, column])
            yield block

    def joined(self) -> np.ndarray:
        """The converted and checked samples as one array, laid out so that they are copied fastest."""
        values = self.whole_matrix()
        if values is None:
            values = np.empty(self.shape, self.dtype, order="F")
        elif not values.flags.writeable:  # a map of the file, which may change or vanish
            values = np.empty_like(values)
        for _ in self.blocks(out=values):
            pass
        return values


def check_options(signal: str, sample_rate: float | None) -> None:
    if signal not in SIGNAL_UNITS:
        raise InputError(f"no signal '{signal}'; {suggest(signal, SIGNAL_UNITS)}")
    if sample_rate is not None and not 0 < sample_rate < np.inf:
        raise InputError(f"--sample-rate must be a positive number of Hz, not {sample_rate:g}")


def open_source(
    path: Path, signal: str, choices: Sequence[str | int], sample_rate: float | None, ignore_clock: bool
) -> Source:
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
        return Source(chosen, signal, *find_rate(chosen, channels, sample_rate))
    if sample_rate is None:
        raise InputError("--ignore-clock needs --sample-rate, or a sample_rate column in --labels")
    return Source(chosen, signal, sample_rate, GIVEN)


def read_recording(
    path: str | Path,
    *,
    signal: str = "vibration",
    channels: Sequence[str | int] | None = None,
    sample_rate: float | None = None,
    ignore_clock: bool = False,
) -> Recording:
    """Read one measured file, as `import_recordings` would store it.

    `channels` holds names, patterns or positions from 1. `sample_rate` (Hz) serves a file that states none,
    and must agree with one that does, unless `ignore_clock` is set.
    """
    check_options(signal, sample_rate)
    with naming(path):
        source = open_source(Path(path), signal, channels or (), sample_rate, ignore_clock)
        values = source.joined()
    return Recording(
        Signal(values, source.units, source.names), float(source.sample_rate), source.rate_origin
    )
