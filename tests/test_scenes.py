"""Finding words in scenes: the parts, the detectors, the learned filter, the task and the data set."""

import json

import numpy as np
import pytest
from PIL import Image
from scenery import SIGN, random_scenes, scene
from support import cli, needs_data

import descbench
from descbench.data.loading import load_split
from descbench_builtin.detectors.scene_words import near
from descbench_builtin.numerics import characters, grouping
from descbench_builtin.numerics.box_matching import area_match, as_boxes, best_apart, intersection_over_union
from descbench_builtin.numerics.colour_layers import cluster_boundaries

DETECTORS = ("layout", "mser-text")


def found_in(pixels, name="layout", **values):
    sample = descbench.Sample("scene", descbench.ArraySource(pixels))
    return as_boxes([word[:4] for word in descbench.create("reader", name, **values).observe([sample], None)[0]])


def judged(found, truth):
    samples = [
        descbench.Sample(str(n), descbench.ArraySource(np.full((1, 1), n, np.uint8)), extra={"boxes": boxes})
        for n, boxes in enumerate(truth)
    ]
    answers = descbench.Answers([""] * len(found), np.zeros(len(found), np.float32), details=found)
    task = descbench.create("task", "detection")
    return task, task.judge(descbench.Split("scenes", [descbench.Fold([], samples)]), samples, answers)


def test_overlaps_agree_with_counting_pixels():
    rng = np.random.default_rng(0)
    boxes = np.hstack([rng.integers(0, 12, (12, 2)), rng.integers(1, 12, (12, 2))])
    masks = np.zeros((12, 24, 24), bool)
    for mask, (x, y, width, height) in zip(masks, boxes, strict=True):
        mask[y : y + height, x : x + width] = True
    for one, other in np.ndindex(12, 12):
        common, either = (masks[one] & masks[other]).sum(), masks[one] | masks[other]
        hull = np.prod(np.ptp(np.argwhere(either), axis=0) + 1)
        assert area_match(boxes, boxes)[one, other] == pytest.approx(common / hull)
        assert intersection_over_union(boxes, boxes)[one, other] == pytest.approx(common / either.sum())


def test_a_dropped_box_suppresses_nothing():
    boxes = as_boxes([[0, 0, 10, 10], [5, 0, 10, 10], [10, 0, 10, 10], [1, 1, 2, 2]])
    scores = np.array([0.9, 0.8, 0.7, 0.6])
    assert best_apart(boxes, scores, 0.3).tolist() == [0, 2]
    assert best_apart(boxes, scores, 0.3, alike=True).tolist() == [0, 2, 3]


def test_boundaries_with_one_colour_pair_share_a_layer():
    picture = np.full((60, 200, 3), 240, np.uint8)
    inks = [(200, 0, 0), (0, 0, 200), (200, 0, 0)]
    for number, ink in enumerate(inks):
        picture[15:45, 20 + 60 * number : 50 + 60 * number] = ink
    (scale,) = descbench.create("detector", "layout").scales(picture)
    layers = cluster_boundaries(picture, scale.edges, 4)
    labels = [set(layers.labels[:, 60 * n : 60 * n + 60].ravel()) - {0} for n in range(3)]
    assert labels[0] == labels[2] != labels[1]
    for (label,), ink in zip(labels, inks, strict=True):
        assert layers.pairs[label - 1] == pytest.approx([*ink, 240, 240, 240], abs=0.5)


def test_traits_of_a_frame():
    plane = np.full((40, 40), 220, np.uint8)
    plane[10:30, 10:30], plane[14:26, 14:26] = 20, 220
    boxes, picture = np.array([[10, 10, 20, 20]]), np.dstack([plane] * 3)
    (traits,) = characters.measure(picture, plane, near(plane < 99), boxes, np.array([127])).traits
    assert traits[characters.FILL] == pytest.approx(1 - 144 / 400)
    assert traits[characters.STROKE] == pytest.approx((192 * 4 + 64 * 20) / 256 / 20)
    assert traits[characters.ROW_RUNS] == traits[characters.COLUMN_RUNS] == pytest.approx(1.6)
    assert traits[characters.CONTRAST] == pytest.approx(200 * 3**0.5, abs=0.1)
    assert not len(characters.measure(picture, plane, np.zeros_like(plane), boxes, np.array([127])).boxes)


