"""Run NUTS on each planned mutant and keep the draws in a work folder. Resumes where it stopped."""

import argparse
import json
import signal
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from bench.predict import cmdstan, switchboard
from bench.predict.bases import bases
from bench.predict.mutants import Mutant, plan

CHAINS = 4
CPU_LIMIT = 8
FOLDERS = ("runs", "repeats")
_REPEAT_EVERY = 13  # a second run with another seed shows how far labels agree with themselves


@cache
def executable(family: str, work: Path) -> Path:
    members = [base for base in bases().values() if base.family == family]
    return cmdstan.build({base.name: switchboard.program(base) for base in members}, work)


def sample(mutant: Mutant, work: Path, seed: int, target: Path) -> None:
    """Write the outcome and the draws, those before a time-out too, to `target`."""
    options = f"sample num_chains={CHAINS} random seed={seed} output refresh=0 file=chain.csv"
    with tempfile.TemporaryDirectory(dir=work) as name:
        folder, base = Path(name), mutant.base
        binary = executable(base.family, work)
        end = cmdstan.run(
            binary, base.name, switchboard.settings(mutant), folder, options, CPU_LIMIT
        )
        arrays = {}
        for index, path in enumerate(sorted(folder.glob("chain_*.csv"))):
            names, draws = read_chain(path, switchboard.outputs(mutant))
            if len(draws):
                arrays |= {"names": names, f"chain{index}": draws}
        run = {"base": base.name, "edits": mutant.edit_names, "seed": mutant.seed}
        run |= {"outcome": _outcome(end), "seconds": round(end.seconds, 2)}
        np.savez(folder / "run.npz", run=json.dumps(run), **arrays)
        (folder / "run.npz").replace(target)


def _outcome(end: cmdstan.Exit) -> str:
    if end.status == 0:
        return "finished"
    if -end.status in (signal.SIGKILL, signal.SIGXCPU):
        return "timeout"
    if "Initialization failed" in end.errors:
        return "no_start"
    if "Posterior is improper" in end.errors or "No acceptably small step" in end.errors:
        return "no_step_size"
    raise SystemExit(f"CmdStan ended with status {end.status}: {end.errors}")


def read_chain(path: Path, variables: set[str]) -> tuple[list[str], np.ndarray]:
    """Read the sampler's columns and those of `variables`, leaving out a last row cut short."""
    rows = [row for row in path.read_text(encoding="utf-8").split("\n")[:-1] if row[:1] not in "#"]
    if len(rows) < 2:
        return [], np.empty((0, 0))
    header = rows[0].split(",")
    kept = [n for n in header if n.endswith("__") or n.partition(".")[0] in variables]
    return kept, np.loadtxt(rows[1:], delimiter=",", usecols=[*map(header.index, kept)], ndmin=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for executables and draws")
    parser.add_argument("--per-base", type=int, default=35, help="mutants of each base program")
    args = parser.parse_args()
    for index, mutant in enumerate(plan(args.per_base)):
        for repeat, name in enumerate(FOLDERS[: 1 if index % _REPEAT_EVERY else 2]):
            target = args.work / name / f"{mutant.seed}.npz"
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                sample(mutant, args.work, mutant.seed + 1_000_000 * repeat, target)


if __name__ == "__main__":
    main()
