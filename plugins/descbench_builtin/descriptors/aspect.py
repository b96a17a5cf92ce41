"""The shape of the original crop, which stretching to a square throws away."""

import numpy as np

import descbench

_WIDEST = 8


class Aspect(descbench.Descriptor):
    """The logarithm of the crop's width over its height: one value, to join to another branch."""

    name = "aspect"

    @property
    def invariances(self) -> tuple[str, ...]:
        return ("inversion", "contrast")

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        descbench.count(2 * len(batch))
        return descbench.Rows.of(np.log((batch.sizes[:, :1] / batch.sizes[:, 1:]).clip(1 / _WIDEST, _WIDEST)))
