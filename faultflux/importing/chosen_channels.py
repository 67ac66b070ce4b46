"""The samples of a file's chosen channels: converted to one unit, checked, and joined into one array."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faultflux.importing.readers.channel import Channel, refuse_damage
from faultflux.importing.readers.units import convert, spelling

BLOCK_BYTES = 1 << 19  # a block is gathered, checked and written while it is in the processor's cache


@dataclass
class ChosenChannels:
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
