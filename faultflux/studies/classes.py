"""A study's classes: each is a list of faults, whose values may be grids or drawn ranges."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from faultflux.config import blaming, lower_keys
from faultflux.faults import Adjacent, Demagnetization, Fault, TurnShort, fault_kind
from faultflux.faults.records import KINDS
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.state import check_faults, short_fraction, short_leakage, weak_poles
from faultflux.studies.draws import MOST_GRID_POINTS, Range, stream

MOST_FAULTS = 8  # in one class
MOST_SHORTS = 3  # each is an axis of the map
WHOLE_NUMBERS = ("shorted_turns", "coil", "magnet")


class Variant(NamedTuple):
    """A class, or one point of its grid. A table's values may still be ranges."""

    label: str
    grid_point: int | None
    tables: tuple[dict[str, Any], ...]
    graded: int  # the fault whose severity is the run's: the first with a swept one, or else the first

    def largest(self, *keys: str) -> list[float]:
        """The most that each value under these keys can be."""
        values = [table[key] for table in self.tables for key in keys if key in table]
        return [value.max if isinstance(value, Range) else value for value in values]


def paper_classes() -> dict[str, list[dict[str, Any]]]:
    pair = {"adjacent": 2}
    return {
        "He": [],
        "De25": [{"demagnetization": 0.25, "poles": pair}],
        "De50": [{"demagnetization": 0.5, "poles": pair}],
        "Se10": [{"static_eccentricity": 0.1}],
        "Se20": [{"static_eccentricity": 0.2}],
    }


def _tables(faults: Any) -> list[dict[str, Any]]:
    """A class's faults, with a `Range` for each table of min and max."""
    faults = [faults] if isinstance(faults, Mapping) else faults
    if not isinstance(faults, list | tuple) or len(faults) > MOST_FAULTS:
        raise ValueError(f"a class is a list of up to {MOST_FAULTS} faults, and [] for a healthy motor")
    if sum(fault_kind(table) is TurnShort for table in faults) > MOST_SHORTS:
        raise ValueError(f"a class has at most {MOST_SHORTS} shorts")
    return [{key: _checked(key, value) for key, value in lower_keys(table).items()} for table in faults]


def _checked(key: str, value: Any) -> Any:
    with blaming(key):
        if key != "poles" and isinstance(value, Mapping):
            span = Range.model_validate(value)
            if key in WHOLE_NUMBERS and (span.min % 1 or span.max % 1):
                raise ValueError("min and max must be whole numbers")
            return span
        if not _count(key, value):
            raise ValueError("a grid needs at least one value")
    return value


def _count(key: str, value: Any) -> int:
    if isinstance(value, Range):
        return value.count or 1
    return len(value) if key != "poles" and isinstance(value, list | tuple) else 1


def _choices(key: str, value: Any) -> list:
    if isinstance(value, Range) and value.count:
        return [round(x) if key in WHOLE_NUMBERS else x for x in value.grid()]
    return list(value) if key != "poles" and isinstance(value, list | tuple) else [value]


def grid_size(faults: Any) -> int:
    """A class's number of variants, found without making them."""
    size = math.prod(_count(key, value) for table in _tables(faults) for key, value in table.items())
    if size > MOST_GRID_POINTS:
        raise ValueError(f"its grid has {size:,} points; the limit is {MOST_GRID_POINTS:,}")
    return size


def variants_of(label: str, faults: Any, machine: Machine) -> list[Variant]:
    """Expand a class's grids, and check every point at both ends of its ranges."""
    size, given = grid_size(faults), _tables(faults)
    values = [(place, key, value) for place, table in enumerate(given) for key, value in table.items()]
    axes = [[(place, key, choice) for choice in _choices(key, value)] for place, key, value in values]
    swept = [at for at, key, x in values if key in KINDS and (isinstance(x, Range) or _count(key, x) > 1)]
    is_drawn = any(isinstance(value, Range) and not value.count for *_, value in values)

    def checked(point: Sequence[tuple[int, str, Any]]) -> tuple[dict[str, Any], ...]:
        tables = tuple({key: value for at, key, value in point if at == place} for place in range(len(given)))
        for end in (0.0, 1.0 - 1e-15)[: 1 + is_drawn]:
            ends = [_fault(table, dict.fromkeys(table, end)) for table in tables]
            check_faults(machine, _placed(ends, machine, lambda *_: [0.0, 0.0]))
        return tables

    if size > 1:
        checked([axis[-1] for axis in axes])  # where a large grid most often passes a limit
    return [
        Variant(label, number if size > 1 else None, checked(point), min(swept, default=0))
        for number, point in enumerate(itertools.product(*axes))
    ]


def _fault(table: dict[str, Any], quantiles: Mapping[str, float]) -> Fault:
    drawn = dict(table)
    for key, span in table.items():
        if isinstance(span, Range):
            whole = key in WHOLE_NUMBERS
            value = span.min + quantiles[key] * (span.max - span.min + whole)
            drawn[key] = min(math.floor(value), int(span.max)) if whole else value
    return fault_kind(drawn).model_validate(drawn)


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
    return _placed(
        faults, machine, lambda *name: (draw_positions * stream(seed, motor, *name).random(2)).tolist()
    )


def _placed(faults: list[Fault], machine: Machine, draw: Callable[[str, int], list[float]]) -> list[Fault]:
    """Fill in the open positions from `draw`, which gives two numbers from 0 to 1."""
    placed = []
    for index, fault in enumerate(faults):
        earlier = sum(other.kind == fault.kind for other in faults[:index])
        place = draw(fault.kind, 0 if isinstance(fault, TurnShort) else earlier)  # shorts keep their distance
        placed.append(fault.model_copy(update=_position(fault, machine, place, earlier)))
    return placed


def _position(fault: Any, machine: Machine, place: list[float], earlier: int) -> dict[str, Any]:
    if isinstance(fault, TurnShort):
        coil = fault.coil or 1 + int(place[1] * lay_out(machine).coils / 3)
        return {"phase": fault.phase or "abc"[(int(3 * place[0]) + earlier) % 3], "coil": coil}
    if isinstance(fault, Demagnetization):
        poles, count = weak_poles(machine, fault), machine.rotor.poles
        if isinstance(fault.poles, Adjacent) and len(poles) <= count:
            poles = tuple(sorted((pole - 1 + int(place[0] * count)) % count + 1 for pole in poles))
        return {"poles": poles}
    return {"angle": 360 * place[0] if fault.angle is None else fault.angle}


def fault_attributes(machine: Machine, faults: list[Fault], graded: int) -> dict[str, Any]:
    """Each fault's parameters, named after its kind; a second of one kind has `_2` after that."""
    attributes: dict[str, Any] = {"severity": 0.0}
    for place, fault in enumerate(faults):
        values = fault.model_dump(exclude_none=True)
        if isinstance(fault, TurnShort):
            values |= {fault.kind: short_fraction(machine, fault), "leakage": short_leakage(machine, fault)}
        earlier = sum(other.kind == fault.kind for other in faults[:place])
        name = f"{fault.kind}_{earlier + 1}" if earlier else fault.kind
        attributes |= {name if key == fault.kind else f"{name}_{key}": value for key, value in values.items()}
        if place == graded:
            attributes["severity"] = values[fault.kind]
    if onsets := [fault.onset for fault in faults if fault.onset is not None]:
        attributes["onset"] = max(onsets)
    return attributes
