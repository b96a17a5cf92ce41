"""The stages behind `fast` and `accurate`, and the other learnt encoders, against plain formulas."""

import numpy as np
import pytest
import support
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import norm

import descbench
from descbench import Rows, create
from descbench_builtin.numerics.gmm import fit_mixture
from descbench_builtin.numerics.gradients import orientation_cells

NO_LABELS = descbench.Training.of([])


def some_rows(counts=(40, 0, 1, 300), width=5, seed=0):
    rng, total = np.random.default_rng(seed), sum(counts)
    values = rng.normal(size=(total, width)) + 3 * rng.integers(0, 2, (total, 1))
    return Rows.of(values, descbench.offsets_of(counts), rng.uniform(-1, 1, (total, 2)), rng.uniform(0.5, 2, total))


def each_sample(rows):
    return [rows.take(np.array([index])) for index in range(len(rows))]


def encoder(name, rows, training=NO_LABELS, **values):
    made = create("encoder", name, **values)
    made.fit(rows, training)
    return made


def rooted(sums):
    roots = (np.sign(sums) * np.sqrt(np.abs(sums))).ravel()
    return roots / (np.linalg.norm(roots) or 1)


def cell_weights(rows, grid, spread=0.45):
    centres = (np.arange(grid) + 0.5) * 2 / grid - 1
    distances = cdist([(x, y) for y in centres for x in centres], rows.positions)
    shares = np.exp(-0.5 * (distances / (spread * 2 / grid)) ** 2)
    return shares * (shares >= 0.02) * rows.weights


def posteriors(values, weights, means, variances):
    return softmax(np.log(weights) + norm.logpdf(values[:, None], means, np.sqrt(variances)).sum(axis=2), axis=1)


def batch_of(images):
    return descbench.Batch(images.astype("f"), np.tile(np.float32([10, 20]), (len(images), 1)), [None] * len(images))


def noise(count=3, side=16, depth=()):
    return batch_of(np.random.default_rng(0).random((count, side, side, *depth)))


def rngs(count):
    return [np.random.default_rng(seed) for seed in range(count)]


def sample_of(image):
    return descbench.Sample("", descbench.ArraySource(np.asarray(image, np.uint8)))


def test_a_mixture_recovers_its_source_far_from_the_origin():
    rng = np.random.default_rng(0)
    second = rng.random((6000, 1)) < 0.3
    values = (1e4 + np.where(second, 8, 0) + rng.normal(size=(6000, 2)) * np.where(second, 0.5, [1, 2])).astype("f")
    mixture = fit_mixture(values, 2, rng)
    order = np.argsort(-mixture.weights)
    np.testing.assert_allclose(mixture.weights[order], [0.7, 0.3], atol=0.02)
    np.testing.assert_allclose(mixture.means[order] - 1e4, [[0, 0], [8, 8]], atol=0.1)
    np.testing.assert_allclose(mixture.variances[order], [[1, 4], [0.25, 0.25]], rtol=0.15)
    expected = posteriors(values.astype(float), mixture.weights, mixture.means, mixture.variances)
    np.testing.assert_allclose(mixture.posteriors_of_powers(mixture.powers(values)), expected, atol=1e-4)


def test_fisher_vectors_match_the_formula():
    rows = some_rows()
    fisher = encoder("fisher", rows, components=4)
    for own, vector in zip(each_sample(rows), fisher.transform(rows).values, strict=True):
        values = np.hstack([own.values, own.positions * fisher.scale_])
        shares = posteriors(values, fisher.weights_, fisher.means_, fisher.variances_) * own.weights[:, None]
        gaps = (values[:, None] - fisher.means_) / np.sqrt(fisher.variances_)
        sums = [np.einsum("mk,mkd->kd", shares, term) for term in (gaps, (gaps**2 - 1) / np.sqrt(2))]
        np.testing.assert_allclose(vector, rooted(sums / np.sqrt(fisher.weights_)[:, None]), atol=2e-3)


@pytest.mark.parametrize("neighbours", [1, 4])
def test_vlad_matches_the_formula(neighbours):
    rows = some_rows()
    vlad = encoder("vlad", rows, words=4, neighbours=neighbours, position=0)
    for own, vector in zip(each_sample(rows), vlad.transform(rows).values, strict=True):
        distances = cdist(own.values, vlad.words_, "sqeuclidean")
        soft = softmax(-distances / (0.25 * vlad.distortion_), axis=1)
        shares = (np.eye(4)[distances.argmin(axis=1)] if neighbours == 1 else soft) * own.weights[:, None]
        sums = np.einsum("mk,mkd->kd", shares, own.values[:, None] - vlad.words_)
        np.testing.assert_allclose(vector, rooted(sums), atol=2e-3)


