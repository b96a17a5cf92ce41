"""Decoding every picture once before any fitting, to list the unreadable ones and to recognise identical ones."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache as memo
from pathlib import Path
from typing import TYPE_CHECKING

from descbench.arrays import Pixels
from descbench.data import pixels
from descbench.data.auditing import counted
from descbench.data.dataset import Part
from descbench.data.files import FileSource, UnreadableError
from descbench.errors import InputError
from descbench.hashing import digest
from descbench.samples import ArraySource, Sample

if TYPE_CHECKING:
    from descbench.execution.cache import Cache

_PROBLEM = "!"


@dataclass(frozen=True, eq=False)
class Checked:
    """A part without its unreadable samples. `identity` gives samples with identical pixels the same text."""

    part: Part
    identity: dict[Sample, str]
    problems: list[str]


def check(part: Part, cache: Cache | None = None) -> Checked:
    verdicts = _verdicts(part.samples, cache)
    identity = {sample: verdict for sample, verdict in verdicts.items() if not verdict.startswith(_PROBLEM)}
    problems = [f"{_named(s, part)}: {verdicts[s][1:]}" for s in part.samples if s not in identity]
    return Checked(replace(part, samples=[s for s in part.samples if s in identity]), identity, problems)


def refusal(problems: Sequence[str], remedy: str) -> InputError:
    listing = "\n  ".join([f"{counted(len(problems), 'image')} cannot be read:", *problems])
    return InputError(f"{listing}\n{remedy}")


def _named(sample: Sample, part: Part) -> str:
    if place := part.places.get(sample.id):
        return f"{sample.id} ({place})"
    return sample.source.path if isinstance(sample.source, FileSource) else sample.id


def _verdicts(samples: Sequence[Sample], cache: Cache | None) -> dict[Sample, str]:
    verdicts: dict[Sample, str] = {}
    in_files: dict[Sample, str] = {}
    for sample in samples:
        if isinstance(sample.source, FileSource):
            try:
                in_files[sample] = sample.content
            except UnreadableError as error:
                verdicts[sample] = _PROBLEM + error.reason
        else:
            # Other sources make their pixels, which is work for the workers.
            verdicts[sample] = _verdict(sample) if isinstance(sample.source, ArraySource) else sample.content
    # Sorted by content, the windows on one picture are neighbours, and it is decoded once.
    distinct = dict(sorted({content: sample for sample, content in in_files.items()}.items()))

    def decode_all() -> list[str]:
        return [_verdict(sample) for sample in _tracked(list(distinct.values()))]

    key = ("readable", _decoder_digest(), digest("".join(distinct)))
    found = dict(zip(distinct, cache.remember(key, decode_all) if cache and distinct else decode_all(), strict=True))
    return verdicts | {sample: found[content] for sample, content in in_files.items()}


def _tracked(samples: list[Sample]) -> Iterable[Sample]:
    if not (sys.stderr and sys.stderr.isatty()):
        return samples
    from rich.console import Console
    from rich.progress import track

    return track(samples, "Checking images", console=Console(stderr=True), transient=True)


def _verdict(sample: Sample) -> str:
    try:
        crop = sample.pixels()
    except UnreadableError as error:
        return _PROBLEM + error.reason
    if not crop.size:
        height, width = sample.source.load().shape[:2]
        return f"{_PROBLEM}the box {sample.window} lies outside the picture of {width} x {height}"
    return digest(_grey_if_colourless(crop))[:20]


def _grey_if_colourless(crop: Pixels) -> Pixels:
    colourless = crop.ndim == 3 and (crop[..., 0] == crop[..., 1]).all() and (crop[..., 0] == crop[..., 2]).all()
    return crop[..., 0] if colourless else crop


@memo
def _decoder_digest() -> str:
    import PIL

    return digest(Path(pixels.__file__), Path(__file__), PIL.__version__)
