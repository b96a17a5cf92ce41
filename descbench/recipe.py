"""A method as data: reading a TOML recipe, applying overrides, and validating every stage before any work starts."""

from __future__ import annotations

import copy
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from descbench.errors import InputError, unknown
from descbench.hashing import digest
from descbench.plugin import Plugin
from descbench.registry import registry
from descbench.specs import Spec, is_file_name, located
from descbench.stages import Classifier, Descriptor, Detector, Encoder, Preparation, Views
from descbench.tasks import Reader

Table = dict[str, Any]
DEFAULT_METHOD = "default"
"""The recipe that a bare descriptor runs in, and that lends any recipe the stages it leaves out."""
_KINDS = {
    "prepare": "preparation",
    "detector": "detector",
    "descriptor": "descriptor",
    "encoders": "encoder",
    "classifier": "classifier",
    "augment": "views",
    "search": "views",
    "reader": "reader",
}
_INHERITED = ("prepare", "detector", "descriptor")
_OPTIONAL = ("augment", "search", "reader")
_BRANCH_KEYS = ("name", "weight", *_INHERITED, "encoders")
_KEYS = ("description", "base", "branches", *_KINDS)


@dataclass(frozen=True, eq=False)
class Branch:
    name: str
    weight: float
    prepare: Preparation
    detector: Detector
    descriptor: Descriptor
    encoders: tuple[Encoder, ...]


@dataclass(frozen=True, eq=False)
class Recipe:
    """Unfitted stages. The branches' outputs are joined, pass through `encoders` and reach the classifier."""

    name: str
    description: str
    branches: tuple[Branch, ...]
    encoders: tuple[Encoder, ...]
    classifier: Classifier | None
    augment: Views | None
    search: Views | None
    reader: Reader | None

    def plugins(self) -> list[Plugin]:
        stages = [stage for b in self.branches for stage in (b.prepare, b.detector, b.descriptor, *b.encoders)]
        return [p for p in (*stages, *self.encoders, self.classifier, self.augment, self.search, self.reader) if p]

    @cached_property
    def digest(self) -> str:
        """Covers the structure, the parameters and the code, but not the name or the description."""
        return digest(self.table() | {"description": ""}, self.plugins())

    def table(self, keep_paths: bool = False) -> Table:
        """The recipe with every parameter spelt out, as JSON values; `build_recipe` reads it back."""
        spelt_out = partial(_spelt_out, keep_paths=keep_paths)
        table: Table = {"description": self.description}
        if self.branches:
            table["branches"] = [{key: spelt_out(getattr(b, key)) for key in _BRANCH_KEYS} for b in self.branches]
        roles = ("encoders", "classifier", "augment", "search", "reader")
        return table | {role: spelt_out(getattr(self, role)) for role in roles if getattr(self, role)}


def _spelt_out(value: Any, keep_paths: bool) -> Any:
    if isinstance(value, Plugin):
        return {"use": value.name} | {key: _spelt_out(item, keep_paths) for key, item in value.values.items()}
    if isinstance(value, tuple | list):
        return [_spelt_out(item, keep_paths) for item in value]
    if isinstance(value, Enum):
        return value.value
    return str(value) if isinstance(value, Path) and not keep_paths else value


def load_recipe(method: str | Spec, default_reader: str | None = None) -> Recipe:
    """The recipe for a method's name, a descriptor's name or a TOML path, with overrides in brackets."""
    spec = Spec.parse(method) if isinstance(method, str) else method
    return build_recipe(str(spec), _find(spec.name, ()), spec.values, default_reader)


def build_recipe(
    name: str, table: Table, overrides: Mapping[str, Any] | None = None, default_reader: str | None = None
) -> Recipe:
    try:
        table = _normalised(table)
        if default_reader:
            table.setdefault("reader", {"use": default_reader})
        _override(table, overrides or {})
        return _instantiate(name, table)
    except InputError as error:
        raise InputError(f"Method {name}: {error}") from None


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, which TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Text needs quotes: key = 'text'.") from None


