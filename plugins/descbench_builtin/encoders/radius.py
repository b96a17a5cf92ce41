"""(m, d) rows become (m, d + 1): the one thing about a row's position that a turn of the crop leaves alone."""

import numpy as np

import descbench
from descbench import Rows


class Radius(descbench.Encoder):
    """Appends each row's distance from the crop's centre."""

    name = "radius"
    weight: float = descbench.param(1.0, "Scale of the distance, which is 1 at the middle of an edge.", gt=0)

    def transform(self, rows: Rows) -> Rows:
        x, y = rows.positions.T
        descbench.count(4 * len(x))
        return rows.with_values(np.column_stack([rows.values, np.float32(self.weight) * np.sqrt(x * x + y * y)]))
