"""Improved Fisher vectors of 256 gradient patches a crop, reduced to 32 values, under one mixture of 64 Gaussians."""

import common
import numpy as np

WORK, PEER, UNIT, TARGET = "Fisher vector, 256 x 32, 64 Gaussians", "scikit-image `fisher_vector`", "crop", 5
STATE = ("weights_", "means_", "variances_")


def inputs(limit):
    import descbench

    images = common.crops(limit=limit, size=32)["images"]
    dense, patches = descbench.create("detector", "dense", grid=16, size=12), descbench.create("descriptor", "patches")
    rows = descbench.Rows.join([patches.describe(batch, dense.detect(batch)) for batch in common.batches(images)])
    training = descbench.Training.of([])
    pca, fisher = descbench.create("encoder", "pca"), descbench.create("encoder", "fisher", position=0)
    pca.fit(rows, training)
    values = pca.transform(rows).values
    fisher.fit(descbench.Rows.of(values[::7]), training)
    mixture = {name: getattr(fisher, name) for name in STATE}
    return {"values": values.reshape(len(images), 256, -1), "units": len(images)} | mixture


def ours(data):
    import descbench
    from descbench.chains import BATCH_IMAGES

    fisher = descbench.create("encoder", "fisher", position=0)
    vars(fisher).update({name: data[name] for name in STATE}, scale_=0.0)
    parts = np.split(data["values"], range(BATCH_IMAGES, len(data["values"]), BATCH_IMAGES))
    batches = [descbench.Rows.of(np.concatenate(part), np.arange(len(part) + 1) * part.shape[1]) for part in parts]
    return lambda: np.concatenate([fisher.transform(rows).values for rows in batches])


def peer(data):
    from skimage.feature import fisher_vector
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(len(data["weights_"]), covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.covariances_ = (data[name] for name in STATE)
    mixture.precisions_cholesky_ = data["variances_"] ** -0.5
    return lambda: np.stack([fisher_vector(values, mixture, improved=True) for values in data["values"]])


def check(data, ours, peer):
    """The peer starts with a gradient for each mixture weight, and gives those of the deviations the other sign."""
    by_means, by_deviations = np.split(peer[:, len(data["weights_"]) :], 2, axis=1)
    least = common.cosines(ours, np.hstack([by_means, -by_deviations])).min()
    return least > 0.999, f"least cosine {least:.5f}"
