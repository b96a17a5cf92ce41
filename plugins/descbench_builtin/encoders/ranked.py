"""A bag of words whose vocabulary is ranked by linear SVMs and cut: all channels' rows become one histogram a crop.

Procedure 2 of Zhou et al., "Perspective scene text recognition with feature compression and ranking", 2014. Each
channel gets an equal part of a first vocabulary. One-against-all L2-loss SVMs are trained on the joined histograms, and
each class ranks the words by the size of its weights. The paper keeps "the top K" of each class and names only the
total, so the classes take turns to add their next word until that total is reached.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np

import descbench
from descbench import Array, Ints, Rows, Training, param
from descbench_builtin.encoders.bow import BagOfWords, Voting
from descbench_builtin.numerics.linear_svm import linear_weights

_MOST_CLASS_WORDS = 32


class Ranked(Voting):
    """A bag of words over all channels, keeping the words that one-against-all linear SVMs weigh most."""

    name = "ranked"
    uses_labels: ClassVar[bool] = True
    words: int = param(250, "Words kept, over all channels.", ge=1, le=16384)
    candidates: int = param(1000, "Words before ranking; no more than `words` turns the cut off.", ge=1, le=16384)
    dropped: Literal["reassign", "discard"] = param(
        "reassign", "Rows near a dropped word go to a kept one, or are discarded after a search of all candidates."
    )
    C: float | None = param(None, "The ranking SVMs' cost of a margin error; none searches a grid.", gt=0, le=1e6)

    bags_: list[BagOfWords]
    kept_: list[Ints]
    """For each channel, which of its bag's words are output."""
    class_words_: Ints
    """(classes, n) each class's best outputs."""
    cost_: float

    @property
    def fit_samples(self) -> int:
        return 4096

    @property
    def fit_rows(self) -> int:
        return 400_000

    def fit_channels(self, channels: Sequence[Rows], training: Training) -> None:
        parts = np.array_split(np.arange(max(self.candidates, self.words, len(channels))), len(channels))
        self.bags_ = [self._fitted_bag(rows, len(part), training) for rows, part in zip(channels, parts, strict=True)]
        histograms = np.hstack([bag.histograms(rows) for bag, rows in zip(self.bags_, channels, strict=True)])
        weights, self.cost_ = linear_weights(self.normalised(histograms), training, self.C)
        rankings = np.argsort(-np.abs(weights[np.unique(training.labels)]), axis=1, kind="stable")
        kept = np.sort(_in_turns(rankings)[: self.words])
        self.class_words_ = np.argsort(-weights[:, kept], axis=1, kind="stable")[:, :_MOST_CLASS_WORDS].copy()
        starts = descbench.offsets_of([len(bag.words_) for bag in self.bags_])
        self.kept_ = [kept[(start <= kept) & (kept < end)] - start for start, end in pairwise(starts)]
        if self.dropped == "reassign":
            for bag, rows, own in zip(self.bags_, channels, self.kept_, strict=True):
                bag.adopt(bag.words_[own], rows, training)
            self.kept_ = [np.arange(len(own)) for own in self.kept_]

    def transform_channels(self, channels: Sequence[Rows]) -> Sequence[Rows]:
        parts = [bag.histograms(rows)[:, own] for bag, rows, own in zip(self.bags_, channels, self.kept_, strict=True)]
        return [Rows.of(self.normalised(np.ascontiguousarray(np.hstack(parts))))]

    def facts(self) -> dict[str, Any]:
        kept = [len(own) for own in self.kept_]
        searched = sum(len(bag.words_) for bag in self.bags_)
        return {"words": sum(kept), "words by channel": kept, "words searched": searched, "C": self.cost_}

    def top_words(self, channels: Sequence[Rows], class_index: int, count: int) -> list[Array]:
        """For each word that speaks most for the class, the (k, 2) positions of one crop's rows that fall on it."""
        places = []
        for bag, rows, own in zip(self.bags_, channels, self.kept_, strict=True):
            nearest = bag.votes(rows)[0][:, 0] if bag.can_vote(rows) else np.full(len(rows.values), -1)
            places += [rows.positions[nearest == word] for word in own]
        return [places[word] for word in self.class_words_[class_index, :count]]

    def _fitted_bag(self, rows: Rows, words: int, training: Training) -> BagOfWords:
        bag = BagOfWords(words=words, **{name: self.values[name] for name in Voting.parameters()})
        bag.fit(rows, training)
        return bag


def _in_turns(rankings: Ints) -> Ints:
    """Every word once: each class's best, then each class's second best, and so on. `rankings` is (classes, words)."""
    turns = rankings.T.ravel()
    return turns[np.sort(np.unique(turns, return_index=True)[1])]
