"""Boundary clustering by bigram colour uniformity (Yi and Tian, IEEE TIP 2012).

Each edge pixel is described by the darkest and the brightest colour around it, and the pairs are clustered into layers.
Two departures: the clusters are those of k-means, without a mixture model after it; and a layer's boundaries, which an
edge detector leaves with gaps, are closed along the line where the colour is halfway between the layer's two.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Pixels
from descbench_builtin.numerics.kmeans import fit_codebook, nearest_word

HALFWAY = 127
_REACH = 2
_CLUSTERED_PIXELS = 4000


@dataclass(frozen=True, eq=False)
class ColourLayers:
    """`pairs` is (layers, 6), the dark colour and then the bright one. `labels` is 0 off the edges, else layer + 1."""

    pairs: Floats
    labels: Pixels

    def planes(self, picture: Pixels) -> Iterator[Pixels]:
        """For each layer, the picture along the line from its dark colour to its bright one; HALFWAY lies between."""
        import cv2

        for dark, bright in self.pairs.reshape(-1, 2, 3):
            axis = (bright - dark) / max(float(np.linalg.norm(bright - dark)), 1.0)
            descbench.count(picture.size)
            yield np.asarray(cv2.transform(picture, np.append(axis, HALFWAY + 0.5 - axis @ (dark + bright) / 2)[None]))


def cluster_boundaries(picture: Pixels, edges: Pixels, n_layers: int) -> ColourLayers:
    """The layers of an RGB picture whose edge pixels are the nonzero ones of `edges`."""
    import cv2

    labels = np.zeros(edges.shape, np.uint8)
    places = np.flatnonzero(edges)
    if not len(places):
        return ColourLayers(np.zeros((0, 6), np.float32), labels)
    pairs = np.empty((len(places), 6), np.float32)
    _colour_pairs(picture, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), places, pairs)
    descbench.count(picture.size + len(places) * (2 * _REACH + 1) ** 2)
    rng = descbench.keyed_rng("colour layers")
    centres = fit_codebook(_drawn(pairs, rng), n_layers, rng)
    labels.ravel()[places] = nearest_word(pairs, centres) + 1
    return ColourLayers(centres, labels)


def _drawn(pairs: Floats, rng: np.random.Generator) -> Floats:
    """A draw that favours rare pairs: foliage and brickwork have far more edge pixels than a sign."""
    cells = (pairs.astype(np.int64) >> 5) @ (8 ** np.arange(6))
    weights = np.bincount(cells)[cells] ** -0.5
    return pairs[rng.choice(len(pairs), _CLUSTERED_PIXELS, p=weights / weights.sum())]


@descbench.kernel
def _colour_pairs(picture: Array, grey: Array, places: Ints, pairs: Array) -> None:
    height, width = grey.shape
    for index in range(len(places)):
        y, x = divmod(places[index], width)
        dark_y, dark_x, bright_y, bright_x = y, x, y, x
        darkest = brightest = grey[y, x]
        for row in range(max(y - _REACH, 0), min(y + _REACH + 1, height)):
            for column in range(max(x - _REACH, 0), min(x + _REACH + 1, width)):
                if grey[row, column] < darkest:
                    darkest, dark_y, dark_x = grey[row, column], row, column
                if grey[row, column] > brightest:
                    brightest, bright_y, bright_x = grey[row, column], row, column
        for channel in range(3):
            pairs[index, channel] = picture[dark_y, dark_x, channel]
            pairs[index, 3 + channel] = picture[bright_y, bright_x, channel]
