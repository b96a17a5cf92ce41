"""The words of IIIT 5K-Word."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from descbench import FileSource, Part, Sample, param
from descbench_builtin.datasets import iiit5k_format
from descbench_builtin.datasets.iiit5k_format import FOLDER, ORIGINS, group_of, read_char_bounds, read_words
from descbench_builtin.datasets.public_words import PublicWords

_COUNTS = {"train": 2000, "test": 3000}


class Iiit5kWords(PublicWords):
    """IIIT 5K-Word: 2000 words to train on and 3000 to test on, with lexicons of 50 or 1000."""

    name = "iiit5k-words"
    archives = iiit5k_format.ARCHIVES
    citations = iiit5k_format.CITATIONS

    lexicons: Literal["small", "medium"] = param("small", "Each word's own lexicon: 50 words, or 1000.")

    def parts(self) -> Mapping[str, Sequence[str]]:
        return {part: [f"{FOLDER}/{part}CharBound.mat", f"{FOLDER}/{part}"] for part in _COUNTS}

    def load(self, part: str) -> Part:
        bounds, images = map(self.locate, self.parts()[part])
        listing = self.find(f"{FOLDER}/{part}data.mat")
        listed = {word.image: word for word in read_words(listing)} if listing else {}
        samples = []
        for word in read_char_bounds(bounds):
            text, extra = word.text, dict[str, Any](characters=tuple(word.windows))
            if entry := listed.get(word.image):
                extra["lexicon"] = entry.small_lexicon if self.lexicons == "small" else entry.medium_lexicon
                # The list has the published label, but not its case.
                text = text if text.upper() == entry.text.upper() else entry.text
            samples.append(
                Sample(word.image, FileSource(images.parent / word.image), text, group_of(word.image), extra=extra)
            )
        notes = [] if listing else [f"This copy of IIIT5K lacks {part}data.mat, so its {part} words have no lexicons."]
        standard = f"IIIT5K-Word, {self.lexicons} lexicons" if listing and len(samples) == _COUNTS[part] else None
        return Part(samples, ORIGINS[part], ORIGINS[part], standard, notes)
