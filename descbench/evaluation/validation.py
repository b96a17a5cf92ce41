"""Scoring a recipe inside its training data, where sweeps are decided and scores are calibrated."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descbench.answers import Answers, Predictions
from descbench.data.split import Fold, Split
from descbench.method import fit, labelled_digest
from descbench.recipe import Recipe
from descbench.runner import Runner
from descbench.samples import Sample
from descbench.tasks import Task
from descbench.training import Training

N_FOLDS = 3


def validate(
    recipe: Recipe, split: Split, train: Sequence[Sample], task: Task, metric: str, seed: int, runner: Runner
) -> Predictions | None:
    """Out-of-fold predictions for the training samples; None if they cannot be cut into folds for this task."""
    scorable = sorted(filter(task.can_score, train), key=lambda sample: (sample.content, sample.label, sample.id))
    if len(scorable) < 2:
        return None
    held_out = [[scorable[index] for index in held] for _, held in Training.of(scorable, seed).folds(N_FOLDS)]
    if recipe.reader is None:
        held_out = [held for held in held_out if len({sample.label for sample in set(train) - set(held)}) > 1]
    if not held_out:
        return None
    posed = task.pose(replace(split, folds=[Fold(train, held) for held in held_out]))

    def predict(fold: int, inner: Runner) -> Answers:
        model = fit(recipe, train, seed, metric=metric, held_out=held_out[fold], runner=inner)
        return model.predict(posed.folds[fold].test, inner)

    key = ("validation", recipe, labelled_digest(train), labelled_digest(posed.test), metric, seed)
    answers = runner.remember(key, lambda r: Answers.join(r.map(lambda k: predict(k, r), range(len(held_out)))))
    return task.judge(posed, posed.test, answers)


def score(predictions: Predictions, task: Task, metric: str) -> float:
    return float(task.measure(metric, predictions, np.ones((1, len(predictions.samples)), np.float32))[0])
