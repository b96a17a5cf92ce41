"""Affine views of prepared images: bilinear, with replicated edges.

A map is 2 x 3. It takes a point of the view to the point of the image that it shows, both from -1 to 1 across.
"""

import numpy as np

import descbench
from descbench import Array, Batch, Floats

_OPERATIONS = 6


def pose_maps(degrees: Array, slant: Array, zoom: Array, shift: Array) -> Array:
    """(..., 2, 3) maps that turn the glyph clockwise, lean it right, enlarge it and move it.

    `zoom` and `shift` have a last axis for x and y; a shift is a share of the image's side.
    """
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rows = [np.stack([cos, sin + slant * cos], axis=-1), np.stack([-sin, cos - slant * sin], axis=-1)]
    linear = np.stack(rows, axis=-2) / zoom[..., None, :]
    return np.concatenate([linear, linear @ (-2 * shift[..., None])], axis=-1)


def warped_views(batch: Batch, maps: Array) -> Batch:
    """Each crop's views in turn, for (n, views, 2, 3) maps. A view's size is that of what it shows of the original."""
    count, views = maps.shape[:2]
    height, width = batch.images.shape[1:3]
    images = np.empty((count * views, *batch.images.shape[1:]), np.float32)
    planes = np.ascontiguousarray(batch.images).reshape(count, height, width, -1)
    _warp(planes, np.array(maps, np.float32, order="C"), images.reshape(count, views, height, width, -1))
    descbench.count(images.size * _OPERATIONS)
    sizes = np.linalg.norm(maps[..., :2] * batch.sizes[:, None, :, None], axis=2).reshape(-1, 2).astype(np.float32)
    return Batch(images, sizes, [sample for sample in batch.samples for _ in range(views)])


@descbench.kernel
def _warp(images: Floats, maps: Floats, out: Floats) -> None:
    count, height, width, depth = images.shape
    area, zero, one = height * width, np.float32(0), np.float32(1)
    grid, shares = np.empty((2, area), np.float32), np.empty((2, area), np.float32)
    corners = np.empty((3, area), np.uint32)
    for at in range(area):
        grid[0, at], grid[1, at] = at % width - (width - 1) / 2, at // width - (height - 1) / 2
    right, bottom, ratio = np.float32(width - 1), np.float32(height - 1), np.float32(width / height)
    for index in range(count):
        image = images[index].reshape(-1)
        for view in range(maps.shape[1]):
            to, target = maps[index, view], out[index, view].reshape(-1)
            xx, xy, x0 = to[0, 0], to[0, 1] * ratio, np.float32((to[0, 2] * width + right) / 2)
            yx, yy, y0 = to[1, 0] / ratio, to[1, 1], np.float32((to[1, 2] * height + bottom) / 2)
            # Places are found in a loop of their own, which vectorises; fetching the pixels does not.
            for at in range(area):
                x = min(max(xx * grid[0, at] + xy * grid[1, at] + x0, zero), right)
                y = min(max(yx * grid[0, at] + yy * grid[1, at] + y0, zero), bottom)
                column, row = np.floor(x), np.floor(y)
                shares[0, at], shares[1, at] = x - column, y - row
                corners[0, at] = (np.int32(row) * width + np.int32(column)) * depth
                corners[1, at] = depth if column + one <= right else 0
                corners[2, at] = width * depth if row + one <= bottom else 0
            for channel in range(np.uint64(depth)):
                for at in range(np.uint64(area)):
                    first, across = corners[0, at] + channel, corners[1, at]
                    below = first + corners[2, at]
                    upper = image[first] + shares[0, at] * (image[first + across] - image[first])
                    lower = image[below] + shares[0, at] * (image[below + across] - image[below])
                    target[at * np.uint64(depth) + channel] = upper + shares[1, at] * (lower - upper)
