"""The data set that needs no download."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from descbench import Part, Pixels, Sample, digest, keyed_rng, param
from descbench_builtin.datasets.glyphs import FAMILIES
from descbench_builtin.datasets.latin import CLASSES, LatinCharacters
from descbench_builtin.datasets.rendering import render_character, renderer_digest

_FAMILIES = {
    "train": ("DejaVu Sans", "DejaVu Sans Mono", "DejaVu Serif"),
    "test": ("STIX", "Computer Modern Roman", "Computer Modern Sans", "Computer Modern Typewriter"),
}


@dataclass(frozen=True, slots=True)
class RenderedCharacter:
    """A source that renders when asked. `renderer` is the digest of all code and fonts involved."""

    character: str
    family: str
    number: int
    draw: int
    renderer: str

    @property
    def digest(self) -> str:
        return f"{self.renderer}/{self.family}/{self.character}/{self.draw}/{self.number}"

    def load(self) -> Pixels:
        rng = keyed_rng(self.draw, self.family, self.character, self.number)
        return render_character(self.character, rng, FAMILIES[self.family])


class Synthetic(LatinCharacters):
    """Rendered characters with clutter, blur, noise and perspective. Training and test use different font families."""

    name = "synthetic"
    synthetic = True

    size: int = param(1860, "Crops in all: half to train on and half to test on.", ge=2 * len(CLASSES), le=2_000_000)
    draw: int = param(1, "Each number gives other crops.", ge=1)

    def load(self, part: str) -> Part:
        families, samples = _FAMILIES[part], []
        renderer = digest(renderer_digest(), Path(__file__))
        for index in range((self.size + (part == "train")) // 2):
            number, place = divmod(index, len(CLASSES))
            source = RenderedCharacter(
                CLASSES[place], families[(number + place) % len(families)], number, self.draw, renderer
            )
            samples.append(Sample(f"{part}/{index}", source, source.character))
        description = f"synthetic characters rendered in {', '.join(families[:-1])} and {families[-1]}"
        return Part(samples, description, f"the synthetic {part} fonts")
