"""What a dataset's measurable signals show of its faults, before any training."""

from faultflux.datasets.detectability.analysis import detectability, inseparable_classes
from faultflux.datasets.detectability.results import (
    CLEAR,
    INSEPARABLE,
    BestLine,
    ClassPair,
    Detectability,
    Signature,
    Visibility,
)

__all__ = [
    "CLEAR",
    "INSEPARABLE",
    "BestLine",
    "ClassPair",
    "Detectability",
    "Signature",
    "Visibility",
    "detectability",
    "inseparable_classes",
]
