"""Bag of words: a crop's (m, d) rows become one histogram over a k-means vocabulary.

Csurka et al., "Visual categorization with bags of keypoints", 2004. Soft assignment shares each row among its nearest
words with Gaussian weights, as in Liu, Wang and Liu, "In defense of soft-assignment coding", 2011.
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Rows, Training, param
from descbench_builtin.numerics.kmeans import fit_codebook, nearest_word, nearest_words

_ROWS_FOR_WIDTH = 4096


class Voting(descbench.Encoder):
    """How rows vote for words and how a vocabulary is found: the settings of every bag of words."""

    assignment: Literal["hard", "soft"] = param("hard", "A row votes for its nearest word, or shares its vote.")
    neighbours: int = param(5, "Words that share a soft vote.", ge=2, le=64)
    softness: float = param(1.0, "Width of the soft vote, in typical gaps between a row's near words.", gt=0)
    pooling: Literal["sum", "max"] = param("sum", "How a word's votes are combined.")
    weighted: bool = param(False, "Scale each vote by its row's weight, such as a cluster's mass.")
    norm: Literal["l1", "l2", "sqrt", "none"] = param("l1", "Unit sum, unit length, the root of unit sum, or raw.")
    rounds: int = param(10, "Most rounds of k-means.", ge=1, le=1000)
    rows_per_word: int = param(100, "Training rows drawn for each word.", ge=1, le=10000)

    def normalised(self, histograms: Floats) -> Floats:
        if self.norm == "none":
            return histograms
        descbench.count(histograms.size)
        sizes = np.linalg.norm(histograms, ord=2 if self.norm == "l2" else 1, axis=1, keepdims=True)
        scaled: Floats = histograms / np.maximum(sizes, np.float32(1e-30))
        return np.sqrt(np.abs(scaled)) if self.norm == "sqrt" else scaled


class BagOfWords(Voting):
    """A histogram of a crop's rows over a k-means vocabulary."""

    name = "bow"
    words: int = param(256, "Words in each channel's vocabulary.", ge=1, le=65536)

    words_: Floats
    width_: float

    @property
    def fit_rows(self) -> int:
        return min(self.words * self.rows_per_word, 500_000)

    def fit(self, rows: Rows, training: Training) -> None:
        rng = training.rng("vocabulary")
        self.adopt(fit_codebook(_drawn(rows, self.fit_rows, rng), self.words, rng, self.rounds), rows, training)

    def adopt(self, words: Floats, rows: Rows, training: Training) -> None:
        """Take `words` as the vocabulary, and suit the width of soft votes to their spacing."""
        self.words_, self.width_ = words, 1.0
        if self.assignment == "soft" and self.can_vote(rows):
            distances = nearest_words(_drawn(rows, _ROWS_FOR_WIDTH, training.rng("width")), words, self.neighbours)[1]
            self.width_ = max(self.softness * float((distances - distances[:, :1]).mean()), 1e-30)

    def transform(self, rows: Rows) -> Rows:
        return Rows.of(self.normalised(self.histograms(rows)))

    def facts(self) -> dict[str, Any]:
        return {"words": sum(len(copy.state["words_"]) for copy in getattr(self, "copies_", [self]))}

    def can_vote(self, rows: Rows) -> bool:
        """False without rows or words. A vocabulary fitted on no rows is one word of zeros, of any length."""
        fitted_on_nothing = self.words_.shape[1] != rows.values.shape[1] and not self.words_.any()
        return bool(len(rows.values) and len(self.words_) and not fitted_on_nothing)

    def votes(self, rows: Rows) -> tuple[Ints, Floats]:
        """(m, n) the words that each row votes for, nearest first, and the size of each vote."""
        if self.assignment == "hard":
            words, shares = nearest_word(rows.values, self.words_)[:, None], np.ones((len(rows.values), 1), np.float32)
        else:
            words, distances = nearest_words(rows.values, self.words_, self.neighbours)
            shares = np.exp((distances[:, :1] - distances) / np.float64(self.width_)).astype(np.float32)
            shares /= shares.sum(axis=1, keepdims=True)
        return words, shares * rows.weights[:, None] if self.weighted else shares

    def histograms(self, rows: Rows) -> Floats:
        """(crops, words) pooled votes."""
        pooled = np.zeros((len(rows), len(self.words_)), np.float32)
        if self.can_vote(rows):
            words, shares = self.votes(rows)
            _pool(words, shares, rows.offsets, self.pooling == "max", pooled)
        descbench.count(len(rows.values) * (self.neighbours if self.assignment == "soft" else 1))
        return pooled


def _drawn(rows: Rows, count: int, rng: np.random.Generator) -> Floats:
    if len(rows.values) <= count:
        return rows.values
    return rows.values[np.sort(rng.choice(len(rows.values), count, replace=False))]


@descbench.kernel
def _pool(words: Array, shares: Array, offsets: Array, take_largest: bool, pooled: Array) -> None:
    for crop in range(len(pooled)):
        for row in range(offsets[crop], offsets[crop + 1]):
            for rank in range(words.shape[1]):
                word, share = words[row, rank], shares[row, rank]
                pooled[crop, word] = max(pooled[crop, word], share) if take_largest else pooled[crop, word] + share
