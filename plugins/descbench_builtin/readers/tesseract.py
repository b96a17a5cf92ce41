"""The Tesseract OCR engine as a row of the table. It is pretrained, so it learns nothing from the training part.

Each batch of crops goes to one process as the pages of a TIFF file: grey, dark on light, of one height, and with a
margin if they are single characters.
With a lexicon the answer is the entry nearest in edit distance to what the engine read.
"""

from __future__ import annotations

import io
import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np

import descbench
from descbench import Answers, InputError, Pipeline, Pixels, Sample
from descbench_builtin.readers.background import grey
from descbench_builtin.readers.lexicon import SLOTS, Lexicon, Pattern, WordList, as_lexicon, exactly, fits, loosely
from descbench_builtin.readers.training_words import ink_of

_PAGE, _CONFIDENCE, _TEXT = 1, 10, 11
_WIDEST = 4000
_CHARACTER_MARGIN = 0.3


class Tesseract(descbench.Reader):
    """The pretrained Tesseract OCR engine, with the nearest lexicon word."""

    name = "tesseract"
    tasks = ("characters", "words")
    needs_pipeline = False
    learns = False

    language: str = descbench.param("eng", "Installed language data, such as eng or eng+deu.")
    unit: Literal["auto", "character", "word"] = descbench.param("auto", "What a crop shows; auto follows the task.")
    psm: int = descbench.param(13, "Page segmentation mode: 7 a line, 8 a word, 10 a character, 13 raw.", ge=6, le=13)
    height: int = descbench.param(40, "Pixels that crops are scaled to.", ge=8, le=256)

    version_: str

    @classmethod
    def unavailable(cls) -> str | None:
        if shutil.which("tesseract"):
            return None
        return "the program tesseract is not on the PATH; on Debian or Ubuntu: apt install tesseract-ocr"

    def validate(self) -> None:
        if self.unavailable():
            return
        installed = _run("--list-langs").splitlines()[1:]
        for language in set(self.language.split("+")) - set(installed):
            raise InputError(f"Tesseract lacks the language {language!r}. Install it, or use: {', '.join(installed)}.")

    def for_task(self, task: str) -> Self:
        return self.clone(unit="character") if self.unit == "auto" and task == "characters" else self

    def fit(self, samples: Sequence[Sample], pipeline: Pipeline | None, seed: int) -> None:
        self.version_ = _run("--version").partition("\n")[0]

    def facts(self) -> dict[str, Any]:
        return {"version": self.version_}

    def observe(self, samples: Sequence[Sample], pipeline: Pipeline | None) -> list[Any]:
        """For each crop, the text and the engine's confidence in it."""
        from PIL import Image

        first, *others = (Image.fromarray(self._page(sample.pixels())) for sample in samples)
        first.save(tiff := io.BytesIO(), "TIFF", save_all=True, append_images=others)
        options = ["-l", self.language, "--psm", str(self.psm), "--dpi", "300", "-c", "tessedit_create_tsv=1"]
        pages: list[list[list[str]]] = [[] for _ in samples]
        for line in _run("stdin", "stdout", *options, given=tiff.getvalue()).split("\n")[1:]:
            if len(cells := line.split("\t")) > _TEXT and cells[_TEXT].strip():
                pages[int(cells[_PAGE]) - 1].append(cells)
        return [
            (
                " ".join(word[_TEXT].strip() for word in words),
                min((float(word[_CONFIDENCE]) for word in words), default=0),
            )
            for words in pages
        ]

    def answer(self, observations: list[Any], lexicons: Sequence[Any]) -> Answers:
        texts = [exactly(text) for text, _ in observations]
        if self.unit == "character":
            texts = [next(filter(str.isalnum, text), text[:1]) for text in texts]
        texts = [_nearest(text, as_lexicon(given)) for text, given in zip(texts, lexicons, strict=True)]
        return Answers(texts, np.clip([percent / 100 for _, percent in observations], 0, 1).astype(np.float32))

    def _page(self, pixels: Pixels) -> Pixels:
        import cv2

        width = int(np.clip(round(self.height * pixels.shape[1] / len(pixels)), 4, _WIDEST))
        method = cv2.INTER_AREA if len(pixels) > self.height else cv2.INTER_CUBIC
        plain = cv2.resize(grey(pixels), (width, self.height), interpolation=method).astype(np.float32)
        ink = np.pad(ink_of(plain), round(_CHARACTER_MARGIN * self.height) if self.unit == "character" else 0)
        return np.asarray(cv2.normalize(-ink, ink, 0, 255, cv2.NORM_MINMAX), np.uint8)


def _run(*arguments: str, given: bytes = b"") -> str:
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(["tesseract", *arguments], input=given, capture_output=True, env=one_thread)
    if done.returncode:
        raise InputError(
            f"tesseract ended with status {done.returncode}: {done.stderr.decode(errors='replace')[-300:]}"
        )
    return done.stdout.decode(errors="replace")


def _nearest(text: str, lexicon: Lexicon) -> str:
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    if lexicon is None:
        return text
    if isinstance(lexicon, Pattern):
        return min((_fitted(text, form) for form in lexicon.forms), key=lambda word: Levenshtein.distance(word, text))
    words, plain = _entries(lexicon)
    similarities = process.cdist([loosely(text)], plain, scorer=Levenshtein.normalized_similarity)[0]
    tied = (words[at] for at in np.flatnonzero(similarities == similarities.max()))
    return min(tied, key=lambda word: Levenshtein.distance(word, text))


@lru_cache(maxsize=8)
def _entries(lexicon: WordList) -> tuple[list[str], list[str]]:
    words = lexicon.words
    return words, list(map(loosely, words))


def _fitted(text: str, form: str) -> str:
    """The text in a pattern's form. A slot that asks for the other kind gets a look-alike, or else a `?`."""
    twins = dict(zip("0125867OoQDIlZSBG", "OIZSBGT0000112586", strict=True))
    letters = iter(filter(str.isalnum, text))

    def filled(slot: str) -> str:
        letter = next(letters, "?")
        letter = letter if fits(slot, letter) else twins.get(letter, "?")
        return letter.lower() if slot == "a" else letter.upper()

    return "".join(filled(slot) if slot in SLOTS else slot for slot in form)