def test_pooling_and_dictionary_codes_match_the_formulas():
    rows = some_rows()
    dictionary = encoder("dictionary", rows, atoms=7)
    stages = dictionary, create("encoder", "pool", grid=2), create("encoder", "pool", grid=2, statistic="max")
    outputs = [stage.transform(rows).values for stage in stages]
    for own, coded, summed, maxima in zip(each_sample(rows), *outputs, strict=True):
        codes = np.maximum(1 - cdist(own.values, dictionary.atoms_.T, "cosine") - 0.25, 0)
        np.testing.assert_allclose(coded, rooted(cell_weights(own, 3) @ codes), atol=1e-3)
        terms = cell_weights(own, 2)[:, :, None] * own.values
        np.testing.assert_allclose(summed, rooted(terms.sum(axis=1)), atol=1e-3)
        np.testing.assert_allclose(maxima, rooted(terms.max(axis=1, initial=0)), atol=1e-3)


@pytest.mark.parametrize("width", [20, 1500], ids=["exact", "iterated"])
def test_pca_finds_the_leading_axes_and_whitens(width):
    rng = np.random.default_rng(0)
    rows = Rows.of(5 + rng.normal(size=(200, width)) * 0.7 ** np.arange(width).clip(0, 30))
    variances = np.linalg.svd(rows.values - rows.values.mean(axis=0), compute_uv=False)[:4] ** 2 / 200
    for whiten, expected in ((0, variances), (1, np.ones(4))):
        projected = encoder("pca", rows, dimensions=4, whiten=whiten).transform(rows).values
        np.testing.assert_allclose(projected.T @ projected / 200, np.diag(expected), atol=1e-3)


def test_the_discriminant_drops_what_varies_among_copies():
    rng = np.random.default_rng(0)
    identity = np.repeat(rng.normal(size=100), 4)
    rows = Rows.of(np.column_stack([5 * rng.normal(size=400), identity]))
    originals = descbench.Training(np.zeros(100, int), ["a"], np.arange(100), np.ones(100, bool))
    kept = encoder("discriminant", rows, originals.with_copies(4), dimensions=1, shrinkage=0.01).transform(rows).values
    assert abs(np.corrcoef(kept[:, 0], identity)[0, 1]) > 0.99
    assert kept.var() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", ["pca", "fisher", "vlad", "dictionary", "pool"])
@pytest.mark.parametrize("count", [0, 1, 3])
def test_encoders_fit_on_almost_nothing(name, count):
    flat = Rows.of(np.ones((count, 5)), descbench.offsets_of([count]))
    stage = encoder(name, flat)
    for rows in (flat, some_rows()):
        output = stage.transform(rows)
        assert len(output) == len(rows) and np.isfinite(output.values).all()


@pytest.mark.parametrize("depth", [(), (3,)], ids=["grey", "colour"])
def test_turns_are_clockwise_and_carry_the_shape(depth):
    batch = noise(depth=depth)
    views = create("views", "turns", count=4, angles=[30], zooms=[2], shifts=[0.25]).expand(batch, [])
    images = views.images.reshape(3, 7, *batch.images.shape[1:]).swapaxes(0, 1)
    for quarter in range(4):
        np.testing.assert_allclose(images[quarter], np.rot90(batch.images, -quarter, (1, 2)), atol=1e-5)
    turned = ndimage.rotate(batch.images, -30, (1, 2), reshape=False, order=1, mode="nearest")
    np.testing.assert_allclose(images[4], turned, atol=1e-4)
    np.testing.assert_allclose(images[6][:, :, 4:], batch.images[:, :, :-4], atol=1e-5)
    np.testing.assert_allclose(views.sizes[[0, 1, 5]], [[10, 20], [20, 10], [5, 10]], atol=1e-4)


@pytest.mark.parametrize("depth", [(), (3,)], ids=["grey", "colour"])
def test_jitter_keeps_the_original_first_and_follows_each_crops_generator(depth):
    batch, jitter = noise(depth=depth), create("views", "jitter", copies=4, stroke=1, blur=2)
    images = jitter.expand(batch, rngs(3)).images
    np.testing.assert_array_equal(images[::5], batch.images)
    np.testing.assert_array_equal(images[10:], jitter.expand(batch.take(np.array([2])), rngs(3)[2:]).images)
    assert len(np.unique(images.reshape(15, -1), axis=0)) == 15 and -1e-6 < images.min() < images.max() < 1 + 1e-6


def test_jitter_inverts_and_changes_strokes():
    batch, still = noise(1), {"degrees": 0, "slant": 0, "zoom": 0, "shift": 0}
    image = batch.images[0]
    inverted = create("views", "jitter", copies=2, **still).expand(batch, rngs(1)).images
    np.testing.assert_allclose(inverted, [image, 1 - image, image], atol=1e-6)
    for copy in create("views", "jitter", stroke=1, invert=False, **still).expand(batch, rngs(1)).images[1:]:
        full = (ndimage.maximum_filter if copy.mean() > image.mean() else ndimage.minimum_filter)(image, 3) - image
        np.testing.assert_allclose(copy - image, full * (copy - image).sum() / full.sum(), atol=1e-5)


