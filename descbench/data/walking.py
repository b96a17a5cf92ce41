"""Listing the images in a folder, without the clutter that systems and tools leave there."""

from __future__ import annotations

import os
from pathlib import Path

from descbench.data.pixels import SUFFIXES
from descbench.errors import InputError

_CLUTTER = frozenset({"__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information"})


def images_under(folder: Path) -> list[str]:
    """Sorted paths relative to `folder`, with forward slashes. Links are followed, but not in circles."""
    return sorted(_walk(folder, "", frozenset()))


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> list[str]:
    if (real := folder.resolve()) in above:
        return []
    found = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name.lower() in _CLUTTER:
                    continue
                if entry.is_dir():
                    found += _walk(folder / entry.name, f"{prefix}{entry.name}/", above | {real})
                elif "." + entry.name.rpartition(".")[2].lower() in SUFFIXES:
                    found.append(prefix + entry.name)
    except OSError as error:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}.") from None
    return found
