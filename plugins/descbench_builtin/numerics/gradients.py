"""Image gradients, their orientations, and orientation histograms on a lattice.

The kernels take one contiguous float32 (height, width) image and write into arrays that the caller reuses. Angles run
from +x towards +y, which is downwards.
"""

import numpy as np

import descbench
from descbench import Floats

POLAR_OPERATIONS = 12
"""Multiply-adds a pixel in `polar_gradient`."""
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


def grey(images: Floats) -> Floats:
    """A batch's images as contiguous (n, height, width), whether they were prepared in grey or in colour."""
    return np.ascontiguousarray(images @ _LUMA if images.ndim == 4 else images, np.float32)


def gaussian_taps(sigma: float) -> Floats:
    """A Gaussian cut at three sigmas, of sum 1; the single tap 1 for a sigma of 0."""
    reach = int(3 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(sigma, 1e-6)) ** 2)
    return np.asarray(taps / taps.sum(), np.float32)


@descbench.kernel
def blur(image: Floats, taps: Floats, depth: int | np.int64, out: Floats) -> None:
    """Separable convolution with replicated edges. A row holds `depth` interleaved channels; `out` is not `image`."""
    height, length = image.shape
    reach = len(taps) // 2
    margin = reach * depth
    line = np.empty(length + 2 * margin, np.float32)
    inner = line[margin:]
    for y in range(height):
        for x in range(length):
            inner[x] = 0
            out[y, x] = 0
        for tap in range(len(taps)):
            weight, row = taps[tap], min(max(y + tap - reach, 0), height - 1)
            for x in range(length):
                inner[x] += weight * image[row, x]
        for x in range(margin):
            line[margin - 1 - x] = line[margin - 1 - x + depth]
            inner[length + x] = inner[length + x - depth]
        for tap in range(len(taps)):
            weight, shift = taps[tap], np.uint64(tap * depth)
            for x in range(length):
                out[y, x] += weight * line[shift + np.uint64(x)]


@descbench.kernel
def differences(image: Floats, dx: Floats, dy: Floats) -> None:
    """The masks (-1, 0, 1) along x and y, with replicated edges."""
    height, width = image.shape
    flat, across, down = image.reshape(-1), dx.reshape(-1), dy.reshape(-1)
    # One long loop over all rows is wrong only at the edges, which are then written again.
    for at in range(len(flat) - 2):
        across[at + 1] = flat[at + 2] - flat[at]
    below, middle = flat[2 * width :], down[width:]
    for at in range(len(below)):
        middle[at] = below[at] - flat[at]
    for y in range(height):
        dx[y, 0] = image[y, min(1, width - 1)] - image[y, 0]
        dx[y, width - 1] = image[y, width - 1] - image[y, max(width - 2, 0)]
    second, last, last_but_one = min(1, height - 1), height - 1, max(height - 2, 0)
    for x in range(width):
        dy[0, x] = image[second, x] - image[0, x]
        dy[last, x] = image[last, x] - image[last_but_one, x]


@descbench.kernel
def polar_gradient(image: Floats, bins: int, signed: bool | np.bool_, magnitude: Floats, position: Floats) -> None:
    """Each pixel's gradient length, and its direction as a position from 0 up to, but not including, `bins`.

    The bins span a whole turn if `signed` and half a turn otherwise; bin b is centred on position b.
    """
    differences(image, magnitude, position)
    lengths, positions = magnitude.reshape(-1), position.reshape(-1)
    a_half_turn, limit = np.float32(bins / 2 if signed else bins), np.float32(bins)
    for at in range(len(lengths)):
        dx, dy = lengths[at], positions[at]
        ratio = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), np.float32(1e-30))
        square = ratio * ratio
        # A minimax arctangent in half turns, good to 0.005 degrees; unlike the library's it vectorises.
        angle = np.float32(0.04655900) - np.float32(0.01240979) * square
        angle = ratio * (np.float32(0.31805960) + square * (square * angle - np.float32(0.10223303)))
        angle = _HALF - angle if abs(dy) > abs(dx) else angle
        angle = (_ONE - angle if dx < _ZERO else angle) * a_half_turn
        angle = limit - angle if dy < _ZERO else angle
        lengths[at] = np.sqrt(dx * dx + dy * dy)
        positions[at] = angle if angle < limit else _ZERO


