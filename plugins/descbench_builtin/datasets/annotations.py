"""What the readers of the public sets' annotation files share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from descbench import InputError


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Turn whatever a damaged annotation file makes a parser raise into a message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} is damaged or in another format ({error!r}). Unpack or fetch it again.") from None


def read_structs(path: Path) -> list[dict[str, Any]]:
    """The elements of the one struct array in a MATLAB file."""
    from scipy.io import loadmat

    (structs,) = (value for name, value in loadmat(path, simplify_cells=True).items() if not name.startswith("__"))
    return [structs] if isinstance(structs, dict) else list(structs)
