"""From data sets as users name them, or from arrays, to a Split."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from descbench.data.auditing import audit, counted, require_classes
from descbench.data.checking import check, refusal
from descbench.data.choosing import Choice, Options, choose
from descbench.data.dataset import Dataset, Part
from descbench.data.memory import InMemory, image_samples, samples_from_arrays
from descbench.data.split import Fold, Split
from descbench.data.splitting import TEST_SHARE, divide
from descbench.errors import InputError, unknown
from descbench.samples import Sample

if TYPE_CHECKING:
    from descbench.execution.cache import Cache

__all__ = ["image_samples", "load_parts", "load_split", "load_training", "samples_from_arrays", "split_samples"]


def load_split(
    dataset: str,
    train: Sequence[str] = (),
    *,
    seed: int = 0,
    scoring: str = "exact",
    skip_unreadable: bool = False,
    needs_training: bool = True,
    cache: Cache | None = None,
) -> Split:
    """Test on `dataset`; train on its own training part, or else on the sets in `train`."""
    reading = _Reading(skip_unreadable, cache)
    return _split(dataset, choose(dataset), _trainers(train), reading, seed, scoring, needs_training)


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
    cache: Cache | None = None,
) -> Split:
    """Train on `samples` and test on `test`; without `test`, split `samples` as a folder would be split."""
    options = Options(folds=folds, test_share=test_share)
    options.validate()
    if test is not None and options.divide:
        raise InputError("Give test samples, or folds or test_share to split by, not both.")
    choice = Choice(name, InMemory.of(samples, test), options, name)
    return _split(name, choice, [], _Reading(skip_unreadable, cache), seed, scoring, True)


def load_training(datasets: Sequence[str], *, skip_unreadable: bool = False, cache: Cache | None = None) -> Split:
    """One fold without a test part, of all samples that are not marked as test samples."""
    if not datasets:
        raise InputError("Name at least one data set to train on.")
    reading = _Reading(skip_unreadable, cache)
    loaded = [each for choice in _trainers(datasets) for each in reading.read(choice, choice.for_training())]
    reading.finish()
    name, samples = " + ".join(datasets), reading.combined(loaded, set())
    if _all_characters(loaded):
        require_classes(name, samples)
    return reading.described(name, loaded[0].choice.dataset, [Fold(samples, [])], _sentence("Trained on", loaded))


def load_parts(
    dataset: str, *, skip_unreadable: bool = False, cache: Cache | None = None
) -> tuple[Dataset, dict[str, Part]]:
    """The parts of a data set as they are, unsplit. A partial copy gives those that it holds."""
    choice, reading = choose(dataset), _Reading(skip_unreadable, cache)
    names = choice.named(choice.options.part or "all")
    loaded = reading.read(choice, [name for name in names if choice.dataset.holds(name)] or names)
    reading.finish()
    return choice.dataset, {each.name: each.part for each in loaded}


@dataclass(frozen=True, eq=False)
class _Loaded:
    choice: Choice
    name: str
    part: Part


@dataclass
class _Reading:
    """The parts that one split reads, and what checking them found."""

    skip_unreadable: bool
    cache: Cache | None
    loaded: dict[tuple[str, str], _Loaded] = field(default_factory=dict)
    identity: dict[Sample, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def read(self, choice: Choice, names: Sequence[str]) -> list[_Loaded]:
        """Those of the parts that have not been read before."""
        fresh = []
        for name in names:
            if (choice.key, name) not in self.loaded:
                checked = check(choice.load(name), self.cache)
                self.identity |= checked.identity
                self.problems += checked.problems
                part = replace(checked.part, standard=None) if checked.problems else checked.part
                fresh.append(self.loaded.setdefault((choice.key, name), _Loaded(choice, name, part)))
        return fresh

    def finish(self) -> None:
        if self.problems and not self.skip_unreadable:
            raise refusal(self.problems, "Repair or remove them, or leave them out with --skip-unreadable.")
        for each in self.loaded.values():
            if not each.part.samples:
                raise InputError(f"The part {each.name!r} of {each.choice.name} has no readable samples.")

    def combined(self, loaded: Sequence[_Loaded], taken: set[str]) -> list[Sample]:
        """The samples of all parts. An id that is taken gets the name of its data set in front."""
        samples = []
        for each in loaded:
            for original in each.part.samples:
                sample = original
                while sample.id in taken:
                    sample = replace(sample, id=f"{each.choice.name}:{sample.id}")
                    self.identity[sample] = self.identity[original]
                taken.add(sample.id)
                samples.append(sample)
        return samples

    def described(
        self, name: str, dataset: Dataset, folds: Sequence[Fold], protocol: str, small: Sequence[str] = ()
    ) -> Split:
        loaded = list(self.loaded.values())
        facts, notes = audit(folds, self.identity, _all_characters(loaded), small, self.problems)
        notes = list(dict.fromkeys([*(note for each in loaded for note in each.part.notes), *notes]))
        citations = {key: entry for each in loaded for key, entry in each.choice.dataset.citations.items()}
        return Split(name, folds, dataset.task, protocol, notes, citations, facts, synthetic=dataset.synthetic)


def _split(
    name: str, tested: Choice, trainers: list[Choice], reading: _Reading, seed: int, scoring: str, needs_training: bool
) -> Split:
    dataset, options = tested.dataset, tested.options
    names = _test_parts(tested)
    # Naming the tested set among the training sets keeps its own training side.
    others = [
        choice for choice in trainers if choice.key != tested.key or choice.options.part not in (None, options.part)
    ]
    own = not trainers or len(others) < len(trainers)
    if options.part and not options.divide and any(c.key == tested.key and c.options.part for c in trainers):
        others, own = trainers, False
    divided = options.divide or (own and names != ["test"] and (needs_training or bool(trainers)))
    test = reading.read(tested, names)
    train = []
    if own and not divided and names == ["test"]:
        if dataset.holds("train") or (needs_training and "train" in dataset.parts()):
            train = reading.read(tested, ["train"])
        elif needs_training or trainers:
            raise InputError(
                f"{tested.name} has no training part. Name what to train on with --train, such as --train synthetic."
            )
    for choice in others:
        train += _foreign(reading, choice, test)
    reading.finish()

    taken: set[str] = set()
    pool, extra = reading.combined(test, taken), reading.combined(train, taken)
    folds, small = [Fold(extra, pool)], list[str]()
    protocol = [_sentence("Tested on", test), _sentence("Trained on", train)]
    if divided:
        share, stratified = options.test_share or TEST_SHARE, dataset.task == "characters"
        folds, small = divide(
            {sample: reading.identity[sample] for sample in pool}, seed, options.folds, share, stratified
        )
        folds = [Fold([*(fold.train if own else ()), *extra], fold.test) for fold in folds]
        how = (
            f"{len(folds)}-fold cross-validation"
            if options.folds
            else f"A random split that tests on about {share:.0%}"
        )
        protocol = [
            _sentence(f"{how} of", test),
            f"It is {'stratified and ' * stratified}seeded, and keeps groups and identical images on one side.",
            _sentence("Also trained on" if own else "Trained only on", train),
        ]
    if _all_characters([*test, *train]):
        require_classes(name, [*(pool if divided and own else ()), *extra])
    split = reading.described(name, dataset, folds, " ".join(filter(None, protocol)), small)
    merges = _merges(dataset, [*pool, *extra], scoring)
    return replace(split, standard=None if divided else _standard(test, train), merges=merges, scoring=scoring)


def _trainers(texts: Sequence[str]) -> list[Choice]:
    choices = [choose(text) for text in texts]
    for choice in choices:
        if choice.options.divide:
            raise InputError(
                f"folds and test_share split a tested data set; leave them off the training set {choice.name}."
            )
    return choices


def _test_parts(tested: Choice) -> list[str]:
    parts = list(tested.dataset.parts())
    if tested.options.part:
        return tested.named(tested.options.part)
    if tested.options.divide and "test" in parts:
        within = "part=train to split its training part, or " * ("train" in parts)
        raise InputError(f"{tested.name} has a test part of its own. Add {within}part=all to split all of it anew.")
    return ["test"] if "test" in parts else parts


def _foreign(reading: _Reading, choice: Choice, test: Sequence[_Loaded]) -> list[_Loaded]:
    """A training set's parts, unless they show what is tested on."""
    fresh = reading.read(choice, names := choice.for_training())
    for trained in (reading.loaded[choice.key, name] for name in names):
        for tested in test:
            if trained is tested or (trained.part.origin and trained.part.origin == tested.part.origin):
                raise InputError(
                    f"Training on {choice.name} and testing on {tested.choice.name} is refused: both come from "
                    f"{tested.part.origin or 'the same samples'}, so the figure would reward memorising. "
                    "Train on another set or part."
                )
    return fresh


def _all_characters(loaded: Sequence[_Loaded]) -> bool:
    return all(each.choice.dataset.task == "characters" for each in loaded)


def _sentence(start: str, loaded: Sequence[_Loaded]) -> str:
    phrases = [
        f"{counted(len(each.part.samples), 'sample')}: "
        + (
            each.part.description
            or (each.choice.name if each.name == "all" else f"the part {each.name!r} of {each.choice.name}")
        )
        for each in loaded
    ]
    return f"{start} {'; and '.join(phrases)}." if phrases else ""


def _standard(test: Sequence[_Loaded], train: Sequence[_Loaded]) -> str | None:
    if [each.name for each in test] != ["test"]:
        return None
    standard = test[0].part.standard
    exact = [(each.name, each.part.standard) for each in train] == [("train", standard)]
    return standard if exact or test[0].choice.dataset.any_training else None


def _merges(dataset: Dataset, samples: Sequence[Sample], scoring: str) -> dict[str, dict[str, str]]:
    offered = dataset.merges({sample.label for sample in samples})
    if scoring != "exact" and scoring not in offered:
        raise unknown("scoring for this data set:", scoring, ["exact", *offered])
    return {name: renamed for name, renamed in offered.items() if renamed or name == scoring}
