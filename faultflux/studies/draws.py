"""Grids, drawn ranges, and random streams that depend only on what they are for."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from faultflux.config import Count, Number, Record

MOST_GRID_POINTS = 100_000
WIDEST = 1e12


def stream(seed: int, *identity: object) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr((seed, *identity)).encode()).digest()))


def dealt[Item](items: Sequence[Item], seed: int, motor: int, key: str) -> Item:
    """One of these for a motor. They are dealt in shuffled rounds, so that even a small fleet has each."""
    round_, place = divmod(motor, len(items))
    return items[stream(seed, round_, "dealt", key).permutation(len(items))[place]]


class Range(Record):
    """Drawn uniformly for each motor, or with `count` an even grid."""

    min: Number
    max: Number
    count: Annotated[Count, Field(ge=2, le=MOST_GRID_POINTS)] | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min = {self.min:g} is above max = {self.max:g}")
        if self.max - self.min > WIDEST:
            raise ValueError(f"min and max are more than {WIDEST:g} apart")
        return self

    def grid(self) -> list[float]:
        return [float(f"{value:.12g}") for value in np.linspace(self.min, self.max, self.count or 2)]
