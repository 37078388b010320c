"""Run CmdStan's NUTS on each case and keep its files in a work folder. Resumes where it stopped."""

import argparse
import json
import signal
from pathlib import Path

from bench.predict import cmdstan
from bench.predict.corpus import TEST, TRAINING, Case, cases

CPU_LIMIT = 15
_REPEAT_EVERY = 7  # a second run with another seed shows how far labels agree with themselves


def executable(name: str, work: Path) -> Path:
    """One executable serves a whole folder of programs, and compiles far sooner than many."""
    texts = {case.program.stem: case.program.read_text(encoding="utf-8") for case in cases(name)}
    return cmdstan.build(texts, work, optimisation=1)


def sample(case: Case, binary: Path, folder: Path, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    options = f"sample num_chains=4 random seed={seed} output refresh=0 file=chain.csv"
    end = cmdstan.run(binary, case.program.stem, case.data(), folder, options, CPU_LIMIT)
    record = {"digest": case.digest(), "outcome": _outcome(end), "seconds": end.seconds}
    (folder / "run.json").write_text(json.dumps(record), encoding="utf-8")


def _outcome(end: cmdstan.Exit) -> str:
    if end.status == 0:
        return "finished"
    if -end.status in (signal.SIGKILL, signal.SIGXCPU):
        return "timeout"
    stops = ("Initialization failed", "Posterior is improper", "No acceptably small step")
    if any(message in end.errors for message in stops):
        return "gave_up"
    raise SystemExit(f"CmdStan ended with status {end.status}: {end.errors}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for executables and draws")
    parser.add_argument("sets", nargs="*", default=TRAINING + TEST, help="folders of programs")
    args = parser.parse_args()
    for name in args.sets:
        binary = executable(name, args.work)
        for case in cases(name):
            for repeat in range(1 if case.seed % _REPEAT_EVERY else 2):
                folder = args.work / "runs" / case.name / str(repeat)
                if not (folder / "run.json").exists():
                    sample(case, binary, folder, case.seed + repeat)


if __name__ == "__main__":
    main()
