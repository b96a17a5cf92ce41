"""The characters of IIIT 5K-Word."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from descbench import FileSource, Part, Sample
from descbench_builtin.datasets import iiit5k_format
from descbench_builtin.datasets.iiit5k_format import FOLDER, ORIGINS, group_of, read_char_bounds
from descbench_builtin.datasets.latin import CLASSES, LatinCharacters

_COUNTS = {"train": 9678, "test": 15269}


class Iiit5k(LatinCharacters):
    """Characters cut from the words of IIIT 5K-Word: 9678 to train on and 15,269 to test on."""

    name = "iiit5k"
    archives = iiit5k_format.ARCHIVES
    citations = iiit5k_format.CITATIONS

    def parts(self) -> Mapping[str, Sequence[str]]:
        return {part: [f"{FOLDER}/{part}CharBound.mat", f"{FOLDER}/{part}"] for part in _COUNTS}

    def load(self, part: str) -> Part:
        bounds, images = map(self.locate, self.parts()[part])
        samples = []
        for word in read_char_bounds(bounds):
            source = FileSource(images.parent / word.image)
            for number, (label, window) in enumerate(zip(word.text, word.windows, strict=True), 1):
                if label in CLASSES:
                    samples.append(Sample(f"{word.image}#{number}", source, label, group_of(word.image), window))
        standard = "IIIT5K-CHAR" if len(samples) == _COUNTS[part] else None
        return Part(samples, f"the characters of {ORIGINS[part]}", ORIGINS[part], standard)
