"""Resizing, HOG, SIFT, raw pixels and the GMM histogram against plain formulas, and the methods built from them."""

import itertools

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from support import needs_data, shape_samples

import descbench
from descbench import Regions, Rows
from descbench.data.loading import load_split

METHODS = ["pixels", "hog", "hog-bow", "hog-gmm", "hog-bowgmm", "dense-sift", "stroke-config"]


def sample(pixels):
    return descbench.Sample("crop", descbench.ArraySource(pixels))


def texture(seed=0, shape=(48, 48)):
    return ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 1.5).astype(np.float32)


def describe(name, image, boxes, **values):
    batch = descbench.Batch(np.ascontiguousarray(image[None]), np.ones((1, 2), np.float32), [])
    regions = Regions.repeated(np.array([[*box, 0, 1] for box in boxes]), 1)
    return descbench.create("descriptor", name, **values).describe(batch, regions).values


def votes(image, bins, period):
    """(height, width, bins): each gradient's length, shared linearly between its two nearest bins."""
    dy, dx = (ndimage.correlate1d(image.astype(float), [-1, 0, 1], axis, mode="nearest") for axis in (0, 1))
    gaps = (np.arctan2(dy, dx)[..., None] * bins / period - np.arange(bins) + bins / 2) % bins - bins / 2
    return np.hypot(dx, dy)[..., None] * np.maximum(1 - np.abs(gaps), 0)


def cells_at(per_pixel, xs, ys, width):
    def triangles(centres, extent):
        return np.maximum(1 - np.abs(np.arange(extent) + 0.5 - centres[:, None]) / width, 0)

    return np.einsum("ry,yxb,cx->rcb", triangles(ys, len(per_pixel)), per_pixel, triangles(xs, per_pixel.shape[1]))


def l2_hys(values):
    clipped = np.minimum(values.ravel() / np.linalg.norm(values), 0.2)
    return clipped / np.linalg.norm(clipped)


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (2, 300, 3), (31, 17), (48, 48, 3), (211, 97, 3)])
def test_resize_agrees_with_pillow(shape, colour):
    crop = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    batch = descbench.create("preparation", "resize", colour=colour).prepare([sample(crop)])
    expected = Image.fromarray(crop).convert("RGB" if colour else "L").resize((48, 48), Image.Resampling.BILINEAR)
    np.testing.assert_allclose(batch.images[0] * 255, np.asarray(expected), atol=1.5)
    assert batch.sizes.tolist() == [[shape[1], shape[0]]]


def test_resize_takes_any_view_and_keeps_flat_crops_flat():
    picture = np.random.default_rng(0).integers(0, 256, (90, 70, 3), np.uint8)
    picture.setflags(write=False)
    view, flat = picture[80:5:-1, 3:60:2, ::-1], np.full((77, 13, 3), (255, 31, 200), np.uint8)
    images = descbench.create("preparation", "resize").prepare([sample(c) for c in (view, view.copy(), flat)]).images
    np.testing.assert_array_equal(images[0], images[1])
    assert np.ptp(images[2]) == 0


@pytest.mark.parametrize(("signed", "smoothing"), [(False, 0), (True, 1.2)])
def test_global_hog_follows_its_formula(signed, smoothing):
    image, centres = texture(), np.arange(4, 48, 8)
    smooth = ndimage.gaussian_filter(image, smoothing, mode="nearest", truncate=3)
    cells = cells_at(votes(smooth, 9, np.pi * (1 + signed)), centres, centres, 8)
    expected = [l2_hys(cells[y : y + 2, x : x + 2]) for y in range(5) for x in range(5)]
    found = describe("hog", image, [(24, 24, 48, 48)], signed=signed, smoothing=smoothing, floor=1e-9)
    np.testing.assert_allclose(found.reshape(25, 36), expected, atol=5e-4)


@pytest.mark.parametrize(("x", "y"), [(24, 24), (13, 30), (2, 45)])
def test_hog_at_a_keypoint_adds_up_the_lattice_by_area(x, y):
    image, centres = texture(1), np.arange(2, 48, 4)
    by_pixel = cells_at(votes(image, 9, np.pi), centres, centres, 4).repeat(4, 0).repeat(4, 1)
    window = np.pad(by_pixel, ((10, 10), (10, 10), (0, 0)))[y : y + 20, x : x + 20]
    found = describe("hog", image, [(x, y, 20, 20)], cells=2, lattice=12, floor=1e-9)
    np.testing.assert_allclose(found[0], l2_hys(window.reshape(2, 10, 2, 10, 9).sum(axis=(1, 3))), atol=5e-4)


