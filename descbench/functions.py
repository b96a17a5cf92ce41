"""A plain function as a descriptor plugin."""

from __future__ import annotations

import inspect
import re
import typing
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar, overload

import numpy as np

from descbench.arrays import Floats
from descbench.batches import Batch, Regions, Rows
from descbench.errors import InputError, unknown
from descbench.meter import count
from descbench.plugin import Parameter
from descbench.registry import register
from descbench.stages import INVARIANCES, Descriptor

F = TypeVar("F", bound=Callable[..., Any])
Ops = float | Callable[..., float] | None
_SETTABLE = (bool, int, float, str, tuple, list, dict, Path, type(None))
_EXPECTED = "return numbers of shape (d,) for one row, or (n, d) for local rows"


class FunctionDescriptor(Descriptor):
    """Calls `function` on each region of each crop."""

    function: ClassVar[Any] = None
    ops: ClassVar[Any] = None

    def describe(self, batch: Batch, regions: Regions) -> Rows:
        owners = np.repeat(np.arange(len(regions)), np.diff(regions.offsets))
        reaches = regions.boxes[:, 2:4] / np.array(batch.images.shape[2:0:-1], np.float32)
        parts = [
            _placed(self._rows(_patch(batch.images[owner], box)), centre, reach, box[4])
            for owner, box, centre, reach in zip(owners, regions.boxes, regions.positions(batch), reaches, strict=True)
        ]
        if len(widths := {part.values.shape[1] for part in parts if len(part.values)}) > 1:
            raise ValueError(f"wrong shape: the rows' length varies between crops: {sorted(widths)}")
        joined = Rows.join(parts) if parts else Rows.of(np.zeros((0, 0)))
        return replace(joined, offsets=joined.offsets[regions.offsets])

    def _rows(self, image: Floats) -> Rows:
        if self.ops is not None:
            count(self.ops(image, **self.values) if callable(self.ops) else self.ops)
        returned = self.function(image, **self.values)
        rows = returned if isinstance(returned, Rows) else Rows.of(_as_rows(returned))
        return replace(rows, values=rows.values.copy(), offsets=np.array([0, len(rows.values)]))


def _patch(image: Floats, box: Floats) -> Floats:
    """The region, upright and as large as the image. Always a copy, which the function is free to change."""
    height, width = image.shape[:2]
    if tuple(box[:5]) == (width / 2, height / 2, width, height, 0):
        return image.copy()
    from scipy.ndimage import affine_transform

    cos, sin = np.cos(box[4]), np.sin(box[4])
    matrix, offset = np.eye(image.ndim), np.zeros(image.ndim)
    matrix[:2, :2] = np.array([[cos, sin], [-sin, cos]]) * [box[3] / height, box[2] / width]
    offset[:2] = box[1::-1] - 0.5 - matrix[:2, :2] @ [(height - 1) / 2, (width - 1) / 2]
    return np.asarray(affine_transform(image, matrix, offset, order=1, mode="nearest"), np.float32)


def _placed(rows: Rows, centre: Floats, reach: Floats, angle: float) -> Rows:
    """Positions in a patch, moved to where the patch lies in its crop."""
    cos, sin = np.cos(angle), np.sin(angle)
    return replace(rows, positions=centre + rows.positions * reach @ np.array([[cos, sin], [-sin, cos]], np.float32))


def _as_rows(returned: object) -> Floats:
    if returned is None:
        raise TypeError(f"it returned None; {_EXPECTED} (an empty list for none)")
    try:
        values = np.asarray(returned)
    except ValueError:
        raise ValueError(f"wrong shape: it returned pieces of unequal length; {_EXPECTED}") from None
    if values.dtype.kind == "c":
        raise TypeError("it returned complex numbers; return their magnitudes, or their real and imaginary parts")
    if values.dtype.kind not in "biuf":
        raise TypeError(f"it returned a {type(returned).__name__} that is not an array of numbers; {_EXPECTED}")
    if values.ndim > 2:
        raise ValueError(f"wrong shape: it returned {values.shape}; {_EXPECTED}")
    return (np.zeros((0, 0)) if values.shape == (0,) else np.atleast_2d(values)).astype(np.float32)


