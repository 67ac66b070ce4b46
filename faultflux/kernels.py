"""Compiling with numba, with a cache that cannot go stale, and that needs no writable installation."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba

from faultflux.cache import cache_folder
from faultflux.code_digest import code_digest


def kernel[Function: Callable](**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with a cache, for a function that calls no kernel of another file.

    numba keeps compiled code beside the source, or else in the home folder. Where it can write to neither,
    the code goes into faultflux's cache, and failing that it is compiled in each process.
    """

    def compile_kernel(function: Function) -> Function:
        with suppress(RuntimeError):  # numba found no folder
            return cast(Function, numba.njit(cache=True, **options)(function))
        settings: Any = numba.config
        users_choice, settings.CACHE_DIR = settings.CACHE_DIR, str(cache_folder().absolute() / "kernels")
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:
            return cast(Function, numba.njit(**options)(function))
        finally:
            settings.CACHE_DIR = users_choice

    return compile_kernel


def compiler[Function: Callable](package: str, **options: Any) -> Callable[[Function], Function]:
    """A decorator for the kernels of one package.

    numba checks only a function's own file before it reuses compiled code, not those of the functions that
    it calls. So the cache is named after the whole package's source.
    """

    def compile_kernel(function: Function) -> Function:
        function.__qualname__ += "_" + code_digest(package)[:8]
        return kernel(error_model="numpy", **options)(function)

    return compile_kernel
