"""A study's classes: each is a list of faults, whose values may be grids or drawn ranges."""

import contextlib
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from faultflux.config import blaming, lower_keys
from faultflux.faults import KINDS, Fault, MotorState, apply_faults, fault_kind, nominal_state
from faultflux.fem.machines.parameters import Machine
from faultflux.studies.draws import MOST_GRID_POINTS, Range, stream

MOST_FAULTS = 8  # in one class
PLACING_ATTEMPTS = 100
# The quantiles at which a drawn range is checked. A fault may allow exactly 0, and nothing just above it.
RANGE_ENDS = (0.0, 1e-15, 1.0 - 1e-15)

FaultTable = dict[str, Any]  # a fault as a study has it, with a `Range` for each table of min and max


class Variant(NamedTuple):
    """A class, or one point of its grid. A table's values may still be ranges."""

    label: str
    grid_point: int | None
    tables: tuple[FaultTable, ...]
    graded: int  # the fault whose severity is the run's: the first with a swept one, or else the first
    shorts: int  # in the motor's circuit

    @property
    def latest_onset(self) -> float:
        onsets = [table.get("onset") or 0.0 for table in self.tables]
        return max((onset.max if isinstance(onset, Range) else onset for onset in onsets), default=0.0)


def paper_classes() -> dict[str, list[FaultTable]]:
    pair = {"adjacent": 2}
    return {
        "He": [],
        "De25": [{"demagnetization": 0.25, "poles": pair}],
        "De50": [{"demagnetization": 0.5, "poles": pair}],
        "Se10": [{"static_eccentricity": 0.1}],
        "Se20": [{"static_eccentricity": 0.2}],
    }


class _Entry(NamedTuple):
    """One key of one of a class's faults."""

    place: int
    kind: type[Fault]
    key: str
    value: Any

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list | tuple) and self.key not in self.kind.list_keys

    @property
    def size(self) -> int:
        if isinstance(self.value, Range):
            return self.value.count or 1
        return len(self.value) if self.is_list else 1

    def choices(self) -> list:
        if isinstance(self.value, Range) and self.value.count:
            return [round(x) if self.key in self.kind.whole_number_keys else x for x in self.value.grid()]
        return list(self.value) if self.is_list else [self.value]


def _entries(faults: Any) -> list[_Entry]:
    faults = [faults] if isinstance(faults, Mapping) else faults
    if not isinstance(faults, list | tuple) or len(faults) > MOST_FAULTS:
        raise ValueError(f"a class is a list of up to {MOST_FAULTS} faults, and [] for a healthy motor")
    kinds = [fault_kind(table) for table in faults]
    for kind in kinds:
        if kinds.count(kind) > kind.most_in_class:
            raise ValueError(f"a class has at most {kind.most_in_class} of {kind.kind}")
    return [
        _checked(_Entry(place, kind, key, value))
        for place, (kind, table) in enumerate(zip(kinds, faults))
        for key, value in lower_keys(table).items()
    ]


def _checked(entry: _Entry) -> _Entry:
    with blaming(entry.key):
        if isinstance(entry.value, Mapping) and entry.key not in entry.kind.list_keys:
            span = Range.model_validate(entry.value)
            if entry.key in entry.kind.whole_number_keys and (span.min % 1 or span.max % 1):
                raise ValueError("min and max must be whole numbers")
            return entry._replace(value=span)
        if not entry.size:
            raise ValueError("a grid needs at least one value")
    return entry


def grid_size(faults: Any) -> int:
    """A class's number of variants, found without making them."""
    size = math.prod(entry.size for entry in _entries(faults))
    if size > MOST_GRID_POINTS:
        raise ValueError(f"its grid has {size:,} points; the limit is {MOST_GRID_POINTS:,}")
    return size


def variants_of(
    label: str, faults: Any, machine: Machine, state_with: Callable[[list[Fault]], MotorState]
) -> list[Variant]:
    """Expand a class's grids. `state_with` checks every point's faults, at both ends of their ranges."""
    size, entries = grid_size(faults), _entries(faults)
    places = sorted({entry.place for entry in entries})
    swept = [e.place for e in entries if e.key in KINDS and (isinstance(e.value, Range) or e.size > 1)]
    is_drawn = any(isinstance(entry.value, Range) and not entry.value.count for entry in entries)

    def variant(number: int, values: Sequence[Any]) -> Variant:
        chosen = list(zip(entries, values))
        tables = tuple({entry.key: x for entry, x in chosen if entry.place == place} for place in places)
        for end in RANGE_ENDS if is_drawn else RANGE_ENDS[:1]:
            at_end = [_fault(table, dict.fromkeys(table, end)) for table in tables]
            state = state_with(_placed(at_end, machine, _first_position))
        return Variant(label, number if size > 1 else None, tables, min(swept, default=0), len(state.shorts))

    axes = [entry.choices() for entry in entries]
    if size > 1:
        variant(size - 1, [axis[-1] for axis in axes])  # where a large grid most often passes a limit
    return [variant(number, values) for number, values in enumerate(itertools.product(*axes))]


def faults_of(variant: Variant, machine: Machine, seed: int, motor: int, draw_positions: bool) -> list[Fault]:
    """A motor's faults in one class. Draws depend on the motor and the kind of fault, not the class."""
    faults: list[Fault] = []
    for table in variant.tables:
        kind = fault_kind(table).kind
        earlier = sum(fault.kind == kind for fault in faults)
        ranges = [key for key, value in table.items() if isinstance(value, Range)]
        faults.append(
            _fault(table, {key: stream(seed, motor, kind, earlier, key).random() for key in ranges})
        )
    for attempt in range(PLACING_ATTEMPTS if draw_positions else 0):

        def position(kind: str, number: int, attempt: int = attempt) -> tuple[float, float]:
            return tuple(stream(seed, motor, kind, number).random((attempt + 1, 2))[attempt].tolist())

        with contextlib.suppress(ValueError):  # two faults were drawn to one place
            apply_faults(machine, nominal_state(machine), placed := _placed(faults, machine, position))
            return placed
    return _placed(faults, machine, _first_position)


def _fault(table: FaultTable, quantiles: Mapping[str, float]) -> Fault:
    kind, drawn = fault_kind(table), dict(table)
    for key, span in table.items():
        if isinstance(span, Range):
            whole = key in kind.whole_number_keys
            value = span.min + quantiles[key] * (span.max - span.min + whole)
            drawn[key] = min(math.floor(value), int(span.max)) if whole else value
    return kind.model_validate(drawn)


def _first_position(kind: str, number: int) -> tuple[float, float]:
    return 0.0, 0.0


def _placed(
    faults: list[Fault], machine: Machine, position: Callable[[str, int], tuple[float, float]]
) -> list[Fault]:
    kinds = [fault.kind for fault in faults]
    return [
        fault.placed(machine, partial(position, fault.kind), kinds[:place].count(fault.kind))
        for place, fault in enumerate(faults)
    ]
