"""An endless supply of training strips: real words, real characters in new orders and rendered words, all distorted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from descbench import Floats
from descbench_builtin.datasets.glyphs import FONTS, covers, text_mask
from descbench_builtin.readers.background import clutter
from descbench_builtin.readers.strips import HEIGHT, ROWS, cut_strip
from descbench_builtin.readers.training_words import Inked

UPSIDE_DOWN = "upside down"
"""The label of each character of a word that is the wrong way up."""
_WHOLE, _SHUFFLED, _MIXED, _TURNED = 0.3, 0.17, 0.1, 0.07
"""Shares of the supply. Rendered words are what the first three leave; any word may be turned."""
_EM = 40
_SHEET = (256, 4096)
_COLUMNS_A_LETTER = 2.3


class Practice:
    def __init__(self, words: Sequence[Inked], rng: np.random.Generator) -> None:
        import cv2

        counts = Counter("".join(word.text for word in words))
        self.rng, self.typist = rng, Typist(counts, _hides_case(words), rng)
        self.whole = [word for word in words if len(word.text) > 1]
        self.cut = [word for word in self.whole if word.cuts is not None]
        self.pieces = [(word, at) for word in words if word.cuts is not None for at in range(len(word.text))]
        self.piece_odds = np.cumsum([counts[word.text[at]] ** -0.5 for word, at in self.pieces])
        tiles = [
            [clutter(rng, 2 * HEIGHT, HEIGHT) for _ in range(0, _SHEET[1], 2 * HEIGHT)]
            for _ in range(0, _SHEET[0], HEIGHT)
        ]
        self.clutter = np.block([[(tile - tile.mean()) / 128 for tile in row] for row in tiles]).astype(np.float32)
        self.noise = np.asarray(cv2.GaussianBlur(rng.standard_normal(_SHEET, np.float32), (0, 0), 0.8)) * 0.56

    def draw(self) -> tuple[Floats, Sequence[str]]:
        """A strip, and the label of each character in it."""
        word = self._word()
        if self.rng.random() < _TURNED:
            return self._degraded(self._posed(word.ink[::-1, ::-1], len(word.text))), [UPSIDE_DOWN] * len(word.text)
        return self._degraded(self._posed(word.ink, len(word.text))), word.text

    def _word(self) -> Inked:
        rng, choice = self.rng, self.rng.random()
        if choice >= _WHOLE + _SHUFFLED + _MIXED and (rendered := self.typist.word()):
            return rendered
        if self.pieces and (choice < _MIXED or not self.whole):
            picks = np.searchsorted(self.piece_odds, rng.random(rng.integers(1, 7)) * self.piece_odds[-1])
            return _joined([self.pieces[pick] for pick in picks])
        if self.cut and choice < _MIXED + _SHUFFLED:
            word = self.cut[rng.integers(len(self.cut))]
            return _joined([(word, int(at)) for at in rng.permutation(len(word.text))[:7]])
        return self.whole[rng.integers(len(self.whole))]

    def _posed(self, ink: Floats, length: int) -> Floats:
        """In a loose box, seen at an angle and a little bent."""
        rng, (height, width) = self.rng, ink.shape
        framed = np.zeros((height + 2, width + 2), np.float32)
        framed[1:-1, 1:-1] = ink
        left, right, top, bottom = height * np.minimum(rng.exponential(0.16) * rng.uniform(0.3, 1.7, 4) - 0.03, 0.55)
        slant, tilt, taper, bend, squeeze, waist = rng.normal(0, (0.15, 0.1, 0.06, 0.04, 0.04, 0.07)) * rng.uniform(
            0.3, 1.5
        )
        across, down = max(width + left + right, 2) / 2, (height + top + bottom) / 2 + 0.7 * abs(tilt) * height
        x = 1 + (width + right - left) / 2
        y = 1 + (height + bottom - top) / 2 - 0.7 * waist * down - bend * height / 3
        pose = np.array(
            [
                [x, across, slant * down, 0, squeeze * across, 0],
                [y, tilt * height, down, taper * down, bend * height, waist * down],
            ]
        )
        columns = ROWS * across / down * np.exp(rng.uniform(-0.25, 0.4))
        return cut_strip(framed, pose, max(columns, _COLUMNS_A_LETTER * length + 1))

    def _degraded(self, strip: Floats) -> Floats:
        import cv2

        top, left, cluttered, noisy, blurred, blur, blur_down = self.rng.random(7).tolist()
        y, x = int(top * (_SHEET[0] - HEIGHT)), int(left * (_SHEET[1] - strip.shape[1]))
        place = np.s_[y : y + HEIGHT, x : x + strip.shape[1]]
        strip += self.clutter[place] * cluttered**2 + self.noise[place] * noisy**2
        if blurred < 0.7:
            sigma = 0.3 + 1.8 * blur
            cv2.GaussianBlur(strip, (11, 11), sigma, strip, sigmaY=sigma * (0.5 + 0.5 * blur_down))
        return strip


class Typist:
    """Renders random strings of capitals, small letters, digits or all of them, as common as they are in training."""

    def __init__(self, counts: Counter[str], any_case: bool, rng: np.random.Generator) -> None:
        self.rng, self.any_case = rng, any_case
        self.fonts = {font: {letter for letter in counts if covers(font, letter)} for font in FONTS}
        tests = ((str.isupper, 1), (str.islower, 1), (str.isdigit, 1), (bool, 0.1))
        kinds = [(kind, weight) for test, weight in tests if (kind := sorted(c for c in counts if test(c)))]
        self.odds = np.cumsum([weight * sum(counts[letter] for letter in kind) for kind, weight in kinds])
        self.texts = []
        for kind, _ in kinds:
            # Flattened, so that rare letters get practice.
            shares = np.array([counts[letter] for letter in kind]) ** 0.6
            self.texts.append("".join(kind[at] for at in rng.choice(len(kind), 2**16, p=shares / shares.sum())))

    def word(self) -> Inked | None:
        """None if no font has the letters that were drawn."""
        rng = self.rng
        letters = self.texts[np.searchsorted(self.odds, rng.random() * self.odds[-1])]
        start = rng.integers(len(letters) - 8)
        first = self.texts[0] if rng.random() < 0.3 else letters
        text = first[start] + letters[start + 1 : start + rng.integers(2, 8)]
        fonts = [font for font, known in self.fonts.items() if known.issuperset(text)]
        if not fonts:
            return None
        spacing = rng.uniform(-0.07, 0.06) + (rng.exponential(0.15) if rng.random() < 0.15 else 0)
        shown = (text.upper(), text.lower(), text.capitalize())[rng.integers(3)] if self.any_case else text
        mask, _ = text_mask(shown, fonts[rng.integers(len(fonts))], _EM, int(rng.integers(5)) // 2, spacing)
        ink = mask * np.float32(1 / 255)
        if rng.random() < 0.2:
            shadow = np.roll(ink, rng.integers(-3, 4, 2), (0, 1))
            ink += shadow * (1 - ink) * np.float32(rng.uniform(-1.2, 0.6))
        return Inked(ink, text)


def _hides_case(words: Sequence[Inked]) -> bool:
    """Plain words that are all labelled in one case probably show both; codes such as plates do not."""
    text = "".join(word.text for word in words)
    plain = sum(len(word.text) > 1 and word.text.isalpha() for word in words) > 0.8 * len(words)
    return plain and text.isascii() and (text.isupper() or text.islower())


def _joined(pieces: Sequence[tuple[Inked, int]]) -> Inked:
    return Inked(np.hstack([word.character(at) for word, at in pieces]), "".join(word.text[at] for word, at in pieces))
