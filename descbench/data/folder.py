"""A folder of class folders, or of train and test folders that hold class folders."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path

from descbench.data.auditing import counted, listed
from descbench.data.files import FileSource
from descbench.data.listing import SIDES, Listing
from descbench.data.walking import images_under
from descbench.errors import InputError
from descbench.samples import Sample


def read_folder(folder: Path, exif: bool) -> Listing:
    files = [(file, file.split("/")) for file in images_under(folder)]
    sides = _sides({steps[0] for _, steps in files if len(steps) > 2})
    sided = bool(sides)
    root, listing, strays = str(folder.absolute()), Listing(), []
    for file, steps in files:
        side = sides.get(steps[0]) if sided else ""
        if side is None or len(steps) < 2 + sided:
            strays.append(file)
        else:
            label = unicodedata.normalize("NFC", steps[sided])
            listing.sides[side].append(Sample(file, FileSource(f"{root}/{file}", exif), label))
    labels = {sample.label for samples in listing.sides.values() for sample in samples}
    if not sided and (len(labels) < 2 or all(label.lower() in SIDES for label in labels)):
        raise _no_classes(folder, labels, [steps for _, steps in files])
    inner = [{steps[1] for _, steps in files if len(steps) > 2 and steps[0] == top} for top in sorted(labels)[:2]]
    if not sided and len(inner[0]) > 1 and inner[0] == inner[1]:
        doubt = "If the folders inside them are the classes, name the outer ones train and test."
        listing.notes.append(f"The classes are {listed(labels)}. {doubt}")
    if strays:
        where = "the class folders of train, val and test" if sided else "the class folders"
        listing.notes.append(f"Left out {counted(len(strays), 'image')} outside {where}, such as {strays[0]}.")
    return listing


def _sides(names: set[str]) -> dict[str, str]:
    """The side of each folder that names one. `train_set` or `Test Images` counts if all the folders are named so."""
    words = {name: re.split(r"[\W_\d]+", name.lower()) for name in names}
    loose = {name: SIDES[word] for name in names for word in words[name] if word in SIDES}
    exact = {name: SIDES[name.lower()] for name in names if name.lower() in SIDES}
    return loose if len(loose) == len(names) > 1 else exact


def _no_classes(folder: Path, labels: set[str], files: list[list[str]]) -> InputError:
    remedy = "Put the images of each class in a folder of its name, or list them in a CSV manifest."
    if not files:
        cause = "is empty: it holds no images"
    elif len(labels) == 1:
        cause = f"has only one class, {min(labels)!r}; telling classes apart needs two or more"
        if any(len(steps) > 2 for steps in files):
            remedy = f"Did you mean {folder / min(labels)}?"
    else:
        cause = "holds images but no class folders"
    if manifests := sorted(folder.glob("*.csv")):
        remedy = f"Did you mean the manifest {manifests[0]}?"
    return InputError(f"The folder {folder} {cause}. {remedy}")
