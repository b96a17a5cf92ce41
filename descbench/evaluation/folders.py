"""Putting a run's files into a folder without ever losing what the folder holds."""

from __future__ import annotations

import itertools
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from descbench.errors import InputError

RUNS = Path("reports/runs")
EARLIER = "earlier"
_LISTING = ".descbench-files.json"


def new_folder(parent: Path) -> Path:
    """A folder that did not exist, named after the time."""
    stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    for number in itertools.count(1):
        folder = parent / (stamp if number == 1 else f"{stamp}-{number}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            return folder
        parent.mkdir(exist_ok=True)
    raise AssertionError


def require_writable(folder: Path) -> None:
    """Find out before the work, not after it, that results could not be stored. Creates nothing."""
    existing = next(place for place in (folder.absolute(), *folder.absolute().parents) if place.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Give --out a folder that you can write to."
        ) from None


@contextmanager
def publishing(folder: Path, tell: Callable[[str], object] = lambda message: None) -> Iterator[Path]:
    """Yield an empty folder to write into. If all goes well, its files move into `folder`.

    An earlier run's files, and any file whose name is needed, first move to a new folder under `earlier`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".descbench-", dir=folder) as name:
        staging = Path(name)
        yield staging
        written = [path.relative_to(staging).as_posix() for path in sorted(staging.rglob("*")) if path.is_file()]
        (staging / _LISTING).write_text(json.dumps(written))
        written.append(_LISTING)
        outdated = _listed(folder) if "results.json" in written else []
        if in_the_way := [name for name in dict.fromkeys([*written, *outdated]) if (folder / name).exists()]:
            _move(in_the_way, folder, earlier := new_folder(folder / EARLIER))
            tell(f"Moved {len(set(in_the_way) - {_LISTING})} earlier files from {folder} to {earlier}.")
        _move(written, staging, folder)


def _listed(folder: Path) -> list[str]:
    with suppress(OSError, ValueError, TypeError):
        names = json.loads((folder / _LISTING).read_bytes())
        return [name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())]
    return []


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).rename(target / name)
