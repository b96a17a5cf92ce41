"""What every plugin has: a name, declared parameters and fitted state."""

from __future__ import annotations

import inspect
import typing
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from descbench.errors import InputError, unknown
from descbench.hashing import digest

T = TypeVar("T")
_LIMIT_WORDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below", "multiple_of": "a multiple of"}
_TYPE_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text", Path: "a file"}


@dataclass(frozen=True)
class Parameter:
    """One declared parameter. Validation, `show`, sweeps and the reference docs all read this."""

    default: Any
    help: str = ""
    limits: dict[str, Any] = field(default_factory=dict)
    type: Any = Any

    @property
    def allowed(self) -> str:
        limits = [f"{_LIMIT_WORDS[name]} {bound}" for name, bound in self.limits.items()]
        return ", ".join([_in_words(self.type), *limits])

    def check(self, value: object) -> Any:
        """The value in the declared type; raises ValueError if it has none or is outside the limits."""
        if isinstance(value, str) and value == "none" and type(None) in typing.get_args(self.type):
            return None  # TOML has no null.
        if value is None and "none" in typing.get_args(self.type):
            return "none"  # In brackets, this choice reads as None.
        if type(value) is type(self.default) and value == self.default:
            return value
        from pydantic import ConfigDict, Field, TypeAdapter

        declared: Any = Annotated[self.type, Field(**self.limits)]
        config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, arbitrary_types_allowed=True)
        checked = TypeAdapter(declared, config=config).validate_python(value)
        if isinstance(checked, Path):
            if not checked.is_file():
                raise ValueError(checked)
            return checked.resolve()
        return checked


def param(default: T, help: str, **limits: float) -> T:
    """Declare a parameter with a line of help and optional limits: `ge`, `gt`, `le`, `lt`, `multiple_of`."""
    return typing.cast(T, Parameter(default, help, limits))


def _in_words(annotation: Any) -> str:
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return " or ".join(map(str, members))
    if origin in (tuple, list):
        return f"a list in brackets, each item {_in_words(members[0])}"
    if origin is dict or annotation is dict:
        return "a table"
    if members:
        return " or ".join(map(_in_words, members))
    return "none" if annotation is type(None) else _TYPE_WORDS.get(annotation, "any value")


class Plugin:
    """Base of every plugin class.

    Annotated class attributes with a default are its parameters. Attributes whose names end in an underscore are its
    fitted state: arrays, JSON values, other plugins, and lists or dicts of those.
    """

    kind: ClassVar[str]
    name: ClassVar[str]

    def __init__(self, **values: Any) -> None:
        declared = self.parameters()
        for key in values.keys() - declared.keys():
            raise unknown(f"parameter of the {self.kind} {self.name}:", key, declared)
        for key, parameter in declared.items():
            value = values.get(key, parameter.default)
            try:
                setattr(self, key, parameter.check(value))
            except ValueError:
                problem = f"{key} = {value!r} is not allowed; it must be {parameter.allowed}"
                raise InputError(f"The {self.kind} {self.name}: {problem}.") from None

    def validate(self) -> None:
        """Raise InputError if the parameters do not fit together. Called before any work starts."""

    @classmethod
    def unavailable(cls) -> str | None:
        """Why this plugin cannot run on this machine, with the remedy; None if it can."""
        return None

    def unsaveable(self) -> str | None:
        """Why a model with this plugin could not be saved, with the remedy; None if it can. Asked before fitting."""
        return None

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return _declared(typing.cast(type, cls))

    @classmethod
    def summary(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]

    @property
    def values(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.parameters()}

    @property
    def state(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key.endswith("_") and not key.startswith("_")}

    @property
    def digest(self) -> str:
        """Changes with the parameters, the fitted state and the code."""
        from descbench.provenance import code_digest

        return digest(self.kind, self.name, self.values, self.state, code_digest(typing.cast(type, type(self))))

    def facts(self) -> dict[str, Any]:
        """JSON values worth reporting after a fit, such as the C that validation chose."""
        return {}

    def clone(self, **changes: Any) -> Self:
        """An unfitted copy."""
        return type(self)(**self.values | changes)

    def __getstate__(self) -> dict[str, Any]:
        # Anything else is a memo, such as a cached_property; leaving it out keeps workers and model files alike.
        return self.values | self.state

    def __repr__(self) -> str:
        changed = [f"{k}={v}" for k, v in self.values.items() if v != self.parameters()[k].default]
        return f"{self.name}[{','.join(changed)}]" if changed else self.name


@cache
def _declared(cls: type) -> dict[str, Parameter]:
    found: dict[str, Parameter] = {}
    for owner in reversed(cls.__mro__):
        # A subclass may give an inherited parameter another default without annotating it again.
        for key in found.keys() & vars(owner).keys():
            new = vars(owner)[key]
            found[key] = (
                replace(new, type=found[key].type) if isinstance(new, Parameter) else replace(found[key], default=new)
            )
        for key, annotation in inspect.get_annotations(owner).items():
            if key.endswith("_") or key.startswith("_") or key not in vars(owner) or "ClassVar" in str(annotation):
                continue
            default = vars(owner)[key]
            holder = type("Holder", (), {"__annotations__": {key: annotation}, "__module__": owner.__module__})
            declared = default if isinstance(default, Parameter) else Parameter(default)
            found[key] = replace(declared, type=typing.get_type_hints(holder)[key])
    return found
