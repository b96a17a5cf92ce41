"""The scores as LaTeX tables, methods by data sets, for a document that loads booktabs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from descbench.report import curves, fonts, table
from descbench.report.blocks import Cell, Table
from descbench.report.comparisons import Bench
from descbench.report.document import overview
from descbench.report.wording import metric_name
from descbench.text import printable

# pdfLaTeX stops at a letter that it has no font for, so there such text falls back to its code points.
_PREAMBLE = r"""% Needs \usepackage{booktabs}, and references.bib for the citations.
% For scripts other than Latin, load fontspec and compile with XeLaTeX or LuaLaTeX.
\providecommand{\anyscript}[3]{\ifdefined\fontspec\IfFontExistsTF{#1}{{\fontspec{#1}#2}}{#2}\else#3\fi}"""
_SPELT = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    table.CACHED: r"\dag{}",
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # After a row's end, a bracket or a star would be read as an option.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
}
_LATIN = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝ"
_TOKEN = re.compile(rf"(?P<script>[^ -~{_LATIN}{table.CACHED}]+)|(?P<ligature>-(?=-)|,(?=,))|.")
_MARKS = r"Bold: highest. Underlined: cannot be told apart from the highest (paired test, Holm-corrected, 5\% level)."
_METHODS_A_TABLE = 4


def escaped(text: str) -> str:
    return _TOKEN.sub(_spelt, printable(text))


def _spelt(token: re.Match[str]) -> str:
    if not token["script"]:
        return _SPELT.get(token[0], token[0]) + "{}" * bool(token["ligature"])
    family = next((name for name in fonts.families_for(token[0]) if name != fonts.DEFAULT), fonts.DEFAULT)
    points = " ".join(f"U+{ord(letter):04X}" for letter in token[0])
    return rf"\anyscript{{{family}}}{{{token[0]}}}{{{points}}}"


def render(found: list[Bench]) -> str:
    return "\n\n".join([_PREAMBLE, *_tables(found)]) + "\n"


def _tables(found: list[Bench]) -> Iterator[str]:
    yield _table(overview(found), f"Scores in \\%. {_MARKS}", list(map(_protocol, found)))
    for bench in found:
        if bench.main.entries:
            costs = table.scores(bench, bench.main)
            notes = [escaped(note) for note in costs.notes if note not in table.marks_note([bench.main])]
            yield _table(costs, f"Scores and costs on {escaped(bench.title)}.", notes)
        damaged = curves.degradation(bench)
        columns = range(1, len(damaged.headers) if damaged.rows else 0)
        for start in range(0, len(columns), _METHODS_A_TABLE):
            part = damaged.columns([0, *columns[start : start + _METHODS_A_TABLE]])
            yield _table(part, f"Robustness on {escaped(bench.title)}. {escaped(damaged.notes[0])}", [])


def _protocol(bench: Bench) -> str:
    keys = [key for key in bench.data.citations if re.fullmatch(r"[\w:./-]+", key, re.ASCII)]
    cited = f"~\\cite{{{','.join(keys)}}}" * bool(keys)
    about = [bench.data.protocol, table.sample_sizes(bench), f"Metric: {metric_name(bench.metric)}."]
    return f"{escaped(bench.title)}{cited}: {escaped(' '.join(filter(None, [*about, *table.data_notes(bench)])))}"


def _table(block: Table, caption: str, notes: list[str]) -> str:
    alignment = "l" + "r" * (len(block.headers) - 1)
    headers = [
        rf"\shortstack[{side}]{{{_stacked(header)}}}" for side, header in zip(alignment, block.headers, strict=True)
    ]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{caption}}}\smallskip",
        # In a box, a table that is wider than the text stays centred.
        rf"\makebox[\linewidth]{{\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(headers) + r" \\",
        r"\midrule",
        # The braces keep booktabs from reading a name's opening parenthesis as an option.
        *("{}" + " & ".join(map(_cell, row)) + r" \\" for row in block.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        *(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright {note}}}" for note in notes),
        r"\end{table}",
    ]
    return "\n".join(lines)


def _stacked(header: str) -> str:
    return r"\\".join(rf"\strut {escaped(line)}" for line in header.split("\n"))


def _cell(cell: Cell) -> str:
    text = escaped(cell.line)
    return {"best": rf"\textbf{{{text}}}", "tied": rf"\underline{{{text}}}"}.get(cell.tone, text)
