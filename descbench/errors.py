"""The errors that users see as a message, without a traceback."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The call or its input is wrong. The message names the cause and the remedy; the exit status is 2."""


class StageError(RuntimeError):
    """A method failed while running. The exit status is 1."""

    def __init__(self, stage: str, cause: str, trace: str = "") -> None:
        super().__init__(stage, cause, trace)
        self.stage, self.cause, self.trace = stage, cause, trace

    def __str__(self) -> str:
        return f"{self.stage}: {self.cause}"


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    """Turn an error in plugin code that runs before the work into a message that says whose it is and where."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{culprit}: {type(error).__name__}: {error} ({place.filename}, line {place.lineno})."
        ) from error


def unknown(what: str, name: str, valid: Iterable[str], advice: str = "") -> InputError:
    """The error for a name that is not among `valid`, with the nearest ones first."""
    names = sorted(set(valid))
    nearest = difflib.get_close_matches(name.lower(), names, n=3, cutoff=0.5)
    guess = f" Did you mean {' or '.join(nearest)}?" if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return InputError(f"Unknown {what} {name!r}.{guess} {choices} {advice}".rstrip())
