"""The whole scenes of ICDAR 2003, for finding words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import descbench
from descbench import FileSource, Part, Sample
from descbench_builtin.datasets import icdar2003_format
from descbench_builtin.datasets.icdar2003_format import ORIGINS, SCENE_FOLDERS, read_scenes

_LISTINGS = {part: f"{folder}/segmentation.xml" for part, folder in SCENE_FOLDERS.items()}
# Photos taken one after another often show the same sign, so they are held out in runs.
_RUN, _EVERY, _FIRST = 10, 3, 1
_HELD_OUT = (
    f"SceneTrialTest is absent, so part of SceneTrialTrain is held out: in the order of their file names the scenes "
    f"form runs of {_RUN}, and the 2nd, 5th, 8th and so on are tested on. Published figures are for other scenes."
)


class Icdar2003Scenes(descbench.Dataset):
    """ICDAR 2003's scenes with a box for each word. Without SceneTrialTest, a third of the others is held out."""

    name = "icdar2003-scenes"
    task = "detection"
    archives = icdar2003_format.SCENE_ARCHIVES
    citations = icdar2003_format.CITATIONS

    def parts(self) -> Mapping[str, Sequence[str]]:
        return {"train": [_LISTINGS["train"]], "test": [_LISTINGS["test" if self._has_test_scenes() else "train"]]}

    def load(self, part: str) -> Part:
        if self._has_test_scenes():
            description = f"the scenes of ICDAR 2003's {SCENE_FOLDERS[part].rpartition('/')[2]}"
            return Part(self._scenes(part), description, ORIGINS[part])
        scenes, tested = self._scenes("train"), part == "test"
        samples = [scene for index, scene in enumerate(scenes) if (index // _RUN % _EVERY == _FIRST) == tested]
        description = f"the {'held-out' if tested else 'other'} scenes of ICDAR 2003's SceneTrialTrain"
        return Part(samples, description, ORIGINS["train"], notes=[_HELD_OUT] if tested else [])

    def _has_test_scenes(self) -> bool:
        return self.find(_LISTINGS["test"]) is not None

    def _scenes(self, part: str) -> list[Sample]:
        listing = self.locate(_LISTINGS[part])
        return [
            Sample(
                f"{listing.parent.name}/{scene.image}",
                FileSource(listing.parent / scene.image),
                " ".join(word.text for word in scene.words) or "(no text)",
                scene.group,
                extra={"boxes": [word.box for word in scene.words]},
            )
            for scene in sorted(read_scenes(listing), key=lambda scene: scene.image)
        ]
