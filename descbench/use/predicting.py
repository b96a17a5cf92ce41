"""Putting a fitted model to work on new pictures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from descbench.answers import Answers
from descbench.data.checking import check, refusal
from descbench.data.dataset import Part
from descbench.data.loading import samples_from_arrays
from descbench.data.split import Fold, Split
from descbench.errors import InputError, StageError
from descbench.method import Model
from descbench.registry import registry
from descbench.samples import Sample


def posed_for(model: Model, samples: Sequence[Sample], lexicon: str | None) -> Sequence[Sample]:
    """The samples, each with the lexicon that the user names."""
    if lexicon is None:
        return samples
    tasks = [
        name
        for name in (model.reader.tasks if model.reader else ())
        if "lexicon" in registry().get("task", name).parameters()
    ]
    if not tasks:
        raise InputError(f"{model.recipe.name} does not read words, so it takes no lexicon. Leave the lexicon out.")
    split: Split = (
        registry().create("task", tasks[0], lexicon=lexicon).pose(Split("images", [Fold((), samples)], tasks[0]))
    )
    return split.test


@contextmanager
def listing_unreadable(samples: Sequence[Sample]) -> Iterator[None]:
    """If the block fails, name all unreadable images at once. Checking them beforehand would decode each twice."""
    try:
        yield
    except (InputError, StageError):
        if problems := check(Part(samples)).problems:
            raise refusal(problems, "Repair or remove them.") from None
        raise


def predict(model: Model, images: Any, lexicon: str | None = None) -> Answers:
    """A model's answers for arrays, PIL images or paths."""
    samples = posed_for(model, samples_from_arrays(images), lexicon)
    with listing_unreadable(samples):
        return model.predict(samples)
