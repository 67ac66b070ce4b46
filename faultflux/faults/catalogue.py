"""The known kinds of fault, and the one grammar that serves studies and `--fault`."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from tomllib import TOMLDecodeError
from typing import Any

from faultflux.config import blaming, lower_keys, parse_toml, plain
from faultflux.errors import suggest
from faultflux.faults import kinds
from faultflux.faults.fault import Fault

FaultLike = str | Mapping[str, Any] | Fault

_EXAMPLE = """write it as TOML, such as turn_short=0.1, phase="b", coil=2"""


def _find_kinds() -> dict[str, type[Fault]]:
    for module in pkgutil.iter_modules(kinds.__path__):
        importlib.import_module(f"{kinds.__name__}.{module.name}")
    found = sorted(Fault.__subclasses__(), key=lambda kind: kind.kind)
    return {key: kind for kind in found for key in (kind.kind, *kind.other_severity_keys)}


KINDS = _find_kinds()  # by each key that names a fault


def fault_kind(table: Any) -> type[Fault]:
    """The fault that a table describes, from the key of its severity."""
    if not isinstance(table, Mapping):
        raise ValueError(f"a fault is a table such as {{ demagnetization = 0.25 }}, not {table!r}")
    keys = list(lower_keys(table))
    named = {KINDS[key] for key in keys if key in KINDS}
    if len(named) > 1:
        raise ValueError("one table names several faults; give each its own")
    if not named:
        unknown = [key for key in keys if not any(key in kind.model_fields for kind in KINDS.values())]
        name = unknown[0] if unknown else ""
        raise ValueError((f"unknown fault '{name}'; " if name else "no fault named; ") + suggest(name, KINDS))
    return named.pop()


def parse_fault(fault: FaultLike) -> Fault:
    """A fault from a table, or from the inside of one as text: 'demagnetization=0.25, poles=[1,2]'."""
    if isinstance(fault, Fault):
        return fault
    with blaming(f"fault {fault!r}"):
        table = _inline_table(fault.strip()) if isinstance(fault, str) else plain(fault)
        return fault_kind(table).model_validate(table)


def parse_faults(faults: FaultLike | Iterable[FaultLike]) -> list[Fault]:
    """Several faults, or one that is not in a list."""
    return list(map(parse_fault, [faults] if isinstance(faults, str | Mapping | Fault) else faults))


def _inline_table(text: str) -> Any:
    try:
        table, *more = parse_toml("fault = " + (text if text[:1] == "{" else f"{{ {text} }}")).values()
    except TOMLDecodeError as error:
        raise ValueError(f"{str(error).partition(' (at')[0]}; {_EXAMPLE}") from None
    if more:
        raise ValueError(f"has more than one line; {_EXAMPLE}")
    return table
