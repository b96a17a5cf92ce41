"""The 62 classes that the public character sets share, and the looser ways to score them."""

from __future__ import annotations

import string
from collections.abc import Collection

from descbench import Dataset

CLASSES = tuple(string.digits + string.ascii_uppercase + string.ascii_lowercase)
# Published figures for 49 classes do not list them in full; this choice of ours also leaves 49.
_LOOK_ALIKES = ("cC", "kK", "oO0", "pP", "sS", "uU", "vV", "wW", "xX", "zZ", "l1I")
# Shapes that turn into each other, which no rotation-invariant descriptor can tell apart.
_ROTATION_TWINS = ("69", "bq", "dpP", "nuU", "MWw", "NZz", "L7")


class LatinCharacters(Dataset):
    """Base of data sets of digits and English letters."""

    def merges(self, labels: Collection[str]) -> dict[str, dict[str, str]]:
        look_alikes, twins = _renamed(_LOOK_ALIKES), _renamed(_ROTATION_TWINS)
        return super().merges({*labels, *CLASSES}) | {"look-alikes": look_alikes, "rotation-twins": look_alikes | twins}


def _renamed(sets: Collection[str]) -> dict[str, str]:
    return {label: members[0] for members in sets for label in members[1:]}
