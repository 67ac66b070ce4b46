"""Universal files: each data set 58 or 58b is a channel."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from pyuff import UFF

from faultflux.errors import InputError
from faultflux.importing.readers.channel import Channel, ChannelRole
from faultflux.importing.readers.rates import named_rate

GENERAL, TIME_RESPONSE = 0, 1  # function types
TIME, FREQUENCY = 17, 18  # abscissa types
SINGLE_PRECISION = 2  # ordinate type
DIRECTIONS = ("", "X", "Y", "Z", "RX", "RY", "RZ")


def read(path: Path) -> list[Channel]:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 256, 0))
        ending = file.read().rstrip(b" \r\n\x1a")
    if not ending.endswith(b"    -1"):  # pyuff would drop the last data set without a word
        raise InputError("is cut off, or not a universal file: it does not end with -1")
    uff = UFF(str(path))
    if hasattr(uff, "read_datasets"):
        types, read_set = uff.get_dataset_types(), uff.read_datasets
    else:  # pyuff 2.5, the last for Python 3.11
        types, read_set = uff.get_set_types(), uff.read_sets
    places = [int(place) for place in np.flatnonzero(np.asarray(types) == 58)]
    if not places:
        raise InputError("holds no data set 58, in which universal files keep time records")
    functions = [_trimmed(read_set(place), place) for place in places]
    titles = Counter(function["id1"] for function in functions)
    return [channel for function in functions for channel in _channels(function, titles[function["id1"]] > 1)]


def _trimmed(function: dict[str, Any], place: int) -> dict[str, Any]:
    """Check a function's length, and free the memory that it does not need."""
    count, values = function["num_pts"], function["data"]
    if len(values) < count:
        raise InputError(f"data set {place + 1} is cut off: it holds {len(values)} of {count} samples")
    is_single = function["binary"] and function["ord_data_type"] == SINGLE_PRECISION
    function["data"] = values[:count].astype(np.float32) if is_single else values[:count]
    function["x"] = None if function["abscissa_spacing"] else function["x"][:count]
    return function


def _stated(text: str) -> str:
    return "" if text.strip().upper() == "NONE" else text.strip()


def _channels(function: dict[str, Any], title_is_shared: bool) -> list[Channel]:
    name = _stated(function["id1"])
    if title_is_shared or not name:
        direction = function["rsp_dir"]
        axis = ("-" if direction < 0 else "+") + DIRECTIONS[abs(direction)] if 0 < abs(direction) < 7 else ""
        name = f"{_stated(function['rsp_ent_name']) or name} {function['rsp_node']}{axis}".strip()
    axis_unit = _stated(function["abscissa_axis_units_lab"])
    unit = _stated(function["ordinate_axis_units_lab"])
    channel = Channel(name, function["data"], unit, role=ChannelRole.SIGNAL, axis_unit=axis_unit)
    kind, abscissa = function["func_type"], function["abscissa_spec_data_type"]
    is_time = kind == TIME_RESPONSE or (kind == GENERAL and abscissa in (0, TIME))
    if not is_time or abscissa == FREQUENCY or np.iscomplexobj(channel.values):
        channel.problem = f"it is a spectrum or another derived function (type {kind}), not a time record"
    elif function["x"] is None:
        channel.rate = named_rate("increment", function["abscissa_inc"], axis_unit)
    else:
        return [Channel("time", function["x"], axis_unit or "s", role=ChannelRole.TIME), channel]
    return [channel]
