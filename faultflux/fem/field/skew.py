"""A skewed machine's field, as the mean of straight slices that carry the same currents."""

import cmath
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from faultflux.fem.field.model import FORCE, FieldModel, FieldPoint, FieldSolution, Sources, rotation
from faultflux.fem.machines.slices import Slice


class SkewedModel:
    """A `FieldModel` whose potential has a row for each slice. No flux passes from one slice to the next."""

    def __init__(self, straight: FieldModel, slices: Sequence[Slice]) -> None:
        self._straight, self._slices = straight, slices

    def solve(self, point: FieldPoint, start: Any = None) -> FieldSolution:
        solved = [self._straight.solve(*each) for each in self._in_slices(point, start)]
        side_flux, forces, potentials = zip(*solved)
        return FieldSolution(np.mean(side_flux, axis=0), self._mean(forces), _stacked(potentials))

    def linearise(
        self, point: FieldPoint, sources: Sources, start: Any = None, rough: bool = False
    ) -> tuple[np.ndarray, Any]:
        solved = [
            self._straight.linearise(own, sources, near, rough) for own, near in self._in_slices(point, start)
        ]
        tables, potentials = zip(*solved)
        return self._mean(tables), _stacked(potentials)

    def _in_slices(self, point: FieldPoint, start: Any) -> Iterator[tuple[FieldPoint, Any]]:
        """The point as each slice's stator sees it, and a start for it."""
        for index, turned in enumerate(self._slices):
            angle = point.angle + turned.rotor - turned.stator
            offset = point.offset * cmath.exp(-1j * turned.stator)
            yield point._replace(angle=angle, offset=offset), None if start is None else start[index]

    def _mean(self, tables: Sequence[np.ndarray]) -> np.ndarray:
        """Of results that end with the force, which is turned back to the machine's axes."""
        for table, turned in zip(tables, self._slices):
            table[FORCE] = rotation(turned.stator) @ table[FORCE]
        return np.mean(tables, axis=0)


def _stacked(potentials: Sequence[Any]) -> np.ndarray | None:
    return None if potentials[0] is None else np.array(potentials)
