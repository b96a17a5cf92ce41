"""One crop's k-means, as in feature compression: the 60 CHOG values of 2304 pixels into 20 clusters, 10 rounds."""

import clustering
import numpy as np

WORK, PEER, UNIT, TARGET = "k-means, 2304 x 60 into 20, 10 rounds", "faiss `Kmeans`", "crop", 2.5
CROPS, CLUSTERS, ROUNDS = 64, 20, 10


def inputs(limit):
    rows = clustering.chog_rows(min(limit or CROPS, CROPS))[..., :60]
    return {"rows": np.ascontiguousarray(rows), "units": len(rows)}


def ours(data):
    from descbench_builtin.numerics.kmeans import Cloud

    return lambda: np.stack([Cloud(rows).cluster(CLUSTERS, ROUNDS).centres for rows in data["rows"]])


def peer(data):
    return lambda: np.stack([clustering.faiss_centres(rows, CLUSTERS, ROUNDS) for rows in data["rows"]])


def check(data, ours, peer):
    return clustering.as_tight(
        *(np.mean(list(map(clustering.distortion, data["rows"], side))) for side in (ours, peer))
    )
