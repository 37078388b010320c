"""`mixwell report`: one HTML page about a fit, or about a batch."""

import argparse
import tempfile
from pathlib import Path

from mixwell._base.errors import InputError, ReadError
from mixwell._base.extras import require
from mixwell._base.files import Paths
from mixwell._base.progress import progress_bar
from mixwell._base.text import printable
from mixwell._cli import STATUS_OF_VERDICT, options
from mixwell._cli.batch import add_study, study
from mixwell._verdict.limits import Limits
from mixwell.batch import Totals, check_fits
from mixwell.batch._tables import is_result_file
from mixwell.html import write_index, write_report
from mixwell.html._page import check_output
from mixwell.io import find_fits


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A folder of several fits, or the result files of a batch, gives an index."
    options.add_fit(parser)
    parser.add_argument("-o", "--out", required=True, metavar="FILE.html", help="the page to write")
    parser.add_argument("--title", help="the page's title (default: the name of the fit)")
    add_study(parser)


def run(args: argparse.Namespace) -> int:
    limits, is_study = options.limits(args), any(study(args).values())
    check_output(args.out, args.paths)
    if is_result_file(args.paths[0]):
        selected = args.variables or args.exclude or args.burnin
        grouped = args.pattern or args.ignore or args.truth or args.fixed_truth
        if grouped or selected or any(options.reading(args).values()) or limits != vars(Limits()):
            raise InputError(
                f"{args.paths[0]} holds verdicts that are already given; "
                "pass the options that change them to mixwell batch"
            )
        return _announce(_index(args.paths, args, args.title))

    require("matplotlib", "plot", "the HTML report")
    if is_study:
        return _announce(_index_of_folders(args))
    try:
        draws = options.read_fit(args)
    except ReadError as error:
        if not _is_folder_of_fits(args.paths, error):
            raise
        return _announce(_index_of_folders(args))
    report = write_report(draws, args.out, title=args.title, threads=args.threads, **limits)
    print(report.headline(), printable(f"The report is in {args.out}."), sep="\n")
    return STATUS_OF_VERDICT[report.verdict]


def _is_folder_of_fits(paths: list[str], error: ReadError) -> bool:
    """Tell whether reading failed because a folder is not one fit, though it has fits within."""
    if error.path not in paths or not Path(error.path).is_dir():
        return False
    return next(find_fits(error.path), (error.path,)) != (error.path,)


def _index_of_folders(args: argparse.Namespace) -> Totals:
    settings = study(args) | options.reading(args) | options.selection(args) | options.limits(args)
    with tempfile.TemporaryDirectory(prefix="mixwell-") as scratch:
        results = Path(scratch, "results.jsonl")
        with progress_bar("Checking fits") as progress:
            check_fits(
                args.paths,
                out=results,
                threads=args.threads,
                memory=args.memory,
                progress=progress,
                **settings,
            )
        return _index([results], args, args.title or ", ".join(args.paths))


def _index(results: Paths, args: argparse.Namespace, title: str | None) -> Totals:
    return write_index(results, args.out, title=title, by=args.by, baseline=args.baseline)


def _announce(totals: Totals) -> int:
    print(totals)
    return STATUS_OF_VERDICT[totals.verdict]
