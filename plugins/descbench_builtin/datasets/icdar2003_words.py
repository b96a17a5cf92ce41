"""The words of ICDAR 2003, cut from its scenes, with lexicons made as by Wang, Babenko and Belongie (ICCV 2011)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise

from descbench import FileSource, Part, Sample, keyed_rng, param
from descbench_builtin.datasets import icdar2003_format
from descbench_builtin.datasets.icdar2003_format import ORIGINS, SCENE_FOLDERS, Word, read_scenes
from descbench_builtin.datasets.public_words import PublicWords

_COUNTS = {"train": 936, "test": 860}


class Icdar2003Words(PublicWords):
    """ICDAR 2003's alphanumeric words of three or more characters: 936 to train on and 860 to test on."""

    name = "icdar2003-words"
    archives = icdar2003_format.SCENE_ARCHIVES
    citations = icdar2003_format.CITATIONS

    distractors: int = param(50, "Words of the same part that join a scene's true words in its lexicon.", ge=0)

    def parts(self) -> Mapping[str, Sequence[str]]:
        return {part: [f"{folder}/segmentation.xml"] for part, folder in SCENE_FOLDERS.items()}

    def load(self, part: str) -> Part:
        listing, samples = self.locate(self.parts()[part][0]), []
        scenes = read_scenes(listing)
        vocabulary = sorted({word.text.upper() for scene in scenes for word in scene.words if _counts(word)})
        for scene in scenes:
            source = FileSource(listing.parent / scene.image)
            words = {number: word for number, word in enumerate(scene.words, 1) if _counts(word)}
            drawn = keyed_rng(self.name, scene.image).permutation(len(vocabulary))[: self.distractors]
            lexicon = tuple(sorted({word.text.upper() for word in words.values()} | {vocabulary[at] for at in drawn}))
            for number, word in words.items():
                name, extra = (
                    f"{listing.parent.name}/{scene.image}#{number}",
                    {"lexicon": lexicon, "characters": _cut(word)},
                )
                samples.append(Sample(name, source, word.text, scene.group, word.window, extra))
        standard = "ICDAR03-50" if len(samples) == _COUNTS[part] and self.distractors == 50 else None
        note = f"The lexicons of {self.name} follow Wang et al.'s construction, but their distractors are another draw."
        return Part(samples, f"the words of {ORIGINS[part]}", ORIGINS[part], standard, [note])


def _counts(word: Word) -> bool:
    return len(word.text) >= 3 and word.text.isascii() and word.text.isalnum()


def _cut(word: Word) -> tuple[tuple[int, int, int, int], ...]:
    x, y, width, height = word.window
    edges = [0, *map(round, word.boundaries), width]
    return tuple((x + left, y, right - left, height) for left, right in pairwise(edges))
