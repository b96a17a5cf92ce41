"""What a word may be: one of a list, or any text that fits a pattern. Also how words compare when loosely scored."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import descbench

LONGEST_WORD = 100
LARGEST_FILE = 50 * 2**20
SLOTS = "Aa9?"
_PATTERN = re.compile(r"[Aa9? .:-]*[Aa9?][Aa9? .:-]*")


def loosely(text: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def exactly(text: str) -> str:
    """One spelling for text that Unicode holds to be the same."""
    return unicodedata.normalize("NFC", text)


def as_seen(text: str) -> str:
    """From left to right: reversed if it is in a script such as Hebrew. Doing it twice gives the text back."""
    leftwards = not text.isascii() and any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)
    return text[::-1] if leftwards else text


@dataclass(frozen=True)
class WordList:
    """Distinct words in sorted order, so that the order they came in changes nothing. One string pickles fast."""

    digest: str
    lines: str = field(compare=False, repr=False)

    @staticmethod
    def of(words: Iterable[str]) -> WordList:
        lines = "\n".join(sorted({exactly(" ".join(word.split())) for word in words} - {""}))
        return WordList(descbench.digest(lines), lines)

    @property
    def words(self) -> list[str]:
        return self.lines.split("\n") if self.lines else []


@dataclass(frozen=True)
class Pattern:
    """`A` is a capital, `a` a small letter, `9` a digit and `?` any of them; `|` separates alternatives."""

    digest: str

    @property
    def forms(self) -> list[str]:
        return sorted(set(self.digest.split("|")))

    def allows(self, text: str, loose: bool) -> bool:
        """Whether the text fits one of the forms; if `loose`, without regard to spaces and punctuation."""
        text, forms = (
            (loosely(text), [re.sub(r"[ .:-]", "", form) for form in self.forms]) if loose else (text, self.forms)
        )
        return any(
            len(form) == len(text)
            and all(fits(a, b) if a in SLOTS else a == b for a, b in zip(form, text, strict=True))
            for form in forms
        )


Lexicon = WordList | Pattern | None


def fits(slot: str, character: str) -> bool:
    """Whether a pattern's slot takes this character. Letters of a script without case fit `A` and `a`."""
    return slot == "?" or (character.isdigit() if slot == "9" else character.isalpha())


def as_lexicon(given: WordList | Pattern | Iterable[str] | None) -> Lexicon:
    """A sample's `extra["lexicon"]` in the form that readers use. An empty list is no lexicon."""
    if given is None or isinstance(given, WordList | Pattern):
        return given
    listed = _word_list(tuple(given.split() if isinstance(given, str) else given))
    return listed if listed.lines else None


_word_list = lru_cache(maxsize=16)(WordList.of)


def parse_lexicon(text: str) -> WordList | Pattern:
    """A pattern, or the word list at this path."""
    forms = text.split("|")
    if all(len(form) <= LONGEST_WORD and _PATTERN.fullmatch(form) for form in forms) and not Path(text[:255]).exists():
        return Pattern(text)
    return read_word_list(Path(text).expanduser())


def read_word_list(path: Path) -> WordList:
    """One entry a line, in UTF-8."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        choices = "own, full, none, a file with one word a line, or a pattern of A, a, 9 and ? such as AA99AAA"
        raise descbench.InputError(f"Cannot read the lexicon {path}: {error.strerror}. Give {choices}.") from None
    if len(content) > LARGEST_FILE:
        raise descbench.InputError(f"The word list {path} is above the limit of {LARGEST_FILE >> 20} MB. Shorten it.")
    try:
        lines = [line.strip() for line in content.decode("utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        raise descbench.InputError(f"The word list {path} is not UTF-8 text. Save it as UTF-8.") from None
    _require_one_entry_a_line(path, lines)
    return WordList.of(lines)


def _require_one_entry_a_line(path: Path, lines: list[str]) -> None:
    filled = {number: line for number, line in enumerate(lines, 1) if line}
    if not filled:
        raise descbench.InputError(f"The word list {path} is empty. Write one word a line.")
    # A phrase may hold spaces, and a comma before one; a file of one such line is a list in the wrong form.
    not_one = re.compile(r"[\s,;]" if len(filled) == 1 else r'[\0\t;]|,(?! )|^".*"$')
    for number, line in filled.items():
        if len(line) > LONGEST_WORD or not_one.search(line):
            raise descbench.InputError(
                f"{path}, line {number}: {line[:40]!r} is not one entry. Save the list as UTF-8 with one word or phrase"
                f" a line, of at most {LONGEST_WORD} characters, without quotes or further columns."
            )
