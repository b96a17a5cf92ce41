"""The data folder, and the archives that fill it."""

from __future__ import annotations

import hashlib
import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from descbench.errors import InputError
from descbench.hashing import digest


@dataclass(frozen=True)
class Archive:
    """A published tar or zip file.

    `path` is its own place in the data folder. `holds` lists the paths in the data folder that it provides; each is
    found in the archive by its last name. `urls` are tried in turn. `checksum` is like "sha256:...". `page` is where
    a person can fetch it.
    """

    path: str
    holds: Sequence[str]
    urls: Sequence[str] = ()
    checksum: str | None = None
    page: str = ""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def address(self) -> str:
        return self.page or next(iter(self.urls), "its authors")

    def matches(self, file: Path) -> bool:
        if not self.checksum:
            return False
        algorithm, _, expected = self.checksum.partition(":")
        try:
            with file.open("rb") as opened:
                return hashlib.file_digest(opened, algorithm).hexdigest() == expected.lower()
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None

    def provides(self, path: str) -> bool:
        return any(PurePosixPath(path).is_relative_to(held) for held in self.holds)


def data_folder() -> Path:
    if chosen := os.environ.get("DESCBENCH_DATA"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("descbench")


def find(path: str, archives: Sequence[Archive]) -> Path | None:
    """A file or folder of the data folder, unpacked from an archive that lies there if need be."""
    folder = data_folder()
    if os.path.exists(folder / path):  # noqa: PTH110 - false, and no error, under a folder that may not be read
        return folder / path
    for archive in archives:
        if archive.provides(path) and (file := dropped(archive, archives)):
            root = folder if writable(folder / path) else _spare_folder(file)
            if not (root / path).exists():
                install(file, archive, root)
            if (root / path).exists():
                return root / path
    return None


def dropped(archive: Archive, archives: Sequence[Archive]) -> Path | None:
    """The archive at its place in the data folder, or higher up if it cannot be mistaken for another."""
    place = PurePosixPath(archive.path)
    if os.path.isfile(data_folder() / place):  # noqa: PTH113
        return data_folder() / place
    alone = sum(other.name == archive.name for other in archives) == 1
    files = [data_folder() / parent / archive.name for parent in place.parents]
    return next((file for file in files if os.path.isfile(file) and (alone or archive.matches(file))), None)  # noqa: PTH113


def install(file: Path, archive: Archive, root: Path) -> None:
    """Unpack an archive. One that was fetched by hand may have been packed anew, so its checksum only warns."""
    from descbench.data.unpacking import unpack

    print(f"Unpacking {file} into {root}", file=sys.stderr)
    if archive.checksum and not archive.matches(file):
        print(f"Warning: its checksum is not the known {archive.checksum}, so the data may differ.", file=sys.stderr)
    unpack(file, [root / held for held in archive.holds])


def writable(place: Path) -> bool:
    """Whether this file or folder could be made."""
    return os.access(next(filter(os.path.exists, place.parents)), os.W_OK)


def instructions(dataset: str, path: str, archives: Sequence[Archive]) -> str:
    """What to get, and where to put it."""
    elsewhere = "If your data folder is another one, set DESCBENCH_DATA to it."
    archive = next((archive for archive in archives if archive.provides(path)), None)
    if archive is None:
        return f"Get it from the authors of the data set, and put it there. {elsewhere}"
    by_hand = f"{archive.name} by hand from {archive.address} and save it as {data_folder() / archive.path}"
    if not archive.urls:
        return f"Fetch {by_hand}. {elsewhere}"
    return f"Run `descbench data download {shlex.quote(dataset)}`, or fetch {by_hand}. {elsewhere}"


def _spare_folder(file: Path) -> Path:
    """Where an archive in a read-only data folder is unpacked."""
    from descbench.execution.cache import Cache

    status = file.stat()
    return Cache.open().folder.parent / "unpacked" / digest(str(file), status.st_size, status.st_mtime_ns)
