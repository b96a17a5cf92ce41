"""The words of Street View Text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from descbench import FileSource, Part, Sample
from descbench_builtin.datasets import svt_format
from descbench_builtin.datasets.public_words import PublicWords

_COUNTS = {"train": 257, "test": 647}


class SvtWords(PublicWords):
    """Street View Text: 647 test words and 257 to tune on, each with its scene's lexicon of about 50."""

    name = "svt-words"
    archives = svt_format.ARCHIVES
    citations = svt_format.CITATIONS

    def parts(self) -> Mapping[str, Sequence[str]]:
        return {part: [f"{svt_format.FOLDER}/{part}.xml"] for part in _COUNTS}

    def load(self, part: str) -> Part:
        listing, samples = self.locate(self.parts()[part][0]), []
        for scene in svt_format.read_scenes(listing):
            source, extra = FileSource(listing.parent / scene.image), {"lexicon": scene.lexicon}
            for number, word in enumerate(scene.words, 1):
                samples.append(Sample(f"{scene.image}#{number}", source, word.text, scene.group, word.box, extra))
        origin = svt_format.ORIGINS[part]
        return Part(samples, f"the words of {origin}", origin, "SVT-50" if len(samples) == _COUNTS[part] else None)
