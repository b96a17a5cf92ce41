"""What the rows and the harness share. The peers' environment imports this too, and has no descbench."""

import importlib
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
PEERS = HERE / ".peers"


def row_names():
    return sorted(path.stem for path in (HERE / "rows").glob("[!_]*.py"))


def row(name):
    return importlib.import_module(f"rows.{name}")


def save(path, arrays):
    np.savez(path, **arrays) if isinstance(arrays, dict) else np.savez(path, arrays)


def load(path):
    """What `save` was given: an array or a dict of arrays."""
    with np.load(path) as saved:
        return saved["arr_0"] if saved.files == ["arr_0"] else dict(saved)


def samples(dataset="chars74k", part="train", limit=None):
    """A part of a real data set; with a limit, the samples of its first few classes, so that each keeps its size."""
    from descbench.data.loading import load_split

    found = getattr(load_split(dataset).folds[0], part)
    return found if limit is None else sorted(found, key=lambda sample: sample.label)[:limit]


def crops(dataset="chars74k", part="train", limit=None, size=48):
    """Row inputs: "images" (n, size, size) from 0 to 1 in whole 255ths, their "labels" as text, and n as "units"."""
    import descbench

    chosen = samples(dataset, part, limit)
    images = descbench.create("preparation", "resize", size=size).prepare(chosen).images
    labels = np.array([sample.label for sample in chosen])
    return {"images": np.round(images * 255) / 255, "labels": labels, "units": len(chosen)}


def as_bytes(images):
    return np.round(images * 255).astype(np.uint8)


def batches(images):
    """The images in batches of the size that a run uses. Make them anew for each timed call: a batch keeps fields."""
    import descbench
    from descbench.chains import BATCH_IMAGES

    for first in range(0, len(images), BATCH_IMAGES):
        part = images[first : first + BATCH_IMAGES]
        yield descbench.Batch(part, np.full((len(part), 2), images.shape[1], np.float32), [])


def cosines(ours, theirs):
    """The cosine between each pair of rows, leaving out those that either side finds empty."""
    lengths = np.linalg.norm(ours, axis=-1) * np.linalg.norm(theirs, axis=-1)
    return (ours * theirs).sum(axis=-1)[lengths > 0] / lengths[lengths > 0]


def ridge_accuracy(vectors, labels):
    """Leave-one-out accuracy of RBF kernel ridge regression: a judge of features that has nothing to tune."""
    vectors = vectors.reshape(len(labels), -1).astype(np.float64)
    squares = (vectors**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * vectors @ vectors.T
    inverse = np.linalg.inv(np.exp(-distances / distances.mean()) + 0.02 * np.eye(len(labels)))
    classes = np.unique(labels)
    targets = labels[:, None] == classes
    return float(np.mean(classes[(targets - inverse @ targets / inverse.diagonal()[:, None]).argmax(axis=1)] == labels))


def as_accurate(ours, theirs, count, errors=1):
    """A row's check: our accuracy on `count` samples is at most so many standard errors below the peer's."""
    margin = errors * np.sqrt(theirs * (1 - theirs) / count)
    return ours >= theirs - margin, f"accuracy {ours:.3f}, the peer's {theirs:.3f}"
