"""A motor's faults as a run's attributes, and back.

The severity is stored under the fault's kind, and each other key after it, as in `turn_short_coil`. A second
fault of one kind has `_2` after the kind.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from faultflux.faults.catalogue import KINDS
from faultflux.faults.fault import Fault
from faultflux.fem.machines.parameters import Machine


def fault_attributes(machine: Machine, faults: Sequence[Fault], graded: int) -> dict[str, Any]:
    """Each fault's parameters. The run's `severity` is that of `faults[graded]`."""
    attributes: dict[str, Any] = {
        "severity": 0.0,
        "fault_kinds": " ".join(sorted({each.kind for each in faults})),
    }
    for place, fault in enumerate(faults):
        values, earlier = fault.attributes(machine), sum(other.kind == fault.kind for other in faults[:place])
        attributes |= {_stored_name(fault.kind, earlier, key): value for key, value in values.items()}
        if place == graded:
            attributes["severity"] = values[fault.kind]
    if onsets := [fault.onset for fault in faults if fault.onset is not None]:
        attributes["onset"] = max(onsets)
    return attributes


def stored_faults(attrs: Mapping[str, Any]) -> list[Fault]:
    """The faults of a run, as they were stored and unchecked."""
    faults = []
    for kind in dict.fromkeys(KINDS.values()):
        for earlier in range(kind.most_in_class):
            names = {key: _stored_name(kind.kind, earlier, key) for key in kind.model_fields}
            if names[kind.kind] in attrs:
                values = {key: attrs[name] for key, name in names.items() if name in attrs}
                faults.append(kind.model_construct(**values))
    return faults


def _stored_name(kind: str, earlier: int, key: str) -> str:
    name = f"{kind}_{earlier + 1}" if earlier else kind
    return name if key == kind else f"{name}_{key}"
