from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import shape_samples

import descbench
from descbench.report.inspection import draw_method, method_panels

CROP = shape_samples(1, 1)[2]


@pytest.fixture(scope="module")
def compressed():
    return descbench.fit("chog-compressed[ranked.words=12,ranked.candidates=24]", shape_samples(3))


def titles(model, sample=CROP, label=None):
    return [f"{panel.stage}: {panel.detail}" for _, group in method_panels(model, sample, label) for panel in group]


def test_clusters_and_a_classs_top_words_are_drawn(compressed, tmp_path):
    shown = "\n".join(titles(compressed, label="cross"))
    assert all(part in shown for part in ("resize: 48 x 48", "2,304 rows", "compress: clusters", "words of cross"))
    assert f"words of {compressed.predict([CROP]).predicted[0]}" in "\n".join(titles(compressed))
    draw_method(compressed, CROP, tmp_path / "seen.png")
    with Image.open(tmp_path / "seen.png") as figure:
        assert len(np.unique(np.asarray(figure.reduce(4)).view(np.uint32))) > 1000


def test_an_unknown_class_is_refused(compressed, tmp_path):
    with pytest.raises(descbench.InputError, match="Did you mean ring"):
        draw_method(compressed, CROP, tmp_path / "seen.png", "rinh")
    assert not list(tmp_path.iterdir())


def test_labels_stay_text_and_a_crop_without_keypoints_is_drawn(tmp_path):
    labels = {"bar": r"$\nosuch_1$", "cross": "<b>", "ring": "ಅ"}
    samples = [replace(sample, label=labels[sample.label]) for sample in shape_samples(3)]
    model = descbench.fit("sift[detector=harris,search=turns]", samples)
    flat = descbench.Sample("flat", descbench.ArraySource(np.zeros((1, 1), np.uint8)))
    assert "harris: 0 regions" in titles(model, flat)
    draw_method(model, flat, tmp_path / "seen.svg")
    assert r"$\nosuch_1$" in (tmp_path / "seen.svg").read_text(encoding="utf-8")