def lines_of(boxes, layers=None):
    traits = np.full((len(boxes), characters.N_TRAITS), 0.5, np.float32)
    found = characters.Characters(np.array(boxes, np.float32), traits, np.array(layers or [0] * len(boxes)))
    return grouping.group_lines(found, grouping.SiblingLimits(2.0, 4.0, 1.5, 0.5, 100.0))


@pytest.mark.parametrize(
    ("third", "layer", "sizes"),
    [
        ([24, 20, 10, 20], 0, [3]),
        ([24, 20, 10, 20], 1, [2, 1]),
        ([24, 35, 10, 20], 0, [2, 1]),
        ([24, 5, 10, 50], 0, [2, 1]),
        ([60, 20, 10, 20], 0, [2, 1]),
        ([24, 20, 2, 20], 0, [2, 1]),
    ],
    ids=["sibling", "other layer", "off the line", "too tall", "too far", "too little ink"],
)
def test_siblings(third, layer, sizes):
    _, offsets = lines_of([third, [0, 20, 10, 20], [12, 20, 10, 20]], [layer, 0, 0])
    assert np.diff(offsets).tolist() == sizes


def test_a_line_splits_at_its_spaces_only():
    found, offsets = lines_of([[x, 0, 10, 20] for x in (0, 11, 22, 42, 53, 70, 81)])
    assert set(map(tuple, grouping.split_words(found.boxes, offsets)[:, :2])) == {
        (0, 7),
        (0, 3),
        (3, 7),
        (3, 5),
        (5, 7),
    }


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize("change", ["none", "inverted", "grey", "large"])
def test_each_word_of_a_sign_is_found(name, change):
    pixels, truth = scene(SIGN, zoom=4 if change == "large" else 1)
    pixels = {"inverted": ~pixels, "grey": pixels[..., 1]}.get(change, pixels)
    found = found_in(pixels, name, longest_side=640)
    assert len(found) == len(truth)
    assert area_match(found, as_boxes(truth)).max(axis=0).min() > 0.8


@pytest.mark.parametrize("name", DETECTORS)
def test_text_that_differs_from_its_ground_in_hue_alone(name):
    pixels, truth = scene([("Garden", 40, 60, 44)], ink=(200, 60, 60), ground=(40, 140, 70))
    assert area_match(found_in(pixels, name), as_boxes(truth)).max() > 0.8