def _find(name: str, trail: tuple[str, ...]) -> Table:
    if name in trail:
        raise InputError(f"The recipe {name} is its own base. Remove `base` from one of: {', '.join(trail)}.")
    methods, descriptors = registry().entries("method"), registry().entries("descriptor")
    if name.lower().endswith(".toml"):
        path = Path(name)
    elif name in methods:
        path = registry().get("method", name)
        if name in descriptors and methods[name][0].origin != registry().entries("descriptor")[name][-1].origin:
            origins = f"a method from {methods[name][0].origin} and a descriptor from {descriptors[name][-1].origin}"
            raise InputError(f"Two plugins are named {name!r}: {origins}. Rename or remove one.")
    elif name in descriptors:
        summary = registry().get("descriptor", name).summary()
        return {"description": summary, "descriptor": name, "encoders": _defaults()["encoders"]}
    else:
        advice = f"A TOML recipe's path or a saved model works too. {registry().advice()}"
        raise unknown("method", name, [*methods, *descriptors], advice)
    return with_base(read_toml(path), path.parent, (*trail, name))


def with_base(table: Table, folder: Path, trail: tuple[str, ...] = ()) -> Table:
    """The recipe with all that it inherits. The files that it names are looked for in `folder`."""
    table = dict(_with_files_in(folder, table))
    if "base" not in table:
        return table
    base = Spec.parse(str(table.pop("base")))
    inherited = _normalised(_find(base.name, trail))
    _override(inherited, base.values)
    roles = [*_INHERITED, *["encoders"] * ("branches" not in table and len(inherited["branches"]) == 1)]
    _override(inherited, {role: table.pop(role) for role in roles if role in table})
    return inherited | table


