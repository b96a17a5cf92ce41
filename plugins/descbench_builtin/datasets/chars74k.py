"""Chars74K (de Campos, Babu and Varma, VISAPP 2009), English characters."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from descbench import Archive, FileSource, InputError, Part, Sample, param
from descbench_builtin.datasets.annotations import parsing, read_structs
from descbench_builtin.datasets.latin import CLASSES, LatinCharacters

_IMAGES = {"scene": "chars74k/English/Img", "handwritten": "chars74k/English/Hnd/Img", "font": "chars74k/English/Fnt"}
_TEXT_LIST, _MATLAB_LIST = "chars74k/ListsTXT/list_English_Img.m", "chars74k/Lists/English/Img/lists.mat"
_SITES = ("https://info-ee.surrey.ac.uk/CVSSP/demos/chars74k", "http://www.ee.surrey.ac.uk/CVSSP/demos/chars74k")
_STYLES_OF_A_FONT = 4
_CITATION = """@inproceedings{decampos2009character,
  author = {de Campos, T. E. and Babu, B. R. and Varma, M.},
  title = {Character Recognition in Natural Images},
  booktitle = {International Conference on Computer Vision Theory and Applications},
  year = {2009}
}"""


def _archive(name: str, holds: str, md5: str = "") -> Archive:
    urls, page = [f"{site}/{name}" for site in _SITES], "https://teodecampos.github.io/chars74k/"
    return Archive(f"chars74k/{name}", [holds], urls, f"md5:{md5}" if md5 else None, page)


class Chars74k(LatinCharacters):
    """Chars74K's English characters from street photographs, in the official split: 930 and 930 in Chars74K-15."""

    name = "chars74k"
    archives = (
        _archive("EnglishImg.tgz", _IMAGES["scene"], "85d157e0c58f998e1cda8def62bcda0d"),
        _archive("ListsTXT.tgz", "chars74k/ListsTXT", "7d7b8038b3c47bf2a1c5a80c1dd79a0d"),
        _archive("Lists.tgz", "chars74k/Lists"),
        _archive("EnglishHnd.tgz", "chars74k/English/Hnd", "95e9ee6d929809ef4c2f509f86388c72"),
        _archive("EnglishFnt.tgz", _IMAGES["font"], "f6710b1302a7e9693d904b16389d9d8a"),
    )
    citations = {"decampos2009character": _CITATION}  # noqa: RUF012

    subset: Literal["scene", "handwritten", "font"] = param("scene", "Photographs, tablet drawings or rendered fonts.")
    per_class: int = param(15, "Training images a class in the official list: 5, 7, 9, 11, 13 or 15.", ge=5, le=15)
    draw: int = param(1, "Which of the three official draws, for fewer than 15 a class.", ge=1, le=3)

    def validate(self) -> None:
        if self.per_class % 2 == 0:
            raise InputError(f"chars74k has no list with per_class={self.per_class}; choose 5, 7, 9, 11, 13 or 15.")
        if self.per_class == 15 and self.draw > 1:
            raise InputError("chars74k has one draw of 15 a class. Leave draw out, or lower per_class.")
        if self.subset != "scene" and self.per_class != 15:
            raise InputError(
                f"per_class chooses among the lists of chars74k's photographs, not of subset={self.subset}."
            )

    def parts(self) -> Mapping[str, Sequence[str]]:
        if self.subset != "scene":
            return {"all": [_IMAGES[self.subset]]}
        listing = _MATLAB_LIST if not self.find(_TEXT_LIST) and self.find(_MATLAB_LIST) else _TEXT_LIST
        return {part: [_IMAGES["scene"], listing] for part in ("train", "test")}

    def downloads(self) -> Sequence[Archive]:
        paths = [path for paths in self.parts().values() for path in paths]
        return [archive for archive in self.archives if any(map(archive.provides, paths))]

    def load(self, part: str) -> Part:
        if part == "all":
            return self._drawn(self.locate(_IMAGES[self.subset]))
        folder, listing = map(self.locate, self.parts()[part])
        with parsing(listing):
            fields = _read_text(listing) if listing.suffix == ".m" else read_structs(listing)[0]
            training = np.count_nonzero(fields["TRNind"], axis=0) == self.per_class * len(CLASSES)
            column = np.asarray(fields["TRNind" if part == "train" else "TSTind"])[
                :, np.flatnonzero(training)[self.draw - 1]
            ]
            rows = column[column > 0].astype(int) - 1
            crops = [(f"{fields['ALLnames'][i].strip()}.png", CLASSES[int(fields["ALLlabels"][i]) - 1]) for i in rows]
        samples = [Sample(f"English/Img/{name}", FileSource(f"{folder}/{name}"), label) for name, label in crops]
        standard, side = f"Chars74K-{self.per_class}", "training" if part == "train" else "test"
        draw = f", draw {self.draw}" if self.per_class < 15 else ""
        return Part(
            samples, f"the official {side} list of {standard}{draw}", f"Chars74K's {side} photographs", standard
        )

    def _drawn(self, folder: Path) -> Part:
        """Files are numbered alike in every class: by writer, or by font with its styles in a row."""
        run = _STYLES_OF_A_FONT if self.subset == "font" else 1
        samples = []
        for file in sorted(folder.glob("Sample[0-9][0-9][0-9]/img*.png")):
            with parsing(file):
                label, maker = CLASSES[int(file.parent.name[-3:]) - 1], (int(file.stem.partition("-")[2]) - 1) // run
            name = f"{_IMAGES[self.subset].partition('/')[2]}/{file.parent.name}/{file.name}"
            samples.append(Sample(name, FileSource(file), label, f"chars74k/{self.subset}/{maker}"))
        origin = f"Chars74K's {self.subset} characters"
        return Part(samples, origin, origin)


def _read_text(path: Path) -> dict[str, Any]:
    """The fields of the MATLAB script that are needed. Its validation lists overlap training, and are not."""
    bodies = dict(re.findall(r"list\.(\w+) = \[([^\]]*)\]", path.read_text("latin-1")))
    indices = {
        name: np.loadtxt(bodies[name].replace(";", "").strip().splitlines(), int) for name in ("TRNind", "TSTind")
    }
    return indices | {"ALLlabels": bodies["ALLlabels"].split(";"), "ALLnames": bodies["ALLnames"].split("'")[1::2]}
