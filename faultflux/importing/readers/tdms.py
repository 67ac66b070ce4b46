"""NI TDMS files."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
from nptdms import TdmsChannel, TdmsFile

from faultflux.errors import InputError
from faultflux.importing.readers.channel import COMPLEX, Channel, ChannelRole, seconds_of
from faultflux.importing.readers.rates import named_rate, sole_rate
from faultflux.importing.readers.units import split_unit

LEAD_IN = 28  # bytes before each segment
BIG_ENDIAN = 1 << 6


def read(path: Path) -> list[Channel]:
    with path.open("rb") as file:  # given a path, npTDMS would trust an index file beside it
        _refuse_cut_off(file, path.stat().st_size)
        file.seek(0)
        tdms = TdmsFile.read(file)
    for name, status in (tdms.file_status.channel_statuses or {}).items():
        if status.read_length < status.expected_length:
            raise InputError(f"is cut off: the last segment of {name} lacks samples")
    return [
        _channel(channel, [channel.properties, group.properties, tdms.properties])
        for group in tdms.groups()
        for channel in group.channels()
        if len(channel) and channel.dtype.kind in "biufcM"
    ]


def _refuse_cut_off(file: BinaryIO, size: int) -> None:
    """The segments must end where the file does. npTDMS would read on, and at most log a warning."""
    position = 0
    while position < size:
        file.seek(position)
        lead_in = file.read(LEAD_IN)
        if position == 0 and not lead_in.startswith(b"TDSm"):
            raise InputError("is not a TDMS file")
        length = size
        if len(lead_in) == LEAD_IN and lead_in.startswith(b"TDSm"):
            (length,) = struct.unpack_from(">Q" if lead_in[4] & BIG_ENDIAN else "<Q", lead_in, 12)
        if position + LEAD_IN + length > size:
            raise InputError(
                f"is cut off: the segment at byte {position} of {size} was not written to its end"
            )
        position += LEAD_IN + length


def _channel(source: TdmsChannel, levels: list[dict]) -> Channel:
    properties = source.properties
    name, unit = split_unit(source.name)
    unit = str(properties.get("unit_string") or properties.get("NI_UnitDescription") or unit)
    channel = Channel(name, source[:], unit, source.group_name)
    is_spectrum = str(properties.get("wf_xname", "")).lower().startswith("freq")
    channel.axis_unit = str(properties.get("wf_xunit_string", "Hz" if is_spectrum else ""))
    step = properties.get("wf_increment", 1)
    if step != 1:  # LabVIEW writes a step of 1 for samples that came with no timing
        channel.rate = named_rate("increment", float(step), channel.axis_unit)
    for level in levels:
        numbers = {key: value for key, value in level.items() if isinstance(value, int | float)}
        channel.rate = channel.rate or sole_rate(filter(None, map(named_rate, numbers, numbers.values())))
    kind = channel.values.dtype.kind
    if kind == "M":
        channel.values, channel.unit, channel.role = (
            seconds_of(np.asarray(channel.values)),
            "s",
            ChannelRole.TIME,
        )
    elif kind == "c":
        channel.problem = COMPLEX
    elif (
        kind in "iu"
        and properties.get("NI_Scaling_Status") == "unscaled"
        and properties.get("NI_Number_Of_Scales")
    ):
        channel.problem = "its raw counts need a kind of scaling that npTDMS lacks"
    return channel
