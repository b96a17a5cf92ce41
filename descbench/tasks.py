"""The contracts around a method: the task that scores it, a reader that builds on it, a condition that tests it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from descbench.answers import Answers, Predictions
from descbench.arrays import Array, Pixels
from descbench.plugin import Plugin
from descbench.samples import Sample

if TYPE_CHECKING:
    from descbench.data.split import Split
    from descbench.pipeline import Pipeline


class Task(Plugin):
    """What is predicted, and how it is scored."""

    kind = "task"
    metrics: ClassVar[tuple[str, ...]]
    """The metrics that a run may go by, the default first. Each lies between 0 and 1, and higher is better."""
    default_reader: ClassVar[str | None] = None
    """The reader that fits a plain character method to this task; None if it needs none."""
    scores_boxes: ClassVar[bool] = False

    def pose(self, split: Split) -> Split:
        """The split as methods get it, for instance with a lexicon on each test sample."""
        return split

    def can_score(self, sample: Sample) -> bool:
        """Whether a training sample can be validated on: a word reader also trains on characters, which cannot."""
        return True

    def judge(self, split: Split, samples: Sequence[Sample], answers: Answers) -> Predictions:
        """Set the answers beside the truth. `split.record` fills in all that is the same for every task."""
        raise NotImplementedError

    def measure(self, metric: str, predictions: Predictions, weights: Array) -> Array:
        """The metric once for each row of `weights`, (draws, n), which says how often each sample counts."""
        raise NotImplementedError

    def summarise(self, predictions: Predictions) -> dict[str, float]:
        """Every figure that a result stores."""
        once = np.ones((1, len(predictions.samples)), np.float32)
        return {metric: float(self.measure(metric, predictions, once)[0]) for metric in self.metrics}

    def by_class(self, predictions: Predictions) -> dict[str, dict[str, float]]:
        """Figures for each class that the report cannot derive itself, such as average precision."""
        return {}


class Reader(Plugin):
    """Answers for whole samples, such as words or scenes, from a recipe's character pipeline or from nothing.

    Time spent here is charged to the reader, and time in `pipeline` to the pipeline's stages.
    """

    kind = "reader"
    tasks: ClassVar[tuple[str, ...]]
    needs_pipeline: ClassVar[bool] = True
    learns: ClassVar[bool] = True
    """False for a pretrained engine, which can then be scored on a data set that has no training part."""

    def for_task(self, task: str) -> Self:
        """The reader as it runs for this task, if it serves several and must know which."""
        return self

    def teach(self, samples: Sequence[Sample], seed: int) -> Sequence[Sample]:
        """The labelled crops that the pipeline is fitted on, made from the training samples."""
        return samples

    def fit(self, samples: Sequence[Sample], pipeline: Pipeline | None, seed: int) -> None:
        """Learn the reader's own state, after the pipeline has been fitted."""

    def observe(self, samples: Sequence[Sample], pipeline: Pipeline | None) -> list[Any]:
        """All that needs the pixels, a value for each sample. It is cached, and `extra` is withheld."""
        raise NotImplementedError

    def answer(self, observations: list[Any], lexicons: Sequence[Any]) -> Answers:
        """Decide. `lexicons` holds each sample's `extra["lexicon"]`, or None."""
        raise NotImplementedError


class Condition(Plugin):
    """Damage done to each test sample, the same for every method."""

    kind = "condition"
    suite: ClassVar[tuple[str, ...]] = ()
    """This condition's part in `--condition suite`, in the form users type, such as "blur[sigma=1,2,4]"."""
    moves_text: ClassVar[bool] = False
    """True if text ends up elsewhere in the picture, which rules the condition out for a task that scores boxes."""

    def apply(self, sample: Sample, rng: np.random.Generator, task: str) -> Pixels:
        raise NotImplementedError
