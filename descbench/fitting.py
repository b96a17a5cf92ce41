"""Fitting a recipe's pipeline, stage by stage, on training samples."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from descbench.arrays import Array, Floats
from descbench.batches import Rows
from descbench.chains import Chain, Thinning, n_views, outputs
from descbench.errors import InputError
from descbench.flow import Flow, Step, require_plain_state
from descbench.hashing import digest
from descbench.meter import charged_to
from descbench.pipeline import Features, Pipeline
from descbench.recipe import Recipe
from descbench.runner import Chunk, Runner
from descbench.samples import Sample
from descbench.stages import Classifier, Descriptor, Stage, Views
from descbench.training import Training


def lay_out(recipe: Recipe, seed: int) -> tuple[Features, Step]:
    """The recipe's unfitted steps, without views, and its classifier. Branches that begin alike share their steps."""
    stages = [(b.prepare, b.detector, b.descriptor, *b.encoders) for b in recipe.branches]
    paths = [[tuple((stage.kind, repr(stage)) for stage in row[: at + 1]) for at in range(len(row))] for row in stages]
    names = Counter(path[-1][0] + path[-1][1].partition("[")[0] for path in {path for row in paths for path in row})
    taken: Counter[str] = Counter()

    def step(stage: Stage, branch: str = "") -> Step:
        repeated = names[stage.kind + stage.name] > 1 and branch
        label = f"{branch}/{stage.name}" if repeated else stage.name
        taken[label] += 1
        return Step(label if taken[label] == 1 else f"{label} {taken[label]}", stage, seed)

    steps: dict[object, Step] = {}
    for branch, row, row_paths in zip(recipe.branches, stages, paths, strict=True):
        for stage, path in zip(row, row_paths, strict=True):
            if path not in steps:
                steps[path] = step(stage, branch.name)
    chains = [tuple(steps[path] for path in row) for row in paths]
    assert recipe.classifier is not None
    tail = tuple(map(step, recipe.encoders))
    return Features(chains, [branch.weight for branch in recipe.branches], tail), step(recipe.classifier)


def with_views(features: Features, role: str, views: Views | None, seed: int) -> Features:
    """`features` with these views after each preparation, in place of any that were there."""
    inserted = [Step(f"{role}/{views.name}", views, seed)] if views else []
    chains = [
        (c[0], *inserted, *(step for step in c[1:] if not isinstance(step.stage, Views))) for c in features.chains
    ]
    return replace(features, chains=chains)


@dataclass(frozen=True, eq=False)
class _Lesson:
    """The training chunks and, for each view of each sample, its label and whether a label-reading stage may see it."""

    chunks: Sequence[Chunk]
    training: Training
    allowed: Array
    views: int

    @cached_property
    def _keys(self) -> tuple[str, str]:
        told = self.training
        unlabelled = digest(self.chunks, told.groups, told.seed)
        return unlabelled, digest(unlabelled, told.labels, told.classes, told.metric, self.allowed)

    def key(self, stage: Stage) -> str:
        return self._keys[stage.uses_labels]

    def first_chunks(self, limit: int | None) -> Sequence[Chunk]:
        if limit and limit < self.views * len(self.chunks[0].samples):
            return [Chunk(self.chunks[0].samples[: math.ceil(limit / self.views)])]
        return self.chunks[: limit and math.ceil(limit / self.views / len(self.chunks[0].samples))]

    def shown(self, stage: Stage, count: int) -> tuple[Array | None, Training]:
        """Which of the first `count` views the stage is fitted on (None for all), and what it is told of them."""
        if not stage.uses_labels:
            told = self.training.take(np.arange(count))
            return None, replace(told, labels=np.zeros_like(told.labels))
        chosen = np.flatnonzero(self.allowed[:count])
        return None if len(chosen) == count else chosen, self.training.take(chosen)


def fit_pipeline(
    recipe: Recipe,
    samples: Sequence[Sample],
    runner: Runner,
    seed: int = 0,
    metric: str = "accuracy",
    held_out: Collection[Sample] = (),
) -> Pipeline:
    """Stages that use labels are fitted without the samples in `held_out`, a validation fold; the others on all."""
    if len({sample.label for sample in samples}) < 2:
        raise InputError("Training needs at least two classes. Add images of another class.")
    features, classifier = lay_out(recipe, seed)
    features = with_views(features, "augment", recipe.augment, seed)
    # A seeded order that keeps each picture's windows together: any first part is a fair draw, and the result does
    # not depend on the order of the files.
    ordered = sorted(samples, key=lambda s: (digest(seed, s.source.digest), s.window or (), s.label, s.id))
    views, held = n_views(features.chains[0]), set(held_out)
    allowed = np.repeat([sample not in held for sample in ordered], views)
    lesson = _Lesson(features.chunks(ordered), Training.of(ordered, seed, metric).with_copies(views), allowed, views)
    features = replace(features, chains=_fit_chains(features.chains, lesson, runner))
    tail, features = features.tail, replace(features, tail=())
    for step in tail:
        fitted = _fit_on_vectors(step, features, recipe.search, lesson, runner)[0] if step.stage.learns else step
        features = replace(features, tail=(*features.tail, fitted))
    classifier, length = _fit_on_vectors(classifier, features, recipe.search, lesson, runner)
    return Pipeline(with_views(features, "search", recipe.search, seed), classifier, lesson.training.classes, length)


