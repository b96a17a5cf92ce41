"""Pictures in files, decoded on demand."""

from __future__ import annotations

import hashlib
import os
import stat
from dataclasses import dataclass
from functools import lru_cache

from descbench.arrays import Pixels
from descbench.data.pixels import decode
from descbench.errors import InputError

MAX_FILE_BYTES = 1 << 30


class FileSource:
    """An image file. With `exif`, the picture is turned as its EXIF orientation says.

    Nothing is read until the digest or the pixels are asked for. Share one source among the windows on a picture.
    """

    __slots__ = ("_digest", "exif", "path")

    def __init__(self, path: str | os.PathLike[str], exif: bool = False) -> None:
        self.path, self.exif, self._digest = os.fspath(path), exif, ""

    @property
    def digest(self) -> str:
        if not self._digest:
            self._digest = _digest_of(_read(self.path), self.exif)
        return self._digest

    def load(self) -> Pixels:
        return _decoded_file(self.path, self.digest, self.exif)

    def portable(self) -> BytesSource:
        """The same picture for a machine that cannot see the file."""
        return BytesSource(_unchanged(self.path, self.digest, self.exif), self.exif, self.digest)

    def __repr__(self) -> str:
        return f"FileSource({self.path!r}, exif={self.exif})"


@dataclass(frozen=True, slots=True, repr=False)
class BytesSource:
    """The bytes of an image file."""

    data: bytes
    exif: bool
    digest: str

    def load(self) -> Pixels:
        return _decoded(self.data, self.exif)


class UnreadableError(InputError):
    """An image file gives no pixels."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


def _read(path: str) -> bytes:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path costs as much as reading a small crop
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("not a file")
        if status.st_size > MAX_FILE_BYTES:
            raise ValueError(f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.readall()
    except OSError as error:
        raise UnreadableError(path, str(error.strerror).lower()) from None
    except ValueError as error:
        raise UnreadableError(path, str(error)) from None


def _digest_of(data: bytes, exif: bool) -> str:
    return hashlib.sha256(data).hexdigest()[:32] + "e" * exif


def _unchanged(path: str, digest: str, exif: bool) -> bytes:
    """Results are cached under the digest, so they must come from the bytes that gave it."""
    data = _read(path)
    if _digest_of(data, exif) != digest:
        raise InputError(f"{path} changed while it was in use. Run the command again.")
    return data


@lru_cache(maxsize=4)
def _decoded(data: bytes, exif: bool) -> Pixels:
    pixels = decode(data, exif)
    pixels.flags.writeable = False
    return pixels


@lru_cache(maxsize=4)
def _decoded_file(path: str, digest: str, exif: bool) -> Pixels:
    data = _unchanged(path, digest, exif)
    try:
        return _decoded(data, exif)
    except InputError as error:
        raise UnreadableError(path, str(error)) from None
