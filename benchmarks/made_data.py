"""Rendered data sets on disk, in the form that users bring. No method was tuned on these draws."""

import csv
import itertools

from PIL import Image

import descbench
from descbench_builtin.datasets.glyphs import FONTS
from descbench_builtin.datasets.latin import CLASSES
from descbench_builtin.datasets.rendering import render_character


def crops(folder, count, n_classes=62, test_share=0.5):
    """A manifest of PNG crops. Past 62 classes, a class is a pair of characters."""
    pairs = ["".join(pair) for pair in itertools.product(CLASSES, repeat=2)]
    labels = CLASSES[:n_classes] if n_classes <= len(CLASSES) else pairs[:: len(pairs) // n_classes][:n_classes]
    rows = []
    for number in range(count):
        label, path = labels[number % n_classes], folder / f"crops-{n_classes}" / f"{number // 1000}" / f"{number}.png"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            pixels = render_character(label, descbench.keyed_rng("benchmark", number), FONTS)
            Image.fromarray(pixels).save(path, compress_level=1)
        rows.append((path, label, "train" if number < count * (1 - test_share) else "test"))
    return _manifest(folder / f"crops-{n_classes}-{count}.csv", ("path", "label", "split"), rows)


def photos(folder, count, side=64):
    """A manifest of boxes on 24-megapixel JPEG photos, 100 on each."""
    rows = []
    for number in range(count):
        photo, path = Image.new("RGB", (6000, 4000), "grey"), folder / f"photo-{number}.jpg"
        for place in range(100):
            label, corner = CLASSES[place % 10], (300 + 550 * (place % 10), 200 + 370 * (place // 10))
            pixels = render_character(label, descbench.keyed_rng("photo", number, place), FONTS)
            photo.paste(Image.fromarray(pixels).resize((side, side)), corner)
            rows.append((path, label, "test" if number % 2 else "train", *corner, side, side))
        photo.save(path, quality=90)
    return _manifest(folder / "photos.csv", ("path", "label", "split", "x", "y", "width", "height"), rows)


def _manifest(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path