def _with_files_in(folder: Path, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if key == "description" else _with_files_in(folder, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_files_in(folder, item) for item in value]
    if not isinstance(value, str):
        return value
    name = Spec.parse(value).name
    return located(value, folder, () if is_file_name(name, folder) else (name,))


def _defaults() -> Table:
    return read_toml(registry().get("method", DEFAULT_METHOD))


def _stage(value: Any, role: str) -> Table:
    """A stage in table form. Text may carry options: "bow[words=64]"."""
    if isinstance(value, str):
        spec = Spec.parse(value)
        return {"use": spec.name} | spec.values
    if not isinstance(value, dict) or not (isinstance(value.get("use"), str) or role == "prepare"):
        raise InputError(f"{role} must be a plugin's name or a table with `use = 'name'`, not {value!r}.")
    return dict(value)


def _stages(value: Any) -> list[Table]:
    listed = value.split("+") if isinstance(value, str) else value if isinstance(value, list) else [value]
    return [_stage(item, "each encoder") for item in listed if item is not None]


def _normalised(written: Table) -> Table:
    """The recipe with explicit branches and every stage as a table."""
    table = _tidied(copy.deepcopy(written), _KEYS)
    shared = {role: table.pop(role) for role in _INHERITED if role in table}
    if "branches" not in table:
        table["branches"] = [{"encoders": table.pop("encoders", [])}] if shared else []
    if not isinstance(table["branches"], list) or not all(isinstance(b, dict) for b in table["branches"]):
        raise InputError("branches must be tables, each headed [[branches]].")
    table["branches"] = [copy.deepcopy(shared) | _tidied(branch, _BRANCH_KEYS) for branch in table["branches"]]
    for branch in table["branches"]:
        branch.setdefault("prepare", {})
    if table["branches"]:
        table.setdefault("classifier", _stage(_defaults()["classifier"], "classifier"))
    return table


def _tidied(table: Table, keys: tuple[str, ...]) -> Table:
    for key, value in list(table.items()):
        if key not in keys:
            raise unknown("recipe key", key, keys)
        if key in _OPTIONAL and value == "none":
            del table[key]
        elif key in _KINDS:
            table[key] = _stages(value) if key == "encoders" else _stage(value, key)
    return table


def _override(table: Table, overrides: Mapping[str, Any]) -> None:
    # Stages are swapped first, so that parameters reach the new ones whatever order they were typed in.
    swaps = {key: value for key, value in overrides.items() if key.rpartition(".")[2] in (*_KINDS, "encoder")}
    for key, value in swaps.items():
        _swap(table, key, value)
    for key, value in overrides.items():
        if key not in swaps:
            _set(table, key, value)


def _scope(table: Table, branch: str) -> list[Table]:
    named = [each for each in table["branches"] if not branch or each.get("name") == branch]
    if branch and not named:
        raise unknown("branch", branch, [each["name"] for each in table["branches"] if "name" in each])
    return named


def _swap(table: Table, key: str, value: Any) -> None:
    branch, _, role = key.rpartition(".")
    role = "encoders" if role == "encoder" else role
    for owner in _scope(table, branch) if role in _BRANCH_KEYS else [table]:
        if role == "encoders":
            owner[role] = _stages(value)
        elif value is None and role in _OPTIONAL:
            owner.pop(role, None)
        elif owner.get(role, {}).get("use") != value:
            owner[role] = _stage(value, role)


def _set(table: Table, key: str, value: Any) -> None:
    *path, parameter = key.split(".")
    if parameter == "weight" and len(path) == 1 and any(each.get("name") == path[0] for each in table["branches"]):
        _scope(table, path[0])[0]["weight"] = value
        return
    slots = list(_slots([*_scope(table, ".".join(path[:-1])), *([] if path[1:] else [table])]))
    matched = [slot for slot in slots if not path or path[-1] in (slot[0], slot[1].get("use"))]
    if not matched:
        raise unknown("stage", path[-1], [name for role, stage in slots for name in (role, stage.get("use", role))])
    takers = [(role, stage) for role, stage in matched if parameter in _class_of(role, stage).parameters()]
    if not path and len({stage.get("use") for _, stage in takers}) != 1:
        valid = [
            f"{s.get('use', role)}.{name}" for role, s in takers or slots for name in _class_of(role, s).parameters()
        ]
        raise unknown("or ambiguous parameter", parameter, valid)
    for _, stage in takers or matched:
        stage[parameter] = value


def _slots(owners: list[Table]) -> Iterator[tuple[str, Table]]:
    for owner in owners:
        yield from ((role, owner[role]) for role in _KINDS if role in owner and role != "encoders")
        yield from (("encoder", stage) for stage in owner.get("encoders", []))


def _class_of(role: str, stage: Table) -> Any:
    return registry().get(_KINDS.get(role, role), stage.get("use") or _defaults()["prepare"])


def _create(role: str, stage: Table | None) -> Any:
    if stage is None:
        return None
    values = {key: value for key, value in stage.items() if key != "use"}
    return registry().create(_KINDS.get(role, role), _class_of(role, stage).name, **values)


def _branch(table: Table) -> Branch:
    if "descriptor" not in table:
        raise InputError("no descriptor is named. Add one, such as descriptor = 'hog'.")
    weight = table.get("weight", 1.0)
    if not isinstance(weight, int | float) or not 0 < weight < 1e6:
        raise InputError(f"a branch's weight must be a number above 0, not {weight!r}.")
    descriptor = _create("descriptor", table["descriptor"])
    wants = dict(descriptor.wants)
    detector = _stage(wants.pop("detector", None) or _defaults()["detector"], "detector")
    return Branch(
        str(table.get("name", "")),
        float(weight),
        _create("prepare", wants | table["prepare"]),
        _create("detector", table.get("detector", detector)),
        descriptor,
        tuple(_create("encoder", stage) for stage in table.get("encoders", [])),
    )


def _instantiate(name: str, table: Table) -> Recipe:
    classifier, augment, search, reader = (
        _create(r, table.get(r)) for r in ("classifier", "augment", "search", "reader")
    )
    if not table["branches"] and (reader is None or reader.needs_pipeline):
        raise InputError("no descriptor is named. Add one, such as descriptor = 'hog'.")
    branches = tuple(map(_branch, table["branches"]))
    if (augment or search or reader) and not all(branch.descriptor.measured for branch in branches):
        raise InputError("rows computed elsewhere cover whole, unaltered crops. Leave out augment, search and reader.")
    encoders = tuple(_create("encoder", stage) for stage in table.get("encoders", []))
    return Recipe(name, str(table.get("description", "")), branches, encoders, classifier, augment, search, reader)
