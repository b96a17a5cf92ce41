"""Turning a decoder's scores for words into one answer: from a word list, for a pattern, or freely.

A decoder sees a word as codes, which index the rows of a table of probabilities. There is a code for each class, each
letter in either case, each slot of a pattern, and one for all letters that it does not know.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from descbench import Array, Floats, Ints, offsets_of
from descbench_builtin.readers.lexicon import SLOTS, Lexicon, Pattern, WordList, as_seen, fits, loosely

_BEAM = 6
_UNKNOWN = 1e-3
"""The probability of a letter that no class stands for, relative to that of any letter."""


@dataclass(frozen=True, eq=False)
class Trie:
    """Sorted words: word i is letters[offsets[i]:offsets[i + 1]] and has `shared[i]` letters in common with the last.

    Walking the words in order, each from its shared depth, visits every node of their trie once.
    """

    letters: Ints
    offsets: Ints
    shared: Ints

    @staticmethod
    def of(spellings: Sequence[str]) -> Trie:
        """Each character's code point is a row of the table."""
        from rapidfuzz.distance import Prefix

        letters = np.frombuffer("".join(spellings).encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)
        shared = np.fromiter(map(Prefix.similarity, spellings, ["", *spellings]), np.int64, len(spellings))
        return Trie(letters, offsets_of([len(spelling) for spelling in spellings]), shared)

    @property
    def arrays(self) -> tuple[Ints, Ints, Ints]:
        return self.letters, self.offsets, self.shared

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)


@dataclass(frozen=True)
class Alphabet:
    """`classes` are single characters. With `backwards`, words are spelt from their last letter."""

    classes: tuple[str, ...]
    backwards: bool = False

    @cached_property
    def letters(self) -> list[str]:
        return sorted({label.lower() for label in self.classes})

    def folded(self, probabilities: Floats) -> Floats:
        """(n, classes) to (n, letters), by summing each letter's cases."""
        order, starts = self._cases
        return np.add.reduceat(probabilities[:, order], starts, axis=1)

    def table(self, probabilities: Floats) -> Floats:
        """(n, classes) to (codes, n)."""
        return np.hstack([probabilities, self.folded(probabilities), probabilities @ self._slots]).T.copy()

    @cached_property
    def _cases(self) -> tuple[Array, Array]:
        lowered = np.array([label.lower() for label in self.classes], object)
        order = np.argsort(lowered, kind="stable")
        return order, np.unique(lowered[order], return_index=True)[1]

    @cached_property
    def _slots(self) -> Floats:
        return np.array([[*(fits(slot, label) for slot in SLOTS), _UNKNOWN] for label in self.classes], np.float32)

    @cached_property
    def _codes(self) -> dict[str, str]:
        return {letter: chr(len(self.classes) + at) for at, letter in enumerate(self.letters)}

    def slot(self, slot: str) -> str:
        return chr(len(self.classes) + len(self.letters) + SLOTS.index(slot))

    def in_any_case(self, word: str) -> str:
        """The codes of a word as it is seen. Unknown letters lose their accents; unknown punctuation is left out."""
        return self._directed(word.translate(self._translation))

    def in_its_case(self, word: str) -> str:
        return self._directed(
            "".join(chr(self.classes.index(c)) if c in self.classes else self.in_any_case(c) for c in word)
        )

    def _directed(self, spelling: str) -> str:
        return spelling[::-1] if self.backwards else spelling

    @cached_property
    def _translation(self) -> _Translation:
        return _Translation(self._codes, chr(len(self.classes) + len(self.letters) + len(SLOTS)))


class _Translation(dict[int, str]):
    def __init__(self, codes: dict[str, str], unknown: str) -> None:
        self.codes, self.unknown = codes, unknown

    def __missing__(self, point: int) -> str:
        plain = "".join(self.codes.get(letter, self.unknown) for letter in loosely(chr(point)))
        return self.setdefault(point, self.codes.get(chr(point).lower(), plain))


@dataclass(frozen=True, eq=False)
class Speller:
    """Finds the best text under `score`, which gives each word of a trie a score, higher being better."""

    alphabet: Alphabet
    score: Callable[[Trie], Array]

    def read(self, lexicon: Lexicon, guesses: Callable[[], Iterable[str]]) -> tuple[str, float]:
        """The text and its score. `guesses` gives likely texts as they are seen, for use without a lexicon."""
        if isinstance(lexicon, WordList):
            trie, words = _trie(lexicon, self.alphabet)
            scores = self.score(trie)
            return self._best_case(words[int(scores.argmax())]), float(scores.max())
        if isinstance(lexicon, Pattern):
            return self._best(as_seen(self.fitting(form)) for form in lexicon.forms)
        text, score = self._best(as_seen(guess).lower() for guess in guesses())
        known = set(self.alphabet.classes)
        cased = ["".join(c if c in known else c.swapcase() for c in s) for s in (text.upper(), text, text.capitalize())]
        return self._best_case(cased), score

    def fitting(self, form: str) -> str:
        """The best text of a pattern's form, by a beam search that scores the open slots as any letter they take."""
        alphabet, beam = self.alphabet, [""]
        for at, slot in enumerate(form):
            rest = "".join(alphabet.slot(c) if c in SLOTS else alphabet.in_any_case(c) for c in form[at + 1 :])
            letters = [c for c in alphabet.letters if fits(slot, c)] if slot in SLOTS else [slot]
            texts = [text + (c if slot == "a" else _capital(c)) for text in beam for c in letters or "?"]
            spelt = map(alphabet.in_any_case, texts)
            scores = self._scores([rest[::-1] + s if alphabet.backwards else s + rest for s in spelt])
            beam = [texts[index] for index in np.argsort(-scores, kind="stable")[:_BEAM]]
        return beam[0]

    def free_texts(self, longest: int) -> list[str]:
        """The best text of each of the two likeliest lengths."""
        scores = self._scores([self.alphabet.slot("?") * length for length in range(1, longest + 1)])
        return [self.fitting("?" * (int(index) + 1)) for index in np.argsort(-scores, kind="stable")[:2]]

    def _scores(self, spellings: Sequence[str]) -> Array:
        return self.score(Trie.of(spellings))

    def _best(self, texts: Iterable[str]) -> tuple[str, float]:
        ordered = sorted(set(texts)) or [""]
        scores = self._scores([self.alphabet.in_any_case(as_seen(text)) for text in ordered])
        return ordered[int(scores.argmax())], float(scores.max())

    def _best_case(self, texts: Sequence[str]) -> str:
        if len(texts) == 1:
            return texts[0]
        return texts[int(self._scores([self.alphabet.in_its_case(as_seen(text)) for text in texts]).argmax())]


def _capital(letter: str) -> str:
    return letter.upper() if len(letter.upper()) == 1 else letter


@lru_cache(maxsize=8)
def _trie(lexicon: WordList, alphabet: Alphabet) -> tuple[Trie, list[list[str]]]:
    """The trie, and for each of its words the entries that are spelt so."""
    entries: dict[str, list[str]] = {}
    for word in lexicon.words:
        entries.setdefault(alphabet.in_any_case(as_seen(word)), []).append(word)
    spellings = sorted(entries)
    return Trie.of(spellings), [entries[spelling] for spelling in spellings]
