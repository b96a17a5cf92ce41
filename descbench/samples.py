"""A sample: a picture that is decoded on demand, a window on it, and what is known about it."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

from descbench.arrays import Pixels
from descbench.hashing import digest

Window = tuple[int, int, int, int]
"""x, y, width and height in pixels, from the top left corner."""


class Source(Protocol):
    """Where pixels come from. Sources are pickled to workers, so they should be small."""

    @property
    def digest(self) -> str:
        """Equal digests promise equal pixels."""

    def load(self) -> Pixels:
        """The whole picture. Callers do not change it."""


@dataclass(frozen=True, eq=False)
class ArraySource:
    """Pixels that are in memory already."""

    pixels: Pixels

    @cached_property
    def digest(self) -> str:
        return digest(self.pixels)

    def load(self) -> Pixels:
        return self.pixels


@dataclass(frozen=True, eq=False, slots=True)
class Sample:
    """One crop, word or scene.

    Samples of one `group` (a scene, a word, a plate) are not independent: splits keep them on one side and statistics
    resample them together. An empty group means that the sample stands alone. In `extra`, text values are a manifest's
    further columns; tasks define other keys, such as `lexicon` and `boxes`.
    """

    id: str
    source: Source
    label: str = ""
    group: str = ""
    window: Window | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def content(self) -> str:
        """Names the pixels, whatever the id and the label."""
        return self.source.digest if self.window is None else f"{self.source.digest}{self.window}"

    def pixels(self) -> Pixels:
        """The part of the picture that lies in the window."""
        picture = self.source.load()
        if self.window is None:
            return picture
        x, y, width, height = self.window
        return picture[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]

    def decoded(self) -> Sample:
        """This sample with its crop in memory, so that timing it leaves decoding out."""
        if isinstance(self.source, ArraySource):
            return self
        return replace(self, source=ArraySource(_recent.crop_of(self)), window=None)


@dataclass
class _RecentCrops:
    """Each stage that is fitted, and each method, passes over the same crops; a process decodes them once."""

    free_bytes: int = 128 * 2**20
    _crops: OrderedDict[str, Pixels] = field(default_factory=OrderedDict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def crop_of(self, sample: Sample) -> Pixels:
        with self._lock:
            if (crop := self._crops.get(key := sample.content)) is not None:
                self._crops.move_to_end(key)
                return crop
        # A window is copied so that it does not keep its whole picture alive.
        crop = sample.pixels() if sample.window is None else sample.pixels().copy()
        with self._lock:
            if self._crops.setdefault(key, crop) is crop:
                self.free_bytes -= crop.nbytes + _ENTRY_BYTES
            while self.free_bytes < 0:
                self.free_bytes += self._crops.popitem(last=False)[1].nbytes + _ENTRY_BYTES
        return crop


_ENTRY_BYTES = 400
_recent = _RecentCrops()