def _fit_chains(chains: Sequence[Chain], lesson: _Lesson, runner: Runner) -> Sequence[Chain]:
    for depth in range(max(map(len, chains))):
        if len(chains) == 1:
            chains = [_keeping_global_rows(chains[0], depth, lesson, runner)]
        due = {chain[depth]: chain[:depth] for chain in chains if depth < len(chain) and chain[depth].stage.learns}
        results = runner.map(lambda item: _fit_in_chain(*item, lesson, runner), list(due.items()))
        fitted = dict(zip(due, results, strict=True))
        chains = [tuple(fitted.get(step, step) for step in chain) for chain in chains]
    return chains


def _keeping_global_rows(chain: Chain, depth: int, lesson: _Lesson, runner: Runner) -> Chain:
    """Spare a descriptor that gives one row a crop from running twice: for the next encoder's fit, then to feed it."""
    if not (depth and isinstance(chain[depth - 1].stage, Descriptor) and chain[depth].stage.learns):
        return chain
    if not runner.keep(_gives_one_row, Chunk(lesson.chunks[0].samples[:1]), chain[:depth]):
        return chain
    return (*chain[: depth - 1], replace(chain[depth - 1], kept=True), *chain[depth:])


def _gives_one_row(chunk: Chunk, chain: Chain) -> bool:
    return all((rows.counts == 1).all() for rows in outputs(Runner(), chunk, [chain])[0].channels)


def _fit_in_chain(step: Step, before: Chain, lesson: _Lesson, runner: Runner) -> Step:
    def fit(inner: Runner) -> Step:
        chunks = lesson.first_chunks(step.stage.fit_samples)
        count = lesson.views * sum(len(chunk.samples) for chunk in chunks)
        rows = step.stage.fit_rows
        thinning = Thinning(math.ceil(rows / count), step.seed) if rows else None
        parts = inner.map(lambda c: outputs(inner, c, [before], thinning)[0], chunks, f"sampling for {step.label}")
        with charged_to(before[-1].label):
            flow = Flow.join(parts)
        parts.clear()
        chosen, training = lesson.shown(step.stage, count)
        if before[-1].checkpoint:
            inner.meanwhile(lambda idle, _: [partial(outputs, idle, c, [before]) for c in lesson.chunks[len(chunks) :]])
        return inner.call(_fit_step, step, flow if chosen is None else flow.take(chosen), training)

    return runner.remember(("fit", before, step, lesson.key(step.stage)), fit)


def _fit_on_vectors(
    step: Step, features: Features, search: Views | None, lesson: _Lesson, runner: Runner
) -> tuple[Step, int]:
    def describing(idle: Runner, upcoming: Sequence[Sample]) -> list[Callable[[], object]]:
        predicting = with_views(features, "search", search, step.seed)
        return [partial(predicting.vectors, idle, chunk) for chunk in predicting.chunks(upcoming)]

    def fit(inner: Runner) -> tuple[Step, int]:
        chunks = lesson.first_chunks(None if isinstance(step.stage, Classifier) else step.stage.fit_samples)
        vectors = features.stacked(inner.map(lambda chunk: features.vectors(inner, chunk), chunks, "describing"))
        chosen, training = lesson.shown(step.stage, len(vectors))
        vectors = vectors if chosen is None else vectors[chosen]
        inner.meanwhile(describing)
        if isinstance(step.stage, Classifier):
            return inner.call(_fit_classifier, step, vectors, training), vectors.shape[1]
        return inner.call(_fit_step, step, Flow(channels=[Rows.of(vectors)]), training), vectors.shape[1]

    return runner.remember(("fit", features, step, lesson.key(step.stage)), fit)


def _fit_step(step: Step, flow: Flow, training: Training) -> Step:
    return step.fitted(flow, training)


def _fit_classifier(step: Step, vectors: Floats, training: Training) -> Step:
    classifier = step.stage.clone()
    assert isinstance(classifier, Classifier)
    with charged_to(step.label):
        classifier.fit(vectors, training)
        require_plain_state(classifier)
    return replace(step, stage=classifier)
