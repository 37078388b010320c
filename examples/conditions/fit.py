"""Simulate one data set and fit it with CmdStan, or fit again as mixwell suggests.

python fit.py runs/groups8/tau2/centered/rep1
python fit.py --again again.jsonl
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

MU, SIGMA = 4, 8
DEFAULTS = {"num_samples": 1000, "num_warmup": 1000, "adapt_delta": 0.8, "max_depth": 10, "init": 2}
COMMAND = """
    sample num_chains=4 num_samples={num_samples} num_warmup={num_warmup} adapt delta={adapt_delta}
    algorithm=hmc engine=nuts max_depth={max_depth} init={init} random seed={seed}
    data file=data.json output file=chain.csv refresh=0"""


def fit(folder: Path, settings: dict[str, float]) -> None:
    groups, tau, seed = map(int, re.findall(r"\d+", "/".join(folder.parts[-4:])))
    # The method has no part in the seed, so both methods see the same data.
    rng = np.random.default_rng([groups, tau, seed])
    y = rng.normal(rng.normal(MU, tau, groups), SIGMA)
    centered = int(folder.parent.name == "centered")
    data = {"J": groups, "y": y.tolist(), "sigma": [SIGMA] * groups, "centered": centered}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "data.json").write_text(json.dumps(data))
    (folder / "truth.json").write_text(json.dumps({"mu": MU, "tau": tau}))
    arguments = COMMAND.format(**DEFAULTS | settings, seed=seed).split()
    command = [Path("schools").resolve(), *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def fit_again(listing: Path) -> None:
    for job in map(json.loads, listing.read_text().splitlines()):
        # A fit with nothing to set needs another model, and not another run.
        if job["suggested_settings"] or job["next_step"] == "fix_run":
            fit(Path(job["path"]), job["suggested_settings"])


if __name__ == "__main__":
    if sys.argv[1] == "--again":
        fit_again(Path(sys.argv[2]))
    else:
        fit(Path(sys.argv[1]), {})
