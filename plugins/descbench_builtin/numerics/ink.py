"""Telling a crop's character from its ground."""

import numpy as np

import descbench
from descbench import Floats, Pixels
from descbench_builtin.numerics.gradients import blur, gaussian_taps

_LEAST_CONTRAST = 1 / 255
_SPECK_SHARE = 0.05
_NEIGHBOUR_OFFSET = 0.35


def ink_mask(image: Floats, smoothing: float) -> Pixels:
    """1 on the character in a grey image: Otsu's threshold, with the side that holds most of the rim as the ground."""
    import cv2

    smooth, taps = np.empty_like(image), gaussian_taps(smoothing)
    blur(image, taps, 1, smooth)
    descbench.count(image.size * (2 * len(taps) + 8))
    darkest, contrast = smooth.min(), np.ptp(smooth)
    if contrast < _LEAST_CONTRAST:
        return np.zeros(image.shape, np.uint8)
    levels = ((smooth - darkest) * (255 / contrast)).astype(np.uint8)
    light = np.asarray(cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1], np.uint8)
    rim = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]])
    return _without_strays(light ^ np.uint8(rim.mean() > 0.5))


def _without_strays(mask: Pixels) -> Pixels:
    """Drop specks, and parts of neighbours: pieces that touch the rim and lie far from the centre."""
    import cv2

    _, pieces, stats, centroids = cv2.connectedComponentsWithStats(mask)
    corners, extents, areas, size = stats[1:, :2], stats[1:, 2:4], stats[1:, 4], np.array(mask.shape[::-1])
    offsets = np.abs((centroids[1:] + 0.5) / size - 0.5).max(axis=1)
    on_rim = ((corners == 0) | (corners + extents == size)).any(axis=1)
    kept = (areas >= _SPECK_SHARE * areas.max()) & ~(on_rim & (offsets > _NEIGHBOUR_OFFSET))
    kept[(areas * (0.5 - offsets)).argmax()] = True
    return mask if kept.all() else np.append(0, kept).astype(np.uint8).take(np.asarray(pieces, np.int32))
