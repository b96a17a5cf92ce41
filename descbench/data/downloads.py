"""Fetching a data set's archives, and recognising one that was fetched by hand."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from descbench.data.dataset import Dataset
from descbench.data.store import Archive, data_folder, dropped, install, writable
from descbench.errors import InputError, StageError

Progress = Callable[[str, int, int], None]
"""Told an archive's name, the bytes so far, and the bytes in all or 0."""
_TIMEOUT_SECONDS = 30


def download(dataset: Dataset, progress: Progress, mirror: str | None = None, complete: bool = False) -> list[Archive]:
    """Fetch and unpack the archives that hold what is missing, or with `complete` all that the data set uses."""
    paths = [path for paths in dataset.parts().values() for path in paths]
    archives = [
        archive
        for archive in dataset.downloads()
        if complete or not all(map(dataset.find, [*archive.holds, *filter(archive.provides, paths)]))
    ]
    for archive in archives:
        _require_writable(archive)
        if file := dropped(archive, dataset.archives):
            install(file, archive, data_folder())
        else:
            _fetch(archive, progress, mirror)
    return archives


def adopt(file: Path, known: Iterable[Archive], place: str | None = None) -> Archive:
    """Unpack a file that is one of the known archives: the one at `place`, or else by its checksum or name."""
    if not file.is_file():
        raise InputError(f"{file} is not a file. Give the path of a downloaded archive.")
    archives = {archive.path: archive for archive in known}
    if place:
        fitting = [archives[place]] if place in archives else []
    else:
        named = [archive for archive in archives.values() if archive.name.lower() == file.name.lower()]
        fitting = [archive for archive in named or archives.values() if archive.matches(file)] or named
    if len(fitting) != 1:
        choices = ", ".join(archive.path for archive in fitting or archives.values())
        raise InputError(f"Cannot tell which archive {file} is. Say so with --as, and one of: {choices}.")
    _require_writable(fitting[0])
    install(file, fitting[0], data_folder())
    return fitting[0]


def _require_writable(archive: Archive) -> None:
    if not writable(data_folder() / archive.path):
        raise InputError(f"The data folder {data_folder()} is read-only. Set DESCBENCH_DATA to a writable folder.")


def _fetch(archive: Archive, progress: Progress, mirror: str | None) -> None:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    place, failures = data_folder() / archive.path, []
    for url in [f"{mirror.rstrip('/')}/{archive.path}"] if mirror else archive.urls:
        downloader = pooch.HTTPDownloader(progressbar=_Meter(archive.name, progress), timeout=_TIMEOUT_SECONDS)
        try:
            pooch.retrieve(url, archive.checksum, place.name, place.parent, downloader=downloader)
            install(place, archive, data_folder())
            return
        except (OSError, ValueError) as error:
            # Where no checksum is known, an error page is only noticed when it will not unpack.
            if not archive.checksum:
                place.unlink(missing_ok=True)
            failures.append(f"{url}: {error}")
    remedy = f"Fetch it by hand from {archive.address} and save it as {place}."
    raise StageError(f"the download of {archive.name}", "\n  ".join(["no address gave it.", *failures]) + f"\n{remedy}")


class _Meter:
    """The part of a tqdm bar that pooch uses."""

    def __init__(self, name: str, progress: Progress) -> None:
        self.name, self.progress, self.total, self.done = name, progress, 0, 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress(self.name, self.done, self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
