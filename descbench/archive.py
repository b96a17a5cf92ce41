"""Arrays, JSON values and plugins in one zip file, with no pickle.

`index.json` holds the value. Whatever JSON lacks is an object with one key that names its type. Plugins are found by
their registry name only, so reading an archive never imports or runs anything that it names.
"""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from descbench.errors import InputError
from descbench.files import unpacked
from descbench.plugin import Plugin
from descbench.registry import registry

MAX_BYTES = 8 * 2**30
_INDEX = "index.json"


class DamagedArchiveError(InputError):
    """The file is not an archive, or not a whole one."""


def dump(value: Any, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w") as bundle:
        # The default date is fixed, so equal values give equal files.
        bundle.writestr(zipfile.ZipInfo(_INDEX), json.dumps(_encode(value, bundle)), zipfile.ZIP_DEFLATED, 1)


def load(file: BinaryIO | Path, only: str | None = None) -> Any:
    """The stored value or, of a stored dict, the item `only`."""
    try:
        with zipfile.ZipFile(file) as bundle:
            if sum(member.file_size for member in bundle.infolist()) > MAX_BYTES:
                raise InputError(f"It unpacks to more than the limit of {MAX_BYTES >> 30} GB.")
            index = json.loads(bundle.read(_INDEX))
            return _decode(index if only is None else dict(index["dict"])[only], bundle)
    except (InputError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise DamagedArchiveError(f"{type(error).__name__}: {error}") from error


def dumps(value: Any) -> bytes:
    buffer = io.BytesIO()
    dump(value, buffer)
    return buffer.getvalue()


def loads(data: bytes) -> Any:
    return load(io.BytesIO(data))


def restore(plugin: Plugin, state: Mapping[str, Any]) -> Plugin:
    """Give a plugin its fitted state."""
    if any(not key.endswith("_") or key.startswith("_") for key in state):
        raise DamagedArchiveError(f"the state of {plugin.name} has a name that no state may have")
    vars(plugin).update(state)
    return plugin


def _encode(value: Any, bundle: zipfile.ZipFile) -> Any:
    if isinstance(value, np.generic):
        return {"scalar": _encode(np.asarray(value), bundle)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [item if type(item) is str else _encode(item, bundle) for item in value]
    if isinstance(value, np.ndarray):
        name = f"{len(bundle.filelist)}.npy"
        with bundle.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"array": name}
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), bundle)}
    if isinstance(value, Mapping):
        return {"dict": [_encode([key, item], bundle) for key, item in value.items()]}
    if isinstance(value, bytes):
        return {"bytes": _encode(np.frombuffer(value, np.uint8), bundle)}
    if isinstance(value, Path):
        return {"file": _encode([value.suffix, value.read_bytes()], bundle)}
    if isinstance(value, Plugin):
        return {"plugin": _encode([value.kind, value.name, value.values, value.state], bundle)}
    raise InputError(
        f"A {type(value).__name__} cannot be saved without pickle. Keep fitted state in arrays and JSON "
        "values, or name a scikit-learn estimator through the `sklearn` stage."
    )


def _decode(node: Any, bundle: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return [item if type(item) is str else _decode(item, bundle) for item in node]
    if not isinstance(node, dict):
        return node
    [(form, content)] = node.items()
    match form, _decode(content, bundle):
        case "array", name:
            return np.load(io.BytesIO(bundle.read(name)), allow_pickle=False)
        case "scalar", array:
            return array[()]
        case "tuple", items:
            return tuple(items)
        case "dict", pairs:
            return dict(pairs)
        case "bytes", array:
            return array.tobytes()
        case "file", [suffix, data]:
            return unpacked(suffix, data)
        case "plugin", [kind, name, values, state] if kind != "method":
            return restore(registry().get(kind, name)(**values), state)
    raise ValueError(f"unknown entry {form!r}")
