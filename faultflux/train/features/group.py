"""Features that are computed together, with what is known of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from faultflux.assessment.features import NoveltyRole, Topic


class FeatureGroup(NamedTuple):
    names: Sequence[str]
    values: np.ndarray  # (windows, ...), which flatten to match the names
    role: NoveltyRole = NoveltyRole.SHAPE
    orders: Sequence[int] = ()  # of each feature, where they are lines of a space vector
    operating_point: bool = False  # it is the supply's frequency, or the amplitude that stands for the load
    topic: Topic | Sequence[Topic] = Topic.OTHER
    ripple_of: str = ""  # the signal of three phases whose ripple it describes


def real_and_imaginary(names: Sequence[str], values: np.ndarray, **known: Any) -> FeatureGroup:
    named = [f"{name}, {part}" for name in names for part in ("in phase", "in quadrature")]
    return FeatureGroup(named, np.stack([values.real, values.imag], axis=-1), **known)
