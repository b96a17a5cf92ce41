"""`descbench new`"""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from descbench.cli.common import say
from descbench.errors import InputError


def command(
    name: Annotated[str, typer.Argument(help="The descriptor's name, such as my-edges.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder. Default: ./descbench-NAME.")
    ] = None,
) -> None:
    """Write an installable plugin package with a working descriptor and its tests."""
    from jinja2 import Environment, PackageLoader

    _require_free_name(name)
    stem = name.replace("-", "_")
    names = {"name": name, "distribution": f"descbench-{name}", "module": f"descbench_{stem}"}
    folder = out or Path(names["distribution"])
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Give --out a new one.")
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        "plugin.py": f"src/{names['module']}/__init__.py",
        "test.py": f"tests/test_{stem}.py",
    }
    templates = Environment(loader=PackageLoader("descbench.cli"), keep_trailing_newline=True)
    for template, path in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(templates.get_template(f"{template}.jinja").render(names), encoding="utf-8")
    # Absolute, because pip would take a bare folder name for a package to download.
    place = shlex.quote(str(folder.resolve()))
    steps = [f"pip install -e {place} pytest", f"pytest {place}", f"descbench run {name} hog"]
    say("\n  ".join([f"Wrote {folder}. The descriptor is in {files['plugin.py']}. Next:", *steps]))


def _require_free_name(name: str) -> None:
    from descbench.registry import registry

    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 64:
        raise InputError(
            f"{name!r} cannot name a plugin. Use up to 64 lower-case letters, digits and hyphens, as in my-edges."
        )
    taken = {"builtin", "configs", *registry().entries("descriptor"), *registry().entries("method")}
    if name in taken:
        raise InputError(f"The name {name} is taken. Choose one that `descbench list` does not show.")
