"""Finding and reading the words of photos, from Python and with `descbench read`."""

import json

import numpy as np
import pytest
from PIL import Image
from scenery import SIGN, WORDS, scene
from support import cli

import descbench
from descbench.use.annotating import write_pictures

TEXTS = ["fresh", "bread", "market"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A model of single characters, a word list and a photo."""
    folder, crops = tmp_path_factory.mktemp("read"), []
    for letter in sorted(set("".join([*WORDS, "FRESH BREAD Market"])) - {" "}):
        for size in (30, 37, 44):
            pixels, (box,) = scene([(letter, 20, 20, size)])
            source = descbench.ArraySource(pixels[:80, :80].copy())
            crops.append(descbench.Sample(f"{letter}{size}", source, letter, window=box))
    descbench.save_model(descbench.fit("hog", crops), folder / "hog.model")
    (folder / "words.txt").write_text("\n".join({word.lower() for word in [*WORDS, *TEXTS]}))
    Image.fromarray(scene(SIGN)[0]).save(folder / "sign.png")
    return folder


def texts(words):
    return [word.text.lower() for word in words]


def test_words_come_in_reading_order_with_their_boxes(files):
    pixels, boxes = scene(SIGN)
    words = descbench.read(files / "hog.model", pixels, files / "words.txt")
    assert texts(words) == TEXTS
    assert np.abs(np.array([word.box for word in words]) - boxes).max() <= 3
    assert descbench.read(files / "hog.model", pixels, files / "words.txt", min_confidence=1) == []


def test_a_grey_photo_of_24_megapixels_that_lies_on_its_side(files, tmp_path):
    pixels, boxes = scene(SIGN)
    photo = Image.fromarray(pixels).convert("L").resize((6000, 4000), Image.Resampling.BILINEAR)
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "large.jpg", exif=exif)
    words = descbench.read(files / "hog.model", tmp_path / "large.jpg", files / "words.txt")
    assert texts(words) == TEXTS
    assert np.abs(np.array([word.box for word in words]) * 360 / 6000 - boxes).max() <= 4


def test_a_pattern_and_another_detector(files):
    pixels, _ = scene([("BREAD", 40, 60, 44)])
    assert texts(descbench.read(files / "hog.model", pixels, "AAAAA", detector="mser-text")) == ["bread"]


def test_wrong_calls_name_their_remedy(files):
    model, photo = files / "hog.model", files / "sign.png"
    for options, message in [
        ({"detector": "hog"}, "no detector of words"),
        ({"detector": model}, "no detector of words"),
        ({"lexicon": "full"}, "Give a file"),
        ({"lexicon": "absent.txt"}, "Cannot read the lexicon"),
        ({"min_confidence": 30}, "between 0 and 1"),
    ]:
        with pytest.raises(descbench.InputError, match=message):
            descbench.read(model, photo, **options)
    with pytest.raises(descbench.InputError, match="--detector"):
        descbench.read(descbench.fit("layout", []), photo)


def test_the_command_answers_for_each_photo_and_draws(files, tmp_path):
    Image.new("L", (300, 200), 128).save(tmp_path / "wall.png")
    (tmp_path / "broken.jpg").write_text("no picture")
    photos = [files / "sign.png", tmp_path / "broken.jpg", tmp_path / "wall.png"]
    options = ["--lexicon", files / "words.txt", "--json", "--draw", tmp_path / "drawn"]
    done = cli("read", files / "hog.model", *photos, *options, status=2)
    sign, broken, wall = json.loads(done.stdout)
    assert [word["text"].lower() for word in sign["words"]] == TEXTS
    assert wall == {"image": str(tmp_path / "wall.png"), "words": []}
    assert broken["error"] in done.stderr
    drawn = {f"{stem}.{name}.png" for stem in ("sign", "wall") for name in ("words", "layers", "groups")}
    assert {path.name for path in (tmp_path / "drawn").iterdir()} == drawn


def test_the_table_and_a_saved_detector(files, tmp_path):
    descbench.save_model(descbench.fit("layout", []), tmp_path / "layout.model")
    done = cli("read", files / "hog.model", files / "sign.png", "--detector", tmp_path / "layout.model")
    name, header, _, *rows = done.stdout.strip().splitlines()
    assert (name, header.split()[-2:], len(rows)) == (str(files / "sign.png"), ["text", "confidence"], 3)
    assert "word-reader" in done.stderr


def test_drawing_never_overwrites(tmp_path):
    (tmp_path / "photo.layers.png").write_text("mine")
    write_pictures(tmp_path, "photo", dict.fromkeys(("words", "layers"), np.zeros((2, 2, 3), np.uint8)))
    assert (tmp_path / "photo.layers.png").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.glob("photo-*")) == ["photo-2.layers.png", "photo-2.words.png"]
