"""Unpacking tar and zip files: plain files only, inside their folder, within limits, and never over other files."""

from __future__ import annotations

import lzma
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import IO

from descbench.errors import InputError

MAX_BYTES = 20 << 30
MAX_FILES = 1_000_000
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


def unpack(file: Path, targets: Sequence[Path]) -> None:
    """Give each target the archive's file or folder of the same name. Nothing appears until all has been read."""
    home = targets[0].parent
    try:
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=home) as scratch:
            names = _extract(file, Path(scratch))
            moves = [(Path(scratch, *_shallowest(file, names, target.name)), target) for target in targets]
            # Folders first: a listing that is there promises that its images are there.
            for found, target in sorted(moves, key=lambda move: move[0].is_file()):
                target.parent.mkdir(parents=True, exist_ok=True)
                _merge(found, target)
    except InputError:
        raise
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{file} is damaged, or no tar or zip file ({cause}). Fetch it again.") from None
    except OSError as error:
        raise InputError(
            f"Cannot unpack {file} into {home}: {error.strerror or error}. Check the archive, and that "
            "DESCBENCH_DATA is a writable folder with enough room."
        ) from None


def _extract(file: Path, folder: Path) -> list[tuple[str, ...]]:
    names, total = [], 0
    for name, size, content in _members(file):
        # Read as on Windows, a name shows every way of leaving the folder on any system.
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts:
            raise InputError(f"{file} is refused: its member {name!r} would land outside the data folder.")
        names.append(path.parts)
        total += size
        if total > MAX_BYTES or len(names) > MAX_FILES:
            raise InputError(f"{file} is refused: it holds more than {MAX_BYTES >> 30} GiB or {MAX_FILES:,} files.")
        place = folder.joinpath(*path.parts)
        place.parent.mkdir(parents=True, exist_ok=True)
        with place.open("wb") as written:
            shutil.copyfileobj(content, written)
    return names


def _members(file: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Name, size and content of each plain file. Links and devices are passed over."""
    if file.suffix.lower() == ".zip":
        with zipfile.ZipFile(file) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir() and not stat.S_ISLNK(entry.external_attr >> 16):
                    with zipped.open(entry) as opened:
                        yield entry.filename, entry.file_size, opened
    else:
        with tarfile.open(file) as tarred:
            for member in tarred:
                if member.isfile() and (content := tarred.extractfile(member)):
                    yield member.name, member.size, content


def _shallowest(file: Path, names: list[tuple[str, ...]], wanted: str) -> tuple[str, ...]:
    found = {name[: name.index(wanted) + 1] for name in names if wanted in name and name[0] != "__MACOSX"}
    if not found:
        raise InputError(f"{file} holds no {wanted}, so it is not the expected archive. Fetch it again.")
    return min(sorted(found), key=len)


def _merge(found: Path, target: Path) -> None:
    """Move what the target lacks, so that an archive completes a partial copy."""
    if not target.exists():
        try:
            found.rename(target)
        except OSError:
            if not target.exists():  # Otherwise another run was faster.
                raise
    elif found.is_dir():
        for child in sorted(found.iterdir(), key=Path.is_file):
            _merge(child, target / child.name)
