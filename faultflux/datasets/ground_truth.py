"""What a dataset states of its runs' health: which class is healthy, and how much of each fault a run has."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

_HEALTHY = re.compile(r"he|hc|h|ok|good|normal|baseline|no[ _-]?fault|health.*", re.IGNORECASE)


def sounds_healthy(label: str) -> bool:
    return bool(_HEALTHY.fullmatch(label))


def healthy_class(study: Mapping[str, Any] | None, labels: Sequence[str]) -> str | None:
    """The study's first class without a fault, or the first of the recordings' labels that says so."""
    if classes := (study or {}).get("classes"):
        return next((label for label, faults in classes.items() if not faults and label in labels), None)
    return next(filter(sounds_healthy, labels), None)


def fault_kinds(run: Mapping[str, Any]) -> list[str]:
    """Of the faults that a generated run was given."""
    return str(run.get("fault_kinds", "")).split()


def true_severity(run: Mapping[str, Any], kind: str) -> float:
    """An eccentricity is the total, with the built-in share. Of several faults of one kind, the largest."""
    if total := run.get(f"total_{kind}"):
        return total[0]
    if kind not in run:
        return 0.0
    return max(value for key, value in run.items() if re.fullmatch(rf"{re.escape(kind)}(_\d)?", key))
