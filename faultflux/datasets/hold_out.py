"""Which runs are at a held-out value of an attribute, and which only pass through it."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from faultflux.datasets.windows import Windows
from faultflux.errors import InputError
from faultflux.store.dataset import profile_values

_ROUNDING = 1e-6  # by which a stored number may differ from the one typed
_DIGITS_SHOWN = 10  # of a profile's values; a user who copies one must meet the ramp that ends there


def caption(hold_out: Mapping[str, Any]) -> str:
    """Such as `speed = 1000, 3000 and load = 5`."""
    return " and ".join(f"{key} = {', '.join(map(str, _listed(values)))}" for key, values in hold_out.items())


def matching_runs(windows: Windows, key: str, wanted: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each of `windows.runs`, whether it keeps to a wanted value, and whether it so much as meets one."""
    values = windows.run_values(key)
    shown = [str(run.get(f"{key}_profile", value)) for run, value in zip(windows.runs, values)]
    spans = [_stored_span(run, key) or _typed_span(text) for run, text in zip(windows.runs, shown)]
    least, most = np.array(spans).T
    keeps_to, meets = np.zeros((2, len(shown)), bool)
    for text in map(str, _listed(wanted)):
        found = np.array([own == text for own in shown])
        if not key.endswith("_profile"):  # named as text, a ramp does not take the speeds within it along
            low, high = spans[found.argmax()] if found.any() else _typed_span(text)
            found |= (low - _ROUNDING * abs(low) <= least) & (most <= high + _ROUNDING * abs(high))
            meets |= (least <= high) & (low <= most)
        if not found.any():
            known = ", ".join(sorted(set(shown))[:20])
            raise InputError(f"{windows.source}: no run has {key} = {text}; its values are {known}")
        keeps_to |= found
    return keeps_to, meets | keeps_to


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple | set | np.ndarray) else [values]


def _stored_span(run: Mapping[str, Any], key: str) -> tuple[float, float] | None:
    """The least and the most of a run's speed or load."""
    values = [float(f"{value:.{_DIGITS_SHOWN}g}") for value in profile_values(run, key)]
    return (min(values), max(values)) if values else None


def _typed_span(text: str) -> tuple[float, float]:
    """The ends of a number or a range, as typed in an option or a table of labels; NaN for other text."""
    try:
        numbers = [float(part) for part in re.split(r"\.\.| to ", text)]
    except ValueError:
        numbers = [math.nan]
    return min(numbers), max(numbers)
