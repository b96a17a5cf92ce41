"""Every kind of image file and array gives the picture that a viewer would show."""

import io
import os
import pickle
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from descbench import FileSource, InputError
from descbench.data.loading import image_samples, samples_from_arrays
from descbench.data.pixels import decode

GREY = np.random.default_rng(0).integers(0, 256, (9, 7), np.uint8)
RGB = np.random.default_rng(1).integers(0, 256, (9, 7, 3), np.uint8)


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return file.getvalue()


def converted(image):
    return samples_from_arrays([image])[0].pixels()


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "PPM", "WEBP"])
def test_lossless_formats_keep_the_pixels(format):
    assert np.array_equal(decode(encoded(RGB, format, lossless=True), exif=True), RGB)
    assert np.array_equal(np.atleast_3d(decode(encoded(GREY, format, lossless=True), exif=True))[..., 0], GREY)


def test_palette_cmyk_and_one_bit():
    assert np.array_equal(decode(encoded(Image.fromarray(RGB).quantize()), exif=True), RGB)
    assert np.array_equal(decode(encoded(Image.fromarray(RGB).convert("CMYK"), "TIFF"), exif=True), RGB)
    assert np.array_equal(decode(encoded(GREY > 127), exif=True), (GREY > 127) * 255)
    red = decode(encoded(Image.new("RGB", (8, 8), "red").convert("CMYK"), "JPEG"), exif=True)
    assert np.allclose(red, (255, 0, 0), atol=3)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("scale", [1, 16, 257])
@pytest.mark.parametrize("pixels", [GREY, RGB], ids=["grey", "colour"])
def test_sixteen_bit_files_use_the_range_that_they_fill(pixels, scale, suffix):
    stored = (pixels if pixels.ndim == 2 else pixels[..., ::-1]).astype(np.uint16) * scale
    assert np.array_equal(decode(cv2.imencode(suffix, stored)[1].tobytes(), exif=True), pixels)


def test_sixteen_bit_pgm_and_big_endian_tiff():
    stored = (GREY.astype(np.uint16) * 16).astype(">u2")
    assert np.array_equal(decode(b"P5 7 9 65535\n" + stored.tobytes(), exif=True), GREY)
    assert np.array_equal(decode(encoded(stored, "TIFF"), exif=True), GREY)


@pytest.mark.parametrize(("ink", "expected"), [(0, 255 - GREY), (255, GREY)])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_glyph_in_the_alpha_channel_shows(ink, expected, channels):
    array = np.dstack([np.full_like(GREY, ink)] * channels + [GREY])
    for pixels in (decode(encoded(array), exif=True), converted(array), converted(array / 255)):
        assert np.array_equal(np.atleast_3d(pixels)[..., 0], expected)


def test_a_transparent_palette_entry_is_the_ground():
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([0] * 6)
    assert decode(encoded(image, transparency=0), exif=True)[0, :, 0].tolist() == [255, 0]


@pytest.mark.parametrize("alpha", [0, 255])
def test_an_even_alpha_channel_is_ignored(alpha):
    assert np.array_equal(converted(np.dstack([RGB, np.full_like(GREY, alpha)])), RGB)


def test_exif_turns_the_picture_only_if_asked(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RGB).save(path := tmp_path / "photo.png", exif=exif)
    raw, upright = FileSource(path), image_samples([path])[0].source
    assert np.array_equal(raw.load(), RGB)
    assert np.array_equal(upright.load(), np.rot90(RGB, -1))
    assert raw.digest != upright.digest
    with Image.open(path) as image:
        assert np.array_equal(converted(image), upright.load())


@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(encoded(GREY))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="limit of 80,000,000 pixels"):
        decode(bytes(data), exif=True)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP"])
def test_truncated_files_are_refused(format):
    data = encoded(np.kron(GREY, GREY), format)
    with pytest.raises(InputError):
        decode(data[: len(data) * 3 // 4], exif=True)


@pytest.mark.parametrize(
    "array",
    [GREY[..., None], GREY / 255, GREY.astype(np.float32), GREY.astype(int), GREY * np.uint16(257), GREY.tolist()],
)
def test_arrays_of_any_type(array):
    assert np.array_equal(converted(array), GREY)


def test_unusual_ranges_keep_their_order():
    assert converted(np.array([[-1.0, 0, 1]])).tolist() == [[0, 128, 255]]
    assert converted(np.array([[-0.02, 0.5, 1.03]])).tolist() == [[0, 128, 255]]
    assert converted(np.array([[-0.4, 0.4, 2.8]])).tolist() == [[0, 64, 255]]
    assert converted(np.array([[False, True]])).tolist() == [[0, 255]]


def test_a_crop_does_not_depend_on_its_neighbours():
    assert np.array_equal(samples_from_arrays(np.stack([GREY / 255, GREY * 200.0]))[0].pixels(), GREY)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((GREY,), "Reshape"),
        (("a.png",), "list"),
        (([GREY, np.full((3, 3), np.nan)],), "Image 1 .* NaN"),
        (([np.zeros((0, 4))],), "shape"),
        (([np.zeros((3, 9, 9))],), "channels"),
        (([GREY], ["a", "b"]), "1 images and 2 labels"),
        (([GREY], np.eye(1)), "dimension"),
    ],
)
def test_bad_arrays_name_the_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        samples_from_arrays(*arguments)


def test_a_portable_source_needs_no_file(tmp_path):
    (path := tmp_path / "a.png").write_bytes(encoded(RGB))
    source = FileSource(path)
    sent = pickle.dumps(source.portable())
    path.unlink()
    assert np.array_equal(pickle.loads(sent).load(), RGB)
    assert pickle.loads(sent).digest == source.digest


def test_pixels_always_belong_to_the_digest(tmp_path):
    (path := tmp_path / "a.png").write_bytes(encoded(RGB[:5]))
    before = FileSource(path)
    digest = before.digest
    path.write_bytes(encoded(RGB[:6]))
    assert FileSource(path).digest != digest
    with pytest.raises(InputError, match="changed"):
        before.load()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_refused_instead_of_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    with pytest.raises(InputError, match="not a file"):
        FileSource(tmp_path / "a.png").load()
