"""The one evaluator: fit each method once, predict under each condition, and let the task judge."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from descbench.answers import Answers
from descbench.data.split import Fold
from descbench.errors import StageError
from descbench.evaluation.conditions import under
from descbench.evaluation.plan import Contest, Entrant
from descbench.evaluation.results import Data, Result, Sweep
from descbench.evaluation.validation import score, validate
from descbench.evaluation.workload import Usage, workload_of
from descbench.execution.cache import MISSING
from descbench.execution.engine import Engine, EngineRunner, Ledger, still_holds
from descbench.hashing import digest
from descbench.method import Model, content_marks, fit, labelled_digest
from descbench.samples import Sample


@dataclass(frozen=True, eq=False)
class Round:
    """A contest with one seed and one size of training set. All its methods get the very same samples."""

    contest: Contest
    seed: int
    per_class: int | None

    @cached_property
    def folds(self) -> list[Fold]:
        return [Fold(_limited(fold.train, self.per_class, self.seed), fold.test) for fold in self.contest.split.folds]

    @cached_property
    def fold_keys(self) -> list[tuple[str, str]]:
        return [(labelled_digest(fold.train), labelled_digest(fold.test)) for fold in self.folds]

    @cached_property
    def data(self) -> Data:
        split = self.contest.split
        # Where the files lie is no part of a fingerprint.
        train, test = (
            labelled_digest([replace(sample, id="") for fold in split.folds for sample in getattr(fold, part)])
            for part in ("train", "test")
        )
        described = (split.protocol, list(split.notes), split.citations, split.facts, split.standard)
        return Data(digest(train, test), test, *described, split.synthetic, split.scoring)


@dataclass(frozen=True)
class _Outcome:
    """One fold under one condition."""

    answers: Answers
    usage: Usage
    cached: bool


@dataclass(frozen=True, eq=False)
class _Attempt:
    """An entrant's outcomes by condition, then fold, and its validation score in each fold."""

    entrant: Entrant
    outcomes: dict[str, list[_Outcome] | StageError]
    validation: list[float]


def evaluate(
    contests: Sequence[Contest],
    seeds: Sequence[int],
    per_class: Sequence[int],
    engine: Engine,
    finished: Callable[[Result], object] = lambda result: None,
) -> list[Result]:
    """Results in the order of data sets, sizes, seeds and methods. `finished` is told of each as it comes."""
    rounds = [Round(c, seed, size) for c in contests for size in (None, *sorted(set(per_class))) for seed in seeds]
    sweeps = [(round_, name, points) for round_ in rounds for name, points in round_.contest.methods.items()]

    def attempt(work: tuple[Round, Entrant]) -> tuple[_Attempt, list[Result]]:
        made = _attempt(*work, engine)
        results = _results(work[0], made, engine)
        for result in results:
            finished(result)
        return made, results

    work = [(round_, entrant) for round_, _, points in sweeps for entrant in points]
    done = iter(engine.map(attempt, work, "methods"))
    results = []
    for round_, name, points in sweeps:
        results += _decided(round_, name, [next(done) for _ in points], engine)
    return results


def _limited(samples: Sequence[Sample], per_class: int | None, seed: int) -> Sequence[Sample]:
    """A seeded draw from each class; a smaller draw is part of a larger one."""
    if per_class is None:
        return samples
    taken: Counter[str] = Counter()
    kept = []
    for sample in sorted(samples, key=lambda sample: digest(seed, sample.content)):
        taken[sample.label] += 1
        if taken[sample.label] <= per_class:
            kept.append(sample)
    return kept


def _attempt(round_: Round, entrant: Entrant, engine: Engine) -> _Attempt:
    contest, seed = round_.contest, round_.seed
    if entrant.unavailable:
        return _Attempt(entrant, dict.fromkeys(contest.conditions, StageError(*entrant.unavailable)), [])
    runner = engine.runner(entrant.name)

    @cache
    def fitted(fold: int) -> tuple[Model, Ledger] | StageError:
        fitter = runner.fresh(upcoming=() if entrant.recipe.reader else round_.folds[fold].test)
        try:
            model = entrant.model or fit(
                entrant.recipe, round_.folds[fold].train, seed, metric=contest.metric, runner=fitter
            )
        except StageError as error:
            return error
        return model, fitter.ledger

    def outcome(fold: int, name: str) -> _Outcome:
        condition, method = contest.conditions[name], entrant.model or entrant.recipe
        key = engine.cache.name(
            ("outcome", method, round_.fold_keys[fold], condition, contest.task.name, contest.metric, seed)
        )
        stored = engine.cache.get(key)
        if stored is not MISSING and still_holds(stored[1].fitting | stored[1].predicting):
            return _Outcome(stored[0], stored[1], cached=_is_from_earlier_run(stored[1], engine))
        if isinstance(fit_result := fitted(fold), StageError):
            raise fit_result
        model, fit_ledger = fit_result
        predictor, samples = runner.fresh(), under(condition, round_.folds[fold].test, seed, contest.task.name)
        answers = model.predict(samples, predictor)
        usage = Usage.of(model, fit_ledger, predictor.ledger, len(samples))
        engine.cache.put(key, (answers, usage))
        return _Outcome(answers, usage, cached=False)

    def all_folds(name: str) -> list[_Outcome] | StageError:
        try:
            return engine.map(lambda fold: outcome(fold, name), range(len(round_.folds)))
        except StageError as error:
            return error

    outcomes = {name: all_folds(name) for name in contest.conditions}
    if not entrant.point or any(isinstance(each, StageError) for each in outcomes.values()):
        return _Attempt(entrant, outcomes, [])
    try:
        return _Attempt(entrant, outcomes, _validation_scores(round_, entrant, runner.fresh()))
    except StageError as error:
        failure = StageError(error.stage, f"{error.cause} (in validation)", error.trace)
        return _Attempt(entrant, dict.fromkeys(outcomes, failure), [])


