"""Turning (n, classes) decisions into probabilities: a softmax with one fitted sharpness (Guo et al. 2017)."""

import numpy as np

from descbench import Array, Floats, Ints

_SHARPNESS_RANGE = (0.25, 256.0)


def softmax(logits: Array) -> Floats:
    """Row by row. Minus infinity gives probability 0."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float32)
    shares: Floats = powers / powers.sum(axis=1, keepdims=True)
    return shares


def fit_sharpness(decisions: Floats, labels: Ints) -> tuple[float, float]:
    """The factor on held-out decisions that minimises their log loss, and that loss.

    Targets are smoothed as in Platt's method, so that decisions without an error do not claim certainty.
    """
    gaps = decisions - decisions.max(axis=1, keepdims=True)
    doubt = 1 / (len(labels) + 2)
    target = float((1 - doubt) * gaps[np.arange(len(labels)), labels].mean() + doubt * gaps.mean())
    sharpness = 4.0
    for _ in range(20):
        weighted = softmax(gaps * sharpness) * gaps
        expected = weighted.sum(axis=1)
        curvature = float(((weighted * gaps).sum(axis=1) - expected**2).mean())
        newton = sharpness - (float(expected.mean()) - target) / max(curvature, 1e-12)
        before, sharpness = sharpness, float(np.clip(np.clip(newton, sharpness / 2, sharpness * 2), *_SHARPNESS_RANGE))
        if abs(sharpness - before) < 0.01 * before:
            break
    return sharpness, float(np.log(np.exp(gaps * sharpness).sum(axis=1)).mean() - sharpness * target)
