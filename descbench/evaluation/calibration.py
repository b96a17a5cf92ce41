"""Making scores mean what they say, and choosing below which score to refuse an answer."""

from __future__ import annotations

import math

import numpy as np

from descbench.answers import Predictions
from descbench.arrays import Array

_TEMPERATURES = np.geomspace(1 / 8, 8, 49)
_MAX_SCORES = 2_000_000


def best_temperature(validation: Predictions) -> float:
    """The temperature under which the top score best predicts, by log loss, whether the answer is right."""
    answers, correct = validation.answers, validation.correct.astype(float)
    if answers.scores is None or validation.correct.dtype != bool:
        return 1.0
    stride = math.ceil(answers.scores.size / _MAX_SCORES)
    thinned = type(answers).from_scores(answers.scores[::stride], answers.classes)
    # Platt's softened targets: a validation without errors does not prove certainty.
    right = correct.sum()
    target = np.where(correct[::stride], (right + 1) / (right + 2), 1 / (len(correct) - right + 2))

    def loss(temperature: float) -> float:
        top = np.clip(thinned.tempered(temperature).score.astype(float), 1e-7, 1 - 1e-7)
        return -float(np.mean(target * np.log(top) + (1 - target) * np.log1p(-top)))

    return float(min(_TEMPERATURES, key=loss))


def reject_threshold(score: Array, correct: Array, max_error: float) -> float | None:
    """The lowest score to accept so that at most `max_error` of accepted answers are wrong; None if there is none.

    One error more than was seen is assumed, since the threshold is picked where validation happened to look best.
    """
    order = np.argsort(-score, kind="stable")
    ranked = score[order]
    error = (np.cumsum(1 - correct[order].astype(float)) + 1) / np.arange(2, len(order) + 2)
    ends_a_tie = np.append(ranked[1:] < ranked[:-1], True)
    allowed = np.flatnonzero(ends_a_tie & (error <= max_error))
    return float(ranked[allowed[-1]]) if len(allowed) else None