@overload
def descriptor(function: F, /) -> F: ...
@overload
def descriptor(
    *,
    name: str | None = None,
    size: int | None = None,
    colour: bool = False,
    ops: Ops = None,
    invariances: Sequence[str] = (),
) -> Callable[[F], F]: ...
def descriptor(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    size: int | None = None,
    colour: bool = False,
    ops: Ops = None,
    invariances: Sequence[str] = (),
) -> Any:
    """Make `function(image, **parameters)` a descriptor, and return the function itself.

    The image is float32 from 0 to 1: `size` pixels square unless the method sets a size, and RGB if `colour`. The
    function returns (d,) numbers, (n, d) local rows, or `Rows` to give local rows positions and weights. `ops` is the
    multiply-adds of one call: a number, or a function with the same arguments. `descbench check` tests `invariances`.
    """
    if function is None:
        return partial(descriptor, name=name, size=size, colour=colour, ops=ops, invariances=invariances)
    if not inspect.isfunction(function):
        raise InputError(f"descbench.descriptor takes a function, not {function!r}. Options are keywords: name='x'.")
    name = name or function.__name__
    claims = (invariances,) if isinstance(invariances, str) else tuple(invariances)
    _check_options(name, ops, claims)
    parameters = _parameters(function, name)
    members = {
        "name": name,
        "function": staticmethod(function),
        "ops": staticmethod(ops) if callable(ops) else ops,
        "invariances": claims,
        "wants": ({} if size is None else {"size": size}) | ({"colour": True} if colour else {}),
        "__doc__": function.__doc__,
        "__annotations__": {key: parameter.type for key, parameter in parameters.items()},
        # Where pickle finds the class again.
        "__module__": function.__module__,
        "__qualname__": f"{function.__qualname__}.descbench_plugin",
    }
    vars(function)["descbench_plugin"] = type(function.__name__, (FunctionDescriptor,), members | parameters)
    if function.__module__ == "__main__":
        register(function)
    return function


def _check_options(name: str, ops: Ops, claims: Sequence[str]) -> None:
    if not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"{name!r} cannot name a descriptor. Give name='...' with letters, digits, - and _ only.")
    if not (ops is None or callable(ops) or (isinstance(ops, int | float | np.number) and 0 <= ops < np.inf)):
        raise InputError(f"The descriptor {name}: ops must be a number of multiply-adds or a function, not {ops!r}.")
    for claim in claims:
        if claim not in INVARIANCES:
            raise unknown("invariance", claim, INVARIANCES)


def _parameters(function: Any, name: str) -> dict[str, Parameter]:
    """The keyword arguments that a recipe can set. Those whose default is an array or another object keep it."""
    arguments = list(inspect.signature(function).parameters.values())
    if not arguments or arguments[0].kind in (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.VAR_KEYWORD):
        raise InputError(f"The descriptor {name} must take the image as its first argument.")
    found = {}
    for argument in arguments[1:]:
        key, default = argument.name, argument.default
        if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            continue
        if default is argument.empty or argument.kind is argument.POSITIONAL_ONLY:
            raise InputError(f"The descriptor {name}: make `{key}` a keyword argument with a default, as in {key}=1.")
        declared = default if isinstance(default, Parameter) else Parameter(default)
        if not isinstance(declared.default, _SETTABLE):
            continue
        if hasattr(FunctionDescriptor, key) or key in ("name", "use") or "_" in (key[0], key[-1]):
            problem = "is a name that descbench uses itself, or starts or ends with an underscore"
            raise InputError(f"The descriptor {name}: the argument `{key}` {problem}. Rename it.")
        found[key] = replace(declared, type=_declared_type(function, argument, declared.default))
    _unwrap_defaults(inspect.unwrap(function))
    return found


def _declared_type(function: Any, argument: inspect.Parameter, default: object) -> Any:
    if argument.annotation is argument.empty:
        return Any if default is None else type(default)
    # One annotation at a time, as the image's may name something that only a type checker imports.
    holder = type("Holder", (), {"__annotations__": {"value": argument.annotation}})
    return typing.get_type_hints(holder, inspect.unwrap(function).__globals__)["value"]


def _unwrap_defaults(function: Any) -> None:
    """Put the plain default in place of each `descbench.param`, so that the function can still be called directly."""

    def plain(default: object) -> object:
        return default.default if isinstance(default, Parameter) else default

    function.__defaults__ = tuple(map(plain, function.__defaults__ or ()))
    function.__kwdefaults__ = {key: plain(default) for key, default in (function.__kwdefaults__ or {}).items()}
