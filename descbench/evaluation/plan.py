"""From a study to what will run. Every name and parameter is checked here, before any work starts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from descbench.data.loading import load_split
from descbench.data.split import Split
from descbench.errors import InputError, unknown
from descbench.evaluation.conditions import resolve_conditions
from descbench.evaluation.study import DataChoice, Study
from descbench.method import Model
from descbench.modelfile import is_model_path, load_model
from descbench.recipe import Recipe, build_recipe, load_recipe
from descbench.registry import registry
from descbench.runner import Runner
from descbench.specs import Spec
from descbench.tasks import Condition, Task


@dataclass(frozen=True, eq=False)
class Entrant:
    """A method to score: a recipe to fit, or a saved model. `point` holds its swept values."""

    name: str
    recipe: Recipe
    point: dict[str, Any]
    model: Model | None = None

    @property
    def learns(self) -> bool:
        return self.model is None and (self.recipe.reader is None or self.recipe.reader.learns)

    @cached_property
    def unavailable(self) -> tuple[str, str] | None:
        """The plugin that cannot run here, and why."""
        return next(((p.name, reason) for p in self.recipe.plugins() if (reason := p.unavailable())), None)


@dataclass(frozen=True, eq=False)
class Contest:
    """One data set, its task, and the methods: each a list of its sweep's points, by the name that was typed."""

    split: Split
    task: Task
    metric: str
    methods: dict[str, list[Entrant]]
    conditions: dict[str, Condition | None]


def plan(study: Study, runner: Runner | None, given: Mapping[str, Split] | None = None) -> list[Contest]:
    """`given` holds data that is in memory already, by the name that the study uses for it."""
    if not study.all_methods():
        raise InputError("Name at least one method, as in: descbench run hog pixels. `descbench list` shows them all.")
    resolve_conditions(study.conditions)
    models = {name: load_model(name) for name in study.all_methods() if is_model_path(name)}
    # Reading data may take a while, so methods are checked first, except those that only a task's reader completes.
    trial = {name: _trial(name, study, models) for name in study.all_methods()}
    learns = any(entrant.learns for entrants in trial.values() for entrant in entrants) or not all(trial.values())
    contests = []
    for choice in _distinct(study.datasets):
        split = (given or {}).get(choice.name) or load_split(
            choice.name,
            study.train if choice.train is None else choice.train,
            seed=study.seed,
            scoring=study.scoring,
            skip_unreadable=study.skip_unreadable,
            needs_training=learns,
            runner=runner,
            task=choice.task or study.task,
        )
        task = create_task(choice.task or study.task or split.task, choice.lexicon or study.lexicon)
        methods = {name: entrants_for(name, study, models, task) for name in trial}
        split = task.pose(replace(split, name=choice.title or split.name))
        if study.per_class and split.task != "characters":
            raise InputError(f"{split.name} holds words or scenes, not classes. Leave the learning curve out.")
        conditions = resolve_conditions(study.conditions, task.scores_boxes)
        contest = Contest(split, task, chosen_metric(task, study.metric), methods, conditions)
        _require_sense(contest)
        contests.append(contest)
    return contests


def _distinct(choices: Sequence[DataChoice]) -> list[DataChoice]:
    distinct: dict[str, DataChoice] = {}
    for choice in choices:
        if distinct.setdefault(title := choice.title or choice.name, choice) != choice:
            raise InputError(f"The study has {title} twice, with different settings. Give each a `title`.")
    return list(distinct.values())


def create_task(text: str, lexicon: str | None = None) -> Task:
    spec = Spec.parse(text)
    if lexicon and "lexicon" not in registry().get("task", spec.name).parameters():
        raise InputError(f"The task {spec.name} takes no lexicon. Leave --lexicon out, or use a word data set.")
    task: Task = registry().create("task", spec.name, **spec.values | ({"lexicon": lexicon} if lexicon else {}))
    return task


def chosen_metric(task: Task, metric: str | None) -> str:
    name = (metric or task.metrics[0]).replace("-", "_")
    if name not in task.metrics:
        raise unknown(f"metric for the task {task.name}:", name, task.metrics)
    return name


def _trial(name: str, study: Study, models: Mapping[str, Model]) -> list[Entrant]:
    readers = {"reader", *registry().entries("reader")}
    spec = Spec.parse(name)
    if any(key.split(".")[0] in readers for key in spec.options):
        return []
    return entrants_for(name, study, models, None)


def entrants_for(name: str, study: Study, models: Mapping[str, Model], task: Task | None) -> list[Entrant]:
    if name in models:
        return [Entrant(name, models[name].recipe, {}, models[name])]
    spec, reader = Spec.parse(name), task.default_reader if task else None
    if spec.options and is_model_path(spec.name):
        raise InputError(f"{Path(spec.name)} is a saved model, which is fitted already and takes no options.")
    entrants = []
    for point in spec.points():
        if str(point) in study.recipes:
            recipe = build_recipe(str(point), study.recipes[str(point)], {}, reader)
        elif point.name in study.recipes:
            recipe = build_recipe(str(point), study.recipes[point.name], point.values, reader)
        else:
            recipe = load_recipe(point, reader)
        if task and recipe.reader:
            recipe = replace(recipe, reader=recipe.reader.for_task(task.name))
        entrants.append(Entrant(recipe.name, recipe, {key: point.values[key] for key in spec.swept}))
    return entrants


def require_task(entrant: Entrant, task: Task) -> None:
    reader = entrant.recipe.reader
    if reader and task.name not in reader.tasks:
        raise InputError(
            f"{entrant.name} is for the task {' or '.join(reader.tasks)}, but this data is for {task.name}. "
            f"Add --task {reader.tasks[0]}, or choose another method or data set."
        )
    if reader is None and task.default_reader:
        raise InputError(
            f"{entrant.name} was trained for single characters. "
            f"Train it for the task {task.name}, or give the method's name."
        )


def _require_sense(contest: Contest) -> None:
    damaged = [name for name, condition in contest.conditions.items() if condition]
    for entrant in (entrant for entrants in contest.methods.values() for entrant in entrants):
        require_task(entrant, contest.task)
        if damaged and not all(branch.descriptor.measured for branch in entrant.recipe.branches):
            raise InputError(
                f"{entrant.name} reads rows that were computed from clean crops, so {damaged[0]} would not reach it. "
                "Run it without conditions."
            )