def test_upright_sift_follows_its_formula_at_mixed_sizes():
    image, steps = texture(2), np.arange(4) - 1.5
    boxes = [(24, 24, 16, 16), (10.3, 40.8, 24, 24), (1, 2, 16, 16)]
    window = np.exp(-(steps[:, None] ** 2 + steps**2) / 8)[..., None]
    per_pixel = votes(image, 8, 2 * np.pi)
    expected = [
        l2_hys(window * cells_at(per_pixel, x + steps * s / 4, y + steps * s / 4, s / 4)) for x, y, s, _ in boxes
    ]
    np.testing.assert_allclose(describe("sift", image, boxes, smoothing=0, floor=1e-9), expected, atol=5e-4)


@pytest.mark.parametrize(("degrees", "least_cosine"), [(90, 0.9999), (33, 0.97), (200, 0.97)])
def test_only_free_sift_survives_a_turn(degrees, least_cosine):
    image = texture(3, (64, 64)) + np.linspace(0, 1, 64, dtype=np.float32)
    turned = ndimage.rotate(image, degrees, reshape=False)

    def cosine(orientation):
        pair = [
            describe("sift", i, [(32, 32, 24, 24)], orientation=orientation, floor=1e-9)[0] for i in (image, turned)
        ]
        return pair[0] @ pair[1]

    assert cosine("upright") < 0.9 < least_cosine < cosine("free")


def test_pixels_are_the_region_without_brightness_and_contrast():
    image = texture(4)
    np.testing.assert_array_equal(
        describe("pixels", image, [(20, 10, 8, 8)], side=8, normalise=False)[0], image[6:14, 16:24].ravel()
    )
    whole = [(24, 24, 48, 48)]
    np.testing.assert_allclose(describe("pixels", image, whole), describe("pixels", image / 2 + 0.3, whole), atol=1e-3)


def test_gmm_histogram_counts_the_papers_codes():
    values = np.random.default_rng(0).normal(size=(60, 5)).astype(np.float32)
    values[1] = values[0]
    rows = Rows.of(values, descbench.offsets_of([20, 0, 1, 39]))
    encoder = descbench.create("encoder", "gmm", components=4)
    encoder.fit(rows, descbench.Training.of(shape_samples(1)))
    densities = stats.norm.logpdf(values[:20, None], encoder.means_, np.sqrt(encoder.variances_)).sum(axis=2)
    codes = [(x >= y) @ 2 ** np.arange(4) for x, y in itertools.combinations(densities, 2)]
    histograms = encoder.transform(rows).values
    np.testing.assert_allclose(histograms[0], np.bincount(codes, minlength=16) / 190, atol=1e-6)
    assert histograms.sum(axis=1) == pytest.approx([1, 0, 0, 1])


def test_a_block_larger_than_the_region_is_refused():
    with pytest.raises(descbench.InputError, match="block = 7"):
        descbench.fit("hog[hog.block=7]", shape_samples(2))


@pytest.mark.parametrize("method", METHODS)
def test_methods_learn_shapes_and_classify_degenerate_crops(method):
    noise = np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)
    odd = [sample(pixels) for pixels in (np.zeros((1, 1), np.uint8), np.full((9, 200, 3), 255, np.uint8), noise)]
    model, test = descbench.fit(method, shape_samples(6)), shape_samples(4, seed=1)
    answers = model.predict(odd + test)
    assert np.isfinite(answers.score).all()
    assert np.mean([given == s.label for given, s in zip(answers.predicted[3:], test, strict=True)]) > 0.9
    np.testing.assert_allclose(model.pipeline.vectors(test[-1:])[0], model.pipeline.vectors(test)[-1], atol=1e-4)


@needs_data("chars74k")
def test_hog_bowgmm_validates_at_the_papers_accuracy():
    model = descbench.fit("hog-bowgmm", load_split("chars74k").folds[0].train)
    assert model.stages["svm"].facts()["validation score"] >= 0.60
