"""What makes any character method a word reader: it scores a word's candidate boxes once, for all lexicons."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

import descbench
from descbench import Answers, Array, ArraySource, Floats, Ints, Pipeline, Pixels, Sample
from descbench_builtin.readers.background import BACKGROUND
from descbench_builtin.readers.candidates import propose
from descbench_builtin.readers.lexicon import Lexicon, as_lexicon
from descbench_builtin.readers.spelling import Alphabet, Speller, Trie
from descbench_builtin.readers.teaching import lesson

Scored = tuple[Ints, Floats]
"""Boxes, and their probabilities: the characters in sorted order, then the background."""
_LONGEST_FREE_WORD = 24


class ByCharacters(descbench.Reader):
    """Base of readers that assemble a word from scored character candidates."""

    tasks = ("words",)
    backwards: ClassVar[bool] = False
    """Whether `scorer` takes words from their last letter."""

    candidates: int = descbench.param(50, "Boxes scored in a word of usual length.", ge=1, le=1000)
    crops: int = descbench.param(4000, "Crops to fit the method on, plus glyphs for rare classes.", ge=10)

    classes_: list[str]

    def views(self, pixels: Pixels) -> list[Pixels]:
        """The levelled pictures in which the word is looked for."""
        raise NotImplementedError

    def scorer(self, boxes: Ints, probabilities: Floats) -> Callable[[Trie], Array]:
        """Gives each word of a trie its score on these candidates."""
        raise NotImplementedError

    def confidence(self, score: float) -> float:
        raise NotImplementedError

    def teach(self, samples: Sequence[Sample], seed: int) -> Sequence[Sample]:
        return lesson(samples, self.crops, seed)

    def fit(self, samples: Sequence[Sample], pipeline: Pipeline | None, seed: int) -> None:
        assert pipeline is not None
        self.classes_ = [label for label in pipeline.classes if label != BACKGROUND]

    def observe(self, samples: Sequence[Sample], pipeline: Pipeline | None) -> list[Any]:
        """For each word, the `Scored` candidates of each of its views."""
        assert pipeline is not None
        words = [[(view, propose(view, self.candidates)) for view in self.views(s.pixels())] for s in samples]
        views = [(ArraySource(view), boxes) for word in words for view, boxes in word]
        crops = [Sample("", source, window=(x, y, w, h)) for source, boxes in views for x, y, w, h in boxes.tolist()]
        scores, classes = pipeline.scores(crops), list(pipeline.classes)
        if BACKGROUND not in classes:
            # A plain character model, as `read` may be given: its doubt stands in for the background.
            scores, classes = np.column_stack([scores, 1 - scores.max(axis=1)]), [*classes, BACKGROUND]
        scores = scores[:, [classes.index(label) for label in (*self.classes_, BACKGROUND)]]
        parts = iter(np.split(scores, np.cumsum([len(boxes) for _, boxes in views])))
        descbench.note("candidates", [sum(len(boxes) for _, boxes in word) for word in words])
        return [[(boxes, next(parts)) for _, boxes in word] for word in words]

    def answer(self, observations: list[Any], lexicons: Sequence[Any]) -> Answers:
        read = [self._spell(views, as_lexicon(given)) for views, given in zip(observations, lexicons, strict=True)]
        return Answers([text for text, _ in read], np.array([confidence for _, confidence in read], np.float32))

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet(tuple(self.classes_), self.backwards)

    def _spell(self, views: Sequence[Scored], lexicon: Lexicon) -> tuple[str, float]:
        scorers = [self.scorer(*view) for view in views]
        speller = Speller(self.alphabet, lambda trie: np.max([score(trie) for score in scorers], axis=0))
        text, score = speller.read(lexicon, lambda: speller.free_texts(_LONGEST_FREE_WORD))
        return text, self.confidence(score) if self.alphabet.in_any_case(text) else 0.0
