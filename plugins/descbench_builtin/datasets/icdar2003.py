"""The cropped characters of ICDAR 2003."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from descbench import FileSource, Part, Sample
from descbench_builtin.datasets import icdar2003_format
from descbench_builtin.datasets.icdar2003_format import (
    CHARACTER_FOLDERS,
    ORIGINS,
    SCENE_FOLDERS,
    read_characters,
    read_scenes,
)
from descbench_builtin.datasets.latin import CLASSES, LatinCharacters

_COUNTS = {"train": 6113, "test": 5379}


class Icdar2003(LatinCharacters):
    """ICDAR 2003's digits and English letters: 6113 to train on and 5379 to test on."""

    name = "icdar2003"
    archives = icdar2003_format.CHARACTER_ARCHIVES
    citations = icdar2003_format.CITATIONS

    def parts(self) -> Mapping[str, Sequence[str]]:
        return {part: [f"{folder}/char.xml"] for part, folder in CHARACTER_FOLDERS.items()}

    def load(self, part: str) -> Part:
        listing = self.locate(self.parts()[part][0])
        crops, folder, classes = read_characters(listing), str(listing.parent), set(CLASSES)
        prefix, notes = listing.parent.name, []
        if not (groups := self._scenes(part, [label for _, label in crops])):
            # Crops are filed in the order of their scenes, so a folder holds a few whole scenes and two split ones.
            groups = [f"icdar2003/{prefix}/{file.rpartition('/')[0]}" for file, _ in crops]
            notes = [f"Without {SCENE_FOLDERS[part]}, the crops of {prefix} are grouped by folder instead of by scene."]
        samples = [
            Sample(f"{prefix}/{file}", FileSource(f"{folder}/{file}"), label, group)
            for (file, label), group in zip(crops, groups, strict=True)
            if label in classes
        ]
        description = f"ICDAR 2003's {prefix} characters, less {len(crops) - len(samples)} outside 0-9, A-Z and a-z"
        return Part(samples, description, ORIGINS[part], "ICDAR03-CH" if len(samples) == _COUNTS[part] else None, notes)

    def _scenes(self, part: str, labels: list[str]) -> list[str]:
        """Each crop's scene, if the scenes' annotation is present and spells the same characters."""
        listing = self.find(f"{SCENE_FOLDERS[part]}/segmentation.xml")
        scenes = read_scenes(listing) if listing else []
        spelt = [(label, scene.group) for scene in scenes for word in scene.words for label in word.text]
        return [group for _, group in spelt] if [label for label, _ in spelt] == labels else []
