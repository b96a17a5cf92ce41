"""Turning any picture into 8-bit grey or RGB. Every rule looks at one picture alone."""

from __future__ import annotations

import io
import re
import warnings
from typing import TYPE_CHECKING

import numpy as np

from descbench.arrays import Array, Pixels
from descbench.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 80_000_000
SUFFIXES = frozenset(".bmp .gif .jfif .jpe .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp".split())  # noqa: SIM905
# These are listed too, so that they stop a run as unreadable instead of vanishing from it.
SUFFIXES |= {".avif", ".heic", ".heif", ".jp2", ".jxl", ".tga"}
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_TOO_LARGE = f"more than the limit of {MAX_PIXELS:,} pixels; scale it down or crop it"
_DEEP_COLOUR = re.compile(r"(RGB[AX]?|LA);16|'RGB', 65535")


def decode(data: bytes, exif: bool) -> Pixels:
    """The pixels in an image file's bytes. The InputError for bad bytes gives the reason alone."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        # Pillow warns of odd metadata, which does not touch the pixels, and of sizes that are refused here.
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise InputError(f"{file.width} x {file.height} is {_TOO_LARGE}")
            deep = bool(file.tile and _DEEP_COLOUR.search(str(file.tile[0].args)))
            file.load()
            image = _with_all_bits(file, data) if deep else file
            if exif:
                ImageOps.exif_transpose(image, in_place=True)
            return from_image(image)
    except Image.DecompressionBombError:
        raise InputError(f"it has {_TOO_LARGE}") from None
    except UnidentifiedImageError:
        raise InputError(
            "not a PNG, JPEG, BMP, TIFF, WebP, GIF or PGM image" if data else "the file is empty"
        ) from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many types.
        raise InputError(f"damaged ({error})") from None


def _with_all_bits(image: Image, data: bytes) -> Image:
    """Pillow keeps the high byte of 16-bit colour, which leaves 16 levels of 12-bit values."""
    import cv2
    import PIL.Image

    stored = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
    whole = PIL.Image.fromarray(from_array(stored[..., [2, 1, 0, 3][: stored.shape[2]]]))
    if image.format == "PNG":  # TIFF decoders have applied the orientation already.
        whole.info["exif"] = image.getexif().tobytes()
    return whole


def from_image(image: Image) -> Pixels:
    if image.mode[0] not in "IF":
        grey = image.mode in ("1", "L", "LA")
        mode = ("L" if grey else "RGB") + "A" * image.has_transparency_data
        image = image if image.mode == mode else image.convert(mode)
    return from_array(np.asarray(image))


def from_array(array: Array) -> Pixels:
    """From (height, width) or (height, width, channels): grey, grey and alpha, RGB or RGBA, of any real type."""
    channels = 1 if array.ndim == 2 else array.shape[2] if array.ndim == 3 else 0
    if not 1 <= channels <= 4 or not array.size:
        raise InputError(f"its shape is {array.shape}, not (height, width) or (height, width, 1 to 4 channels)")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise InputError(f"it has {_TOO_LARGE}")
    if array.ndim == 2 or channels == 3:
        return _eight_bits(array)
    colour = _eight_bits(array[..., :3] if channels == 4 else array[..., 0])
    return colour if channels == 1 else _flattened(colour, _eight_bits(array[..., -1]))


def _eight_bits(values: Array) -> Pixels:
    """Scale from the narrowest usual range that holds the values: 0 to 1, or 8, 12 or 16 bits. Stretch any other."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "biuf":
        raise InputError(f"it holds {values.dtype} values, not numbers")
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise InputError("it holds NaN or infinite values")
    # Resampling overshoots the range of floats a little, at both ends.
    slack = 1.25 if values.dtype.kind == "f" else 1
    for top, scale in ((1, 255), (255, 1), (4095, 1 / 16), (65535, 1 / 256)):
        if high <= top * slack and (low >= 0 or (high > top / 4 and low >= top * (1 - slack))):
            return (values * np.float64(scale) + 0.5 * (scale >= 1)).clip(0, 255).astype(np.uint8)
    return np.rint((values - np.float64(low)) * (255 / ((high - low) or 1))).astype(np.uint8)


def _flattened(colour: Pixels, alpha: Pixels) -> Pixels:
    """Lay dark ink on white and light ink on black, so that a glyph held only in the alpha channel shows."""
    if alpha.min() == alpha.max():
        return np.ascontiguousarray(colour)
    cover = (alpha if colour.ndim == 2 else alpha[..., None]) / np.float32(255)
    ink = colour * cover
    ground = 255 if ink.mean() < 128 * cover.mean() else 0
    flat: Pixels = np.rint(ink + ground * (1 - cover)).astype(np.uint8)
    return flat
