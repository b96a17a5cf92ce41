"""From the text that names a data set to a plugin and the choice of its samples."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from descbench.data.dataset import Dataset, Part
from descbench.data.splitting import MAX_FOLDS
from descbench.errors import InputError, blamed_on, unknown
from descbench.plugin import Plugin, param
from descbench.registry import registry
from descbench.specs import Spec


class Options(Plugin):
    """The options that every data set takes."""

    kind = "options"
    name = "of the data set"
    part: Literal["train", "test", "all"] | None = param(None, "Use this part alone, or all parts together.")
    folds: int | None = param(None, "Cross-validate with this many folds.", ge=2, le=MAX_FOLDS)
    test_share: float | None = param(None, "Hold out this share of each class.", gt=0, lt=1)

    def validate(self) -> None:
        if self.folds and self.test_share:
            raise InputError("Give folds or test_share, not both: with k folds each sample is tested once.")

    @property
    def divide(self) -> bool:
        return bool(self.folds or self.test_share)


@dataclass(frozen=True, eq=False)
class Choice:
    """A data set as the user asked for it. Choices with one `key` list the same samples."""

    name: str
    dataset: Dataset
    options: Options
    key: str

    def named(self, part: str) -> list[str]:
        """The parts that the option `part` stands for."""
        parts = list(self.dataset.parts())
        if part == "all":
            return parts
        if part not in parts:
            raise InputError(f"{self.name} has no part {part!r}; it has {' and '.join(map(repr, parts))}.")
        return [part]

    def for_training(self) -> list[str]:
        if self.options.part:
            return self.named(self.options.part)
        if found := [part for part in self.dataset.parts() if part != "test"]:
            return found
        raise InputError(
            f"{self.name} is a test set. To train on it all the same, ask for it by name: '{self.name}[part=test]'."
        )

    def load(self, part: str) -> Part:
        try:
            for path in self.dataset.parts()[part]:
                self.dataset.locate(path)
        except InputError as error:
            if part == "test" and self.dataset.holds("train"):
                uses = f"--train {self.name}, or --dataset '{self.name}[part=train]' to split that"
                raise InputError(f"{error} This copy has the training part only: use {uses}.") from None
            raise
        with blamed_on(f"The data set {self.name}"):
            return self.dataset.load(part)


def choose(text: str, task: str | None = None) -> Choice:
    """A registered name wins over a path; `./name` is always the path."""
    spec = Spec.parse(text)
    values = spec.values
    common = {key: values.pop(key) for key in Options.parameters() if key in values}
    options = Options(**common)
    options.validate()
    names = registry().entries("dataset")
    path = Path(spec.name).expanduser()
    if spec.name in names:
        plugin = registry().get("dataset", spec.name)
        _refuse_unknown(spec.name, values, plugin)
        dataset = registry().create("dataset", spec.name, **values)
        return Choice(spec.name, dataset, options, repr(dataset))
    if spec.name and _exists(path):
        from descbench.data.own import OwnData

        _refuse_unknown(spec.name, values, OwnData)
        return Choice(spec.name, OwnData.at(path, Spec.parse(task or "").name, **values), options, str(path.resolve()))
    if len(path.parts) > 1 or path.suffix:
        raise InputError(f"The data set {spec.name} does not exist. Give a folder of class folders or a CSV manifest.")
    raise unknown("data set", spec.name, names, f"Or give the path of a folder or a manifest. {registry().advice()}")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise InputError(f"Cannot open the data set {path}: {error.strerror}.") from None


def _refuse_unknown(name: str, values: dict[str, object], plugin: type[Dataset]) -> None:
    for key in values.keys() - plugin.parameters().keys():
        raise unknown(f"option of the data set {name}:", key, [*plugin.parameters(), *Options.parameters()])
