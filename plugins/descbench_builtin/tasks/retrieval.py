"""Retrieval: for each queried character, rank the crops, among which are other characters and background.

Figures are taken for each query that a draw of the test crops has an example of, and then averaged. Plain binary
accuracy is left out: with 62 classes, always answering no would score 0.98.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

import descbench
from descbench import Answers, Array, InputError, Predictions, Sample, Split
from descbench_builtin.readers.background import BACKGROUND, background_samples

FIGURES = ("average_precision", "true_positive_rate", "false_positive_rate")


class Retrieval(descbench.Task):
    """Find every crop of each queried character, among the others and background."""

    name = "retrieval"
    metrics = ("mean_average_precision", "true_positive_rate")
    default_reader = "retrieval"

    queries: tuple[str, ...] = descbench.param((), "The labels to search for; an empty list means all.")
    background: float = descbench.param(0.25, "Background crops that are added for each test crop.", ge=0, le=10)
    threshold: float | None = descbench.param(
        None, "The lowest score that counts as a yes; none is chance, 1 over the number of classes.", gt=0, le=1
    )

    def pose(self, split: Split) -> Split:
        if split.task != "characters":
            raise InputError(f"Retrieval needs character crops, but {split.name} is for {split.task}. Use another set.")
        if not split.test:
            return split
        if absent := sorted(set(self.queries) - {sample.label for sample in split.test}):
            raise InputError(f"No test crop of {split.name} has the queried label {absent[0]!r}. Leave it out.")
        folds = [replace(f, test=[*f.test, *self._outliers(f.test, number)]) for number, f in enumerate(split.folds)]
        added = sum(len(fold.test) for fold in folds) - len(split.test)
        how = f" {added:,} background crops are added: parts of two test crops side by side, and synthetic clutter."
        return replace(split, folds=folds, standard=None, protocol=(split.protocol + how * bool(added)).strip())

    def judge(self, split: Split, samples: Sequence[Sample], answers: Answers) -> Predictions:
        if answers.scores is None:
            raise InputError("Retrieval needs a score for each class, which this method does not give.")
        renames = split.merges.get(split.scoring, {})
        pairs = zip((sample.label for sample in samples), answers.predicted, strict=True)
        return split.record(samples, answers, np.array([renames.get(a, a) == renames.get(b, b) for a, b in pairs]))

    def measure(self, metric: str, predictions: Predictions, weights: Array) -> Array:
        by_sample, figure = np.ascontiguousarray(weights.T, np.float32), metric.removeprefix("mean_")
        total, present = np.zeros(len(weights)), np.zeros(len(weights))
        for search in self._searches(predictions):
            drawn = by_sample[search.wanted].any(axis=0)
            total += drawn * search.figure(figure, by_sample)
            present += drawn
        return total / np.maximum(present, 1)

    def summarise(self, predictions: Predictions) -> dict[str, float]:
        mistaken = self.measure("false_positive_rate", predictions, np.ones((1, len(predictions.labels))))
        return super().summarise(predictions) | {"false_positive_rate": float(mistaken[0])}

    def by_class(self, predictions: Predictions) -> dict[str, dict[str, float]]:
        once = np.ones((len(predictions.labels), 1), np.float32)
        return {
            search.query: {figure: float(search.figure(figure, once)[0]) for figure in FIGURES}
            for search in self._searches(predictions)
        }

    def _outliers(self, crops: Sequence[Sample], fold: int) -> list[Sample]:
        # No fit has a negative seed, so none has seen this clutter.
        made = background_samples(crops, round(self.background * len(crops)), -1 - fold)
        return [replace(sample, id=f"background/{fold}/{number}") for number, sample in enumerate(made)]

    def _searches(self, predictions: Predictions) -> Iterator[_Search]:
        """The scores of merged labels add up, and a label that the method does not know scores 0."""
        renames, answers = predictions.merges.get(predictions.scoring, {}), predictions.answers
        assert answers.scores is not None
        labels, classes, asked = (
            np.array([renames.get(name, name) for name in names], object)
            for names in (predictions.labels, answers.classes, self.queries or predictions.labels)
        )
        for query in sorted(set(asked) & set(labels) - {BACKGROUND}):
            scores = answers.scores[:, classes == query].sum(axis=1)
            yield _Search(query, labels == query, scores, scores >= (self.threshold or 1 / len(classes)))


@dataclass(frozen=True, eq=False)
class _Search:
    """For each sample: whether the query should find it, its score, and whether that counts as a yes."""

    query: str
    wanted: Array
    scores: Array
    accepted: Array

    def figure(self, name: str, weights: Array) -> Array:
        """One value for each column of `weights`, (n, draws)."""
        if name == "average_precision":
            return _average_precision(self.wanted, self.scores, weights)
        among = self.wanted if name == "true_positive_rate" else ~self.wanted
        accepted = weights[among & self.accepted].sum(axis=0, dtype=float)
        return np.asarray(accepted / np.maximum(weights[among].sum(axis=0, dtype=float), 1e-12))


def _average_precision(wanted: Array, scores: Array, weights: Array) -> Array:
    """The mean precision at the wanted samples' scores, without interpolation. Tied samples are retrieved together."""
    from scipy.sparse import csr_array

    cutoffs = np.unique(-scores[wanted])
    steps = np.searchsorted(cutoffs, -scores)

    def retrieved(chosen: Array) -> Array:
        """(cutoffs, draws): the weight of the chosen samples that each cutoff adds."""
        places = steps[chosen], np.flatnonzero(chosen)
        selection = csr_array((np.ones(chosen.sum(), np.float32), places), shape=(len(cutoffs), len(scores)))
        return np.asarray(selection @ weights, float)

    hits, everything = retrieved(wanted), retrieved(steps < len(cutoffs))
    precision = hits.cumsum(axis=0) / np.maximum(everything.cumsum(axis=0), 1e-12)
    return np.asarray((hits * precision).sum(axis=0) / np.maximum(hits.sum(axis=0), 1e-12))
