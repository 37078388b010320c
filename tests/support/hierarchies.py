"""A centred hierarchy of group means, drawn by a plain Gibbs sampler."""

import numpy as np


def gibbs_hierarchy(rng, spread, groups=12, draws=1000):
    """Each group is observed once with an error of 1. The priors on mu and tau are flat."""
    y, tau, mu = rng.normal(0, np.hypot(1, spread), groups), np.ones((4, 1)), np.zeros((4, 1))
    kept = []
    for _ in range(draws + 100):
        precision = 1 + tau**-2
        theta = rng.normal((y + mu * tau**-2) / precision, precision**-0.5)
        mu = rng.normal(theta.mean(axis=1, keepdims=True), tau / groups**0.5)
        squares = np.square(theta - mu).sum(axis=1, keepdims=True)
        tau = np.sqrt(squares / rng.chisquare(groups - 1, (4, 1)))
        kept.append(np.hstack([mu, tau, theta]))
    x = np.stack(kept[100:], axis=1)
    return {"mu": x[:, :, 0], "tau": x[:, :, 1], "theta": x[:, :, 2:]}
