"""Judge the draws in a work folder with `mixwell.diagnose`, and write the label table."""

import argparse
import json
from pathlib import Path

import numpy as np

import mixwell
from bench.predict.tables import Run

_HOPELESS_RHAT = 1.1
_HOPELESS_DIVERGENCES = 40


def judge(folder: Path) -> Run:
    run = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    paths = sorted(folder.glob("chain_*.csv"))
    verdict, finding = "fail", ""
    if run["outcome"] == "finished":
        report = mixwell.diagnose(paths, threads=1)
        verdict = "pass" if report.ok else "fail"
        finding = "" if report.ok else report.findings[0].code
    elif run["outcome"] == "timeout" and not _is_hopeless(paths):
        verdict = "unknown"
    case, repeat = folder.parent.name, int(folder.name)
    return Run(case, run["digest"], repeat, run["outcome"], verdict, finding)


def _is_hopeless(paths: list[Path]) -> bool:
    """Whether the chains that ended in time are so bad that the others could not make up for it."""
    whole = [path for path in paths if "Elapsed Time" in path.read_text(encoding="utf-8")]
    if not whole:
        return False
    draws = mixwell.read(whole)
    divergences = draws.stats["divergent"].sum()
    return divergences > _HOPELESS_DIVERGENCES or np.nanmax(mixwell.rhat(draws)) > _HOPELESS_RHAT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder given to bench.predict.sample")
    work = parser.parse_args().work
    runs = [judge(path.parent) for path in sorted(work.glob("runs/*/*/run.json"))]
    if not runs:
        raise SystemExit(f"{work} holds no runs; make them: python -m bench.predict.sample {work}")
    Run.write(runs)
    print(f"wrote {len(runs):,} runs to {Run.path}")


if __name__ == "__main__":
    main()
