"""The contract of a data set plugin."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from descbench.data.store import Archive, data_folder, find, instructions
from descbench.errors import InputError
from descbench.plugin import Plugin
from descbench.samples import Sample


@dataclass(frozen=True, eq=False)
class Part:
    """The samples of one part of a data set, and what a report has to say about them.

    `description` completes the sentence "Tested on 930 samples: ...". `origin` names what the samples were cut from,
    such as "SVT's test scenes"; training on one set and testing on another of the same origin is refused. `standard`
    names the published protocol that this part follows exactly. `places` says, by sample id, where a sample is listed.
    """

    samples: Sequence[Sample]
    description: str = ""
    origin: str = ""
    standard: str | None = None
    notes: Sequence[str] = ()
    places: Mapping[str, str] = field(default_factory=dict)


class Dataset(Plugin):
    """Labelled samples, in the parts "train" and "test", or in the one part "all", which is then split by the seed."""

    kind = "dataset"
    task: ClassVar[str] = "characters"
    citations: ClassVar[Mapping[str, str]] = {}
    """BibTeX entries by key."""
    archives: ClassVar[Sequence[Archive]] = ()
    """Where the files come from."""
    synthetic: ClassVar[bool] = False
    any_training: ClassVar[bool] = False
    """True if the published protocol fixes the test part only."""
    default_training: ClassVar[Sequence[str]] = ()
    """Data sets that a run on the test part trains on if it names none. Those that are absent are left out."""
    scoring: ClassVar[str] = "exact"
    """The strictest scoring that the labels allow."""

    def parts(self) -> Mapping[str, Sequence[str]]:
        """Each part that a full copy has, with the paths in the data folder that it needs."""
        return {"train": (), "test": ()}

    def load(self, part: str) -> Part:
        """List the samples; decoding is left to their sources. Ids are unique among all parts."""
        raise NotImplementedError

    def merges(self, labels: Collection[str]) -> dict[str, dict[str, str]]:
        """The looser scorings on offer: for each, the labels that it renames."""
        if self.task != "characters":
            return {"loose": {}} if self.task == "words" else {}
        return {"case-folded": {label: label.casefold() for label in sorted(labels) if label != label.casefold()}}

    def downloads(self) -> Sequence[Archive]:
        """The archives that `descbench data download` fetches with these parameters."""
        return self.archives

    def holds(self, part: str) -> bool:
        """Whether this copy has the part."""
        parts = self.parts()
        return part in parts and all(map(self.find, parts[part]))

    def find(self, path: str) -> Path | None:
        """A file or folder of the data folder. An archive that was put there and holds it is unpacked first."""
        return find(path, self.archives)

    def locate(self, path: str) -> Path:
        """As `find`, but if it is absent the InputError says what to get and where to put it."""
        if found := self.find(path):
            return found
        advice = instructions(repr(self), path, self.archives)
        raise InputError(f"The data set {self.name} needs {data_folder() / path}, which is missing. {advice}")
