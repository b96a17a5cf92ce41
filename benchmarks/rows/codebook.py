"""Fitting a vocabulary: CHOG rows of 90 values into 1000 words, in 10 rounds from random rows."""

import clustering
import numpy as np

WORK, PEER, UNIT, TARGET = "Codebook, 50,000 x 90 into 1000, 10 rounds", "faiss `Kmeans`", "codebook", 2
CROPS, ROWS, WORDS, ROUNDS = 128, 50_000, 1000, 10


def inputs(limit):
    rows = clustering.chog_rows(min(limit or CROPS, CROPS)).reshape(-1, 90)
    return {"rows": np.random.default_rng(0).permutation(rows)[:ROWS], "units": 1}


def ours(data):
    from descbench_builtin.numerics.kmeans import fit_codebook

    return lambda: fit_codebook(data["rows"], WORDS, np.random.default_rng(0), ROUNDS)


def peer(data):
    return lambda: clustering.faiss_centres(data["rows"], WORDS, ROUNDS)


def check(data, ours, peer):
    return clustering.as_tight(clustering.distortion(data["rows"], ours), clustering.distortion(data["rows"], peer))
