"""Refusing an argument of a documented call that is not of its annotated type.

A type stands for all that behaves like it: NumPy's integers for `int`, a list for an array, any path-like
object for `Path`, and any collection but text for a sequence.
"""

import functools
import inspect
import os
import reprlib
import types
import typing
from annotationlib import Format
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, cast, get_args, get_origin

import numpy as np
from numpy.typing import ArrayLike

from faultflux.errors import InputError

_ARRAY_LIKE = get_args(ArrayLike) or (ArrayLike,)  # a union, or in newer NumPy an alias of one
_WORDS: dict[Any, str] = {
    types.NoneType: "None",
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    Path: "a path",
    np.ndarray: "an array of numbers",
    Mapping: "a dict with strings as keys",
    Callable: "a function",
}
type_hints = functools.cache(typing.get_type_hints)  # on first use, so a method may name its class


def checked_arguments[Function: Callable](function: Function, passed_on: Collection[str] = ()) -> Function:
    """A decorator that raises `InputError` for an argument of a wrong type."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)

    @functools.wraps(function)
    def call(*positional: Any, **keywords: Any) -> Any:
        bound = signature.bind(*positional, **keywords)
        for name, value in bound.arguments.items():
            hint = Any if name in passed_on else type_hints(function).get(name, Any)
            if signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
                bound.arguments[name] = tuple(checked_value(name, each, hint) for each in value)
            elif signature.parameters[name].kind is not inspect.Parameter.VAR_KEYWORD:
                bound.arguments[name] = checked_value(name, value, hint)
        return function(*bound.args, **bound.kwargs)

    return cast(Function, call)


def checked_except[Function: Callable](*passed_on: str) -> Callable[[Function], Function]:
    """`checked_arguments`, but for those that the function passes on to a call that checks them."""
    return lambda function: checked_arguments(function, passed_on)


def checked_value(name: str, value: Any, hint: Any) -> Any:
    """The value if it is of this type, with a path as a `Path`, and an iterator or a lone item as a list."""
    if hint is Any:
        return value
    takes_list = any(get_origin(kind) in (Iterable, Sequence) for kind in _kinds(hint))
    if isinstance(value, os.PathLike) or (hint is Path and isinstance(value, str)):
        value = Path(value)
    elif takes_list and isinstance(value, Iterator):
        value = list(value)
    if takes_list and not _fits(value, hint) and _fits([value], hint):
        return [value]
    require_type(name, value, hint)
    return value


def require_type(name: str, value: Any, hint: Any) -> None:
    if not _fits(value, hint):
        raise InputError(f"{name}: must be {_in_words(hint)}, not {reprlib.repr(value)}")


def _kinds(hint: Any) -> list[Any]:
    """The members of a union, with those of `ArrayLike` as one."""
    kinds = list(get_args(hint)) if get_origin(hint) in (typing.Union, types.UnionType) else [hint]
    if all(kind in kinds for kind in _ARRAY_LIKE):
        return [np.ndarray, *(kind for kind in kinds if kind not in _ARRAY_LIKE)]
    return kinds


def _fits(value: Any, hint: Any) -> bool:
    return any(_is_of_kind(value, kind) for kind in _kinds(hint))


def _is_of_kind(value: Any, kind: Any) -> bool:
    base = get_origin(kind) or kind
    if base is bool:
        return isinstance(value, Integral | np.bool_) and value in (0, 1)
    if base in (int, float):
        return isinstance(value, Integral if base is int else Real) and not isinstance(value, bool)
    if base is Path:
        return isinstance(value, str | os.PathLike)
    if base is np.ndarray:
        return _is_array(value)
    if base is Mapping:
        return isinstance(value, Mapping) and all(isinstance(key, str) for key in value)
    if base in (Iterable, Sequence, tuple):
        if not _is_list(value) or (base is tuple and len(value) != len(get_args(kind))):
            return False
        return all(_fits(item, get_args(kind)[0]) for item in value)
    return base is Any or isinstance(value, base)


def _is_list(value: Any) -> bool:
    is_collection = isinstance(value, Collection) and getattr(value, "ndim", 1) > 0
    return is_collection and not isinstance(value, str | bytes | Mapping)


def _is_array(value: Any) -> bool:
    try:
        array = np.asarray(value)
    except RuntimeError, TypeError, ValueError:  # rows of unequal lengths, or a tensor on a GPU
        return False
    return array.ndim > 0 and array.dtype.kind in "biuf"


def _in_words(hint: Any) -> str:
    words = []
    for kind in _kinds(hint):
        if (base := get_origin(kind) or kind) in (Iterable, Sequence):
            words.append(f"a list (each item {_in_words(get_args(kind)[0])})")
        elif base is tuple:
            words.append(f"a pair (each item {_in_words(get_args(kind)[0])})")
        else:
            words.append(_WORDS.get(base) or f"a {base.__name__} object")
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
