"""Small pictures of the crops that a report shows. They are stored beside it, so that it can be rebuilt alone."""

from __future__ import annotations

import base64
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from descbench.errors import InputError
from descbench.evaluation.results import Run
from descbench.report.blocks import Gallery
from descbench.samples import Sample

if TYPE_CHECKING:
    from descbench.execution.cache import Cache

FILE = "thumbnails.json"
BOX = (160, 48)
Thumbnails = dict[str, dict[str, str]]
"""WebP files in base64, by the test part's fingerprint and then the sample's place in it."""


def make(run: Run, galleries: Iterable[Gallery], cache: Cache | None) -> Thumbnails:
    """For the test parts whose samples the run still holds."""
    datasets = {result.data.test_fingerprint: result for result in run.results}
    wanted: dict[str, set[int]] = {}
    for gallery in galleries:
        wanted.setdefault(gallery.source, set()).update(map(int, gallery.rows[: gallery.limit]))
    made = {}
    for source, rows in wanted.items():
        samples = run.samples.get(datasets[source].dataset, ())
        if len(samples) == datasets[source].n_test:
            pictures = _remembered([samples[row] for row in sorted(rows)], cache)
            made[source] = {str(row): picture for row, picture in zip(sorted(rows), pictures, strict=True) if picture}
    return made


def _remembered(samples: Sequence[Sample], cache: Cache | None) -> list[str]:
    def compute() -> list[str]:
        return list(map(_encoded, samples))

    return cache.remember(("thumbnails", [sample.content for sample in samples]), compute) if cache else compute()


def _encoded(sample: Sample) -> str:
    from PIL import Image

    try:
        image = Image.fromarray(sample.pixels())
    except (InputError, OSError):
        # The file went away after it was scored, which must not cost the report.
        return ""
    image.thumbnail(BOX)
    file = io.BytesIO()
    image.save(file, "WEBP", quality=70, method=2)
    return base64.b64encode(file.getvalue()).decode()


def joined(parts: Iterable[Thumbnails]) -> Thumbnails:
    whole: Thumbnails = {}
    for part in parts:
        for source, pictures in part.items():
            whole.setdefault(source, {}).update(pictures)
    return whole


def read(folder: Path) -> Thumbnails:
    path = folder / FILE
    if not path.is_file():
        return {}
    try:
        return joined([json.loads(path.read_bytes())])
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged. Delete it, or pass --no-images.") from None
