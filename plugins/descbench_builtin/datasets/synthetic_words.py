"""The word set that needs no download."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from descbench import Dataset, Part, Pixels, Sample, digest, keyed_rng, param
from descbench_builtin.datasets.glyphs import FONTS
from descbench_builtin.datasets.rendering import render_word, renderer_digest

_CONSONANTS, _VOWELS, _DIGITS = "bcdfghjklmnpqrstvwxzlnrst", "aeiouyaeo", "0123456789"
_LEXICON = 50


@dataclass(frozen=True, slots=True)
class RenderedWord:
    """A source that renders when asked. `renderer` is the digest of all code and fonts involved."""

    text: str
    key: str
    renderer: str

    @property
    def digest(self) -> str:
        return f"{self.renderer}/{self.key}/{self.text}"

    def load(self) -> Pixels:
        return render_word(self.text, keyed_rng(self.key), FONTS)[0]


class SyntheticWords(Dataset):
    """Rendered nonsense words and numbers with clutter, blur and perspective, each with a lexicon of 50."""

    name = "synthetic-words"
    task = "words"
    scoring = "loose"
    synthetic = True

    size: int = param(600, "Words in all: half to train on and half to test on.", ge=2, le=200_000)
    draw: int = param(1, "Each number gives other words.", ge=1)

    def load(self, part: str) -> Part:
        count, rng = (self.size + (part == "train")) // 2, keyed_rng(self.name, part, self.draw)
        texts = [_invented(rng) for _ in range(count + _LEXICON)]
        renderer, samples = digest(renderer_digest(), Path(__file__)), []
        for index, text in enumerate(texts[:count]):
            source = RenderedWord(text, f"{part}/{self.draw}/{index}", renderer)
            lexicon = tuple(sorted({word.upper() for word in texts[index : index + _LEXICON]}))
            samples.append(Sample(f"{part}/{index}", source, text, extra={"lexicon": lexicon}))
        note = "Both parts of synthetic-words use the same fonts, as do the words that the built-in readers render."
        return Part(samples, "synthetic words", f"the synthetic {part} words", notes=[note])


def _invented(rng: np.random.Generator) -> str:
    length, start, style = rng.integers(3, 9), rng.integers(2), rng.random()
    kinds = (_DIGITS, _DIGITS) if style < 0.12 else (_CONSONANTS, _VOWELS)
    text = "".join(kind[rng.integers(len(kind))] for kind in (kinds[(start + at) % 2] for at in range(length)))
    return text.upper() if style < 0.55 else text.capitalize() if style < 0.8 else text
