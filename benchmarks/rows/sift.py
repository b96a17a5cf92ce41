"""SIFT at 144 points of a 48 x 48 crop, with 4-pixel cells. We find the angles; OpenCV, which cannot, is given ours."""

import common
import numpy as np

WORK, PEER, UNIT, TARGET = "SIFT, 144 points, free orientation", "OpenCV `SIFT.compute`, given the angles", "crop", 4
CELL = 4
SMOOTHING = (1.6**2 - 0.5**2) ** 0.5
"""OpenCV's blur: it takes the image to have a sigma of 0.5, and brings that to 1.6."""


def stages():
    import descbench

    sift = descbench.create("descriptor", "sift", orientation="free", smoothing=SMOOTHING)
    return descbench.create("detector", "dense", stride=4, size=4 * CELL), sift


def inputs(limit):
    data, (dense, sift) = common.crops(limit=limit or 256), stages()
    batches = list(common.batches(data["images"]))
    angles = np.concatenate([sift.oriented_rows(batch, dense.detect(batch))[1] for batch in batches])
    return data | {"angles": angles.reshape(-1, 144), "centres": dense.detect(batches[0]).boxes[:144, :2]}


def ours(data):
    dense, sift = stages()
    return lambda: np.concatenate([sift.describe(b, dense.detect(b)).values for b in common.batches(data["images"])])


def peer(data):
    import cv2

    sift, images = cv2.SIFT_create(), common.as_bytes(data["images"])
    # A cell is 1.5 keypoint sizes wide, and OpenCV's first pixel is centred on 0.
    points = [
        [cv2.KeyPoint(x, y, CELL / 1.5, angle) for (x, y), angle in zip(data["centres"] - 0.5, angles, strict=True)]
        for angles in np.degrees(data["angles"])
    ]
    return lambda: np.concatenate([sift.compute(*pair)[1] for pair in zip(images, points, strict=True)])


def check(data, ours, peer):
    # OpenCV counts its bins the other way round.
    cosine = common.cosines(ours, peer.reshape(-1, 16, 8)[..., -np.arange(8)].reshape(-1, 128)).mean()
    return cosine > 0.95, f"mean cosine {cosine:.3f}"
