"""Which code and which machine produced a figure. A cached value is valid only while these digests hold."""

from __future__ import annotations

import ast
import importlib.metadata
import importlib.util
import os
import platform
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from descbench.errors import blamed_on
from descbench.hashing import digest

OWN_PACKAGES = ("descbench", "descbench_builtin")
_LIBRARIES = {
    "descbench": "descbench",
    "numpy": "numpy",
    "numba": "numba",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "matplotlib": "matplotlib",
    "rapidfuzz": "rapidfuzz",
}


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: _version(name) for name in _LIBRARIES.values()}


def _version(distribution: str) -> str:
    return next((found.version for found in importlib.metadata.distributions(name=distribution)), "not installed")


@cache
def hardware() -> str:
    """The processor's name."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    if "model name" not in fields:
        return platform.processor() or platform.machine()
    # Virtual machines give a whole range of processors one name.
    return f"{fields['model name']} (family {fields.get('cpu family')}, model {fields.get('model')})"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def core_digest() -> str:
    """Covers descbench, its built-in plugins and the libraries that they compute with."""
    files = [file for package in OWN_PACKAGES for file in _files_of(package) if file.suffix == ".py"]
    return digest(files, versions())


@cache
def code_digest(plugin: type) -> str:
    """Covers a plugin's module, the local modules and files that it names, and the libraries that those import."""
    import cloudpickle

    parts: list[object] = []
    names: set[str] = set()
    for definition in (*plugin.__mro__, getattr(plugin, "function", object)):
        module = definition.__module__
        if module.partition(".")[0] in (*OWN_PACKAGES, "builtins"):
            continue
        if module == "__main__" or "<locals>" in definition.__qualname__ or module not in sys.modules:
            # No file tells what this is, but its pickle holds its code and the globals that it reads.
            with blamed_on(f"{definition.__qualname__} or a global that it reads cannot be sent to a worker process"):
                parts.append(cloudpickle.dumps(definition))
            names |= _modules_among(vars(sys.modules[module]).values()) if module in sys.modules else set()
        else:
            parts += [module, _files_of(module.partition(".")[0])]
            names.add(module)
    files, libraries = dependencies(names)
    return digest(parts, files, libraries)


def forget_code() -> None:
    """Make the next digests read the files again: a long-lived process may have seen them edited."""
    code_digest.cache_clear()


def dependencies(modules: Iterable[str]) -> tuple[list[Path], dict[str, str]]:
    """The local files and the installed libraries, with versions, that these modules reach by import."""
    files: dict[Path, None] = {}
    libraries: dict[str, str] = {}
    pending, seen = {name.partition(".")[0] for name in modules}, {"__main__", *OWN_PACKAGES, *_LIBRARIES}
    while pending := pending - seen - sys.stdlib_module_names:
        seen.add(name := min(pending))
        if _is_installed(name):
            libraries |= {library: _version(library) for library in _distributions().get(name, ())}
            continue
        if name in sys.modules:
            pending |= _modules_among(vars(sys.modules[name]).values())
        for file in _files_of(name):
            imported, named = _references(file) if file.suffix == ".py" else (set(), [])
            files |= dict.fromkeys([file, *named])
            pending |= imported
    return list(files), libraries


def helpers_beside(file: Path) -> set[str]:
    """The modules in a file's own folder that it imports, directly or through each other."""
    found: set[str] = set()
    pending = [file]
    while pending:
        for name in _references(pending.pop())[0] - found:
            if present := module_files(file.parent, name):
                pending += present
                found.add(name)
    return found


def module_files(folder: Path, name: str) -> list[Path]:
    """The files in `folder` that `import name` could load."""
    return [place for place in (folder / f"{name}.py", folder / name / "__init__.py") if place.is_file()]


_distributions = cache(importlib.metadata.packages_distributions)


def _locations(name: str) -> list[Path]:
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:
        return []
    if spec is None:
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]


def _is_installed(name: str) -> bool:
    return any({"site-packages", "dist-packages"} & set(place.parts) for place in _locations(name))


def _files_of(name: str) -> list[Path]:
    found = [file for place in _locations(name) for file in (place, *sorted(place.rglob("*")))]
    return [file for file in found if "__pycache__" not in file.parts and file.is_file()]


def _modules_among(values: Iterable[Any]) -> set[str]:
    names = (
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) for value in values
    )
    return {name.partition(".")[0] for name in names if isinstance(name, str)}


def _references(file: Path) -> tuple[set[str], list[Path]]:
    """The packages that a file imports anywhere, and the files that its strings name, such as stored weights."""
    imported: set[str] = set()
    texts: set[str] = set()
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, OSError):
        return imported, []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            imported.add(node.module.partition(".")[0])
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.add(node.value)
    # A path is often put together from a folder's name and a file's. Unlike Path's tests, those of os.path are false,
    # not an error, for text that no file could be named.
    starts = (file.parent, Path())
    folders = [start / text for start in starts for text in ("", *sorted(texts)) if os.path.isdir(start / text)]  # noqa: PTH112
    paths = (folder / text for folder in dict.fromkeys(folders) for text in sorted(texts))
    return imported, [path for path in paths if os.path.isfile(path)]  # noqa: PTH113
