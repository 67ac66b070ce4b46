"""The numbers that datasets of faultflux 0.2.0 hold only as text, in a run's name and its profiles' captions.

Nothing else reads those texts. The file is never changed.
"""

import re
from typing import Any
from urllib.parse import quote

# The attribute that is needed to derive each, beside the run's name.
DERIVED_FROM = {"grid_point": "label", "speed_values": "speed_profile", "load_values": "load_profile"}

_KINDS = ("demagnetization", "dynamic_eccentricity", "static_eccentricity", "turn_short")  # of 0.2.0
_NAME = re.compile(r"(?P<stem>.*?(?:_g(?P<grid_point>\d{3,}))?)_m\d{3,}_p(?P<point>\d{2,})")
_CAPTION = re.compile(r"(?:(?P<kind>ramp|steps) )?(?P<values>.*)", re.DOTALL)


def migrated(name: str, attrs: dict[str, Any], generated: bool) -> dict[str, Any]:
    """A run's attributes, with those that an older faultflux did not store. What is stored always holds."""
    derived = _from_name(name, str(attrs.get("label"))) if generated and "point" not in attrs else {}
    if generated and "fault_kinds" not in attrs and "severity" in attrs:
        derived["fault_kinds"] = " ".join(kind for kind in _KINDS if kind in attrs)
    for quantity in ("speed", "load"):
        if f"{quantity}_values" not in attrs:
            derived |= _from_caption(quantity, attrs.get(f"{quantity}_profile"))
    return attrs | {key: value for key, value in derived.items() if key not in attrs}


def _from_name(name: str, label: str) -> dict[str, Any]:
    """Of `Sweep_g002_m000_p01`, the grid point 2 and the operating point 1."""
    if not (match := _NAME.fullmatch(name)):
        return {}
    in_grid = match["grid_point"] and match["stem"] != quote(label, safe="")  # a label may end in _g001 too
    return {"point": int(match["point"])} | ({"grid_point": int(match["grid_point"])} if in_grid else {})


def _from_caption(quantity: str, caption: Any) -> dict[str, Any]:
    """Of `1000`, `ramp 1000 to 2000` or `steps 5 to 10`, the values to the caption's ten digits."""
    if not (isinstance(caption, str) and (match := _CAPTION.fullmatch(caption))):
        return {}
    try:
        values = [float(value) for value in match["values"].split(" to ")]
    except ValueError:  # the user's own words, from a table of labels
        return {}
    return {f"{quantity}_values": values, f"{quantity}_stepped": int(match["kind"] == "steps")}