@descbench.kernel
def pool_votes(magnitude: Floats, position: Floats, out: Floats) -> None:
    """Histograms for a lattice of cells that tiles the image: `out` is (cells down, cells across, bins).

    Each pixel's magnitude is shared linearly between two bins and between the four nearest cell centres.
    """
    height, width = magnitude.shape
    down, across, bins = out.shape
    # A spare cell on each side and a spare bin take the overflow, so that the loops need no tests.
    slots = bins + 1
    lines = np.zeros((height, (across + 2) * slots), np.float32)
    one, next_cell = np.uint64(1), np.uint64(slots)
    for x in range(width):
        place = (x + 0.5) * across / width + 0.5
        start, share = np.uint64(int(place) * slots), np.float32(place - int(place))
        for y in range(height):
            low = np.int32(position[y, x])
            upper = magnitude[y, x] * (position[y, x] - np.float32(low))
            lower, at = magnitude[y, x] - upper, start + np.uint64(low)
            lines[y, at] += lower - lower * share
            lines[y, at + one] += upper - upper * share
            lines[y, at + next_cell] += lower * share
            lines[y, at + next_cell + one] += upper * share
    cells = np.zeros((down + 2, lines.shape[1]), np.float32)
    for y in range(height):
        place = (y + 0.5) * down / height + 0.5
        row, share = int(place), np.float32(place - int(place))
        for slot in range(lines.shape[1]):
            cells[row, slot] += lines[y, slot] * (_ONE - share)
        for slot in range(lines.shape[1]):
            cells[row + 1, slot] += lines[y, slot] * share
    for row in range(down):
        for column in range(across):
            histogram = cells[row + 1, (column + 1) * slots :]
            for slot in range(bins):
                out[row, column, slot] = histogram[slot]
            out[row, column, 0] += histogram[bins]


def orientation_cells(
    images: Floats, lattice: tuple[int, int], bins: int, signed: bool = False, smoothing: float = 0.0
) -> Floats:
    """(n, cells down, cells across, bins) gradient histograms of a batch of images. Counts its operations."""
    images, taps = grey(images), gaussian_taps(smoothing)
    out = np.empty((len(images), *lattice, bins), np.float32)
    _orientation_cells(images, taps, signed, out)
    blurring = 2 * len(taps) if len(taps) > 1 else 0
    descbench.count(images.size * (blurring + POLAR_OPERATIONS + 4) + 2 * out.size * images.shape[1] / lattice[0])
    return out


@descbench.kernel
def _orientation_cells(images: Floats, taps: Floats, signed: bool, out: Floats) -> None:
    work = np.empty((3, images.shape[1], images.shape[2]), np.float32)
    for index in range(len(images)):
        image = images[index]
        if len(taps) > 1:
            blur(image, taps, np.int64(1), work[2])
            image = work[2]
        polar_gradient(image, out.shape[3], signed, work[0], work[1])
        pool_votes(work[0], work[1], out[index])


@descbench.kernel
def normalise_clipped(rows: Floats, floor: float, clip: float) -> None:
    """Lowe's L2-Hys in place: unit length, values cut at `clip`, unit length again.

    `floor` is added to the first length, and the second step keeps the length that this left, so faint rows stay short.
    """
    for row in range(len(rows)):
        energy = clipped = _ZERO
        for at in range(rows.shape[1]):
            energy += rows[row, at] * rows[row, at]
        length = np.sqrt(energy)
        ceiling = np.float32(clip) * length
        for at in range(rows.shape[1]):
            value = min(rows[row, at], ceiling)
            clipped += value * value
        scale = length / ((length + np.float32(floor)) * np.sqrt(clipped) + np.float32(1e-20))
        for at in range(rows.shape[1]):
            rows[row, at] = min(rows[row, at], ceiling) * scale
