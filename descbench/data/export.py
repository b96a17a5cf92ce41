"""Writing a data set as PNG crops and a manifest, for descriptors computed in other programs."""

from __future__ import annotations

import csv
import io
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from descbench.data.dataset import Part
from descbench.data.manifest import COLUMNS
from descbench.errors import InputError
from descbench.files import atomically
from descbench.samples import Sample
from descbench.text import to_cell

MANIFEST = "manifest.csv"
Row = tuple[str, Sample]


def export(parts: Mapping[str, Part], folder: Path, track: Callable[[list[Row]], Iterable[Row]] = iter) -> Path:
    """Fill a new or empty folder and return the manifest, whose column `sample` holds each sample's id in a run."""
    rows = [(name, sample) for name, part in parts.items() for sample in part.samples]
    try:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Give --out a new or empty folder.")
        (folder / "images").mkdir(parents=True)
        try:
            _write(rows, folder, track)
        except BaseException:
            # So that the same command can be given again.
            shutil.rmtree(folder / "images")
            raise
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}. Give --out another folder.") from None
    return folder / MANIFEST


def _write(rows: list[Row], folder: Path, track: Callable[[list[Row]], Iterable[Row]]) -> None:
    from PIL import Image

    header = ["sample", "path", "label", "split", "group"]
    keys = dict.fromkeys(key for _, sample in rows for key, value in sample.extra.items() if isinstance(value, str))
    further = [key for key in keys if key.lower() not in ("sample", *COLUMNS)]
    lexicons = ["lexicon"] * any("lexicon" in sample.extra for _, sample in rows)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(to_cell, [*header, *lexicons, *further]))
    for number, (part, sample) in enumerate(track(rows), 1):
        path = f"images/{number:06}.png"
        Image.fromarray(sample.pixels()).save(folder / path, compress_level=1)
        cells = [sample.id, path, sample.label, "" if part == "all" else part, sample.group]
        cells += [" ".join(sample.extra.get(key) or ()) for key in lexicons]
        writer.writerow(map(to_cell, [*cells, *(sample.extra.get(key, "") for key in further)]))
    with atomically(folder / MANIFEST) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))
