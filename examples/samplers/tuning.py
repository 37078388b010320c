"""Measure how near a tuned walk comes to the optimal one, on correlated normals in 10 dimensions.

Run `python examples/samplers/tuning.py`. Each figure is a ratio of the least bulk ESS.
"""

import numpy as np

import mixwell
from mixwell.samplers import random_walk

DIM, CHAINS, DRAWS, WARMUPS = 10, 16, 20_000, (1000, 2000, 5000)
CORRELATIONS = 0.9 ** np.abs(np.subtract.outer(range(DIM), range(DIM)))


def least_ess(sds, **options):
    covariance = np.outer(sds, sds) * CORRELATIONS
    precision = np.linalg.inv(covariance)
    init = 2 * np.random.default_rng(0).multivariate_normal(np.zeros(DIM), covariance, CHAINS)
    fit = random_walk(
        lambda points: -(points @ precision * points).sum(axis=1) / 2,
        init,
        vectorized=True,
        draws=DRAWS,
        seed=2,
        **options,
    )
    return mixwell.ess_bulk(fit).min()


if __name__ == "__main__":
    for label, sds in {"all 1": np.ones(DIM), "0.1 to 10": np.logspace(-1, 1, DIM)}.items():
        optimal = least_ess(sds, covariance=np.outer(sds, sds) * CORRELATIONS, tune=False)
        for warmup in WARMUPS:
            print(f"sds {label}, warm-up {warmup}: {least_ess(sds, warmup=warmup) / optimal:.0%}")
