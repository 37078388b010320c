"""Running a sampler on a problem, and keeping what it wrote."""

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from bench.detection.real.problems import Problem
from bench.predict.cmdstan import build
from mixwell import Draws, read, samplers

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("*.stan"))}


@dataclass(frozen=True)
class Plan:
    """A sampler's settings. `start` puts every chain of a Gibbs sampler that far out."""

    chains: int = 4
    draws: int = 1000
    warmup: int = 1000
    adapt_delta: float = 0.8
    max_depth: int = 10
    start: float = 0
    init: float = 2

    @property
    def label(self) -> str:
        return "-".join(map(str, vars(self).values())).removesuffix("-2")


def sample(problem: Problem, plan: Plan, folders: Sequence[Path], seed: int, work: Path) -> None:
    """Write one fit into each folder that lacks it. A folder appears only when it is whole."""
    if all(folder.exists() for folder in folders):
        return
    fits = None if problem.program in PROGRAMS else _gibbs(problem, plan, len(folders), seed)
    for number, folder in enumerate(folders):
        if folder.exists():
            continue
        unfinished = folder.with_name(f"{folder.name}.tmp")
        unfinished.mkdir(parents=True, exist_ok=True)
        if fits is None:
            _cmdstan(problem, plan, unfinished, seed + number, work)
        else:
            values = fits.to_numpy().reshape(len(folders), plan.chains, plan.draws, -1)[number]
            np.savez(unfinished / "draws.npz", values=values, names=fits.names)
        unfinished.rename(folder)


def chain_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("chain_*.csv"))


def load(folder: Path) -> Draws:
    if files := chain_files(folder):
        return read(files, threads=1)
    with np.load(folder / "draws.npz") as stored:
        return Draws(stored["values"], stored["names"].tolist())


@cache
def _executable(work: Path) -> Path:
    return build({name: path.read_text() for name, path in PROGRAMS.items()}, work)


def _cmdstan(problem: Problem, plan: Plan, folder: Path, seed: int, work: Path) -> None:
    data = {name: np.asarray(value).tolist() for name, value in problem.data.items()}
    (folder / "data.json").write_text(json.dumps(data))
    arguments = (
        f"sample num_chains={plan.chains} num_samples={plan.draws} num_warmup={plan.warmup} "
        f"adapt delta={plan.adapt_delta} algorithm=hmc engine=nuts max_depth={plan.max_depth} "
        f"init={plan.init} data file=data.json random seed={seed} output file=chain.csv refresh=0"
    )
    subprocess.run(
        [_executable(work), *arguments.split()],
        cwd=folder,
        env=os.environ | {"PROGRAM": problem.program},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=True,
    )


def _gibbs(problem: Problem, plan: Plan, fits: int, seed: int) -> Draws:
    """Run the chains of all fits side by side."""
    data, chains = problem.data, fits * plan.chains
    run = {"draws": plan.draws, "warmup": plan.warmup, "seed": seed}
    if problem.program == "ridge":
        return samplers.ridge(data["X"], data["y"], penalty=1, chains=chains, **run)
    if problem.program == "abundance":
        return _abundance(data, plan, chains, np.random.default_rng(seed))
    if problem.program != "normal":
        regression = getattr(samplers, problem.program)
        return regression(data["X"], data["y"], prior_precision=1, chains=chains, **run)
    precision, rng = data["precision"], np.random.default_rng(seed + 1)
    init = rng.multivariate_normal(np.zeros(len(precision)), np.linalg.inv(precision), chains)
    sweep = [samplers.GaussianGibbs(precision, block=site) for site in range(len(precision))]
    return Draws(samplers.sample(sweep, init + plan.start, **run).to_numpy() @ data["mixing"].T)


def _abundance(data: dict, plan: Plan, chains: int, rng: np.random.Generator) -> Draws:
    """Draw in turn the unseen animals, the rate and the chance, starting from the prior."""
    (sites, seen), (shape, decay), (hits, misses) = data["counts"], data["gamma"], data["beta"]
    rate, chance = rng.gamma(shape, 1 / decay, chains), rng.beta(hits, misses, chains)
    values = np.empty((plan.warmup + plan.draws, 2, chains))
    for row in values:
        unseen = rng.poisson(sites * rate * (1 - chance))
        rate = rng.gamma(shape + seen + unseen, 1 / (decay + sites))
        chance = rng.beta(hits + seen, misses + unseen)
        row[:] = rate, chance
    return Draws(values[plan.warmup :].transpose(2, 0, 1).copy(), ["rate", "chance"])
