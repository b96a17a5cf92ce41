"""Which samples a run tests on, which it trains on, and which pairs of them it refuses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from descbench.data.auditing import counted, require_classes
from descbench.data.choosing import Choice
from descbench.data.dataset import Dataset
from descbench.data.reading import Loaded, Reading, sentence
from descbench.data.split import Fold, Split
from descbench.data.splitting import TEST_SHARE, divide
from descbench.errors import InputError, unknown
from descbench.samples import Sample


@dataclass(frozen=True)
class Protocol:
    """Test on `tested`. Train on `trainers`, or without any on the tested set's own training side."""

    tested: Choice
    trainers: Sequence[Choice] = ()
    needs_training: bool = True

    def split(self, name: str, reading: Reading, seed: int, scoring: str) -> Split:
        dataset = self.tested.dataset
        test = reading.read(self.tested, self._test_parts)
        train = list(dict.fromkeys([*self._own_training(reading), *self._other_training(reading, test)]))
        reading.finish()
        pool, given = reading.samples(test), reading.samples(train)
        if reading.classified:
            require_classes(name, [*pool, *given] if self._divided and self._own else given)
        if self._divided:
            folds, small = self._divide({sample: reading.identity[sample] for sample in pool}, given, seed)
            sentences, standard = self._division(folds, test, train), None
        else:
            folds, small = [Fold(given, pool)], []
            sentences, standard = sentence("Tested on", test) + sentence("Trained on", train), _standard(test, train)
        split = reading.split(name, dataset, folds, " ".join(sentences), small)
        return replace(split, standard=standard, merges=_merges(dataset, [*pool, *given], scoring), scoring=scoring)

    @property
    def _test_parts(self) -> list[str]:
        options, parts = self.tested.options, list(self.tested.dataset.parts())
        if options.part:
            return self.tested.named(options.part)
        if options.divide and "test" in parts:
            within = "part=train to split its training part, or " * ("train" in parts)
            raise InputError(f"{self.tested.name} has a test part of its own. Add {within}part=all to split all anew.")
        return ["test"] if "test" in parts else parts

    def _is_own(self, trainer: Choice) -> bool:
        """Among the training sets, the tested set stands for its own training side, if it has one."""
        has_sides = self._test_parts == ["test"] or self.tested.options.divide
        return trainer.key == self.tested.key and has_sides and trainer.options.part is None

    @property
    def _own(self) -> bool:
        return not self.trainers or any(map(self._is_own, self.trainers))

    @property
    def _divided(self) -> bool:
        return self.tested.options.divide or (self._own and self.needs_training and self._test_parts != ["test"])

    def _own_training(self, reading: Reading) -> list[Loaded]:
        dataset = self.tested.dataset
        if not self._own or self._divided or self._test_parts != ["test"]:
            return []
        if not (self.needs_training or self.trainers or dataset.holds("train")):
            return []
        if "train" not in dataset.parts():
            raise InputError(
                f"{self.tested.name} has no training part. Name other data to train on with --train, such as "
                "--train synthetic."
            )
        return reading.read(self.tested, ["train"])

    def _other_training(self, reading: Reading, test: Sequence[Loaded]) -> list[Loaded]:
        others = [choice for choice in self.trainers if not self._is_own(choice)]
        loaded = [each for choice in others for each in reading.read(choice, choice.for_training())]
        for trained in loaded:
            for tested in test:
                _require_apart(trained, tested)
        return loaded

    def _divide(self, identity: dict[Sample, str], given: list[Sample], seed: int) -> tuple[list[Fold], list[str]]:
        options, stratified = self.tested.options, self.tested.dataset.task == "characters"
        folds, small = divide(identity, seed, options.folds, options.test_share or TEST_SHARE, stratified)
        return [Fold([*(fold.train if self._own else ()), *given], fold.test) for fold in folds], small

    def _division(self, folds: Sequence[Fold], test: Sequence[Loaded], train: Sequence[Loaded]) -> list[str]:
        how = f"{len(folds)}-fold cross-validation" if self.tested.options.folds else "A random split"
        stratified = "stratified, " * (self.tested.dataset.task == "characters")
        tested = counted(sum(len(fold.test) for fold in folds), "sample")
        return [
            *sentence(f"{how} of", test),
            f"The split is seeded, {stratified}keeps groups and identical images on one side, and tests on {tested}.",
            *sentence("Also trained on" if self._own else "Trained only on", train),
        ]


def _require_apart(trained: Loaded, tested: Loaded) -> None:
    pair = f"Training on {trained.choice.name} and testing on {tested.choice.name} is refused"
    if trained is tested:
        raise InputError(f"{pair}: they are the same samples. Add [test_share=0.25] or [folds=5] to the tested set.")
    if trained.part.origin and trained.part.origin == tested.part.origin:
        raise InputError(f"{pair}: they share a source, {tested.part.origin}. Train on another set or part.")
    if tested.choice.dataset.task == "characters" != trained.choice.dataset.task:
        raise InputError(f"{pair}: its labels are not characters. Train on a set of characters.")


def _standard(test: Sequence[Loaded], train: Sequence[Loaded]) -> str | None:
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
