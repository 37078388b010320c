"""Ask CmdStan for the log density and gradient of every snippet, and store them for the tests."""

import argparse
import gzip
import json
import zlib
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np

from bench.predict import cmdstan
from bench.predict.conformance.generate import Trial, trials
from bench.predict.conformance.snippet import STORED, program
from bench.predict.corpus import Data
from mixwell._base.files import replacing
from mixwell.predict._density import read_density
from mixwell.predict._syntax import parse

_PROGRAMS = 8  # so that a new entry has only an eighth of the snippets compiled again


def _answers(binary: Path, which: int, trial: Trial) -> Data:
    runs = []
    for data, points in trial.runs:
        if trial.snippet.parameters:
            tree = parse(program([trial.snippet]))
            points = points[:, : read_density(tree, "", data | {"which": 0}, "").tape.inputs]
        try:
            rows = cmdstan.gradients(binary, "snippets", data | {"which": which}, points)
        except ChildProcessError as error:
            if data["n"]:  # Stan's `dirichlet` crashes on empty arrays
                raise
            print(trial.snippet.entry, data, error)
            continue
        rows[np.isnan(rows[:, 0])] = np.nan
        short = [[float(f"{x:.12g}") for x in row] for row in rows]
        runs.append({"data": data, "points": points.tolist(), "rows": short})
    return {"snippet": asdict(trial.snippet), "runs": runs}


def grouped() -> dict[int, list[Trial]]:
    """Declared types have a program to themselves, since they forbid some sizes."""
    groups = defaultdict(list)
    for trial in trials():
        number = zlib.crc32(trial.snippet.entry.encode()) % _PROGRAMS
        groups[_PROGRAMS if trial.snippet.parameters else number].append(trial)
    return groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for executables")
    work = parser.parse_args().work
    stored = []
    for group in grouped().values():
        text = program([trial.snippet for trial in group])
        binary = cmdstan.build({"snippets": text}, work, optimisation=0, samples=False)
        stored += [_answers(binary, which, trial) for which, trial in enumerate(group)]
    with replacing(STORED) as temporary:
        temporary.write_bytes(gzip.compress(json.dumps(stored).encode(), mtime=0))
    print(f"wrote {len(stored):,} snippets to {STORED}")


if __name__ == "__main__":
    main()
