"""The report as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from descbench.report.blocks import Block, Figure, Section, Table, Text
from descbench.text import printable

# Signs are escaped only where Markdown would act on them, so that hog[cells=6] and -8.8 also read well as plain text.
_ANYWHERE = r"[\\`*|$~#&]|<(?! )|(?<![^\W_])_|_(?![^\W_])|(?<=\])\("
_AT_THE_START = r"^(?:>|[-+](?![\w.])|\[(?=.*\]:|[ xX]\]))"
_MEANINGFUL = re.compile(f"{_ANYWHERE}|{_AT_THE_START}")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def render(report: Section, files: Mapping[int, str]) -> str:
    """`files` has the path of each figure that is to be shown, by the figure's `id`."""
    return "\n\n".join(_paragraphs(report, 1, files)) + "\n"


def escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MEANINGFUL.sub(r"\\\g<0>", printable(text)))


def _paragraphs(block: Block, level: int, files: Mapping[int, str]) -> Iterator[str]:
    if isinstance(block, Section) and not block.page_only:
        if inner := [text for each in block.blocks for text in _paragraphs(each, level + 1, files)]:
            yield f"{'#' * level} {escaped(block.title)}"
            yield from inner
    elif isinstance(block, Table):
        yield _table(block)
        yield from [" ".join(map(escaped, block.notes))] * bool(block.notes)
    elif isinstance(block, Text) and block.style == "code":
        yield "\n".join(f"    {printable(line)}" for text in block.lines for line in text.split("\n"))
    elif isinstance(block, Text):
        bullet = "- " * (len(block.lines) > 1)
        yield "\n".join(bullet + escaped(line) for line in block.lines)
    elif isinstance(block, Figure) and id(block) in files:
        yield f"![{Path(files[id(block)]).stem}]({files[id(block)]})"
        yield escaped(block.caption)


def _table(table: Table) -> str:
    lines = [[escaped(header.replace("\n/", "/").replace("\n", " ")) for header in table.headers]]
    lines.append(["---:" if numeric else "---" for numeric in table.numeric])
    for row in table.rows:
        texts = [escaped(cell.line + cell.mark) for cell in row]
        strong = [cell.tone in ("best", "tied", "strong") and cell.text for cell in row]
        lines.append([f"**{text}**" if bold else text for text, bold in zip(texts, strong, strict=True)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
