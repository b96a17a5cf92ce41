"""Resampling one picture for the test conditions. Pillow does it, so the pixels do not depend on OpenCV's version."""

import numpy as np

import descbench

_LINES_IN_A_SCENE = 10


def text_height(picture: descbench.Pixels, task: str) -> float:
    """The length in pixels that strengths are relative to: a crop's height, or a tenth of a scene's."""
    return len(picture) / (_LINES_IN_A_SCENE if task == "detection" else 1)


def size_at(picture: descbench.Pixels, task: str, rows: int) -> tuple[int, int]:
    """The picture's width and height if its text were `rows` pixels high."""
    scale = rows / text_height(picture, task)
    return max(round(picture.shape[1] * scale), 1), max(round(picture.shape[0] * scale), 1)


def size_of(picture: descbench.Array) -> tuple[int, int]:
    return picture.shape[1], picture.shape[0]


def resized(picture: descbench.Array, size: tuple[int, int]) -> descbench.Array:
    """Bicubic, and filtered where it shrinks. Takes pixels, or one plane of float32."""
    from PIL import Image

    return np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.BICUBIC))


def rounded(values: descbench.Array) -> descbench.Pixels:
    return np.asarray(np.clip(np.rint(values), 0, 255), np.uint8)


def cut(picture: descbench.Pixels, left: int, top: int, right: int, bottom: int) -> descbench.Pixels:
    """A rectangle of the picture, with the edge replicated wherever it reaches outside."""
    rows = np.clip(np.arange(top, bottom), 0, picture.shape[0] - 1)
    columns = np.clip(np.arange(left, right), 0, picture.shape[1] - 1)
    return picture[rows[:, None], columns]


def warped(picture: descbench.Pixels, to_source: descbench.Array, size: tuple[int, int]) -> descbench.Pixels:
    """Bilinear resampling with replicated edges. `to_source`, 3 x 3, maps the result's coordinates to the picture's."""
    from PIL import Image

    corners = to_source @ np.array([[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]])
    reached = corners[:2] / corners[2]
    left, top = np.floor(reached.min(axis=1)).astype(int) - 1
    right, bottom = np.ceil(reached.max(axis=1)).astype(int) + 1
    matrix = translation(-left, -top) @ to_source
    # Pillow truncates what it interpolates, so rounding noise in the matrix would darken exact quarter turns.
    coefficients = np.round(matrix / matrix[2, 2], 12).ravel()[:8].tolist()
    padded = Image.fromarray(cut(picture, left, top, right, bottom))
    return np.asarray(padded.transform(size, Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BILINEAR))


def translation(x: float, y: float) -> descbench.Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def turn(radians: float) -> descbench.Array:
    """From +x towards +y, which is clockwise on a screen."""
    cos, sin = np.cos(radians), np.sin(radians)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
