"""What the k-means rows share: real CHOG rows, faiss's k-means, and a judge of centres."""

import common
import numpy as np


def chog_rows(limit):
    """(crops, pixels, 90)."""
    import descbench

    whole, chog = descbench.create("detector", "whole"), descbench.create("descriptor", "chog")
    parts = [chog.describe(b, whole.detect(b))[-1].values for b in common.batches(common.crops(limit=limit)["images"])]
    return np.concatenate(parts).reshape(-1, 48 * 48, 90)


def faiss_centres(rows, count, rounds):
    import faiss

    kmeans = faiss.Kmeans(rows.shape[1], count, niter=rounds, min_points_per_centroid=1)
    kmeans.train(rows)
    return kmeans.centroids


def distortion(rows, centres):
    """The mean squared distance from a row to its nearest centre."""
    return float(np.mean((rows**2).sum(axis=1) + ((centres**2).sum(axis=1) - 2 * rows @ centres.T).min(axis=1)))


def as_tight(ours, theirs):
    """A row's check. The two sides start from different rows."""
    return ours <= 1.02 * theirs, f"mean squared error {ours:.4f}, the peer's {theirs:.4f}"
