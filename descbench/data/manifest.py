"""A CSV manifest: a row for each sample, with the columns `path` and `label` and any others."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from descbench.data.auditing import counted
from descbench.data.files import FileSource
from descbench.data.listing import SIDES, Listing
from descbench.data.tables import Table, read_table
from descbench.errors import InputError
from descbench.samples import Sample, Window
from descbench.text import from_cell

_BOX = ("x", "y", "width", "height")
COLUMNS = ("path", "label", "split", "group", "lexicon", *_BOX)
_NUMBER = re.compile(r"[+-]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_nfc = partial(unicodedata.normalize, "NFC")


def read_manifest(path: Path, exif: bool) -> Listing:
    table = read_table(path, ("path", "label"))
    if not table.rows:
        raise InputError(f"{path} has a header but no rows. Add a row for each image.")
    rows = _Rows(path, table, exif)
    entries, problems = [], []
    for line, cells in table.rows:
        try:
            entries.append(rows.entry(line, cells))
        except InputError as error:
            problems.append(f"line {line}: {error}")
    if problems:
        raise InputError("\n  ".join([f"{path} has {counted(len(problems), 'row')} that cannot be used:", *problems]))
    return _listed(path, entries, "words" if "lexicon" in rows.known else "characters")


@dataclass(frozen=True, slots=True)
class _Entry:
    line: int
    side: str
    sample: Sample


class _Rows:
    """Turns the rows of one table into samples, which share their sources and lexicons."""

    def __init__(self, path: Path, table: Table, exif: bool) -> None:
        self.delimiter, self.width = table.delimiter, len(table.header)
        self.known, self.further = _columns(path, table.header)
        self.source = cache(partial(_source, str(path.absolute().parent), exif))
        self.lexicon = cache(lambda words: tuple(dict.fromkeys(_nfc(words).split())))

    def entry(self, line: int, cells: list[str]) -> _Entry:
        if "".join(cells[self.width :]).strip():
            raise InputError(f"more cells than the header has. Put a cell that holds {self.delimiter!r} in quotes.")
        cells = [from_cell(cell) for cell in cells] + [""] * (self.width - len(cells))
        row = {name: cells[index] for name, index in self.known.items()}
        file, label, side = row["path"].strip(), _nfc(row["label"]), row.get("split", "").strip()
        if "\n" in file + label:
            raise InputError('a quoted cell runs into the next line. The label " is written """".')
        if not file:
            raise InputError("the path is empty.")
        if not label:
            raise InputError("the label is empty. Fill it in or remove the row; a comma as a label needs quotes.")
        if side and side.lower() not in SIDES:
            raise InputError(f"the split is {side!r}. Write train, val or test.")
        extra: dict[str, Any] = {name: cells[index] for name, index in self.further.items()}
        if lexicon := self.lexicon(row.get("lexicon", "")):
            extra["lexicon"] = lexicon
        sample = Sample(file, self.source(file), label, _nfc(row.get("group", "").strip()), self._window(row), extra)
        return _Entry(line, SIDES.get(side.lower(), ""), sample)

    def _window(self, row: dict[str, str]) -> Window | None:
        cells = {name: row.get(name, "").strip() for name in _BOX}
        if not any(cells.values()):
            return None
        x, y, width, height = (self._pixels(name, cell) for name, cell in cells.items())
        if min(width, height) < 1:
            raise InputError(f"the box is {width:g} x {height:g}. Give its width and height in pixels, from 1 up.")
        return round(x), round(y), round(width), round(height)

    def _pixels(self, name: str, cell: str) -> float:
        if not _NUMBER.fullmatch(cell):
            raise InputError(f"{name} is {cell!r}. A box needs four numbers of pixels.")
        # Where commas part the cells, a point is a decimal point; elsewhere either sign may mark thousands.
        if (match := _THOUSANDS.fullmatch(cell)) and (match[1], self.delimiter) != (".", ","):
            raise InputError(f"{name} is {cell!r}, which may be thousands or a fraction. Write whole pixels.")
        return float(cell.replace(",", "."))


def _columns(path: Path, header: list[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Where the columns with a meaning are, and where the further ones."""
    names = [name.lower() if name.lower() in COLUMNS else name for name in header]
    if twice := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}. Rename or remove one.")
    # Without x and y, a width and a height describe the picture, not a box.
    boxed = "x" in names or "y" in names
    if boxed and (lacking := [name for name in _BOX if name not in names]):
        raise InputError(f"{path} lacks the column {lacking[0]}. A box needs x, y, width and height.")
    known = {name: index for index, name in enumerate(names) if name in COLUMNS and (boxed or name not in _BOX)}
    return known, {name: index for index, name in enumerate(names) if name and name not in known}


def _source(folder: str, exif: bool, file: str) -> FileSource:
    place = os.path.join(folder, file.replace("\\", "/"))  # noqa: PTH118 - a Path costs more than the rest of a row
    if not file.isascii():
        # macOS stores accents decomposed, and finds a file under either spelling; other systems do not.
        names = (place, _nfc(place), unicodedata.normalize("NFD", place))
        place = next(filter(os.path.exists, names), place)
    return FileSource(place, exif)


def _listed(path: Path, entries: list[_Entry], task: str) -> Listing:
    listing = Listing(task)
    totals, seen = Counter(entry.sample.id for entry in entries), Counter[str]()
    for entry in entries:
        sample = entry.sample
        if sample.window or totals[sample.id] > 1:
            seen[sample.id] += 1
            sample = replace(sample, id=f"{sample.id}#{seen[sample.id]}")
        listing.sides[entry.side].append(sample)
        listing.places[sample.id] = f"{path.name}, line {entry.line}"
    labels = {entry.sample.label for entry in entries}
    if padded := sorted(label for label in labels if label != label.strip() and label.strip()):
        listing.notes.append(f"Spaces around a label are part of it: {padded[0]!r} is not {padded[0].strip()!r}.")
    return listing
