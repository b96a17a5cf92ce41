"""SVT-CHAR: the character boxes that Mishra, Alahari and Jawahar drew in the test words of Street View Text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from descbench import FileSource, Part, Sample
from descbench_builtin.datasets import svt_format
from descbench_builtin.datasets.annotations import parsing
from descbench_builtin.datasets.iiit5k_format import read_char_bounds
from descbench_builtin.datasets.latin import LatinCharacters

Box = tuple[int, int, int, int]
_COUNT = 3796
_CITATION = """@inproceedings{mishra2012top,
  author = {Mishra, Anand and Alahari, Karteek and Jawahar, C. V.},
  title = {Top-Down and Bottom-Up Cues for Scene Text Recognition},
  booktitle = {IEEE Conference on Computer Vision and Pattern Recognition},
  year = {2012}
}"""


class SvtChar(LatinCharacters):
    """SVT-CHAR: 3796 characters from the test words of Street View Text. A test set: it needs --train."""

    name = "svt-char"
    archives = svt_format.ARCHIVES
    citations = svt_format.CITATIONS | {"mishra2012top": _CITATION}
    any_training = True

    def parts(self) -> Mapping[str, Sequence[str]]:
        return {"test": [f"{svt_format.FOLDER}/test.xml", "svt/testCharBound.mat"]}

    def load(self, part: str) -> Part:
        listing, bounds = map(self.locate, self.parts()[part])
        words = {word.image: word for word in read_char_bounds(bounds)}
        samples = []
        for scene in svt_format.read_scenes(listing):
            source, characters = FileSource(listing.parent / scene.image), list[tuple[str, Box]]()
            for number, word in enumerate(scene.words, 1):
                with parsing(bounds):
                    bounded = words[f"{PurePosixPath(scene.image).stem}_{number}.png"]
                characters += zip(bounded.text, [_in_scene(box, word.box) for box in bounded.windows], strict=True)
            for number, (label, window) in enumerate(characters, 1):
                samples.append(Sample(f"{scene.image}#{number}", source, label, scene.group, window))
        origin, standard = svt_format.ORIGINS["test"], "SVT-CHAR" if len(samples) == _COUNT else None
        return Part(samples, "SVT-CHAR, the characters of SVT's test words", origin, standard)


def _in_scene(character: Box, word: Box) -> Box:
    """The boxes were drawn on words that MATLAB had cut out: counted from 1, with both edges included."""
    left, top = max(word[0], 1) - 1, max(word[1], 1) - 1
    x, y = left + max(character[0], 0), top + max(character[1], 0)
    right = min(left + character[0] + character[2], word[0] + word[2])
    bottom = min(top + character[1] + character[3], word[1] + word[3])
    return x, y, right - x, bottom - y
