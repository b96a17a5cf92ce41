"""From data sets as users name them, or from arrays, to a Split."""

from __future__ import annotations

from collections.abc import Sequence

from descbench.data.auditing import require_classes
from descbench.data.choosing import Choice, Options, choose
from descbench.data.dataset import Dataset, Part
from descbench.data.memory import InMemory, image_samples, samples_from_arrays
from descbench.data.protocol import Protocol
from descbench.data.reading import Reading, sentence
from descbench.data.split import Fold, Split
from descbench.errors import InputError
from descbench.runner import Runner
from descbench.samples import Sample

__all__ = ["image_samples", "load_parts", "load_split", "load_training", "samples_from_arrays", "split_samples"]


def load_split(
    dataset: str,
    train: Sequence[str] = (),
    *,
    seed: int = 0,
    scoring: str = "exact",
    skip_unreadable: bool = False,
    needs_training: bool = True,
    runner: Runner | None = None,
    task: str | None = None,
) -> Split:
    """Test on `dataset`; train on its own training part, or else on the sets in `train`.

    `task` is the run's --task, if any: it tells whether the labels of a user's data are words.
    """
    tested = choose(dataset, task)
    if not train and needs_training and tested.options.part in (None, "test") and not tested.options.divide:
        train = [name for name in tested.dataset.default_training if choose(name).dataset.holds("train")]
    scoring = tested.dataset.scoring if scoring == "exact" else scoring
    protocol = Protocol(tested, _trainers(train), needs_training)
    return protocol.split(dataset, Reading(skip_unreadable, runner), seed, scoring)


def split_samples(
    name: str,
    samples: Sequence[Sample],
    test: Sequence[Sample] | None = None,
    *,
    seed: int = 0,
    folds: int | None = None,
    test_share: float | None = None,
    scoring: str = "exact",
    skip_unreadable: bool = False,
    runner: Runner | None = None,
) -> Split:
    """Train on `samples` and test on `test`; without `test`, split `samples` as a folder would be split."""
    options = Options(folds=folds, test_share=test_share)
    options.validate()
    if test is not None and options.divide:
        raise InputError("Give test samples, or folds or test_share to split by, not both.")
    protocol = Protocol(Choice(name, InMemory.of(samples, test), options, name))
    return protocol.split(name, Reading(skip_unreadable, runner), seed, scoring)


def load_training(datasets: Sequence[str], *, skip_unreadable: bool = False, runner: Runner | None = None) -> Split:
    """One fold without a test part, of all samples that are not marked as test samples."""
    if not datasets:
        raise InputError("Name at least one data set to train on.")
    reading = Reading(skip_unreadable, runner)
    for choice in _trainers(datasets):
        reading.read(choice, choice.for_training())
    reading.finish()
    name, loaded = " + ".join(datasets), list(reading.loaded.values())
    samples = reading.samples(loaded)
    if reading.classified:
        require_classes(name, samples)
    # Characters also teach a reader of words or scenes, so a set of those decides the task.
    leading = min((each.choice.dataset for each in loaded), key=lambda dataset: dataset.task == "characters")
    return reading.split(name, leading, [Fold(samples, [])], sentence("Trained on", loaded)[0])


def load_parts(
    dataset: str, *, skip_unreadable: bool = False, runner: Runner | None = None
) -> tuple[Dataset, dict[str, Part]]:
    """The parts of a data set as they are, unsplit. A partial copy gives those that it holds."""
    choice, reading = choose(dataset), Reading(skip_unreadable, runner)
    names = choice.named(choice.options.part or "all")
    loaded = reading.read(choice, [name for name in names if choice.dataset.holds(name)] or names)
    reading.finish()
    return choice.dataset, {each.name: each.part for each in loaded}


def _trainers(texts: Sequence[str]) -> list[Choice]:
    choices = [choose(text) for text in texts]
    for choice in choices:
        if choice.options.divide:
            raise InputError(f"folds and test_share are for a tested set. Leave them off {choice.name} for training.")
    return choices
