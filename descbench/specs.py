"""The bracket syntax that names a thing with options: `name[key=a,b,other=c]`."""

from __future__ import annotations

import itertools
import math
import os
import re
import tomllib
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from descbench.errors import InputError

MAX_POINTS = 10_000
_OPTION = re.compile(r"([\w.-]+)\s*=(.*)", re.DOTALL)
_WORDS = {"none": None, "true": True, "false": False}


@dataclass(frozen=True)
class Spec:
    """A name and, for each option, the values as typed. Several values sweep."""

    name: str
    options: dict[str, list[str]] = field(default_factory=dict)

    @staticmethod
    def parse(text: str) -> Spec:
        # A path may have brackets of its own: options start at a bracket that is followed by `key=`.
        starts = list(re.finditer(r"\[\s*[\w.-]+\s*=", text))
        if not starts or exists(text):
            return Spec(text)
        start = next((each for each in starts[::-1] if exists(text[: each.start()])), starts[0])
        if not text.rstrip().endswith("]"):
            raise InputError(f"{text!r} lacks its closing bracket. Write name[key=value], in quotes in a shell.")
        options: dict[str, list[str]] = {}
        values: list[str] = []
        for item in _items(text.rstrip()[start.start() + 1 : -1]):
            if match := _OPTION.fullmatch(item):
                if match[1] in options:
                    raise InputError(f"{text!r} sets {match[1]} twice. To sweep, write {match[1]}=a,b.")
                values = options[match[1]] = []
                item = match[2].strip()
            if not item:
                raise InputError(f"{text!r} has an empty value. Write name[key=value], or key=a,b to sweep.")
            if item not in values:
                values.append(item)
        return Spec(text[: start.start()].strip(), options)

    @property
    def swept(self) -> list[str]:
        return [key for key, values in self.options.items() if len(values) > 1]

    @property
    def values(self) -> dict[str, Any]:
        """The options of a spec that does not sweep."""
        if self.swept:
            raise InputError(f"{self} gives several values for {self.swept[0]}; only one is possible here.")
        return {key: parse_value(values[0]) for key, values in self.options.items()}

    def points(self) -> list[Spec]:
        """One spec for each combination of values."""
        if (count := math.prod(map(len, self.options.values()))) > MAX_POINTS:
            raise InputError(f"{self.name} sweeps {count:,} points; the limit is {MAX_POINTS:,}. Give fewer values.")
        return [
            Spec(self.name, {key: [value] for key, value in zip(self.options, point, strict=True)})
            for point in itertools.product(*self.options.values())
        ]

    def __str__(self) -> str:
        options = ",".join(f"{key}={','.join(values)}" for key, values in self.options.items())
        return f"{self.name}[{options}]" if options else self.name


def exists(path: str | Path) -> bool:
    """Unlike Path.exists, this is false, not an error, for text that no file could be named."""
    return os.path.exists(path)  # noqa: PTH110


def is_file(path: str | Path) -> bool:
    return exists(path) and Path(path).is_file()


def located(text: str, folder: Path, names: Container[str] = ()) -> str:
    """With each path that lies in `folder` made absolute: the name, unless it is among `names`, and options' files."""

    def absolute(path: str) -> str:
        return str((folder / path).resolve())

    spec = Spec.parse(text)
    options = {
        key: [absolute(v) if is_file_name(v, folder) else v for v in values] for key, values in spec.options.items()
    }
    is_path = spec.name and spec.name not in names and exists(folder / spec.name)
    return str(Spec(absolute(spec.name) if is_path else spec.name, options))


def is_file_name(text: str, folder: Path) -> bool:
    return "." in text and is_file(folder / text)


def parse_value(text: str) -> Any:
    """A TOML value, a list in either kind of bracket, `none`, or else the text itself."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[0] + text[-1] in ("()", "[]"):
        return [parse_value(item) for item in _items(text[1:-1]) if item]
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return float(text) if re.fullmatch(r"[+-]?(\.\d+|\d+\.)", text) else text
    return value if isinstance(value, str | int | float | dict) else text


def _items(text: str) -> list[str]:
    """Split at the commas and semicolons that are outside brackets and quotes."""
    items, depth = [""], 0
    for token in re.findall(r""""[^"]*"|'[^']*'|.""", text, re.DOTALL):
        depth += (token in "([{") - (token in ")]}")
        if token in ",;" and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]
