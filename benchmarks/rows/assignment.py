"""The nearest of 1000 words for each row of the codebook's benchmark."""

import numpy as np
from rows import codebook

WORK, PEER, UNIT, TARGET = "Nearest of 1000 words, 90 values", "faiss `IndexFlatL2`", "row", 2


def inputs(limit):
    data = codebook.inputs(limit)
    return data | {"words": codebook.ours(data)(), "units": len(data["rows"])}


def ours(data):
    from descbench_builtin.numerics.kmeans import nearest_word

    return lambda: nearest_word(data["rows"], data["words"])


def peer(data):
    import faiss

    index = faiss.IndexFlatL2(data["words"].shape[1])
    index.add(data["words"])
    return lambda: index.search(data["rows"], 1)[1][:, 0]


def check(data, ours, peer):
    """Rounding decides between words that are all but equally near."""
    same = np.mean(ours == peer)
    return same > 0.999, f"the same word for {same:.3%} of rows"
