"""Training one method for use: choose its sweep point, fit it on all training rows, calibrate it on validation."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from descbench.answers import Predictions
from descbench.data.split import Split
from descbench.errors import InputError, unknown
from descbench.evaluation.calibration import best_temperature, reject_threshold
from descbench.evaluation.plan import Entrant, chosen_metric, create_task, entrants_for, require_task
from descbench.evaluation.results import CLEAN, Result
from descbench.evaluation.store import read_run
from descbench.evaluation.study import Study
from descbench.evaluation.validation import score, validate
from descbench.execution.engine import Engine
from descbench.method import Model, content_marks, fit
from descbench.provenance import versions
from descbench.recipe import Table


def train_model(
    method: str,
    split: Split,
    engine: Engine,
    *,
    recipe: Table | None = None,
    task_name: str | None = None,
    metric: str | None = None,
    seed: int = 0,
    max_error: float | None = None,
) -> Model:
    """`recipe`, if given, is what the name `method` stands for."""
    samples, task = split.folds[0].train, create_task(task_name or split.task)
    entrants = entrants_for(method, Study(recipes={method: recipe} if recipe else {}), {}, task)
    if (reader := entrants[0].recipe.reader) and task.name not in reader.tasks and not task_name:
        task = create_task(reader.tasks[0])
    metric = chosen_metric(task, metric)
    for entrant in entrants:
        require_task(entrant, task)
        _require_trainable(entrant)
    if max_error is not None:
        _require_enough(sum(map(task.can_score, samples)), max_error)

    def validated(entrant: Entrant) -> Predictions | None:
        return validate(entrant.recipe, split, samples, task, metric, seed, engine.runner(entrant.name))

    # A reader's scores are its own to calibrate, so it is validated only if something depends on that.
    needed = len(entrants) > 1 or max_error is not None or entrants[0].recipe.reader is None
    tried = list(zip(entrants, engine.map(validated, entrants, "validating") if needed else [None], strict=True))
    if (len(tried) > 1 or max_error is not None) and not all(found for _, found in tried):
        raise InputError(
            f"{split.name} has too few groups of samples for the task {task.name} to validate on. Add data."
        )
    entrant, validation = max(tried, key=lambda pair: score(pair[1], task, metric) if pair[1] else 0)
    model = fit(entrant.recipe, samples, seed, metric=metric, runner=engine.runner(entrant.name))
    about: dict[str, Any] = {
        "task": task.name,
        "trained_on": split.name,
        "rows": " ".join([split.protocol, *split.notes]),
        "n_train": len(samples),
        "synthetic": split.synthetic,
        "versions": versions(),
        "training_marks": content_marks(samples),
    }
    if validation is None:
        return replace(model, about=about)
    about["validation"] = {metric: score(validation, task, metric), "n": len(validation.samples)}
    model = replace(model, about=about, temperature=1.0 if model.reader else best_temperature(validation))
    return model if max_error is None else _with_threshold(model, validation, max_error)


def _require_trainable(entrant: Entrant) -> None:
    if entrant.unavailable:
        raise InputError(f"{entrant.name} cannot run here. {entrant.unavailable[1]}")
    for plugin in entrant.recipe.plugins():
        if reason := plugin.unsaveable():
            raise InputError(f"{entrant.name} cannot be saved safely. {reason}")


def _require_enough(count: int, max_error: float) -> None:
    if not 0 < max_error < 1:
        raise InputError(f"The wanted error rate is {max_error:g}. Give a share between 0 and 1, such as 0.01 for 1%.")
    if count < (needed := math.ceil(1 / max_error) - 1):
        raise InputError(
            f"An error rate of {max_error:g} takes {needed} samples to validate, not {count}. "
            "Allow more errors, or add data."
        )


def _with_threshold(model: Model, validation: Predictions, max_error: float) -> Model:
    scores = validation.answers.tempered(model.temperature).score
    threshold = reject_threshold(scores, validation.correct, max_error)
    if threshold is None:
        problem = f"On validation, no threshold brings the error of {model.recipe.name} down to {max_error:g}"
        raise InputError(f"{problem}. Allow more errors, add data or try another method; the fit is cached.")
    accepted = scores >= threshold
    found = {
        "max_error": max_error,
        "accepted": float(accepted.mean()),
        "error": float(1 - validation.correct[accepted].mean()),
    }
    return replace(model, reject_below=threshold, about=model.about | {"rejection": found})


def winner_of(folder: Path, method: str | None) -> Result:
    """The result of a stored run's method; of a sweep, the point that validation chose."""
    candidates = {
        (result.sweep.name if result.sweep else result.method, result.method): result
        for result in read_run(folder).results[::-1]
        if result.status == "ok" and result.condition == CLEAN and result.per_class is None
        if result.sweep is None or result.sweep.chosen
    }
    matching = [key for key in candidates if method in (None, *key)]
    matching = matching or [key for key in candidates if key[0].partition("[")[0] == method]
    if not matching:
        raise unknown(f"method of the run in {folder}:", str(method), [name for name, _ in candidates])
    if len(matching) > 1:
        raise InputError(f"The run in {folder} has several winners. Name one: {', '.join(key[1] for key in matching)}.")
    return candidates[matching[0]]
