"""A run without this machine's paths, and without the labels that notes may quote, for reports that are published."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import PureWindowsPath
from typing import Any

from descbench.answers import Predictions
from descbench.evaluation.results import Result, Run

_START = r"(?:~?/|[A-Za-z]:[\\/])(?=[^\s/\\])"
_WORD = r"""[^\s'"\[\],;:/\\]+"""
# A quoted path runs to its closing quote. In any other, only folders' names may hold spaces.
_IN_QUOTES = rf"""(?<=['"]){_START}[^'"\[\]]*"""
_BARE = rf"""(?<![^\s=(\[,]){_START}(?:{_WORD}(?: (?![-.~]){_WORD})*[/\\])*[^\s'"\[\](),;:]*"""
_PATH = re.compile(f"{_IN_QUOTES}|{_BARE}")
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")


@dataclass
class _Shortener:
    """Cuts each absolute path to its last part, numbered if another path ends alike."""

    seen: dict[str, list[str]] = field(default_factory=dict)

    def __call__(self, value: Any) -> Any:
        if isinstance(value, str):
            return _PATH.sub(lambda match: self._short(match[0]), value)
        if isinstance(value, dict):
            return {key: self(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self(item) for item in value]
        if is_dataclass(value) and not isinstance(value, Predictions | type):
            return replace(value, **{part.name: self(getattr(value, part.name)) for part in fields(value)})
        return value

    def _short(self, text: str) -> str:
        path = text.rstrip(".")
        name = PureWindowsPath(path).name
        namesakes = self.seen.setdefault(name, [])
        namesakes += [path] * (path not in namesakes)
        return name + f" ({namesakes.index(path) + 1})" * (namesakes[0] != path) + text[len(path) :]


def anonymous(run: Run) -> Run:
    shorten = _Shortener()
    return Run(shorten([_without_quotes(result) for result in run.results]), shorten(run.origins))


def _without_quotes(result: Result) -> Result:
    notes = [_QUOTED.sub("...", note) for note in result.data.notes]
    return replace(result, data=replace(result.data, notes=notes))
