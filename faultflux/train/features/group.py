"""Features that are computed together, with what is known of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.assessment.features import NoveltyRole


class FeatureGroup(NamedTuple):
    names: Sequence[str]
    values: np.ndarray  # (windows, ...), which flatten to match the names
    role: NoveltyRole = NoveltyRole.SHAPE
    orders: Sequence[int] = ()  # of each feature, where they are lines of a space vector
    operating_point: bool = False  # it is the supply's frequency, or the amplitude that stands for the load
