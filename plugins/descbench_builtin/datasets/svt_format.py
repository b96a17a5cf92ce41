"""The files of Street View Text (Wang and Belongie, ECCV 2010)."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from descbench import Archive
from descbench_builtin.datasets.annotations import parsing

FOLDER = "svt/svt1"
ORIGINS = {"train": "SVT's training scenes", "test": "SVT's test scenes"}
ARCHIVES = (
    Archive(
        "svt/svt.zip",
        [FOLDER],
        ["http://www.iapr-tc11.org/dataset/SVT/svt.zip"],
        "md5:42d19160010d990ae6223b14f45eff88",
    ),
)
CITATIONS = {
    "wang2010word": """@inproceedings{wang2010word,
  author = {Wang, Kai and Belongie, Serge},
  title = {Word Spotting in the Wild},
  booktitle = {European Conference on Computer Vision},
  year = {2010}
}"""
}


@dataclass(frozen=True)
class Word:
    """Upper-case text, and x, y, width and height as stored. A box may leave the picture."""

    text: str
    box: tuple[int, int, int, int]


@dataclass(frozen=True)
class Scene:
    """`image` is relative to the XML file. The lexicon is in upper case and has no repeats."""

    image: str
    lexicon: tuple[str, ...]
    words: list[Word]

    @property
    def group(self) -> str:
        return f"svt/{self.image}"


def read_scenes(path: Path) -> list[Scene]:
    """Read `train.xml` or `test.xml`."""
    with parsing(path):
        return [
            Scene(
                image.findtext("imageName", ""),
                tuple(dict.fromkeys(filter(None, image.findtext("lex", "").split(",")))),
                [_word(rectangle) for rectangle in image.iter("taggedRectangle")],
            )
            for image in ElementTree.parse(path).iter("image")
        ]


def _word(rectangle: ElementTree.Element) -> Word:
    x, y, width, height = (int(rectangle.attrib[name]) for name in ("x", "y", "width", "height"))
    return Word(rectangle.findtext("tag", ""), (x, y, width, height))
