"""Content digests, and random streams keyed by them."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def digest(*parts: object) -> str:
    """A digest of nested plain values, arrays, files (by content) and objects that have a `digest` attribute."""
    state = hashlib.sha256()
    _feed(state, parts)
    return state.hexdigest()[:32]


def keyed_rng(*parts: object) -> np.random.Generator:
    """A generator that depends on `parts` alone, so that no draw depends on the order of work."""
    return np.random.default_rng(int(digest(*parts), 16))


def _feed(state: Any, value: object) -> None:
    if value is None or isinstance(value, str | int | float | np.generic):
        state.update(f"{value!r},".encode(errors="surrogatepass"))
    elif isinstance(value, bytes):
        state.update(b"b%d:%b" % (len(value), value))
    elif isinstance(value, np.ndarray) and value.dtype != object:
        state.update(f"{value.dtype}{value.shape}".encode())
        state.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8))
    elif isinstance(value, Path):
        with value.open("rb") as file:
            state.update(hashlib.file_digest(file, "sha256").digest())
    elif hasattr(value, "digest") and not isinstance(value, type):
        state.update(f"#{value.digest}".encode())
    elif isinstance(value, Mapping):
        _feed(state, ("mapping", sorted(value.items(), key=lambda item: str(item[0]))))
    elif isinstance(value, list | tuple):
        state.update(b"[")
        for item in value:
            _feed(state, item)
        state.update(b"]")
    else:
        import cloudpickle

        # Such as a library's estimator in a plugin's state. Equal objects may pickle differently: only a miss.
        _feed(state, cloudpickle.dumps(value))
