"""Diagnose the draws in a work folder with mixwell, and write the label table."""

import argparse
import csv
import json
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

import mixwell
from bench.predict.labels import TABLE, Run
from bench.predict.mutants import Mutant
from bench.predict.sample import FOLDERS
from mixwell._base.files import replacing

_MAX_DEPTH, _DRAWS = 10, 1000  # CmdStan's defaults


def judge(path: Path, repeat: int) -> Run:
    with np.load(path) as stored:
        run = json.loads(str(stored["run"]))
        names = list(stored.get("names", []))
        chains = [stored[key] for key in stored if key.startswith("chain")]

    def count(name: str, least: int) -> int:
        return sum(int(np.sum(chain[:, names.index(name)] >= least)) for chain in chains)

    figures = {"rhat": np.nan, "ess_bulk": np.nan, "ess_tail": np.nan, "verdict": ""}
    if run["outcome"] == "finished":
        figures = _diagnose(np.array(chains), names)
    elif run["outcome"] == "timeout" and (whole := [c for c in chains if len(c) == _DRAWS]):
        figures["rhat"] = _diagnose(np.array(whole), names)["rhat"]
    return Run(
        **run,
        **figures,
        digest=Mutant.named(run["base"], run["edits"], run["seed"]).digest(),
        repeat=repeat,
        divergences=count("divergent__", 1),
        at_max_depth=count("treedepth__", _MAX_DEPTH),
    )


def _diagnose(values: np.ndarray, names: list[str]) -> dict:
    kept = [name for name in names if name == "lp__" or not name.endswith("__")]
    columns = {"divergent": "divergent__", "energy": "energy__", "tree_depth": "treedepth__"}
    draws = mixwell.Draws(
        values[..., [names.index(name) for name in kept]],
        kept,
        stats={stat: values[..., names.index(name)] for stat, name in columns.items()},
        provenance=mixwell.Provenance(max_tree_depth=_MAX_DEPTH),
    )
    report = mixwell.diagnose(draws, threads=1)
    summary = report.summary
    # A Cholesky factor has constant elements. If lp__ is constant too, nothing moved.
    varying = [
        note != "constant" or name == "lp__" for name, note in zip(kept, summary.notes, strict=True)
    ]
    return {
        "rhat": round(float(np.max(summary["rhat"][varying])), 4),
        "ess_bulk": round(float(np.min(summary["ess_bulk"][varying])), 1),
        "ess_tail": round(float(np.min(summary["ess_tail"][varying])), 1),
        "verdict": report.verdict,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder given to bench.predict.sample")
    work = parser.parse_args().work
    runs = [
        judge(path, repeat)
        for repeat, folder in enumerate(FOLDERS)
        for path in sorted((work / folder).glob("*.npz"), key=lambda path: int(path.stem))
    ]
    if not runs:
        raise SystemExit(
            f"{work} holds no runs; make them with: python -m bench.predict.sample {work}"
        )
    with replacing(TABLE) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([[field.name for field in fields(Run)], *map(astuple, runs)])
    print(f"wrote {len(runs):,} runs to {TABLE}")


if __name__ == "__main__":
    main()
