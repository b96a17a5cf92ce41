"""The files of IIIT 5K-Word (Mishra, Alahari and Jawahar, BMVC 2012)."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from descbench import Archive
from descbench_builtin.datasets.annotations import parsing, read_structs

FOLDER = "iiit5k/IIIT5K"
ORIGINS = {"train": "IIIT5K's training words", "test": "IIIT5K's test words"}
ARCHIVES = (
    Archive(
        "iiit5k/IIIT5K-Word_V3.0.tar.gz",
        [FOLDER],
        ["https://cvit.iiit.ac.in/images/Projects/SceneTextUnderstanding/IIIT5K-Word_V3.0.tar.gz"],
        "sha256:7872c9efbec457eb23f3368855e7738f72ce10927f52a382deb4966ca0ffa38e",
    ),
)
CITATIONS = {
    "mishra2012scene": """@inproceedings{mishra2012scene,
  author = {Mishra, Anand and Alahari, Karteek and Jawahar, C. V.},
  title = {Scene Text Recognition using Higher Order Language Priors},
  booktitle = {British Machine Vision Conference},
  year = {2012}
}"""
}


@dataclass(frozen=True)
class BoundedWord:
    """A word image, its text in true case, and each character's x, y, width and height as stored: from 1."""

    image: str
    text: str
    boxes: list[tuple[int, int, int, int]]

    @property
    def windows(self) -> list[tuple[int, int, int, int]]:
        """The boxes from 0. They include both edges, as MATLAB's imcrop does."""
        return [(x - 1, y - 1, width + 1, height + 1) for x, y, width, height in self.boxes]


@dataclass(frozen=True)
class ListedWord:
    """A word image, its text in upper case, and its lexicons of 50 and 1000 words."""

    image: str
    text: str
    small_lexicon: tuple[str, ...]
    medium_lexicon: tuple[str, ...]


def group_of(image: str) -> str:
    """The group of a word and its characters: `train/1009_2.png` is a word of the photograph 1009."""
    return f"iiit5k/{image.rpartition('_')[0] or image}"


def read_char_bounds(path: Path) -> list[BoundedWord]:
    """Read a `*CharBound.mat`. SVT-CHAR has the same format."""
    with parsing(path):
        words = []
        for word in read_structs(path):
            boxes = np.rint(np.reshape(word["charBB"], (-1, 4)).astype(float)).astype(int).tolist()
            words.append(BoundedWord(word["ImgName"], word["chars"], [(x, y, w, h) for x, y, w, h in boxes]))
            if len(boxes) != len(word["chars"]):
                raise ValueError(f"{word['ImgName']} has {len(boxes)} boxes for {word['chars']}")
        return words


def read_words(path: Path) -> list[ListedWord]:
    """Read `traindata.mat` or `testdata.mat`."""
    with parsing(path):
        return [
            ListedWord(word["ImgName"], word["GroundTruth"], _words(word["smallLexi"]), _words(word["mediumLexi"]))
            for word in read_structs(path)
        ]


def _words(cells: object) -> tuple[str, ...]:
    return tuple(str(word) for word in np.atleast_1d(np.asarray(cells, object)))
