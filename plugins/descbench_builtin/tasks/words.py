"""Reading cropped words, with or without a lexicon."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import descbench
from descbench import Answers, Array, Predictions, Sample, Split
from descbench_builtin.readers.lexicon import Lexicon, Pattern, WordList, as_lexicon, exactly, loosely, parse_lexicon

LOOSE = "loose"
"""The scoring that ignores case, accents, spaces and punctuation."""


class Words(descbench.Task):
    """Read each cropped word; the whole word must be right."""

    name = "words"
    metrics = ("accuracy", "loose_accuracy", "edit_similarity")
    default_reader = "plex"

    lexicon: str | None = descbench.param(
        "own", "own (each word's list), full (all true words), none, a file of words, or a pattern such as AA99AAA."
    )

    def validate(self) -> None:
        self._given()

    def pose(self, split: Split) -> Split:
        test = split.test
        shared = WordList.of(sample.label for sample in test) if self.lexicon == "full" else self._given()

        def posed(sample: Sample) -> Sample:
            lexicon = _own(sample) if self.lexicon == "own" else shared
            return replace(sample, extra={**sample.extra, "lexicon": lexicon})

        folds = [replace(fold, test=[posed(sample) for sample in fold.test]) for fold in split.folds]
        result = replace(split, folds=folds)
        scoring, notes = _scoring(split, result.test)
        notes += _missing(result.test, scoring)
        return replace(
            result,
            scoring=scoring,
            notes=[*split.notes, *notes],
            protocol=f"{split.protocol} {_described(result.test, self.lexicon)}".strip(),
            standard=split.standard if self.lexicon == "own" else None,
        )

    def can_score(self, sample: Sample) -> bool:
        return len(sample.label) > 1 and "boxes" not in sample.extra

    def judge(self, split: Split, samples: Sequence[Sample], answers: Answers) -> Predictions:
        form = loosely if split.scoring == LOOSE else exactly
        correct = [form(sample.label) == form(text) for sample, text in zip(samples, answers.predicted, strict=True)]
        return split.record(samples, answers, np.array(correct, bool))

    def measure(self, metric: str, predictions: Predictions, weights: Array) -> Array:
        from rapidfuzz.distance import Levenshtein

        form = loosely if metric == "loose_accuracy" or predictions.scoring == LOOSE else exactly
        pairs = zip(map(form, predictions.labels), map(form, predictions.answers.predicted), strict=True)
        values = predictions.correct
        if metric != "accuracy":
            compare = Levenshtein.normalized_similarity if metric == "edit_similarity" else str.__eq__
            values = np.array([compare(label, text) for label, text in pairs])
        return np.asarray(weights @ values.astype(np.float64) / weights.sum(axis=1))

    def _given(self) -> Lexicon:
        return None if self.lexicon in (None, "none", "own", "full") else parse_lexicon(str(self.lexicon))


def _scoring(split: Split, posed: Sequence[Sample]) -> tuple[str, list[str]]:
    if split.scoring != "exact":
        return LOOSE, []
    # Against a lexicon in another case than the labels, no answer could be exactly right.
    for samples in (split.test, posed):
        if len(_absent(samples, "exact")) - len(_absent(samples, LOOSE)) > len(samples) / 2:
            return LOOSE, ["Lexicons spell most true words differently from the labels, so scoring is loose."]
    return "exact", []


def _own(sample: Sample) -> Lexicon:
    return as_lexicon(sample.extra.get("lexicon"))


def _absent(samples: Sequence[Sample], scoring: str) -> list[str]:
    """The true words that their word list lacks."""
    form = loosely if scoring == LOOSE else exactly
    listed = [(s.label, lexicon) for s in samples if s.label and isinstance(lexicon := _own(s), WordList)]
    known = {lexicon: set(map(form, lexicon.words)) for lexicon in {lexicon for _, lexicon in listed}}
    return [label for label, lexicon in listed if form(label) not in known[lexicon]]


def _missing(samples: Sequence[Sample], scoring: str) -> list[str]:
    absent = _absent(samples, scoring)
    absent += [
        s.label
        for s in samples
        if s.label and isinstance(p := _own(s), Pattern) and not p.allows(s.label, scoring == LOOSE)
    ]
    if not absent:
        return []
    return [f"{len(absent)} true words, such as {absent[0]!r}, are not in their lexicon and cannot be read right."]


def _described(samples: Sequence[Sample], option: str | None) -> str:
    lexicons = [sample.extra["lexicon"] for sample in samples]
    if not any(lexicons):
        return "Read without a lexicon."
    if isinstance(lexicons[0], Pattern):
        return f"Read against the pattern {option}."
    sizes = {lexicon: len(lexicon.words) for lexicon in set(lexicons) if lexicon}
    size = np.mean([sizes[lexicon] for lexicon in lexicons if lexicon])
    if option == "own":
        without = f"; {lexicons.count(None)} words have none" if None in lexicons else ""
        return f"Read against each word's own lexicon, of {size:,.0f} words on average{without}."
    return f"Read against one lexicon of {size:,.0f} words: {'all true words' if option == 'full' else option}."
