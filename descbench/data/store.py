"""The data folder, and the archives that fill it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath


@dataclass(frozen=True)
class Archive:
    """A published tar or zip file.

    `path` is its place in the data folder; it is unpacked beside itself. `holds` lists paths in the data folder that
    it provides. `urls` are tried in turn. `checksum` is like "sha256:...". `page` is where a person can fetch it.
    """

    path: str
    holds: Sequence[str]
    urls: Sequence[str] = ()
    checksum: str | None = None
    page: str = ""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    def provides(self, path: str) -> bool:
        return any(PurePosixPath(path).is_relative_to(held) for held in self.holds)


def data_folder() -> Path:
    if chosen := os.environ.get("DESCBENCH_DATA"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("descbench")


def find(path: str, archives: Sequence[Archive]) -> Path | None:
    place = data_folder() / path
    return place if place.exists() else None


def instructions(dataset: str, path: str, archives: Sequence[Archive]) -> str:
    return "Set DESCBENCH_DATA if the data lies elsewhere."
