"""A user's own data set: a folder or a manifest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from descbench.data.dataset import Dataset, Part
from descbench.data.folder import read_folder
from descbench.data.manifest import read_manifest
from descbench.errors import InputError
from descbench.plugin import param


class OwnData(Dataset):
    """A folder of class folders, or a CSV manifest."""

    name = "at a path"
    exif: bool = param(True, "Turn photographs upright by their EXIF orientation. Boxes refer to the result.")
    _parts: dict[str, Part]

    @staticmethod
    def at(path: Path, task: str, **values: Any) -> OwnData:
        if not (path.is_dir() or path.is_file()):
            raise InputError(f"The data set {path} is neither a folder nor a file. Save the manifest first.")
        listing = (read_folder if path.is_dir() else read_manifest)(path, OwnData(**values).exif)
        dataset = {"words": _OwnWords, "detection": _OwnScenes}.get(
            task, _OwnWords if listing.task == "words" else OwnData
        )(**values)
        if task == "detection":
            for samples in listing.sides.values():
                # The boxes on one picture must stay on one side of a split.
                samples[:] = [replace(each, group=each.group or each.id.rpartition("#")[0]) for each in samples]
        dataset._parts = listing.parts(str(path))
        return dataset

    def parts(self) -> Mapping[str, Sequence[str]]:
        return dict.fromkeys(self._parts, ())

    def load(self, part: str) -> Part:
        return self._parts[part]


class _OwnWords(OwnData):
    task = "words"


class _OwnScenes(OwnData):
    task = "detection"
