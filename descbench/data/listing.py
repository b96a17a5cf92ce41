"""What a user's folder or manifest lists, and how its marks become training and test parts."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from descbench.data.auditing import counted
from descbench.data.dataset import Part
from descbench.samples import Sample

SIDES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass
class Listing:
    """`sides` holds the samples marked train, val and test, and under "" those without a mark."""

    task: str = "characters"
    sides: dict[str, list[Sample]] = field(default_factory=lambda: defaultdict(list))
    places: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def parts(self, name: str) -> dict[str, Part]:
        """Test on what is marked test, or failing that val; train on all the rest."""
        if list(self.sides) == [""]:
            return {"all": Part(self.sides[""], name, notes=self.notes, places=self.places)}
        tested = next((side for side in ("test", "val") if side in self.sides), None)
        trained = sorted(side for side in self.sides if side != tested)
        chosen: dict[str, list[str]] = {"train": trained, "test": [tested] if tested else []}
        notes = list(self.notes)
        if "" in self.sides:
            notes.append(f"Training has {counted(len(self.sides['']), 'row')} of {name} with an empty split.")
        return {
            part: Part(
                [sample for side in sides for sample in self.sides[side]],
                f"those of {name} marked {' or '.join(side or 'as nothing' for side in sides)}",
                notes=notes,
                places=self.places,
            )
            for part, sides in chosen.items()
            if sides
        }
