"""Finding plugins: installed entry points, `--plugin` files, and whatever Python code registers."""

from __future__ import annotations

import importlib
import importlib.util
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from descbench import hookspecs
from descbench.errors import InputError, blamed_on, unknown
from descbench.hashing import digest
from descbench.plugin import Plugin
from descbench.provenance import helpers_beside, module_files

HOOKS = {
    "method": "register_methods",
    "detector": "register_detectors",
    "descriptor": "register_descriptors",
    "encoder": "register_encoders",
    "classifier": "register_classifiers",
    "preparation": "register_preparations",
    "views": "register_views",
    "reader": "register_readers",
    "dataset": "register_datasets",
    "condition": "register_conditions",
    "task": "register_tasks",
}
INTERACTIVE = "this Python session"


@dataclass(frozen=True)
class Entry:
    """A plugin class or a recipe's Path, and the package or file that offered it."""

    item: Any
    origin: str


class Registry:
    def __init__(self) -> None:
        self.broken: dict[str, str] = {}
        self.files: dict[Path, bytes] = {}
        """Each plugin file's source as it was loaded."""
        self._entries: dict[str, dict[str, list[Entry]]] = {kind: {} for kind in HOOKS}

    def entries(self, kind: str) -> dict[str, list[Entry]]:
        """By name. More than one entry for a name is a clash."""
        return dict(sorted(self._entries[kind].items()))

    def get(self, kind: str, name: str) -> Any:
        entries = self._entries[kind].get(name)
        if not entries:
            raise unknown(kind, name, self._entries[kind], self.advice())
        if len(entries) > 1:
            origins = " and ".join(entry.origin for entry in entries)
            raise InputError(f"Two {kind} plugins are named {name!r}: from {origins}. Rename or remove one.")
        return entries[0].item

    def create(self, kind: str, name: str, /, **values: Any) -> Any:
        """A validated instance."""
        plugin_class = self.get(kind, name)
        with blamed_on(f"The {kind} {name}"):
            plugin = plugin_class(**values)
            plugin.validate()
        return plugin

    def advice(self) -> str:
        return " ".join(f"The plugin {origin} failed to load: {reason}." for origin, reason in self.broken.items())

    def add(self, origin: str, offered: Any) -> None:
        offered = getattr(offered, "descbench_plugin", offered)
        if isinstance(offered, str):
            self._search(origin, offered)
        elif isinstance(offered, Path):
            for path in sorted(offered.glob("*.toml")) if offered.is_dir() else [offered]:
                self._enter("method", path.stem, Entry(path, origin))
        elif _is_named_plugin(offered):
            offered.parameters()
            self._enter(offered.kind, offered.name, Entry(offered, origin))
        else:
            raise InputError(f"{offered!r} is not a plugin: subclass a stage and set `name`, or use a decorator.")

    def load_installed(self) -> None:
        # Not pluggy's own loader: there one import error ends the load, and a repeated name is skipped silently.
        for point in entry_points(group="descbench"):
            origin = point.dist.name if point.dist else point.name
            with self._guarded(origin):
                self._load_module(origin, point.load())

    def load_file(self, path: Path, source: bytes | None = None) -> None:
        """Load a file, or load it anew if it has changed. Workers are given the `source` that the run loaded."""
        path = path.resolve()
        if path.suffix != ".py" or (source is None and not path.is_file()):
            raise InputError(f"The plugin {path} is not a Python file. Give --plugin the path of a .py file.")
        source = path.read_bytes() if source is None else source
        if self.files.get(path) == source:
            return
        _require_own_helpers(path, self.files)
        self._forget(str(path))
        self.files[path] = source
        # Appended, so that its helpers can be imported but hide no installed module.
        sys.path.append(str(path.parent))
        spec = importlib.util.spec_from_file_location(module_name(path, source), path)
        assert spec is not None
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        with self._guarded(str(path)), redirect_stdout(sys.stderr):
            exec(compile(source, path, "exec"), vars(module))
            self._load_module(str(path), module)

    def reload_files(self) -> None:
        for path in [path for path in self.files if path.is_file()]:
            self.load_file(path)

    def portable(self, text: str) -> list[Any]:
        """What another process must `register` to know the plugins that `text` names and that are not installed."""
        named = (entry for names in self._entries.values() for name in names if name in text for entry in names[name])
        return [*self.files, *(entry.item for entry in named if entry.origin == INTERACTIVE)]

    def _forget(self, origin: str) -> None:
        self.broken.pop(origin, None)
        for kind, names in self._entries.items():
            kept = {name: [entry for entry in entries if entry.origin != origin] for name, entries in names.items()}
            self._entries[kind] = {name: entries for name, entries in kept.items() if entries}

    def _load_module(self, origin: str, module: ModuleType) -> None:
        manager = pluggy.PluginManager("descbench")
        manager.add_hookspecs(hookspecs)
        manager.register(module, origin)
        manager.check_pending()
        self._add_members(origin, module)
        for hook in HOOKS.values():
            getattr(manager.hook, hook)(register=partial(self.add, origin))

    def _search(self, origin: str, name: str) -> None:
        with self._guarded(name):
            module = importlib.import_module(name)
            self._add_members(origin, module)
            for child in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
                self._search(origin, child.name)

    def _add_members(self, origin: str, module: ModuleType) -> None:
        for member in list(vars(module).values()):
            defined_here = callable(member) and getattr(member, "__module__", None) == module.__name__
            if defined_here and _is_named_plugin(getattr(member, "descbench_plugin", member)):
                self.add(origin, member)

    def _enter(self, kind: str, name: str, entry: Entry) -> None:
        # Running a notebook cell again replaces what it defined before.
        others = [e for e in self._entries[kind].get(name, []) if e.item != entry.item and e.origin != INTERACTIVE]
        if others and entry.origin == INTERACTIVE:
            raise InputError(
                f"Two {kind} plugins are named {name!r}: yours and one from {others[0].origin}. Rename yours."
            )
        self._entries[kind][name] = [*others, entry]

    @contextmanager
    def _guarded(self, origin: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.broken[origin] = f"{type(error).__name__}: {error}"


def module_name(plugin_file: Path, source: bytes) -> str:
    """The same on every machine that has a copy of the file, and never that of an installed module."""
    return f"descbench_file_{digest(plugin_file.name, source)}"


def _require_own_helpers(path: Path, files: Iterable[Path]) -> None:
    """One process has one module of a name, so the second plugin would silently run the first one's helper."""
    others = [other for other in files if other.parent != path.parent]
    for name in helpers_beside(path) if others else ():
        for other in others:
            if module_files(other.parent, name):
                raise InputError(f"{path} and {other} each have a module `{name}` beside them. Rename one of the two.")


def _is_named_plugin(item: object) -> bool:
    return isinstance(item, type) and issubclass(item, Plugin) and "name" in vars(item)


@cache
def registry() -> Registry:
    """The process's registry, loaded on first use."""
    loaded = Registry()
    loaded.load_installed()
    return loaded


def register(*plugins: Any) -> None:
    """Make plugin classes, decorated functions, or the plugins in `.py` files known by name."""
    for plugin in plugins:
        if isinstance(plugin, str | Path) and str(plugin).endswith(".py"):
            registry().load_file(Path(plugin))
        else:
            registry().add(INTERACTIVE, plugin)


def create(kind: str, name: str, /, **values: Any) -> Any:
    """An instance of a registered plugin, with its parameters validated."""
    return registry().create(kind, name, **values)


def method_like_names() -> set[str]:
    """The names that mean a method, whatever files the working folder holds; `./name` is always the file."""
    return {*registry().entries("method"), *registry().entries("descriptor")}


def name_of(method: Any) -> str:
    """The text that stands for a name, a path, or a descriptor's class or function, which is registered on the way."""
    if not callable(method):
        return str(method)
    if not isinstance(method, type) and not hasattr(method, "descbench_plugin"):
        raise InputError(f"{method!r} is not a plugin. Put @descbench.descriptor above the function.")
    plugin = getattr(method, "descbench_plugin", method)
    if all(entry.item is not plugin for entry in registry().entries("descriptor").get(getattr(plugin, "name", ""), ())):
        register(plugin)
    return str(plugin.name)
