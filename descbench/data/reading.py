"""Reading and checking the parts that one split needs, each once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from descbench.data.auditing import audit, counted
from descbench.data.checking import check, refusal
from descbench.data.choosing import Choice
from descbench.data.dataset import Dataset, Part
from descbench.data.split import Fold, Split
from descbench.errors import InputError
from descbench.runner import Runner
from descbench.samples import Sample


@dataclass(frozen=True, eq=False)
class Loaded:
    choice: Choice
    name: str
    part: Part

    def __str__(self) -> str:
        plain = self.choice.name if self.name == "all" else f"the part {self.name!r} of {self.choice.name}"
        return f"{counted(len(self.part.samples), 'sample')}: {self.part.description or plain}"


@dataclass
class Reading:
    """The parts read so far, and what checking them found."""

    skip_unreadable: bool
    runner: Runner | None
    loaded: dict[tuple[str, str], Loaded] = field(default_factory=dict)
    identity: dict[Sample, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    _ids: set[str] = field(default_factory=set)

    def read(self, choice: Choice, names: Sequence[str]) -> list[Loaded]:
        for name in names:
            if (choice.key, name) not in self.loaded:
                checked = check(choice.load(name), self.runner)
                self.identity |= checked.identity
                self.problems += checked.problems
                part = replace(checked.part, standard=None) if checked.problems else checked.part
                self.loaded[choice.key, name] = Loaded(choice, name, part)
        return [self.loaded[choice.key, name] for name in names]

    def finish(self) -> None:
        """Stop for the unreadable images of all parts at once."""
        if self.problems and not self.skip_unreadable:
            raise refusal(self.problems, "Repair or remove them, or leave them out with --skip-unreadable.")
        for each in self.loaded.values():
            if not each.part.samples:
                first = f" The first problem is {self.problems[0]}." if self.problems else ""
                raise InputError(f"The part {each.name!r} of {each.choice.name} has no readable samples.{first}")

    def samples(self, loaded: Sequence[Loaded]) -> list[Sample]:
        """The samples of these parts, renamed where an earlier sample has the same id."""
        return [self._unique(sample) for each in loaded for sample in each.part.samples]

    def _unique(self, original: Sample) -> Sample:
        sample = original
        while sample.id in self._ids:
            sample = replace(sample, id=f"{sample.id}#{len(self._ids)}")
            self.identity[sample] = self.identity[original]
        self._ids.add(sample.id)
        return sample

    @property
    def classified(self) -> bool:
        """Whether every label is a class, and none a word."""
        return all(each.choice.dataset.task == "characters" for each in self.loaded.values())

    def split(
        self, name: str, dataset: Dataset, folds: Sequence[Fold], protocol: str, small: Sequence[str] = ()
    ) -> Split:
        loaded = self.loaded.values()
        facts, notes = audit(folds, self.identity, self.classified, small, self.problems)
        notes = list(dict.fromkeys([*(note for each in loaded for note in each.part.notes), *notes]))
        citations = {key: entry for each in loaded for key, entry in each.choice.dataset.citations.items()}
        return Split(name, folds, dataset.task, protocol, notes, citations, facts, synthetic=dataset.synthetic)


def sentence(start: str, loaded: Sequence[Loaded]) -> list[str]:
    return [f"{start} {'; and '.join(map(str, loaded))}."] if loaded else []
