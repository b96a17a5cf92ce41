"""A study: all that a run compares. The command line, a TOML file and the Python API each build one."""

from __future__ import annotations

import itertools
import typing
from collections.abc import Container
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from descbench.errors import InputError, unknown
from descbench.recipe import DEFAULT_METHOD, Table, read_toml, with_base
from descbench.registry import method_like_names, registry
from descbench.specs import Spec, located

MAX_SEEDS = 1000
_LEXICONS = ("own", "full", "none")


@dataclass(frozen=True)
class DataChoice:
    """A data set with settings of its own; what it leaves out comes from the study. `title` names it in reports."""

    name: str
    train: list[str] | None = None
    task: str | None = None
    lexicon: str | None = None
    title: str | None = None


@dataclass(frozen=True)
class Study:
    """`grid` adds a method for each combination of its lists. `recipes` defines methods by name, ahead of any other."""

    methods: list[str] = field(default_factory=list)
    datasets: list[DataChoice] = field(default_factory=lambda: [DataChoice("synthetic")])
    train: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    task: str | None = None
    lexicon: str | None = None
    metric: str | None = None
    scoring: str = "exact"
    seed: int = 0
    seeds: int = 1
    per_class: list[int] = field(default_factory=list)
    skip_unreadable: bool = False
    plugins: list[str] = field(default_factory=list)
    grid: dict[str, list[str | int | float | bool]] = field(default_factory=dict)
    recipes: dict[str, Table] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 1 <= self.seeds <= MAX_SEEDS:
            raise InputError(f"seeds = {self.seeds} is not allowed; it must be from 1 to {MAX_SEEDS}.")
        if self.seed < 0 or min(self.per_class, default=1) < 1:
            raise InputError("seed must be at least 0, and each per_class size at least 1.")

    def overridden(self, options: dict[str, Any]) -> Study:
        """With each option that is not None in place of the study's own."""
        return replace(self, **{key: value for key, value in options.items() if value is not None})

    def all_methods(self) -> list[str]:
        """The listed methods and the grid's, each once."""
        axes = {key: values for key, values in self.grid.items() if key != "base"}
        cells = [
            str(Spec(base.name, base.options | {key: [str(value)] for key, value in zip(axes, cell, strict=True)}))
            for base in map(Spec.parse, map(str, self.grid.get("base", [DEFAULT_METHOD])))
            for cell in itertools.product(*axes.values())
            if axes
        ]
        return list(dict.fromkeys([*self.methods, *cells]))

    def with_paths_from(self, folder: Path) -> Study:
        """Every name that is a file or a folder in `folder` made absolute, so that it holds from anywhere."""

        data_names, method_names = (
            registry().entries("dataset"),
            method_like_names() | {name for name in self.recipes if not name.lower().endswith(".toml")},
        )

        def each(texts: Any, names: Container[str] = ()) -> Any:
            return texts and (
                located(texts, folder, names) if isinstance(texts, str) else [each(t, names) for t in texts]
            )

        def method(text: Any) -> Any:
            return located(text, folder, method_names) if isinstance(text, str) else text

        datasets = [
            DataChoice(
                each(d.name, data_names),
                each(d.train, data_names),
                d.task,
                each(d.lexicon, _LEXICONS),
                d.title or d.name,
            )
            for d in self.datasets
        ]
        return replace(
            self,
            methods=each(self.methods, method_names),
            recipes={method(name): recipe for name, recipe in self.recipes.items()},
            grid=self.grid | {"base": list(map(method, self.grid["base"]))} if "base" in self.grid else self.grid,
            datasets=datasets,
            train=each(self.train, data_names),
            lexicon=each(self.lexicon, _LEXICONS),
        )


def read_study(path: Path) -> Study:
    """The study in a file. Its plugins are loaded."""
    table = read_toml(path)
    table.pop("description", None)
    try:
        if isinstance(table.get("grid"), dict):
            table["grid"] = {key: _listed(value) for key, value in _flattened(table["grid"]).items()}
        if "datasets" in table:
            listed = [{"name": item} if isinstance(item, str) else item for item in _listed(table["datasets"])]
            table["datasets"] = [_validated(DataChoice, item) for item in listed]
        study: Study = _validated(Study, table)
        # First, since the rest may name what the plugins define.
        for plugin in study.plugins:
            registry().load_file(path.parent / plugin)
        study = study.with_paths_from(path.parent)
        return replace(study, recipes={name: with_base(each, path.parent) for name, each in study.recipes.items()})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _flattened(table: Table, prefix: str = "") -> Table:
    """TOML reads `svm.C = ...` as nested tables; overrides want the dotted key."""
    nested = (_flattened(v, f"{prefix}{k}.") if isinstance(v, dict) else {prefix + k: v} for k, v in table.items())
    return {key: value for part in nested for key, value in part.items()}


def _validated(form: type, table: Any) -> Any:
    from pydantic import TypeAdapter, ValidationError

    if not isinstance(table, dict):
        raise InputError(f"{table!r} is not a data set. Give its name in quotes, or a table.")
    types = typing.get_type_hints(form)
    for key in table.keys() - types.keys():
        raise unknown("key", key, [each.name for each in fields(form)])
    values = {key: _listed(value) if str(types[key]).startswith("list") else value for key, value in table.items()}
    try:
        return TypeAdapter(form).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
            raise cause from None
        raise InputError(f"{first['loc'][0]} = {first['input']!r} is not allowed. {first['msg']}.") from None
