"""Compiling with numba, with a cache that cannot go stale."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

from faultflux.code_digest import code_digest

Function = TypeVar("Function", bound=Callable)


def compiler(package: str, **options: Any) -> Callable[[Function], Function]:
    """A decorator for the kernels of one package.

    numba checks only a function's own file before it reuses compiled code, not those of the functions that
    it calls. So the cache is named after the whole package's source.
    """

    def compile_kernel(function: Function) -> Function:
        function.__qualname__ += "_" + code_digest(package)[:8]
        return cast(Function, njit(cache=True, error_model="numpy", **options)(function))

    return compile_kernel
