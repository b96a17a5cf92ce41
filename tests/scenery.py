"""Drawn scenes whose words and boxes are known."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import descbench

SIGN = [("FRESH", 20, 30, 44), ("BREAD", 190, 30, 44), ("Market", 60, 130, 36)]
WORDS = ["house", "Garden", "STREET", "market", "Bread", "EXIT", "open", "Hotel"]


def scene(words, ink=(20, 30, 120), ground=(235, 220, 170), zoom=1, seed=0):
    """An RGB picture of (text, x, y, size) words, and the x, y, width and height of each one's ink."""
    picture, boxes = Image.new("RGB", (360 * zoom, 240 * zoom), ground), []
    for text, x, y, size in words:
        mask, font = Image.new("L", picture.size), ImageFont.load_default(size * zoom)
        ImageDraw.Draw(mask).text((x * zoom, y * zoom), text, 255, font)
        picture.paste(ink, mask)
        left, top, right, bottom = mask.getbbox()
        boxes.append((left, top, right - left, bottom - top))
    noise = np.random.default_rng(seed).integers(-4, 5, (picture.height, picture.width, 1), np.int16)
    return np.clip(np.asarray(picture) + noise, 0, 255).astype(np.uint8), boxes


def random_scenes(count, seed):
    """Scenes of four words, of which the smallest has no true box: only a learned filter can know to leave it out."""
    rng, samples = np.random.default_rng(seed), []
    for number in range(count):
        sizes = [*rng.integers(38, 48, 3), rng.integers(18, 22)]
        words = [(rng.choice(WORDS), rng.integers(10, 150), 5 + 62 * row, int(size)) for row, size in enumerate(sizes)]
        pixels, boxes = scene(words, tuple(rng.integers(0, 90, 3)), tuple(rng.integers(160, 250, 3)), seed=number)
        samples.append(descbench.Sample(f"{seed}/{number}", descbench.ArraySource(pixels), extra={"boxes": boxes[:3]}))
    return samples
