"""What a method says about samples, and those answers set beside the truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from descbench.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Answers:
    """For each sample a text and the confidence in it, from 0 to 1.

    A character method adds `scores`, (n, classes). A reader may add `details`: one JSON value a sample, such as boxes.
    """

    predicted: list[str]
    score: Floats
    classes: list[str] = field(default_factory=list)
    scores: Floats | None = None
    details: list[Any] | None = None

    @staticmethod
    def from_scores(scores: Floats, classes: Sequence[str]) -> Answers:
        return Answers([classes[best] for best in scores.argmax(axis=1)], scores.max(axis=1), list(classes), scores)

    def tempered(self, temperature: float) -> Answers:
        """The same decisions, with scores made softer (above 1) or sharper (below 1)."""
        if temperature == 1 or self.scores is None:
            return self
        logs = np.log(np.maximum(self.scores, np.float32(1e-30))) / np.float32(temperature)
        scores = np.exp(logs - logs.max(axis=1, keepdims=True))
        scores /= scores.sum(axis=1, keepdims=True)
        return replace(self, score=scores.max(axis=1), scores=scores)

    def top(self, count: int) -> list[list[tuple[str, float]]]:
        """For each sample its answer and its score, then the runners-up, up to `count` in all."""
        rankings = [[(text, float(score))] for text, score in zip(self.predicted, self.score, strict=True)]
        if self.scores is not None:
            for ranking, scores in zip(rankings, self.scores, strict=True):
                others = [(self.classes[at], float(scores[at])) for at in np.argsort(-scores, kind="stable")[:count]]
                ranking += [other for other in others if other[0] != ranking[0][0]][: count - 1]
        return rankings

    def scores_for(self, classes: Sequence[str]) -> Floats:
        """`scores` laid out for a wider list of classes, with 0 for those that this method does not know."""
        assert self.scores is not None
        column = {label: index for index, label in enumerate(classes)}
        wide = np.zeros((len(self.predicted), len(classes)), np.float32)
        wide[:, [column[label] for label in self.classes]] = self.scores
        return wide

    @staticmethod
    def join(parts: Sequence[Answers]) -> Answers:
        if len(parts) == 1:
            return parts[0]
        classes = list(dict.fromkeys(label for part in parts for label in part.classes))
        return Answers(
            [text for part in parts for text in part.predicted],
            np.concatenate([part.score for part in parts]),
            classes,
            None if parts[0].scores is None else np.concatenate([part.scores_for(classes) for part in parts]),
            None if parts[0].details is None else [detail for part in parts for detail in part.details or ()],
        )


@dataclass(frozen=True, eq=False)
class Predictions:
    """The raw record of one result, from which every metric, test and report derives.

    `groups` numbers the independent units. `correct` is the task's judgement of each answer. `merges` maps the name of
    each looser scoring to the labels that it renames, and `scoring` names the one in force ("exact" renames none).
    `columns` holds a manifest's further columns; `truth` whatever more the task needs, such as the true boxes.
    """

    samples: list[str]
    labels: list[str]
    groups: Array
    answers: Answers
    correct: Array
    scoring: str = "exact"
    merges: dict[str, dict[str, str]] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    truth: list[Any] | None = None