@pytest.mark.parametrize("name", DETECTORS)
def test_scenes_without_text(name):
    y, x = np.indices((200, 300))
    fence, noise = (x % 20 < 8) & (abs(y - 100) < 20), np.random.default_rng(0).normal(120, 20, (200, 300, 3))
    for pixels in (np.zeros((1, 1)), np.zeros((3, 900, 3)), np.full((80, 80, 3), 200), x // 2, 200 * fence, noise):
        assert not len(found_in(pixels.astype(np.uint8), name))


def test_the_detector_gives_centred_regions_and_counts_its_work():
    pixels, truth = scene(SIGN)
    images = np.stack([np.zeros_like(pixels), pixels]) / np.float32(255)
    with descbench.measuring() as costs, descbench.charged_to("layout"):
        regions = descbench.create("detector", "layout").detect(descbench.Batch(images, np.zeros((2, 2)), []))
    assert regions.offsets.tolist() == [0, 0, len(truth)]
    centres = as_boxes(truth)[:, :2] + as_boxes(truth)[:, 2:] / 2
    assert np.linalg.norm(regions.boxes[:, None, :2] - centres, axis=2).min(axis=0).max() < 2
    assert costs["layout"].ops > images.size


def test_the_stricter_settings_of_the_paper():
    pixels, _ = scene([("AT", 20, 20, 44), ("Market", 20, 120, 44)])
    assert len(found_in(pixels, threshold=0.2)) == 2
    assert len(found_in(pixels, threshold=0.2, min_characters=3)) == 1
    loose, strict = (descbench.create("detector", "layout", purity=purity) for purity in (0, 0.5))
    (scale,) = loose.scales(pixels)
    assert 0 < len(strict.characters(scale).boxes) < len(loose.characters(scale).boxes) / 2


def test_the_filter_learns_what_counts_as_text_and_survives_a_file(tmp_path):
    train, test = random_scenes(18, seed=0), random_scenes(4, seed=1)
    model = descbench.fit("layout", train)
    truth = [sample.extra["boxes"] for sample in test]

    def figures(method):
        task, predictions = judged(method.predict(test).details, truth)
        return task.summarise(predictions)

    by_rules = descbench.fit("layout", train[:2])
    assert by_rules.reader.facts()["scored by"] == "fixed rules"
    assert figures(by_rules)["precision_iou"] < 0.85 < figures(model)["f_score_iou"]
    descbench.save_model(model, tmp_path / "layout.model")
    assert descbench.load_model(tmp_path / "layout.model").predict(test).details == model.predict(test).details


def test_figures_of_a_worked_example():
    truth = [[[0, 0, 10, 10], [20, 0, 10, 10]], [], [], [[0, 0, 4, 4]]]
    found = [[[0, 0, 10, 10, 0.9], [0, 0, 10, 8, 0.8], [20, 0, 4, 10, 0.7]], [[0, 0, 5, 5, 0.6]], [], [[0, 0, 4, 4, 1]]]
    task, predictions = judged(found, truth)
    precision, recall, first = 3.2 / 5, 2.4 / 3, 2 / (3 / 2.2 + 2 / 1.4)
    assert task.summarise(predictions) == pytest.approx(
        {"precision": precision, "recall": recall, "f_score": 2 / (1 / precision + 1 / recall)}
        | {"precision_iou": 2 / 5, "recall_iou": 2 / 3, "f_score_iou": 0.5, "f_score_by_scene": (first + 2) / 4}
    )
    assert predictions.correct.tolist() == [False, False, True, True]
    task, repeated = judged([found[0], found[3], found[3]], [truth[0], truth[3], truth[3]])
    for metric in task.metrics:
        weighted = task.measure(metric, predictions, np.array([[1.0, 0, 0, 2]]))
        assert weighted == pytest.approx([task.summarise(repeated)[metric]])


def test_a_manifest_of_word_boxes_is_a_detection_set(tmp_path):
    rows = ["path,label,split,x,y,width,height"]
    for number, part in enumerate(["train", "test", "test"]):
        pixels, boxes = scene(SIGN, seed=number)
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
        rows += [f"{number}.png,w{at},{part},{','.join(map(str, box))}" for at, box in enumerate(boxes)]
    (tmp_path / "words.csv").write_text("\n".join(rows))
    cli("run", *DETECTORS, "--dataset", tmp_path / "words.csv", "--task", "detection", "-j", 1, "--out", tmp_path / "o")
    results = json.loads((tmp_path / "o/results.json").read_text())["results"]
    assert [(each["n_test"], each["metrics"]["f_score_iou"]) for each in results] == [(2, 1), (2, 1)]


def test_crops_without_boxes_are_refused(shapes):
    with pytest.raises(descbench.InputError, match="needs true boxes"):
        descbench.create("task", "detection").pose(load_split(str(shapes)))


def write_icdar(folder, count):
    folder.mkdir(parents=True)
    word = '<taggedRectangle x="1" y="2" width="3" height="4" offset="0" rotation="0"><tag>a</tag></taggedRectangle>'
    images = [f'<image><imageName>{n:02}.png</imageName><resolution x="9" y="9"/>{word}</image>' for n in range(count)]
    (folder / "segmentation.xml").write_text(f"<tagset>{''.join(reversed(images))}</tagset>")
    for number in range(count):
        Image.new("L", (9, count), number).save(folder / f"{number:02}.png")


def test_scenes_are_held_out_only_while_the_test_scenes_are_absent(tmp_path, monkeypatch):
    monkeypatch.setenv("DESCBENCH_DATA", str(tmp_path))
    write_icdar(tmp_path / "icdar2003/SceneTrialTrain", 32)
    split = load_split("icdar2003-scenes")
    assert [sample.id for sample in split.test] == [f"SceneTrialTrain/{n}.png" for n in range(10, 20)]
    assert len(split.folds[0].train) == 22
    assert any("held out" in note for note in split.notes)
    write_icdar(tmp_path / "icdar2003/SceneTrialTest", 5)
    split = load_split("icdar2003-scenes")
    assert (len(split.folds[0].train), len(split.test), split.test[0].extra["boxes"]) == (32, 5, [(1, 2, 3, 4)])


@needs_data("icdar2003/SceneTrialTrain")
def test_the_rules_find_most_words_of_real_training_scenes():
    scenes = descbench.create("dataset", "icdar2003-scenes").load("train").samples[30:100:7]
    found = descbench.fit("layout[filter=false]", scenes).predict(scenes).details
    task, predictions = judged(found, [sample.extra["boxes"] for sample in scenes])
    assert task.summarise(predictions)["f_score"] > 0.5
