"""Raw pixels, the baseline that any descriptor should beat.

A region gives one row of side x side samples (times three in colour), each interpolated linearly at the centre of its
part of the region, with replicated edges. Regions are taken upright.
"""

import numpy as np

import descbench
from descbench import Floats, Ints

_FAINT = 1e-3


class RawPixels(descbench.Descriptor):
    """The pixels themselves, with brightness and contrast taken out."""

    name = "pixels"
    side: int = descbench.param(24, "Samples along each side of a region.", ge=1, le=256)
    normalise: bool = descbench.param(True, "Give each row a mean of 0 and a length of 1.")

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        images = np.ascontiguousarray(batch.images if batch.images.ndim == 4 else batch.images[..., None])
        samples = np.empty((len(regions.boxes), self.side, self.side, images.shape[3]), np.float32)
        _sample(images, regions.boxes, regions.offsets, samples)
        values = samples.reshape(-1, self.side**2 * images.shape[3])
        if self.normalise:
            values -= values.mean(axis=1, keepdims=True)
            values /= np.linalg.norm(values, axis=1, keepdims=True) + _FAINT
        descbench.count(values.size * (6 if self.normalise else 3))
        return descbench.Rows.of(values, regions.offsets, regions.positions(batch))


@descbench.kernel
def _sample(images: Floats, boxes: Floats, offsets: Ints, out: Floats) -> None:
    height, width, side = images.shape[1], images.shape[2], out.shape[1]
    for index in range(len(images)):
        image = images[index]
        for region in range(offsets[index], offsets[index + 1]):
            for row in range(side):
                y = min(max(boxes[region, 1] + ((row + 0.5) / side - 0.5) * boxes[region, 3] - 0.5, 0), height - 1)
                top, bottom = int(y), min(int(y) + 1, height - 1)
                for column in range(side):
                    x = boxes[region, 0] + ((column + 0.5) / side - 0.5) * boxes[region, 2] - 0.5
                    x = min(max(x, 0), width - 1)
                    left, right = int(x), min(int(x) + 1, width - 1)
                    for c in range(images.shape[3]):
                        above = image[top, left, c] + (x - left) * (image[top, right, c] - image[top, left, c])
                        below = image[bottom, left, c] + (x - left) * (image[bottom, right, c] - image[bottom, left, c])
                        out[region, row, column, c] = above + (y - top) * (below - above)
