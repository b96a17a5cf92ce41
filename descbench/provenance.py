"""Which code and which machine produced a figure."""

from functools import cache


@cache
def code_digest(plugin: type) -> str:
    return plugin.__qualname__
