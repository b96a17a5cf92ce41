"""What is installed, described from the plugins' own declarations."""

from __future__ import annotations

import inspect
from typing import Any

from descbench.errors import InputError, unknown
from descbench.recipe import load_recipe, read_toml
from descbench.registry import HOOKS, Entry, registry
from descbench.specs import Spec


def available(kind: str | None = None) -> list[dict[str, Any]]:
    """Every method and plugin, or those of one kind. `problem` says why one cannot be used."""
    kinds = [each for each in HOOKS if kind is None or kind.lower() in (each, f"{each}s", each.rstrip("s"))]
    if not kinds:
        raise unknown("kind", str(kind), HOOKS)
    listed = [_listed(each, name, entries) for each in kinds for name, entries in registry().entries(each).items()]
    broken = [
        {"kind": "broken", "name": origin, "summary": "", "origin": origin, "problem": f"failed to load: {reason}"}
        for origin, reason in registry().broken.items()
    ]
    return listed + broken


def _listed(kind: str, name: str, entries: list[Entry]) -> dict[str, Any]:
    summary = ""
    try:
        item = registry().get(kind, name)
        summary = read_toml(item).get("description", "") if kind == "method" else item.summary()
        problem = None if kind == "method" else item.unavailable()
    except InputError as error:
        problem = str(error)
    return {"kind": kind, "name": name, "summary": summary, "origin": entries[0].origin, "problem": problem}


def describe_plugin(kind: str, name: str) -> dict[str, Any]:
    plugin = registry().get(kind, name)
    parameters = [
        {"name": key, "default": each.default, "allowed": each.allowed, "help": each.help}
        for key, each in plugin.parameters().items()
    ]
    return {"kind": kind, "name": name, "about": inspect.cleandoc(plugin.__doc__ or ""), "parameters": parameters}


def explain(text: str) -> list[dict[str, Any]]:
    """All that goes by this name: `hog` is both a method and a descriptor."""
    spec = Spec.parse(text)
    found = [
        describe_plugin(kind, spec.name) for kind in HOOKS if kind != "method" and spec.name in registry().entries(kind)
    ]
    is_recipe = spec.name in registry().entries("method") or spec.name.lower().endswith(".toml")
    if is_recipe or (spec.options and spec.name in registry().entries("descriptor")):
        found.insert(0, {"kind": "method", "name": text, "recipe": load_recipe(spec).table()})
    if not found:
        raise unknown(
            "name", spec.name, (name for kind in HOOKS for name in registry().entries(kind)), registry().advice()
        )
    return found
