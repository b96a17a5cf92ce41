"""The plugins that ship with descbench. They load through the same entry point as anyone's."""

from importlib.resources import files
from pathlib import Path

import descbench


@descbench.hookimpl
def register_preparations(register: descbench.Register) -> None:
    register(f"{__name__}.preparations")


@descbench.hookimpl
def register_views(register: descbench.Register) -> None:
    register(f"{__name__}.views")


@descbench.hookimpl
def register_detectors(register: descbench.Register) -> None:
    register(f"{__name__}.detectors")


@descbench.hookimpl
def register_descriptors(register: descbench.Register) -> None:
    register(f"{__name__}.descriptors")


@descbench.hookimpl
def register_encoders(register: descbench.Register) -> None:
    register(f"{__name__}.encoders")


@descbench.hookimpl
def register_classifiers(register: descbench.Register) -> None:
    register(f"{__name__}.classifiers")


@descbench.hookimpl
def register_readers(register: descbench.Register) -> None:
    register(f"{__name__}.readers")


@descbench.hookimpl
def register_datasets(register: descbench.Register) -> None:
    register(f"{__name__}.datasets")


@descbench.hookimpl
def register_conditions(register: descbench.Register) -> None:
    register(f"{__name__}.conditions")


@descbench.hookimpl
def register_tasks(register: descbench.Register) -> None:
    register(f"{__name__}.tasks")


@descbench.hookimpl
def register_methods(register: descbench.Register) -> None:
    register(Path(str(files("descbench_configs") / "methods")))
