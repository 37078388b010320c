"""Simulate eight-schools data sets from the prior, and fit each with CmdStan.

    python study.py ./schools runs/noncentered
    python study.py ./schools runs/centered --centered
    python study.py ./schools runs/mistaken --mistake

Each fit gets a folder with its data, its chains and `truth.json`.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np

SIGMA = np.array([15, 10, 16, 11, 9, 11, 10, 18])


def simulate(rng: np.random.Generator) -> tuple[dict[str, object], np.ndarray]:
    mu, tau = rng.normal(0, 5), abs(rng.normal(0, 5))
    theta = rng.normal(mu, tau, len(SIGMA))
    y = rng.normal(theta, SIGMA)
    log_lik = -np.sum(((y - theta) / SIGMA) ** 2 / 2 + np.log(SIGMA * np.sqrt(2 * np.pi)))
    return {"mu": mu, "tau": tau, "theta": theta.tolist(), "log_lik": log_lik}, y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", type=Path, help="schools.stan, compiled")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fits", type=int, default=200)
    parser.add_argument("--centered", action="store_true", help="sample theta itself")
    parser.add_argument("--mistake", action="store_true", help="give the model half of each sigma")
    args = parser.parse_args()
    for number in range(1, args.fits + 1):
        truth, y = simulate(np.random.default_rng(number))
        sigma = SIGMA / 2 if args.mistake else SIGMA
        data = {"J": len(y), "y": y.tolist(), "sigma": sigma.tolist(), "centered": +args.centered}
        folder = args.folder / f"sim_{number}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "truth.json").write_text(json.dumps(truth))
        (folder / "data.json").write_text(json.dumps(data))
        sampling = ["sample", "num_chains=4", "adapt", "delta=0.9", "random", f"seed={number}"]
        files = ["data", "file=data.json", "output", "file=chain.csv", "refresh=0"]
        command = [args.program.resolve(), *sampling, *files]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


if __name__ == "__main__":
    main()
