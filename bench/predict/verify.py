"""Check that the shared executables compute each mutant's own density.

Mutants are compiled from their own text, and their log density and gradient are compared with the
switchboard's at random unconstrained points.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from bench.predict import cmdstan, switchboard
from bench.predict.bases import bases
from bench.predict.mutants import Mutant, plan
from bench.predict.sample import executable
from bench.predict.simulate import Data

_POINTS = 8


def _selection() -> list[Mutant]:
    """For each base, the mutant that adds most to the kinds of edit chosen least so far."""
    planned, chosen = list(plan(20)), list[Mutant]()
    for base in bases().values():
        used = [edit.kind for mutant in chosen for edit in mutant.edits]
        scores = {
            mutant: sum(1 / (1 + used.count(edit.kind)) for edit in mutant.edits if edit.lines)
            for mutant in planned
            if mutant.base is base
        }
        chosen.append(max(scores, key=scores.__getitem__))
    return chosen


def _densities(binary: Path, mutant: Mutant, data: Data, folder: Path) -> np.ndarray:
    """Rows of log density and gradient at the points where seeded chains start."""

    def run(options: str) -> str:
        end = cmdstan.run(binary, mutant.base.name, data, folder, options, 10)
        return "" if end.status else (folder / "out.csv").read_text(encoding="utf-8")

    rows = []
    for seed in range(1, _POINTS + 1):
        report = run(f"diagnose test=gradient error=1e300 random seed={seed} output file=out.csv")
        table = [line.split()[1:] for line in report.splitlines()]
        point = [float(row[1]) for row in table if len(row) == 5 and row[0].isdigit()]
        if point:
            (folder / "point.json").write_text(json.dumps({"params_r": point}), encoding="utf-8")
            out = run("log_prob unconstrained_params=point.json output file=out.csv sig_figs=17")
            rows.append([*point, *map(float, out.splitlines()[-1].split(","))])
    return np.array(rows)


def _compare(mutant: Mutant, own: Path, work: Path, folder: Path) -> float:
    shared = executable(mutant.base.family, work)
    expected = _densities(own, mutant, mutant.data(), folder)
    actual = _densities(shared, mutant, switchboard.settings(mutant), folder)
    if not expected.size or actual.shape != expected.shape:
        raise SystemExit(f"{mutant.base.name} {mutant.edit_names}: no start, or other parameters")
    error = float(np.max(np.abs(actual - expected) / (1 + np.abs(expected))))
    print(f"{error:8.1e}  {mutant.base.name}  {mutant.edit_names}", flush=True)
    return error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder given to bench.predict.sample")
    work = parser.parse_args().work.resolve()
    chosen = _selection()
    own = cmdstan.build({mutant.base.name: mutant.text for mutant in chosen}, work, optimisation=0)
    with tempfile.TemporaryDirectory(dir=work) as name:
        folder = Path(name)
        errors = [_compare(mutant, own, work, folder) for mutant in chosen]
        # One more, from C++ that the bundling has not touched.
        stock = cmdstan.build_stock(chosen[1].text, folder, optimisation=0)
        errors.append(_compare(chosen[1], stock, work, folder))
    print(f"largest relative difference: {max(errors):.1e}")
    raise SystemExit(not np.max(errors) < 1e-9)


if __name__ == "__main__":
    main()
