"""Data that could be misread without anyone noticing."""

import shutil

import numpy as np
import pytest
from PIL import Image
from support import write_shapes

import descbench
from descbench.data.loading import load_split
from descbench.data.pixels import decode


def test_folders_named_after_their_side_are_sides_not_classes(tmp_path):
    write_shapes(tmp_path, 3, 2)
    (tmp_path / "train").rename(tmp_path / "Training Images")
    (tmp_path / "test").rename(tmp_path / "test_set")
    [fold] = load_split(str(tmp_path)).folds
    assert (len(fold.train), len(fold.test), fold.test[0].label) == (9, 6, "bar")


def test_pictures_in_a_format_that_is_not_read_stop_the_run(tmp_path):
    (write_shapes(tmp_path, 2, 1) / "train/bar/phone.HEIC").write_bytes(b"ftypheic")
    with pytest.raises(descbench.InputError, match=r"phone\.HEIC"):
        load_split(str(tmp_path))


def test_one_picture_under_two_labels_is_reported(tmp_path):
    shutil.copy(write_shapes(tmp_path, 2, 1) / "train/bar/0.png", tmp_path / "train/ring/copy.png")
    split = load_split(str(tmp_path))
    assert split.facts["identical_with_other_label"] == 1
    assert "train/ring/copy.png" in " ".join(split.notes)


def test_twelve_bit_colour_in_a_sixteen_bit_ppm_keeps_its_levels():
    levels = np.arange(0, 240, 10).reshape(2, 4, 3)
    np.testing.assert_array_equal(decode(b"P6 4 2 65535\n" + (levels * 16).astype(">u2").tobytes(), False), levels)


def test_a_detection_manifest_is_split_by_picture_whatever_its_labels(tmp_path):
    rng, lines = np.random.default_rng(0), ["path,label,x,y,width,height"]
    for number in range(8):
        Image.fromarray(rng.integers(0, 255, (40, 60), np.uint8)).save(tmp_path / f"{number}.png")
        lines += [f"{number}.png,text,{x},5,20,10" for x in (0, 30)]
    (tmp_path / "boxes.csv").write_text("\n".join(lines))
    split = descbench.create("task", "detection").pose(load_split(str(tmp_path / "boxes.csv"), task="detection"))
    assert (len(split.folds[0].train), [len(scene.extra["boxes"]) for scene in split.test]) == (6, [2, 2])


@pytest.mark.parametrize(("pattern", "noted"), [("AA-99", False), ("AA99", True), ("A9|??-??", False)])
def test_words_that_a_pattern_rules_out_are_counted(pattern, noted):
    word = descbench.Sample("plate", descbench.ArraySource(np.zeros((8, 8), np.uint8)), "AB-12")
    split = descbench.create("task", "words", lexicon=pattern).pose(descbench.Split("", [descbench.Fold([], [word])]))
    assert any("cannot be read right" in note for note in split.notes) == noted
