"""A recipe turned into a fitted model. The evaluator sees only `fit` and `Model.predict`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from descbench.answers import Answers
from descbench.arrays import Ints
from descbench.fitting import fit_pipeline
from descbench.flow import require_finite, require_plain_state
from descbench.hashing import digest
from descbench.meter import charged_to, first_use
from descbench.pipeline import Pipeline
from descbench.plugin import Plugin
from descbench.recipe import Recipe, load_recipe
from descbench.runner import Chunk, Runner, chunks_of
from descbench.samples import Sample
from descbench.tasks import Reader

READER_CHUNK = 32
_REMEMBERED_CHUNKS = 32


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted method. `about` describes its training.

    `temperature` calibrates the class scores; an answer whose score is under `reject_below` should not be trusted.
    """

    recipe: Recipe
    pipeline: Pipeline | None
    reader: Reader | None = None
    seed: int = 0
    about: dict[str, Any] = field(default_factory=dict)
    temperature: float = 1.0
    reject_below: float | None = None

    @cached_property
    def digest(self) -> str:
        return digest(self.pipeline, self.reader, self.temperature)

    @property
    def stages(self) -> dict[str, Plugin]:
        """The fitted stages by label, in the order of work."""
        steps: dict[str, Plugin] = {step.label: step.stage for step in self.pipeline.steps} if self.pipeline else {}
        return steps | ({self.reader.name: self.reader} if self.reader else {})

    def predict(self, samples: Sequence[Sample], runner: Runner | None = None) -> Answers:
        runner = runner or Runner()
        if self.reader is None:
            assert self.pipeline is not None
            answers = Answers.from_scores(self.pipeline.scores(samples, runner), self.pipeline.classes)
            return answers.tempered(self.temperature)

        def read(chunk: Chunk) -> Answers:
            seen = runner.remember(
                ("observe", self, chunk), lambda r: r.call(_observe, self.reader, self.pipeline, chunk)
            )
            return runner.call(_answer, self.reader, seen, [sample.extra.get("lexicon") for sample in chunk.samples])

        return Answers.join(runner.map(read, chunks_of(samples, READER_CHUNK), "reading"))


def fit(
    method: str | Recipe,
    samples: Sequence[Sample],
    seed: int = 0,
    *,
    metric: str = "accuracy",
    held_out: Collection[Sample] = (),
    runner: Runner | None = None,
) -> Model:
    """Fit a method on labelled samples. No stage learns the labels of those in `held_out`, a validation fold."""
    recipe = load_recipe(method) if isinstance(method, str) else method
    runner = runner or Runner(_REMEMBERED_CHUNKS)
    reader = recipe.reader
    if reader is None:
        return Model(recipe, fit_pipeline(recipe, samples, runner, seed, metric, held_out), None, seed)
    held = set(held_out)
    samples = [sample for sample in samples if sample not in held]
    lesson = (reader, labelled_digest(samples), seed)
    pipeline = None
    if recipe.branches:
        crops = runner.remember(("teach", lesson), lambda inner: inner.call(_teach, reader, samples, seed))
        pipeline = fit_pipeline(recipe, crops, runner, seed, metric)
    fitted = runner.remember(("fit", lesson, pipeline), lambda r: r.call(_fit_reader, reader, samples, pipeline, seed))
    return Model(recipe, pipeline, fitted, seed)


def labelled_digest(samples: Sequence[Sample]) -> str:
    """Changes with any sample's pixels, id, label, group or extras."""
    # Thousands of samples may share one long lexicon.
    shared = {id(value): value for sample in samples for value in sample.extra.values()}
    digests = {key: value if isinstance(value, str) else digest(value) for key, value in shared.items()}
    rows = [(s.id, s.content, s.label, s.group, [(k, digests[id(v)]) for k, v in s.extra.items()]) for s in samples]
    return digest(repr(rows))


def content_marks(samples: Sequence[Sample]) -> Ints:
    """A number for each sample's pixels, by which a saved model recognises its own training images."""
    return np.array([int(digest(sample.content)[:15], 16) for sample in samples], np.int64)


def _teach(reader: Reader, samples: Sequence[Sample], seed: int) -> Sequence[Sample]:
    with charged_to(reader.name):
        return reader.teach(samples, seed)


def _fit_reader(reader: Reader, samples: Sequence[Sample], pipeline: Pipeline | None, seed: int) -> Reader:
    reader = reader.clone()
    with charged_to(reader.name):
        reader.fit(samples, pipeline, seed)
        require_plain_state(reader)
    return reader


def _observe(reader: Reader, pipeline: Pipeline | None, chunk: Chunk) -> list[Any]:
    samples = chunk.decoded()
    with charged_to(reader.name):
        if first_use(("observe", repr(reader))):
            with charged_to(None):
                reader.observe(samples[:1], pipeline)
        return reader.observe(samples, pipeline)


def _answer(reader: Reader, observations: list[Any], lexicons: Sequence[Any]) -> Answers:
    with charged_to(reader.name):
        answers = reader.answer(observations, lexicons)
        if not len(answers.predicted) == len(answers.score) == len(lexicons):
            raise ValueError(f"wrong shape: it gave {len(answers.predicted)} answers for {len(lexicons)} samples")
        require_finite(answers.score)
    return answers
