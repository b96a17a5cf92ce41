"""The learned filter for false positives: small neural networks that predict a proposal's match with a true word.

A graded target, unlike yes or no, also ranks a whole word above its fragments and above the line around it.
"""

from __future__ import annotations

import numpy as np

import descbench
from descbench import Array, Floats

_NETWORKS = 3
_HIDDEN = 64
_BATCH = 256
_ROUNDS, _STEPS_A_ROUND = 12, 100


def fit_filter(features: Floats, matches: Array, rng: np.random.Generator) -> dict[str, Floats]:
    """Weights for `expected_match`. The networks' mean is stored as one wider network."""
    from sklearn.neural_network import MLPRegressor

    inputs = _compressed(features)
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + np.float32(1e-3)
    inputs = (inputs - mean) / spread
    networks = []
    for seed in rng.integers(2**31, size=_NETWORKS):
        network = MLPRegressor(
            hidden_layer_sizes=(_HIDDEN,), alpha=0.05, batch_size=_BATCH, learning_rate_init=2e-3, random_state=seed
        )
        # A fixed number of steps, so that the cost does not depend on the number of scenes.
        for drawn in rng.integers(len(inputs), size=(_ROUNDS, _STEPS_A_ROUND * _BATCH)):
            network.partial_fit(inputs[drawn], matches[drawn].astype(np.float32))
        networks.append(network)
    return {
        "mean": mean,
        "spread": spread,
        "hidden": np.hstack([network.coefs_[0] for network in networks]),
        "hidden_bias": np.concatenate([network.intercepts_[0] for network in networks]),
        "output": np.concatenate([network.coefs_[1][:, 0] for network in networks]) / np.float32(_NETWORKS),
        "output_bias": np.mean([network.intercepts_[1] for network in networks], axis=0),
    }


def expected_match(features: Floats, weights: dict[str, Floats]) -> Floats:
    """(n,) from 0 to 1."""
    descbench.count(len(features) * (weights["hidden"].size + weights["output"].size))
    inputs = (_compressed(features) - weights["mean"]) / weights["spread"]
    hidden = np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0)
    return np.asarray(np.clip(hidden @ weights["output"] + weights["output_bias"], 0, 1), np.float32)


def _compressed(features: Floats) -> Floats:
    """Counts, sizes and ratios have long tails."""
    return np.asarray(np.arcsinh(4 * features), np.float32)
