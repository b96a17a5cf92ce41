"""Rows that another program computed, joined to the crops by the ids in `descbench data export`'s manifest.

An .npz or .mat file holds `sample`, n ids, and `features`, (n, d). A CSV file has the column `sample` and a column for
each feature; the manifest's other columns and unnamed ones, such as a row number, are never features.
"""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

import descbench
from descbench import InputError

_NOT_FEATURES = ("", "sample", "path", "label", "split", "group", "lexicon")
_MAX_CSV_BYTES = 1 << 27
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class Precomputed(descbench.Descriptor):
    """Rows from an .npz, .mat or CSV file, for descriptors written in another language."""

    name = "precomputed"
    measured = False
    file: Path | None = descbench.param(None, "The ids, under `sample`, and their rows.")
    local: bool = descbench.param(False, "An id may have many rows; a row that is all NaN stands for none.")

    def validate(self) -> None:
        self._table()

    def unsaveable(self) -> str:
        return "Precomputed rows cover only the crops in their file, so a model could not describe any other image."

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        rows_of, features = self._table()
        if missing := [sample.id for sample in batch.samples if sample.id not in rows_of]:
            raise InputError(
                f"{self.file} has no row for the sample {missing[0]!r}; its ids look like {next(iter(rows_of))!r}. "
                "Give it the column `sample` of `descbench data export`, for every data set and part of this run."
            )
        chosen = [rows_of[sample.id] for sample in batch.samples]
        values = features[[row for rows in chosen for row in rows]]
        return descbench.Rows.of(values, descbench.offsets_of([len(rows) for rows in chosen]))

    def _table(self) -> tuple[dict[str, list[int]], descbench.Floats]:
        if self.file is None:
            raise InputError("The descriptor precomputed needs its rows: precomputed[file=features.npz].")
        return _load(self.file, self.local, self.file.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _load(file: Path, local: bool, changed: int) -> tuple[dict[str, list[int]], descbench.Floats]:
    """Each id's row numbers, and the rows. `changed` is only part of the key, so that a new file is read again."""
    ids, features = _read_arrays(file) if file.suffix.lower() in (".npz", ".mat") else _read_csv(file)
    if features.dtype.kind not in "biuf" or features.ndim != 2 or len(features) != len(ids) or not features.size:
        found = f"{len(ids)} ids and features of shape {features.shape} and type {features.dtype}"
        raise InputError(f"{file} needs one row of real numbers for each id, but has {found}.")
    absent = np.asarray(np.isnan(features).all(axis=1) & local)
    with np.errstate(over="ignore"):
        features = features.astype(np.float32)
    if len(bad := np.flatnonzero(~np.isfinite(features).all(axis=1) & ~absent)):
        raise InputError(f"{file}: the row of {ids[bad[0]]!r} holds NaN or infinity. Put numbers in their place.")
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(map(descbench.from_cell, ids)):
        if name in rows_of and not local:
            raise InputError(f"{file} has several rows for {name!r}. Remove the repeats, or set local=true.")
        rows_of[name] += [] if absent[row] else [row]
    return dict(rows_of), features


def _read_arrays(file: Path) -> tuple[list[str], descbench.Array]:
    from scipy.io import loadmat
    from scipy.sparse import issparse

    matlab = file.suffix.lower() == ".mat"
    try:
        with file.open("rb") as stream:
            content: dict[str, Any] = loadmat(stream) if matlab else dict(np.load(stream, allow_pickle=False))
        # A MATLAB cell holds each id in an array of its own, and a char matrix pads them with spaces.
        ids = [np.asarray(cell).item() for cell in content["sample"].ravel()]
        names = [name.decode() if isinstance(name, bytes) else str(name).rstrip(" ") for name in ids]
        return names, content["features"].toarray() if issparse(content["features"]) else content["features"]
    except Exception as error:
        cause = f"it has no array {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        remedy = (
            "sample = cellstr(sample); save(file, 'sample', 'features', '-v7')"
            if matlab
            else "numpy.savez(file, sample=numpy.array(ids, str), features=features)"
        )
        raise InputError(f"Cannot read {file}: {cause}. Write it with: {remedy}") from None


def _read_csv(file: Path) -> tuple[list[str], descbench.Array]:
    if file.stat().st_size > _MAX_CSV_BYTES:
        raise InputError(f"{file} is larger than the limit of {_MAX_CSV_BYTES >> 20} MiB for CSV. Use .npz or .mat.")
    table = descbench.read_table(file, ("sample",))
    names = [name.lower() for name in table.header]
    columns = [index for index, name in enumerate(names) if name not in _NOT_FEATURES]
    if not columns or not table.rows:
        raise InputError(f"{file} needs a named column for each feature, and a row for each sample.")
    for line, cells in table.rows:
        if len(cells) <= max(columns[-1], names.index("sample")) or "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{file}, line {line}: {len(cells)} cells under a header of {len(names)}. Make them match."
            )
    rows = [(line, [cells[index].strip() for index in columns]) for line, cells in table.rows]
    mark = "." if table.delimiter == "," else _decimal_mark([cell for _, cells in rows for cell in cells])
    ids = [cells[names.index("sample")].strip() for _, cells in table.rows]
    return ids, np.array([_numbers(file, line, cells, mark) for line, cells in rows])


def _decimal_mark(cells: list[str]) -> str:
    """A comma only where it cannot be marking thousands."""
    commas = any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells)
    return "," if commas and not any("." in cell for cell in cells) else "."


def _numbers(file: Path, line: int, cells: list[str], mark: str) -> descbench.Array:
    try:
        return np.array([float(cell.replace(mark, ".")) for cell in cells])
    except ValueError as error:
        cell = str(error).partition(": ")[2]
        raise InputError(
            f"{file}, line {line}: {cell} is not a number. Write plain numbers such as 1234.5, "
            "and remove the columns that are not features."
        ) from None
