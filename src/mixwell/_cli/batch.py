"""`mixwell batch`: one row for every fit under some folders."""

import argparse
import sys
import time
from pathlib import Path

from mixwell._base.errors import WriteError
from mixwell._base.progress import progress_bar
from mixwell._base.text import printable
from mixwell._cli import STATUS_OF_VERDICT, options
from mixwell.batch import ClusterError, check_fits
from mixwell.batch._journal import journal_path
from mixwell.io._options import Progress

_LOG_SECONDS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "roots", nargs="+", metavar="ROOT", help="folders to search, or fits' files"
    )
    group = parser.add_argument_group("results")
    group.add_argument(
        "--out", "-o", required=True, metavar="FILE", help="a .jsonl, .csv or .parquet file"
    )
    group.add_argument("--per-variable", metavar="FILE", help="also write a row for each variable")
    group.add_argument(
        "--reuse",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="take the rows of unchanged fits from other results, such as those of shards",
    )
    group.add_argument("--format", choices=("text", "json"), default="text", help="of the totals")
    options.add_selection(parser)
    options.add_limits(parser)
    options.add_resources(parser)
    _add_cluster(parser)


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
    names = ("out", "per_variable", "reuse", "shard", "scheduler", "scheduler_file", "wait")
    settings = {name: getattr(args, name) for name in (*names, "threads", "memory")}
    settings |= options.selection(args) | options.limits(args)
    progress = _Progress()
    try:
        with progress_bar("Checking fits") as progress.bar:
            totals = check_fits(args.roots, progress=progress, **settings)
    except (KeyboardInterrupt, WriteError, ClusterError):
        if progress.has_advanced and (journal := journal_path(Path(args.out))).exists():
            message = f"The rows so far are kept in {journal}; the same command carries on."
            print(printable(message), file=sys.stderr)
        raise
    print(totals.to_json() if args.format == "json" else totals)
    return STATUS_OF_VERDICT[totals.verdict]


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
