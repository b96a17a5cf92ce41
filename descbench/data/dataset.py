"""The contract of a data set plugin."""

from __future__ import annotations

from descbench.plugin import Plugin


class Dataset(Plugin):
    """Labelled samples, in parts."""

    kind = "dataset"
