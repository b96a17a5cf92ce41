"""HOG of a 48 x 48 crop: 8-pixel cells, 2 x 2 blocks one cell apart, 9 unsigned bins, L2-Hys; 900 values."""

import common
import numpy as np

WORK, PEER, UNIT, TARGET = "HOG, 48 x 48", "OpenCV `HOGDescriptor`", "crop", 3


def inputs(limit):
    return common.crops(limit=limit)


def ours(data):
    import descbench

    whole, hog = descbench.create("detector", "whole"), descbench.create("descriptor", "hog")
    return lambda: np.concatenate([hog.describe(b, whole.detect(b)).values for b in common.batches(data["images"])])


def peer(data):
    import cv2

    hog, images = cv2.HOGDescriptor((48, 48), (16, 16), (8, 8), (8, 8), 9), common.as_bytes(data["images"])
    return lambda: np.stack([hog.compute(image) for image in images])


def check(data, ours, peer):
    """OpenCV's bins are centred half a bin further on, so the values themselves are not comparable."""
    labels = data["labels"]
    return common.as_accurate(common.ridge_accuracy(ours, labels), common.ridge_accuracy(peer, labels), len(labels))
