"""WAV files. Samples are fractions of full scale, since the format states no calibration."""

import re
from pathlib import Path

import soundfile

from faultflux.errors import InputError
from faultflux.importing.readers.channel import Channel, ChannelRole, columns_of

STREAMED = 0x7FFF0000  # a writer that cannot seek back leaves a length of this or more
_SHORTFALL = re.compile(r"^data\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)


def read(path: Path) -> list[Channel]:
    with soundfile.SoundFile(path) as file:
        if (sizes := _SHORTFALL.search(file.extra_info)) and int(sizes[2]) < int(sizes[1]) < STREAMED:
            raise InputError(f"is cut off: it holds {sizes[2]} of {sizes[1]} bytes of samples")
        exact_type = "float64" if file.subtype in ("PCM_32", "DOUBLE") else "float32"
        channels = columns_of(file.read(dtype=exact_type, always_2d=True))
        for channel in channels:
            channel.rate, channel.role = float(file.samplerate), ChannelRole.SIGNAL
    return channels
