"""`mixwell batch`: one row for every fit under some folders."""

import argparse
import io
import sys
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mixwell._base.arguments import one_of
from mixwell._base.errors import InputError, WriteError
from mixwell._base.progress import progress_bar
from mixwell._base.strict_json import dumps
from mixwell._base.text import printable
from mixwell._cli import PASS, STATUS_OF_VERDICT, UNUSABLE, options
from mixwell.batch import ClusterError, check_fits, list_fits
from mixwell.batch._conditions import Conditions
from mixwell.batch._journal import journal_path
from mixwell.batch._reruns import to_rerun
from mixwell.batch._stages import OtherOptionsWarning
from mixwell.batch._study import STEPS
from mixwell.io._options import Progress

_LOG_SECONDS = 10
_RERUN_STEPS = ("all", *STEPS)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "roots",
        nargs="+",
        action=options.Expanded,
        metavar="ROOT",
        help="folders to search, fits' files, or result files",
    )
    group = parser.add_argument_group("results")
    group.add_argument("--out", "-o", metavar="FILE", help="a .jsonl, .csv or .parquet file")
    group.add_argument(
        "--list", action="store_true", help="only show how the files group into fits"
    )
    group.add_argument("--per-variable", metavar="FILE", help="also write a row for each variable")
    group.add_argument(
        "--reuse",
        action=options.Expanded,
        nargs="+",
        default=[],
        metavar="FILE",
        help="take the rows of unchanged fits from other results, such as those of shards",
    )
    group.add_argument("--format", choices=("text", "json"), default="text", help="of the totals")
    group.add_argument(
        "--rerun",
        action="extend",
        type=options.comma_list,
        metavar="STEPS",
        help=f"print the paths of the fits with these next steps: {', '.join(_RERUN_STEPS)}",
    )
    group.add_argument(
        "--rerun-format",
        choices=("lines", "null", "json"),
        default="lines",
        help="a path on each line; paths ended by NUL; or JSON lines with the suggested settings",
    )
    group.add_argument(
        "--study",
        action="append",
        default=[],
        metavar="FILE",
        help="write the table by condition: .csv, .parquet, .md or .tex; may be repeated",
    )
    group.add_argument("--expect", metavar="FILE", help="a list of the planned fits, one to a line")
    group.add_argument("--prune", action="store_true", help="drop the rows of fits that are gone")
    group.add_argument(
        "--exit-zero", action="store_true", help="exit with 0 once the results are written"
    )
    add_study(parser)
    options.add_selection(parser)
    options.add_limits(parser)
    options.add_resources(parser)
    _add_cluster(parser)


def add_study(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("many fits")
    group.add_argument("--pattern", help="say which files form a fit, as in '{fit}_c{chain}.csv'")
    group.add_argument(
        "--ignore", action="append", default=[], metavar="GLOB", help="skip such files and folders"
    )
    group.add_argument(
        "--truth", metavar="NAME", help="test calibration against this JSON file beside each fit"
    )
    group.add_argument(
        "--fixed-truth",
        action="store_true",
        help="the truths are not from the prior: give coverage and bias, and no test",
    )
    group.add_argument(
        "--by", metavar="PATTERN", help="name the conditions in the paths: '{size}/{method}/*'"
    )
    group.add_argument("--baseline", metavar="METHOD", help="the one to compare the others with")


def study(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `check_fits` that `add_study` stands for."""
    names = ("pattern", "ignore", "truth", "fixed_truth", "by", "baseline")
    return {name: getattr(args, name) for name in names}


def _add_cluster(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("on a cluster")
    group.add_argument("--shard", metavar="I/N", help="check only part I of N, for a job array")
    group.add_argument("--scheduler", metavar="ADDRESS", help="use a running Dask scheduler")
    group.add_argument("--scheduler-file", metavar="FILE", help="or the one that wrote this file")
    group.add_argument(
        "--wait",
        type=float,
        default=30,
        metavar="SECONDS",
        help="how long to wait for the scheduler, or for a worker (default %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    if args.list:
        return _list(args)
    steps = {one_of(step, "--rerun", _RERUN_STEPS) for step in args.rerun or ()}
    names = ("out", "per_variable", "reuse", "shard", "scheduler", "scheduler_file", "wait")
    settings = {name: getattr(args, name) for name in (*names, "threads", "memory")}
    settings |= {name: getattr(args, name) for name in ("study", "expect", "prune")}
    settings |= study(args) | options.reading(args) | options.selection(args) | options.limits(args)
    progress = _Progress()
    try:
        with progress_bar("Checking fits") as progress.bar, warnings.catch_warnings():
            warnings.simplefilter("always", OtherOptionsWarning)
            warnings.showwarning = _say
            totals = check_fits(args.roots, progress=progress, **settings)
    except (KeyboardInterrupt, WriteError, ClusterError):
        if progress.has_advanced and (journal := journal_path(Path(args.out))).exists():
            message = f"The rows so far are kept in {journal}; the same command carries on."
            print(printable(message), file=sys.stderr)
        raise
    shown = totals.to_json() if args.format == "json" else totals
    print(shown, file=sys.stderr if steps else sys.stdout)
    if steps:
        files = [args.out] if args.out else args.roots
        _print_reruns(to_rerun(files, steps, Conditions(args.by)), args.rerun_format)
    return PASS if args.exit_zero else STATUS_OF_VERDICT[totals.verdict]


def _say(message: object, *_: object, **__: object) -> None:
    print(printable(str(message)), file=sys.stderr)


def _print_reruns(fits: Iterable[dict[str, Any]], form: str) -> None:
    """A program gets the very bytes of each path, and a terminal gets them as text."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding, errors = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
        sys.stdout.reconfigure(encoding=encoding, errors=errors)
    items = [dumps(fit) if form == "json" else fit["path"] for fit in fits]
    if sys.stdout.isatty():
        items = list(map(printable, items))
    ending = "\0" if form == "null" else "\n"
    for item in items:
        if ending in item:
            raise InputError(f"{item} would read as two paths; give --rerun-format null or json")
    sys.stdout.writelines(item + ending for item in items)


def _list(args: argparse.Namespace) -> int:
    names = ("pattern", "ignore", "chains", "shard")
    listing = list_fits(args.roots, **{name: getattr(args, name) for name in names})
    print(listing.to_json() if args.format == "json" else listing)
    is_clear = (listing.fits or args.shard) and not any(fit.problem for fit in listing.fits)
    return PASS if is_clear else UNUSABLE


class _Progress:
    """Passes progress on to the bar. Where there is no terminal, it prints a line now and then."""

    bar: Progress

    def __init__(self) -> None:
        self._due = time.monotonic() + _LOG_SECONDS
        self.has_advanced = False

    def __call__(self, done: int, total: int) -> None:
        self.has_advanced = done > 0
        self.bar(done, total)
        if time.monotonic() >= self._due and not sys.stderr.isatty():
            self._due = time.monotonic() + _LOG_SECONDS
            print(f"Fits: {total:,} found, {done:,} checked", file=sys.stderr)
