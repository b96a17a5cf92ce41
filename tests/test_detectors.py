"""The keypoint detectors, and the stable regions behind `mser`."""

import numpy as np
import pytest
from scipy import ndimage

import descbench
from descbench_builtin.detectors.harris import corner_response
from descbench_builtin.numerics.extremal_regions import stable_regions
from descbench_builtin.numerics.gradients import gaussian_taps


def detect(name, images, **values):
    images = np.asarray(images, np.float32)
    batch = descbench.Batch(images, np.ones((len(images), 2), np.float32), [])
    return descbench.create("detector", name, **values).detect(batch)


def components(image):
    """Every 4-connected component of every threshold, bar the whole picture: level, area, box and centroid."""
    found = set()
    for level in np.unique(image)[:-1]:
        labels, _ = ndimage.label(image <= level)
        for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
            y, x = np.nonzero(labels == number)
            box = (columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
            found.add((int(image[y, x].max()), len(x), *box, round(x.sum() + len(x) / 2, 1)))
    return found


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (7, 12), (16, 15)])
def test_unfiltered_regions_are_the_components_of_every_threshold(shape):
    # Levels two or more apart leave no neighbouring thresholds to compare variations between.
    image = np.random.default_rng(shape).choice(np.array([0, 2, 30, 90, 200, 253, 255], np.uint8), shape)
    found = stable_regions(image, min_area=1, max_share=1, max_variation=1e9, min_diversity=0)
    for dark, side in ((True, image), (False, ~image)):
        levels = found.levels if dark else 255 - found.levels
        sums = (found.centroids[:, 0].astype(float) * found.areas).round(1)
        rows = np.column_stack([levels, found.areas, found.boxes, sums])[found.dark == dark]
        assert sorted(map(tuple, rows.tolist())) == sorted(components(side))


def test_blurred_marks_of_both_polarities_are_found_and_noise_is_not():
    image = np.full((60, 90), 128.0)
    image[10:40, 10:20], image[20:50, 50:75] = 20, 240
    noisy = ndimage.gaussian_filter(image, 0.6) + np.random.default_rng(0).normal(0, 1, image.shape)
    found = stable_regions(noisy.astype(np.uint8), min_area=150)
    for dark, box in ((True, (10, 10, 10, 30)), (False, (50, 20, 25, 30))):
        assert 1 <= (found.dark == dark).sum() <= 3
        assert np.abs(found.boxes[found.dark == dark] - box).max() <= 4


@pytest.mark.parametrize("stride", [1, 2])
def test_mser_gives_centroids_and_sizes_in_the_crops_own_pixels(stride):
    image = np.ones((48, 48))
    image[8:28, 30:40] = 0
    (box,) = detect("mser", [image], size=0, stride=stride).boxes
    assert box[:4] == pytest.approx([35, 18, 10, 20], abs=0.5)


def test_harris_response_follows_its_formula():
    image = np.random.default_rng(0).random((20, 31), np.float32)
    dy, dx = (ndimage.correlate1d(image, [-1, 0, 1], axis, mode="nearest") for axis in (0, 1))
    xx, yy, xy = (ndimage.gaussian_filter(p, 2, mode="nearest", truncate=3) for p in (dx * dx, dy * dy, dx * dy))
    response = corner_response(image, gaussian_taps(2), 0.04, np.empty((6, 20, 31), np.float32))
    np.testing.assert_allclose(response, xx * yy - xy**2 - 0.04 * (xx + yy) ** 2, atol=1e-6)


def test_harris_finds_a_rectangles_four_corners():
    image = np.zeros((48, 48))
    image[10:30, 8:40] = 1
    centres = detect("harris", [image], sigma=1).boxes[:, :2]
    np.testing.assert_allclose(sorted(centres.tolist()), [(8, 10), (8, 30), (40, 10), (40, 30)], atol=1.5)


@pytest.mark.parametrize("name", ["harris", "mser"])
def test_keypoints_are_capped_spaced_and_absent_from_flat_crops(name):
    texture = ndimage.gaussian_filter(np.random.default_rng(1).random((96, 96)), 2) > 0.52
    regions = detect(name, [np.full((96, 96), 0.3), texture, np.zeros((96, 96))], keep=7, spacing=10)
    assert regions.offsets.tolist() == [0, 0, 7, 7]
    distances = np.linalg.norm(regions.boxes[:, None, :2] - regions.boxes[:, :2], axis=2)
    assert distances[np.triu_indices(7, 1)].min() >= 10
    assert (np.diff(regions.boxes[:, 5]) <= 0).all()
    np.testing.assert_array_equal(regions.boxes, detect(name, [texture], keep=7, spacing=10).boxes)


@pytest.mark.parametrize(
    ("values", "centres"),
    [
        ({"stride": 16}, [8, 24, 40]),
        ({"grid": 2}, [12, 36]),
        ({"stride": 12, "size": 24, "inside": True}, [12, 24, 36]),
        ({"grid": 2, "size": 16, "inside": True}, [8, 40]),
        ({"stride": 100}, [24]),
    ],
)
def test_dense_grid(values, centres):
    boxes = detect("dense", np.zeros((1, 48, 48)), **values).boxes
    assert boxes[:, :2].tolist() == [[x, y] for y in centres for x in centres]


def test_the_random_pattern_is_frozen():
    images = np.random.default_rng(0).random((2, 48, 48))
    first, second = detect("random", images).boxes.reshape(2, 64, 6)
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(first, detect("random", images[:1]).boxes)
    assert not np.array_equal(first, detect("random", images[:1], pattern=1).boxes)
    assert ((first[:, :2] > 0) & (first[:, :2] < 48)).all()
