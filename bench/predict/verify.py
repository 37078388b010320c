"""Compare mixwell's log density and gradient with CmdStan's, at random points."""

import argparse
import json
from pathlib import Path

import numpy as np

from bench.predict import cmdstan
from bench.predict.corpus import TEST, TRAINING, Case, Data, cases
from bench.predict.sample import executable
from mixwell.predict._density import read_density
from mixwell.predict._syntax import parse
from mixwell.predict._tape import NotUnderstoodError

_TESTS = Path(__file__).parents[2] / "tests" / "predict" / "programs"


def difference(binary: Path, case: Case) -> float:
    """The largest relative difference. Log densities may differ by a constant."""
    density = case.density()
    points = np.random.default_rng(0).uniform(-1, 1, (400, density.tape.inputs))
    points = points[np.isfinite(density(points)[0])][:4]
    ours = np.column_stack(density(points))
    theirs = cmdstan.gradients(binary, case.program.stem, case.data(), points)
    ours[:, 0] += theirs[0, 0] - ours[0, 0]
    return float(np.max(abs(ours - theirs) / (1 + abs(theirs).max(axis=0))))


def write_references(work: Path) -> None:
    """Store CmdStan's answers for the tests' programs, which use what the corpus does not."""
    texts = {name: (_TESTS / f"{name}.stan").read_text("utf-8") for name in ("types", "flow")}
    binary = cmdstan.build(texts, work, optimisation=0, samples=False)
    stored: Data = {"data": {"K": 3, "v": [0.3, -1.2, 2.0], "counts": [2, 1, 3]}}
    for name, text in texts.items():
        size = read_density(parse(text), name, stored["data"], "data").tape.inputs
        points = np.random.default_rng(0).uniform(-1, 1, (2 + 60 // size, size)).round(2)
        rows = cmdstan.gradients(binary, name, stored["data"], points)
        stored[name] = {"points": points.tolist(), "rows": rows.round(9).tolist()}
    (_TESTS / "cmdstan.json").write_text(json.dumps(stored) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder given to bench.predict.sample")
    parser.add_argument("sets", nargs="*", default=TRAINING + TEST, help="folders of programs")
    parser.add_argument("--references", action="store_true", help="rewrite those of the tests")
    args = parser.parse_args()
    if args.references:
        write_references(args.work)
        return
    found = {}
    for name in args.sets:
        for case in cases(name):
            if case.study == "usual":
                try:
                    binary = executable(name, args.work)
                    found[case.name] = difference(binary, case)
                except NotUnderstoodError as error:
                    print(f"{case.name}, line {error.line}: {error.cause}")
    worst = sorted(found, key=lambda name: -np.nan_to_num(found[name], nan=np.inf))[:3]
    print(f"{len(found)} programs; largest differences:", *(f"{n} {found[n]:.1g}" for n in worst))


if __name__ == "__main__":
    main()
