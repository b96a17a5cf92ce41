"""Stretching each crop to a square.

uint8 (height, width) or (height, width, 3) to float32 from 0 to 1. The filter is a triangle that widens with the
reduction, as in Pillow's bilinear resize, but nothing is rounded to 8 bits. Grey is ITU-R 601 luma.
"""

from collections.abc import Sequence

import numpy as np

import descbench
from descbench import Array, Floats, Pixels


class Resize(descbench.Preparation):
    """Stretch each crop to a square, antialiased when it shrinks."""

    name = "resize"

    def prepare(self, samples: Sequence[descbench.Sample]) -> descbench.Batch:
        images = np.empty((len(samples), self.size, self.size, 3 if self.colour else 1), np.float32)
        sizes, operations = [], 0
        for sample, image in zip(samples, images, strict=True):
            crop = sample.pixels()
            operations += stretch(crop, image)
            sizes.append(crop.shape[1::-1])
        descbench.count(operations)
        return descbench.Batch(images if self.colour else images[..., 0], np.array(sizes, np.float32), samples)


def stretch(crop: Pixels, out: Floats) -> int:
    """Resample `crop` into the contiguous `out`, (height, width, 1 or 3). Returns the multiply-adds spent."""
    if not crop.size:
        raise descbench.InputError("A crop has no pixels. Check that its box lies inside the image.")
    rows = np.ascontiguousarray(crop).reshape(len(crop), -1)
    rows.setflags(write=False)  # Numba would compile a second version for writable arrays.
    return _stretch(rows, crop.shape[1], out)


@descbench.kernel
def _stretch(rows: Pixels, width: int, out: Floats) -> int:
    new_height, new_width, channels = out.shape
    short = np.empty((new_height, rows.shape[1]), np.float32)
    operations = _resample_rows(rows, short)
    planes, colour = short.reshape(-1), rows.shape[1] > width
    if colour and channels == 1:
        planes = _luma(planes)
        operations += 3 * len(planes)
    depth = len(planes) // (new_height * width)
    # Both passes combine whole rows, which vectorises; hence the transposes around the second.
    turned, narrow = np.empty((width, new_height), np.float32), np.empty((new_width, new_height), np.float32)
    for channel in range(channels):
        plane = planes[min(channel, depth - 1) :]
        for x in range(width):
            for y in range(new_height):
                turned[x, y] = plane[np.uint64((y * width + x) * depth)]
        operations += _resample_rows(turned, narrow)
        for y in range(new_height):
            for x in range(new_width):
                out[y, x, channel] = narrow[x, y]
    flat = out.reshape(-1)
    for at in range(len(flat)):
        flat[at] = min(max(flat[at] * np.float32(1 / 255), np.float32(0)), np.float32(1))
    return operations


@descbench.kernel
def _luma(rgb: Floats) -> Floats:
    grey = np.empty(len(rgb) // 3, np.float32)
    for at in range(len(grey)):
        red, green, blue = rgb[3 * at], rgb[3 * at + 1], rgb[3 * at + 2]
        grey[at] = green + np.float32(0.299) * (red - green) + np.float32(0.114) * (blue - green)
    return grey


@descbench.kernel
def _resample_rows(source: Array, out: Floats) -> int:
    """Sums are taken as differences from the first row under the filter, so that flat areas stay exactly flat."""
    scale = len(source) / len(out)
    reach = max(scale, 1.0)
    taps = 0
    for row in range(len(out)):
        centre = (row + 0.5) * scale - 0.5
        first, stop = max(int(centre - reach + 1), 0), min(int(centre + reach + 1), len(source))
        total = 0.0
        for tap in range(first, stop):
            total += reach - abs(tap - centre)
        for x in range(out.shape[1]):
            out[row, x] = source[first, x]
        for tap in range(first + 1, stop):
            weight = np.float32((reach - abs(tap - centre)) / total)
            for x in range(out.shape[1]):
                out[row, x] += weight * (np.float32(source[tap, x]) - np.float32(source[first, x]))
        taps += stop - first
    return taps * int(out.shape[1])
