"""The files that plugin code reads while it runs. A cached value holds only while they stay as they were.

Reading the source finds most of a plugin's inputs beforehand. This catches the rest: computed names, imports inside a
notebook's function, and a helper that is edited during a run.
"""

from __future__ import annotations

import importlib.util
import os
import site
import sys
import sysconfig
from contextlib import suppress
from types import FrameType
from typing import Any

from descbench.provenance import OWN_PACKAGES

Stamps = dict[str, tuple[int, int] | None]
"""Size and time of change, by path."""
_SYSTEM = (sysconfig.get_path("stdlib"), *site.getsitepackages(), "/proc/", "/sys/", "/dev/")
_CALLERS_OF_PLUGINS = (
    "flow",
    "stages",
    "functions",
    "fitting",
    "pipeline",
    "method",
    "registry",
    "serve",
    "conditions",
)
_read: Stamps = {}


def watch() -> None:
    """From now on, record what this process reads on a plugin's behalf."""
    sys.addaudithook(_record)


def files_read() -> Stamps:
    """Since the process began, as a plugin may read a file once and keep it. Temporary files are left out."""
    return {path: stamp for path, stamp in _read.items() if _stamp(path)}


def unchanged(stamps: Stamps) -> bool:
    return all(_stamp(path) == stamp for path, stamp in stamps.items())


def _stamp(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116
        return status.st_size, status.st_mtime_ns
    return None


def _record(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int) or arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return
    path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
    with suppress(ValueError):
        path = importlib.util.source_from_cache(path) if path.endswith(".pyc") else path
    if path in _read or path.startswith(_SYSTEM) or path.endswith((".nbi", ".nbc")):
        return
    if _for_a_plugin(sys._getframe(1)) and (stamp := _stamp(path)):
        _read[path] = stamp


def _for_a_plugin(frame: FrameType | None) -> bool:
    """Whether the innermost descbench code is of those that call plugins, not a built-in or a reader of images."""
    while frame:
        package, _, rest = str(frame.f_globals.get("__name__")).partition(".")
        if package in OWN_PACKAGES:
            return package == "descbench" and rest.rpartition(".")[2] in _CALLERS_OF_PLUGINS
        frame = frame.f_back
    return False
