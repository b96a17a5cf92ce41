"""The hooks. They only register: each gets a `register` function to call with what it offers.

`register` takes a plugin class, a decorated function, or the name of a module or package to search for those. For
methods it takes the Path of a TOML recipe or of a folder of them.
"""

from collections.abc import Callable
from typing import Any

import pluggy

Register = Callable[[Any], None]
hookspec = pluggy.HookspecMarker("descbench")
hookimpl = pluggy.HookimplMarker("descbench")


@hookspec
def register_detectors(register: Register) -> None:
    """Register detectors, which find regions in a crop."""


@hookspec
def register_descriptors(register: Register) -> None:
    """Register descriptors, which turn regions into rows."""


@hookspec
def register_encoders(register: Register) -> None:
    """Register encoders, which turn rows into fewer rows."""


@hookspec
def register_classifiers(register: Register) -> None:
    """Register classifiers, which score one row a sample."""


@hookspec
def register_preparations(register: Register) -> None:
    """Register preparations, which bring crops to one size."""


@hookspec
def register_views(register: Register) -> None:
    """Register views, for augmentation and pose search."""


@hookspec
def register_readers(register: Register) -> None:
    """Register readers, which answer for words, scenes or queries."""


@hookspec
def register_datasets(register: Register) -> None:
    """Register data sets."""


@hookspec
def register_conditions(register: Register) -> None:
    """Register test conditions."""


@hookspec
def register_tasks(register: Register) -> None:
    """Register tasks, which define predictions and metrics."""


@hookspec
def register_methods(register: Register) -> None:
    """Register named methods."""
