"""Keypoints at corners and junctions (Harris and Stephens, Alvey 1988).

The response is det M - k (trace M)^2, where M is the Gaussian-weighted mean of the gradient's outer product. Keypoints
are its maxima among 8 neighbours, at pixel centres, with the response as their score.
"""

import numpy as np

import descbench
from descbench import Floats
from descbench_builtin.numerics.gradients import blur, differences, gaussian_taps, grey
from descbench_builtin.numerics.keypoints import squares, strongest

_FAINTEST = 1e-14
"""A corner of one grey level in 255 responds more strongly than this; rounding noise does not."""


class Harris(descbench.Detector):
    """Harris corners."""

    name = "harris"
    size: int = descbench.param(16, "Side of a region in pixels.", ge=1, le=4096)
    sigma: float = descbench.param(2.0, "Sigma of the window that gradients are averaged in.", ge=0.3, le=32)
    k: float = descbench.param(0.04, "Weight of the squared trace; higher values reject edges harder.", ge=0, lt=0.25)
    threshold: float = descbench.param(0.01, "Least response as a share of the crop's strongest.", ge=0, le=1)
    keep: int = descbench.param(64, "Most corners a crop; the strongest are kept.", ge=1, le=100_000)
    spacing: float = descbench.param(4.0, "Least distance between corners in pixels.", ge=0)

    def detect(self, batch: descbench.Batch) -> descbench.Regions:
        images, taps = grey(batch.images), gaussian_taps(self.sigma)
        work, candidates = np.empty((6, *images.shape[1:]), np.float32), []
        for image in images:
            response = corner_response(image, taps, self.k, work)
            peaks = _peaks(response, max(self.threshold * float(response.max()), _FAINTEST))
            candidates.append(squares(peaks[:, :2], self.size, peaks[:, 2]))
        descbench.count(images.size * (9 + 6 * len(taps)))
        return strongest(candidates, self.keep, self.spacing)


@descbench.kernel
def corner_response(image: Floats, taps: Floats, k: float, work: Floats) -> Floats:
    """The response at each pixel, as a view of `work`, which is (6, height, width)."""
    differences(image, work[0], work[1])
    flat = work.reshape(6, -1)
    for at in range(flat.shape[1]):
        dx, dy = flat[0, at], flat[1, at]
        flat[0, at], flat[1, at], flat[2, at] = dx * dx, dy * dy, dx * dy
    for plane in range(3):
        blur(work[plane], taps, np.int64(1), work[plane + 3])
    for at in range(flat.shape[1]):
        xx, yy, xy = flat[3, at], flat[4, at], flat[5, at]
        flat[0, at] = xx * yy - xy * xy - np.float32(k) * (xx + yy) * (xx + yy)
    response: Floats = work[0]
    return response


@descbench.kernel
def _peaks(response: Floats, least: float) -> Floats:
    height, width = response.shape
    peaks, count = np.empty((height * width, 3), np.float32), 0
    for y in range(height):
        for x in range(width):
            value = response[y, x]
            if value < least:
                continue
            highest = value
            for row in range(max(y - 1, 0), min(y + 2, height)):
                highest = max(highest, response[row, max(x - 1, 0)], response[row, x])
                highest = max(highest, response[row, min(x + 1, width - 1)])
            if value == highest:
                peaks[count, 0], peaks[count, 1], peaks[count, 2] = x + 0.5, y + 0.5, value
                count += 1
    return peaks[:count]
