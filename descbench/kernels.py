"""Numba kernels that import numba only when first called."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any, TypeVar, cast, overload

from descbench.meter import active_meter

F = TypeVar("F", bound=Callable[..., Any])
# Everything in fastmath but the licence to assume that no value is infinite or NaN.
_FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


class _Kernel:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.py_func = function
        self.__doc__ = function.__doc__
        self._options: dict[str, Any] = {
            "cache": True,
            "nogil": True,
            "fastmath": _FASTMATH,
            "error_model": "numpy",
        } | options

    @cached_property
    def _compiled(self) -> Any:
        return _numba().njit(**self._options)(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self._compiled._numba_type_

    @property
    def targetoptions(self) -> Any:
        """Lets numba see `inline="always"`."""
        return self._compiled.targetoptions

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._compiled(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(_Kernel, **self._options), (self.py_func,)


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: F | None = None, /, **options: Any) -> F | Callable[[F], F]:
    """Like `numba.njit` with a disk cache and fast maths; compilation is left out of measured times."""
    if function is None:
        return lambda function: cast(F, _Kernel(function, **options))
    return cast(F, _Kernel(function))


@cache
def _numba() -> Any:
    def pause(_: object = None, __: object = None) -> None:
        if meter := active_meter.get():
            meter.enter(None)

    def resume(_: object = None, __: object = None) -> None:
        if meter := active_meter.get():
            meter.leave()

    pause()
    import numba
    from numba.core import event

    resume()
    # Numba holds this lock while it compiles and while it loads from its cache.
    event.register("numba:compiler_lock", type("Pause", (event.Listener,), {"on_start": pause, "on_end": resume})())
    return numba