def test_straightening_brings_poses_of_one_glyph_together():
    glyph = np.zeros((64, 64))
    glyph[14:50, 18:25] = glyph[14:50, 39:46] = glyph[29:35, 18:46] = 255
    moved = ndimage.affine_transform(glyph, [[1.15, 0], [0.3, 1.1]], (-2, -17), order=1)
    pair = [sample_of(glyph), sample_of(moved)]
    plain = create("preparation", "resize").prepare(pair).images
    straight = create("preparation", "straighten", centring=1, scaling=1).prepare(pair).images
    assert np.corrcoef(plain.reshape(2, -1))[0, 1] < 0.6 and np.corrcoef(straight.reshape(2, -1))[0, 1] > 0.85


def test_patches_are_normalised_windows_on_the_rooted_field():
    batch = noise()
    regions = create("detector", "dense", grid=8, size=6).detect(batch)
    rows = create("descriptor", "patches", lattice=8, smoothing=0).describe(batch, regions)
    field = np.pad(np.sqrt(orientation_cells(batch.images, (8, 8), 8)), [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.stack([field[:, y : y + 3, x : x + 3].reshape(3, -1) for y in range(8) for x in range(8)], axis=1)
    lengths = np.linalg.norm(windows, axis=2, keepdims=True)
    mean = lengths.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(rows.values, (windows / (lengths + mean / 2)).reshape(-1, 72), atol=1e-5)
    np.testing.assert_allclose(rows.weights, (lengths / mean).ravel(), atol=1e-5)


@pytest.mark.parametrize(("name", "values"), [("patches", {"signed": True, "saturation": 1}), ("cohog", {})])
def test_polarity_and_contrast_do_not_matter(name, values):
    images = create("preparation", "resize", size=32).prepare(support.shape_samples(2)).images
    descriptor, dense = create("descriptor", name, **values), create("detector", "dense", grid=3)
    batches = batch_of(images), batch_of(0.8 - 0.5 * images)
    np.testing.assert_allclose(*(descriptor.describe(b, dense.detect(b)).values for b in batches), atol=5e-3)


def test_cohog_matches_the_formula():
    batch, cohog = noise(1, 8), create("descriptor", "cohog", cells=2, bins=4, reach=1, step=2)
    padded = np.pad(batch.images[0], 1, "edge")
    gradient = padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    gaps = (np.angle(gradient)[..., None] / np.pi * 4 - np.arange(4) + 2) % 4 - 2
    votes = np.pad(np.maximum(1 - np.abs(gaps), 0) * np.abs(gradient)[..., None] ** 0.5, [(2, 2), (2, 2), (0, 0)])
    pairs = [votes[2:10, 2:10, :, None] * votes[2 + y : 10 + y, 2 + x : 10 + x, None] for y, x in cohog.shifts]
    sums = np.stack(pairs, axis=2).reshape(2, 4, 2, 4, -1).sum(axis=(1, 3))
    described = cohog.describe(batch, create("detector", "whole").detect(batch)).values[0]
    np.testing.assert_allclose(described, rooted(sums), atol=1e-3)


@pytest.mark.parametrize("method", ["fast", "accurate", "cohog"])
def test_methods_learn_shapes_and_answer_for_degenerate_crops(method):
    test = support.shape_samples(5, seed=1)
    odd = [sample_of(np.full(shape, 7)) for shape in ((1, 1), (30, 30, 3), (1, 200))]
    pipeline = descbench.fit(method, support.shape_samples(3)).pipeline
    scores = pipeline.scores(test + odd)
    assert [pipeline.classes[best] for best in scores[:15].argmax(axis=1)] == [sample.label for sample in test]
    np.testing.assert_allclose(scores.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(pipeline.scores(test[7:8]), scores[7:8], atol=1e-3)


@pytest.mark.parametrize("method", ["fast", "accurate"])
def test_methods_fit_on_two_flat_crops(method):
    flat = [descbench.Sample(label, descbench.ArraySource(np.full((1, 1), ord(label), "u1")), label) for label in "ab"]
    np.testing.assert_allclose(descbench.fit(method, flat).pipeline.scores(flat).sum(axis=1), 1, atol=1e-5)


@support.needs_data("chars74k")
def test_fast_beats_hog_on_held_out_real_crops():
    from descbench.data.loading import load_split

    crops = sorted(load_split("chars74k").folds[0].train, key=lambda sample: sample.id)
    train, held, right = [crop for at, crop in enumerate(crops) if at % 3], crops[::3], {}
    for method in ("fast", "hog"):
        pipeline = descbench.fit(method, train).pipeline
        predicted = np.array(pipeline.classes)[pipeline.scores(held).argmax(axis=1)]
        right[method] = np.mean(predicted == [crop.label for crop in held])
    assert right["fast"] > right["hog"] + 0.02
