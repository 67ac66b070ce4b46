"""Checking a model's options."""

import functools
import inspect
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from faultflux.errors import InputError


def require_number(name: str, value: Any, least: float, most: float = math.inf, whole: bool = False) -> None:
    kind, called = (Integral, "a whole number") if whole else (Real, "a number")
    if isinstance(value, bool) or not isinstance(value, kind) or not least <= value <= most:  # type: ignore[operator]
        allowed = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name}: must be {called} {allowed}, not {value!r}")


def require_whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    require_number(name, value, least, most, whole=True)
    return int(value)


def require_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{name}: must be true or false, not {value!r}")


def with_options_of(model: Callable[..., Any], other: Callable[..., Any]) -> Callable[..., Any]:
    """`model`, with a signature that lists as options what its `**keywords` pass on to `other`."""
    create: Any = functools.partial(model)
    *own, _ = inspect.signature(model).parameters.values()
    passed = inspect.signature(other).parameters.values()
    create.__signature__ = inspect.Signature(
        [*own, *(x for x in passed if x.name not in ("settings", "random_state"))]
    )
    return create
