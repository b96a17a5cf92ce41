"""Keeping users' text as text in a terminal and in a spreadsheet."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# A sign alone, as the label of a character, and a plain number are no formulas.
_FORMULA = re.compile(r"'*(?![+-]\d+(\.\d+)?\Z)(?:[=+@-].|[\t\r])", re.DOTALL)


def printable(text: str) -> str:
    """With control characters spelt out, so that a terminal shows them instead of obeying them."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def to_cell(text: str) -> str:
    """For a CSV file: text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """The exact inverse of `to_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
