"""The files of the ICDAR 2003 Robust Reading competitions (Lucas et al., ICDAR 2003)."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from descbench import Archive
from descbench_builtin.datasets.annotations import parsing

CHARACTER_FOLDERS = {"train": "icdar2003/TrialTrain", "test": "icdar2003/TrialTest"}
SCENE_FOLDERS = {"train": "icdar2003/SceneTrialTrain", "test": "icdar2003/SceneTrialTest"}
ORIGINS = {"train": "ICDAR 2003's training scenes", "test": "ICDAR 2003's test scenes"}
_SITE = "http://www.iapr-tc11.org/dataset/ICDAR2003_RobustReading"
CHARACTER_ARCHIVES = tuple(
    Archive(f"{folder}/char.zip", [f"{folder}/char.xml", f"{folder}/char"], [f"{_SITE}/{Path(folder).name}/char.zip"])
    for folder in CHARACTER_FOLDERS.values()
)
SCENE_ARCHIVES = (
    Archive(
        "icdar2003/TrialTrain/scene.zip",
        [SCENE_FOLDERS["train"]],
        [f"{_SITE}/TrialTrain/scene.zip"],
        "sha256:9d86df514eb09dd693fb0b8c671ef54a0cfe02e803b1bbef9fc676061502eb94",
    ),
    Archive(
        "icdar2003/TrialTest/scene.zip",
        [SCENE_FOLDERS["test"]],
        [f"{_SITE}/TrialTest/scene.zip"],
        "sha256:dbc4b5fd5d04616b8464a1b42ea22db351ee22c2546dd15ac35611857ea111f8",
    ),
)
CITATIONS = {
    "lucas2003icdar": """@inproceedings{lucas2003icdar,
  author = {Lucas, S. M. and Panaretos, A. and Sosa, L. and Tang, A. and Wong, S. and Young, R.},
  title = {{ICDAR} 2003 Robust Reading Competitions},
  booktitle = {International Conference on Document Analysis and Recognition},
  year = {2003}
}"""
}


@dataclass(frozen=True)
class Word:
    """A word's text in true case, and its x, y, width and height, which may leave the picture.

    `boundaries` lie between its characters, measured from x. `slant` is the file's `offset`, in pixels.
    """

    text: str
    box: tuple[float, float, float, float]
    boundaries: tuple[float, ...]
    slant: float
    rotation: float

    @property
    def window(self) -> tuple[int, int, int, int]:
        x, y, width, height = map(round, self.box)
        return x, y, width, height


@dataclass(frozen=True)
class Scene:
    """`image` is relative to the XML file; `size` is width and height."""

    image: str
    size: tuple[int, int]
    words: list[Word]

    @property
    def group(self) -> str:
        return f"icdar2003/{self.image}"


def read_scenes(path: Path) -> list[Scene]:
    """Read `segmentation.xml`."""
    with parsing(path):
        return [_scene(image) for image in ElementTree.parse(path).iter("image")]


def read_characters(path: Path) -> list[tuple[str, str]]:
    """Read `char.xml`: each crop's file and label, in the order of the characters in `segmentation.xml`."""
    with parsing(path):
        return [(image.attrib["file"], image.attrib["tag"]) for image in ElementTree.parse(path).iter("image")]


def _scene(image: ElementTree.Element) -> Scene:
    (size,) = image.iter("resolution")
    words = [_word(rectangle) for rectangle in image.iter("taggedRectangle")]
    return Scene(image.findtext("imageName", ""), (int(size.attrib["x"]), int(size.attrib["y"])), words)


def _word(rectangle: ElementTree.Element) -> Word:
    names = ("x", "y", "width", "height", "offset", "rotation")
    x, y, width, height, slant, rotation = (float(rectangle.attrib[name]) for name in names)
    boundaries = tuple(float(offset.text or "") for offset in rectangle.iter("xOff"))
    return Word(rectangle.findtext("tag", ""), (x, y, width, height), boundaries, slant, rotation)
