"""Tabulate how often the verdict fails healthy and faulty fits, beside its peers.

Real runs need CmdStan, named by the variable CMDSTAN, and `natural` needs JAGS too. They are kept
in the work folder, so the same command resumes after an interruption, and judges them anew after a
change to mixwell.
"""

import argparse
from pathlib import Path

from bench.detection.natural import study as natural
from bench.detection.natural.models import STUDIES, models
from bench.detection.real import study as real
from bench.detection.real import tables
from bench.detection.real.cases import CASES
from bench.detection.synthetic import study as synthetic
from bench.detection.synthetic.faults import FAULTS
from bench.detection.synthetic.healthy import KINDS
from bench.detection.synthetic.rules import RULES


def run_real(options: argparse.Namespace) -> None:
    names = [name for name in options.cases if not (options.tuning and CASES[name].is_held_out)]
    work = options.work.resolve()
    choices = options.seed, options.effort, options.peers, not options.no_reruns
    outcomes = list(real.outcomes(names, work, *choices))
    print(tables.report(outcomes))
    if options.picture:
        from bench.detection.real.picture import draw

        draw(outcomes).savefig(options.picture, dpi=110)


def run_natural(options: argparse.Namespace) -> None:
    chosen = models(not options.tuning, tuple(options.studies))
    print(natural.report(list(natural.outcomes(chosen, options.work.resolve()))))


def run_synthetic(options: argparse.Namespace) -> None:
    for table in synthetic.report(options.cases, options.sizes, options.seed, options.effort):
        print(table, end="\n\n", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.detection", description=__doc__)
    studies = parser.add_subparsers(required=True)

    def study(name: str, cases: list[str]) -> argparse.ArgumentParser:
        own = studies.add_parser(name)
        own.add_argument("--cases", nargs="+", choices=cases, default=cases, metavar="CASE")
        own.add_argument("--seed", type=int, default=3, help="tune on another than the default")
        own.add_argument("--effort", type=float, default=1, help="multiplies the number of fits")
        return own

    own = study("real", list(CASES))
    own.add_argument("--work", type=Path, default=Path("build/detection"))
    own.add_argument("--tuning", action="store_true", help="leave out the held-out models")
    own.add_argument("--peers", action="store_true", help="needs arviz-stats 1.3 or later")
    own.add_argument("--no-reruns", action="store_true", help="do not follow the advice")
    own.add_argument("--picture", type=Path, help="a PNG file to write")
    own.set_defaults(run=run_real)

    own = studies.add_parser("natural")
    own.add_argument("--work", type=Path, default=Path("build/detection"))
    own.add_argument("--tuning", action="store_true", help="use the half that is not held out")
    own.add_argument("--studies", nargs="+", default=STUDIES, help="the corpus's kinds of data set")
    own.set_defaults(run=run_natural)

    own = study("synthetic", [*KINDS, *FAULTS, *RULES])
    sizes = list(synthetic.FITS)
    own.add_argument("--sizes", nargs="*", type=int, choices=sizes, default=sizes)
    own.set_defaults(run=run_synthetic)

    options = parser.parse_args(arguments)
    options.run(options)


if __name__ == "__main__":
    main()
