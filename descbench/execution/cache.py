"""The cache on disk: atomic, checksummed, bounded, and safe for several runs at once."""

from __future__ import annotations

import os
import pickle
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import platformdirs

from descbench.errors import InputError
from descbench.files import atomically
from descbench.hashing import digest
from descbench.provenance import core_digest

T = TypeVar("T")
DEFAULT_LIMIT_GB = 5.0
MISSING: Any = object()
_OUR_FILE = re.compile(r"[0-9a-f]{32}(\.[0-9a-f]{8}\.part)?")
_ABANDONED_SECONDS = 3600


@dataclass
class Cache:
    """A value that cannot be read or written is only a miss: a damaged entry or a full disk never stops a run."""

    folder: Path
    limit_bytes: float = DEFAULT_LIMIT_GB * 1e9
    _written: int = 0

    @staticmethod
    def open() -> Cache:
        """The user's cache."""
        folder = Path(os.environ.get("DESCBENCH_CACHE") or platformdirs.user_cache_path("descbench")).expanduser()
        limit = os.environ.get("DESCBENCH_CACHE_GB") or str(DEFAULT_LIMIT_GB)
        if not re.fullmatch(r"\d*\.?\d+", limit):
            raise InputError(f"DESCBENCH_CACHE_GB is {limit!r}. Set it to a number of gigabytes, such as 5.")
        return Cache(folder / "entries", float(limit) * 1e9)

    def name(self, key: object) -> str:
        return digest(core_digest(), key)

    def remember(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        name = self.name(key)
        value: T = self.get(name)
        if value is MISSING:
            value = compute()
            self.put(name, value)
        return value

    def get(self, name: str) -> Any:
        path = self.folder / name
        try:
            content = memoryview(path.read_bytes())
            if content[:4] != _checksum(name, content[4:]):
                return MISSING
            value = pickle.loads(content[4:])
        except Exception:
            return MISSING
        with suppress(OSError):
            path.touch()
        return value

    def put(self, name: str, value: Any) -> None:
        content = cloudpickle.dumps(value)
        with suppress(OSError):
            # Entries are pickles, so nobody else may write here.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomically(self.folder / name) as file:
                file.write(_checksum(name, content))
                file.write(content)
            self._written += len(content)
        if self._written > self.limit_bytes / 10:
            self.trim()

    def entries(self) -> list[tuple[Path, os.stat_result]]:
        """Most recently used first. Files that descbench did not write are never touched."""
        found = []
        for path in self.folder.glob("*"):
            with suppress(OSError):
                if _OUR_FILE.fullmatch(path.name):
                    found.append((path, path.stat()))
        return sorted(found, key=lambda entry: -entry[1].st_mtime)

    def trim(self) -> None:
        """Drop the least recently used entries that exceed the limit, and what killed runs left half written."""
        if not self._written:
            return
        self._written = total = 0
        for path, status in self.entries():
            total += status.st_size
            if time.time() - status.st_mtime > _ABANDONED_SECONDS if path.suffix else total > self.limit_bytes:
                with suppress(OSError):
                    path.unlink()

    def clear(self) -> None:
        for path, _ in self.entries():
            path.unlink(missing_ok=True)


def _checksum(name: str, content: bytes | memoryview) -> bytes:
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(4)