def _is_from_earlier_run(usage: Usage, engine: Engine) -> bool:
    return all(run != engine.id for run, _ in usage.predicting)


def _validation_scores(round_: Round, entrant: Entrant, runner: EngineRunner) -> list[float]:
    contest = round_.contest
    found = [
        validate(entrant.recipe, contest.split, fold.train, contest.task, contest.metric, round_.seed, runner)
        for fold in round_.folds
    ]
    return [score(predictions, contest.task, contest.metric) for predictions in found if predictions and all(found)]


def _results(round_: Round, attempt: _Attempt, engine: Engine) -> list[Result]:
    contest, entrant = round_.contest, attempt.entrant
    samples = contest.split.test
    n_train = round(sum(len(fold.train) for fold in round_.folds) / len(round_.folds)) if entrant.learns else 0
    data = round_.data
    if entrant.model:
        n_train, data = entrant.model.about.get("n_train", 0), _for_saved_model(data, entrant, samples)
    options = json.loads(json.dumps(contest.task.values, default=str))
    results = []
    for condition, outcomes in attempt.outcomes.items():
        names = (entrant.name, contest.split.name, condition, contest.task.name)
        result = Result(*names, round_.seed, "ok", n_train, len(samples), contest.metric, data, entrant.recipe.table())
        result = replace(
            result, per_class=round_.per_class, task_options=options, code=(entrant.model or entrant.recipe).digest
        )
        if isinstance(outcomes, StageError):
            error = {"stage": outcomes.stage, "cause": outcomes.cause, "trace": outcomes.trace}
            results.append(replace(result, status="skipped" if entrant.unavailable else "failed", error=error))
            continue
        predictions = contest.task.judge(contest.split, samples, Answers.join([each.answers for each in outcomes]))
        workload = workload_of([each.usage for each in outcomes], engine.id, fitted=entrant.model is None)
        cached, metrics = all(each.cached for each in outcomes), contest.task.summarise(predictions)
        results.append(replace(result, metrics=metrics, workload=workload, cached=cached, predictions=predictions))
    return results


def _for_saved_model(data: Data, entrant: Entrant, samples: Sequence[Sample]) -> Data:
    assert entrant.model is not None
    seen = int(np.isin(content_marks(samples), entrant.model.about.get("training_marks", [])).sum())
    notes = [f"{entrant.name} is a saved model, trained on {entrant.model.about.get('trained_on', 'other data')}."]
    if seen:
        notes.append(f"{seen} of the {len(samples)} test images were in its training data, so its figure is too high.")
    facts = data.facts | {"test_images_in_model": seen}
    return replace(data, notes=[*data.notes, " ".join(notes)], facts=facts, standard=None)


def _decided(round_: Round, name: str, points: Sequence[tuple[_Attempt, list[Result]]], engine: Engine) -> list[Result]:
    """A sweep's results with its winner marked. Only validation scores decide, and the first point wins a tie."""
    if len(points) == 1:
        return points[0][1]
    valid = [attempt for attempt, _ in points if attempt.validation]
    winners = [max(valid, key=lambda attempt: attempt.validation[fold]) for fold in range(len(round_.folds)) if valid]
    decided = []
    for attempt, results in points:
        validation = float(np.mean(attempt.validation)) if attempt.validation else None
        sweep = Sweep(name, attempt.entrant.point, validation, chosen=set(winners) == {attempt})
        decided += [replace(result, sweep=sweep) for result in results]
    if len(set(winners)) > 1:
        # One fold's test samples are the others' training samples, so each fold answers with its own winner.
        outcomes: dict[str, list[_Outcome] | StageError] = {
            condition: [_fold_outcome(winner, condition, fold) for fold, winner in enumerate(winners)]
            for condition in round_.contest.conditions
        }
        commonest = Counter(winners).most_common(1)[0][0].entrant
        validation = float(np.mean([winner.validation[fold] for fold, winner in enumerate(winners)]))
        pooled = _results(round_, _Attempt(replace(commonest, name=name), outcomes, []), engine)
        decided += [replace(result, sweep=Sweep(name, {}, validation, chosen=True)) for result in pooled]
    return decided


def _fold_outcome(attempt: _Attempt, condition: str, fold: int) -> _Outcome:
    outcomes = attempt.outcomes[condition]
    assert isinstance(outcomes, list)
    return outcomes[fold]
