"""Compare single-site with block updates, and a poorly scaled walk with a tuned one.

Run `python examples/samplers/efficiency.py`. It prints ESS per draw and per second, and saves
autocorrelation plots. It needs the `plot` extra.
"""

import argparse
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import mixwell
from mixwell.samplers import GaussianGibbs, RandomWalk, sample

DIM, CORRELATION, CHAINS = 5, 0.95, 4
COVARIANCE = CORRELATION ** np.abs(np.subtract.outer(range(DIM), range(DIM)))
PRECISION = np.linalg.inv(COVARIANCE)


def log_density(points):
    return -(points @ PRECISION * points).sum(axis=1) / 2


SAMPLERS = {
    "single-site Gibbs": [GaussianGibbs(PRECISION, block=i) for i in range(DIM)],
    "block Gibbs": GaussianGibbs(PRECISION),
    "walk, step too small": RandomWalk(log_density, step=0.05, tune=False, vectorized=True),
    "walk, step too large": RandomWalk(log_density, step=1, tune=False, vectorized=True),
    "single-site walks, tuned": [
        RandomWalk(log_density, block=i, vectorized=True) for i in range(DIM)
    ],
    "block walk, tuned": RandomWalk(log_density, vectorized=True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10_000)
    parser.add_argument("--plot", type=Path, default=Path("efficiency.png"))
    options = parser.parse_args()

    init = 2 * np.random.default_rng(0).multivariate_normal(np.zeros(DIM), COVARIANCE, CHAINS)
    figure, panels = plt.subplots(3, 2, figsize=(12, 9), sharey=True, layout="constrained")
    print(f"{'sampler':26}{'ESS/draw':>9}{'ESS/s':>9}  findings")
    for (name, updates), panel in zip(SAMPLERS.items(), panels.flat, strict=True):
        started = time.process_time()
        fit = sample(updates, init, draws=options.draws, warmup=options.draws // 4, seed=1)
        seconds = time.process_time() - started

        report = mixwell.diagnose(fit)
        ess = report.summary["ess_bulk"].min()
        codes = ", ".join(finding.code for finding in report.findings) or "none"
        print(f"{name:26}{ess / (CHAINS * fit.n_draws):9.4f}{ess / seconds:9.0f}  {codes}")
        mixwell.plot.autocorrelation(fit, variables="x[2]", ax=panel)
        panel.set_title(name, loc="left")
    figure.savefig(options.plot)
    print(f"Saved {options.plot}")


if __name__ == "__main__":
    main()
