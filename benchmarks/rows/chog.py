"""CHOG's 90 invariants at every pixel of a 48 x 48 crop. The peer is the textbook form, which the tests use too."""

import common
import numpy as np

WORK, PEER, UNIT, TARGET = "CHOG, every pixel, three windows", "plain SciPy FFT version", "crop", 10
CROPS, CHECKED_EVERY = 128, 97


def inputs(limit):
    return common.crops(limit=min(limit or CROPS, CROPS))


def ours(data):
    import descbench

    whole, chog = descbench.create("detector", "whole"), descbench.create("descriptor", "chog")

    def sampled(batch):
        return chog.describe(batch, whole.detect(batch))[-1].values.reshape(len(batch), 48 * 48, -1)[:, ::CHECKED_EVERY]

    return lambda: np.concatenate([sampled(batch).copy() for batch in common.batches(data["images"])])


def peer(data):
    from assembled.plain_chog import plain_chog

    return lambda: np.stack([plain_chog(image)[::CHECKED_EVERY] for image in data["images"]])


def check(data, ours, peer):
    error = np.linalg.norm(ours - peer) / np.linalg.norm(peer)
    return error < 0.005, f"relative difference {error:.1e}"
