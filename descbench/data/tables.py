"""Delimited text as spreadsheets and scripts write it."""

from __future__ import annotations

import csv
import io
import itertools
import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from descbench.errors import InputError

MAX_BYTES = 1 << 29
_HEADER_LINES = 100
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Table:
    """`rows` pairs the number of a row's first line with its cells. Empty rows are left out."""

    header: list[str]
    rows: list[tuple[int, list[str]]]
    delimiter: str


def read_table(path: Path, required: Collection[str]) -> Table:
    """The table under the first line that names the `required` columns, in any case and order."""
    lines = io.StringIO(_text(path), newline=None)
    start, delimiter, header = _find_header(path, lines, required)
    # Only a file whose header is padded has padding in its cells; elsewhere a space may be a label.
    padded = all(name != name.strip() for name in header[1:] if name)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    rows, line = [], start + 1
    try:
        for cells in reader:
            if "".join(cells).strip() and cells != header:
                rows.append((line, [cell.strip() for cell in cells] if padded else cells))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}, line {line}: the quotes are wrong ({error}). The label " is written """", as spreadsheets do.'
        ) from None
    return Table([name.strip() for name in header], rows, delimiter)


def _text(path: Path) -> str:
    # It tries the encodings in the order given; statistical detectors misread short files of single characters.
    from bs4 import UnicodeDammit

    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB for a manifest.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not data:
        return ""
    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, guessed = decoded.unicode_markup or "", not re.match("utf-|windows-1252", decoded.original_encoding or "utf-")
    # Replacement characters would join different labels into one class.
    if guessed or decoded.contains_replacement_characters or "\0" in text[:100]:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save the table as CSV in UTF-8.")
    return text


def _find_header(path: Path, lines: io.StringIO, required: Collection[str]) -> tuple[int, str, list[str]]:
    first = ""
    for number, line in enumerate(itertools.islice(lines, _HEADER_LINES), 1):
        first = first or line.strip()
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter), [])
            names = [re.sub(r'^(\s*)"(.*)"\s*$', r"\1\2", cell) for cell in cells]
            if set(required) <= {name.strip().lower() for name in names}:
                return number, delimiter, names
    found = "It is empty." if not first else f"It starts with {first[:80]!r}."
    raise InputError(f"{path} has no header line with the columns {' and '.join(required)}. {found}")
