"""Tabulate false alarms and detection for the verdict, the usual rule and each diagnostic.

Finished batches are kept in the results file, so the same command resumes after an interruption.
Delete that file after changing mixwell.
"""

import argparse
import math
from pathlib import Path

from bench.detection import study, tables
from bench.detection.faults import FAULTS
from bench.detection.healthy import KINDS


def main(arguments: list[str] | None = None) -> None:
    cases = [*KINDS, *FAULTS]
    parser = argparse.ArgumentParser(prog="python -m bench.detection", description=__doc__)
    parser.add_argument("--results", type=Path, default=Path("build/detection.jsonl"))
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases, metavar="CASE")
    parser.add_argument("--sizes", nargs="+", type=int, choices=study.SIZES, default=study.SIZES)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--effort", type=float, default=1, help="multiplies the number of fits")
    parser.add_argument("--seconds", type=float, default=math.inf, help="CPU time to spend now")
    options = parser.parse_args(arguments)

    batches = study.plan(options.cases, options.sizes, options.seed, options.effort)
    options.results.parent.mkdir(parents=True, exist_ok=True)
    results = study.run(batches, options.results, options.seconds)
    print(tables.report(results))
    if len(results) < len(batches):
        print(f"\n{len(results)} of {len(batches)} batches are done; run it again for the rest.")


if __name__ == "__main__":
    main()
