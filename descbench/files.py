"""Writing files so that no reader ever sees half of one."""

from __future__ import annotations

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from descbench.hashing import digest


@contextmanager
def atomically(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block ends well."""
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@cache
def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """A folder that lasts as long as this process."""
    return tempfile.TemporaryDirectory(prefix="descbench-", ignore_cleanup_errors=True)


def unpacked(suffix: str, content: bytes) -> Path:
    """A file that arrived as bytes, in a model or from another machine, for a plugin that wants a path."""
    path = Path(scratch_folder().name) / f"{digest(content)}.{''.join(filter(str.isalnum, suffix))[:16]}"
    if not path.exists():
        with atomically(path) as file:
            file.write(content)
    return path
