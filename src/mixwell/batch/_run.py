"""A batch from start to finish."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Unpack

from mixwell._base.errors import InputError
from mixwell._base.files import PathLike, Paths, as_paths
from mixwell._base.help import shared_help
from mixwell._base.text import counted, some_of
from mixwell._base.types import Names
from mixwell._base.version import version
from mixwell._verdict.limits import LimitOptions
from mixwell.batch import _arguments, _resume
from mixwell.batch._cluster import Cluster, DaskClient
from mixwell.batch._fits import SEARCH_HELP, Fit, Search, Shard
from mixwell.batch._job import Job
from mixwell.batch._journal import Journal, open_journal
from mixwell.batch._ledger import Ledger, open_ledger
from mixwell.batch._local import Machine
from mixwell.batch._rows import FitRow, VariableRow
from mixwell.batch._tables import write_rows
from mixwell.batch._totals import Totals
from mixwell.io._discovery.runs import NO_DRAWS
from mixwell.io._options import Progress


@shared_help(search=SEARCH_HELP)
def check_fits(
    roots: Paths,
    *,
    out: PathLike,
    per_variable: PathLike | None = None,
    reuse: Paths = (),
    shard: str | None = None,
    pattern: str | None = None,
    ignore: Names = (),
    truth: PathLike | None = None,
    fixed_truth: bool = False,
    scheduler: str | DaskClient | None = None,
    scheduler_file: PathLike | None = None,
    wait: float = 30,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: Progress | None = None,
    **limits: Unpack[LimitOptions],
) -> Totals:
    """Give the verdict on every fit under some folders, and write one row for each.

    A fit that cannot be read, a run that left none and a doubt about grouping each get an
    `unreadable` row with the reason. Calling again, after an interruption or not, reads only the
    fits whose files or options have changed.

    Parameters
    ----------
    $search
    out : path
        The result file, `.jsonl`, `.csv` or `.parquet`. It appears, or changes, only when whole.
    per_variable : path, optional
        A second file, with one row for each variable of each fit.
    reuse : path or iterable of paths
        Other result files, such as those of shards, to take the rows of unchanged fits from.
    shard : str, optional
        `"I/N"` checks only part I of N. I counts from either 0 or 1.
    truth : path, optional
        A JSON file of true values, from each fit's folder; `{fit}` stands for the fit's name. With
        it the batch also tests calibration, as `mixwell.sbc.check` does.
    fixed_truth : bool
        The truths were not drawn from the prior. Give coverage and bias, and no test.
    scheduler : str or distributed.Client, optional
        The Dask cluster to run on. By default the batch runs on this machine.
    scheduler_file : path, optional
        The file that `dask scheduler --scheduler-file` writes, in place of `scheduler`.
    wait : float
        Seconds to wait for the scheduler, and for a worker whenever there is none.
    $selection
    $burnin
    threads : int, optional
        Most cores to use on this machine. On a cluster each fit gets one thread of a worker.
    memory : int or str, optional
        The most memory for draws, in bytes or as text such as `"2GB"`. All the fits in hand on
        this machine, or on one worker, share it.
    progress : callable, optional
        Called on this thread with the fits done and the fits found so far.
    **limits
        Any attribute of `Limits`. `chains=4` fails a fit that has lost a chain, and `chains=1`
        says that a chain on its own is a whole fit.

    Returns
    -------
    Totals

    Raises
    ------
    InputError
        If there is no fit at all, or if an output names a file that is not this batch's.

    Examples
    --------
    >>> folder = mixwell.example("eight_schools_centered")
    >>> totals = mixwell.batch.check_fits(folder, out="results.csv")
    >>> totals.failed, totals.worst[0].divergences
    (1, 59)
    """
    search = Search.checked(roots, pattern, ignore, limits.get("chains"), truth)
    if fixed_truth and truth is None:
        raise InputError("fixed_truth is given without truth; name the file of true values")
    others = list(map(Path, as_paths(reuse, "reuse")))
    outputs, part = _arguments.output_paths(out, per_variable), Shard.parse(shard)
    engine = _arguments.choose_engine(scheduler, scheduler_file, wait, threads, memory)
    options = _arguments.diagnose_options(variables, exclude, burnin, limits)
    job = Job(options, version(), str(Path.cwd()), per_variable is not None, bool(fixed_truth))
    with ExitStack() as stack:
        journals = [stack.enter_context(open_journal(output)) for output in outputs]
        ledger = stack.enter_context(open_ledger(job.per_variable))
        run = _Run(job, ledger, journals, progress or (lambda done, total: None))
        run.find(search, part)
        run.resume(list(map(Path, search.roots)), others)
        run.check(engine)
        return run.publish(is_whole=part.total == 1)


class _Run:
    def __init__(
        self, job: Job, ledger: Ledger, journals: Sequence[Journal], progress: Progress
    ) -> None:
        self._job, self._ledger, self._journals, self._progress = job, ledger, journals, progress
        self._out, *self._per_variable = (journal.output for journal in journals)
        self._total = self._reused = 0
        self._notes: list[str] = []
        self._skipped = Counter[str]()

    def find(self, search: Search, shard: Shard) -> None:
        found, roots = 0, set(search.roots)
        for fit in self._fits(search):
            is_ours = shard.holds(fit)
            if self._ledger.add(self._job.stamped(fit) if is_ours else fit):
                found += not (fit.problem == NO_DRAWS and fit.path in roots)
                self._total += is_ours
                self._progress(0, self._total)
        if not found:
            raise InputError(
                f"there are no fits under {some_of(search.roots) or 'an empty list of roots'}; "
                "--list says why each file is skipped"
            )
        if not self._total:
            self._notes.append(f"This shard holds none of the {counted(found, 'fit')} found.")

    def _fits(self, search: Search) -> Iterator[Fit]:
        named, left_out = set(search.roots), []
        # An output with anything in it is told from an input by its content.
        empty = [
            j.output for j in self._journals if j.output.is_file() and not j.output.stat().st_size
        ]
        for fit in search.entries():
            if not isinstance(fit, Fit):
                self._skipped[fit.reason] += 1
                left_out += [fit.path] if fit.path in named else []
                continue
            for file in fit.files if empty and not fit.problem else ():
                if any(os.path.realpath(file) == os.path.realpath(output) for output in empty):
                    raise InputError(f"{file} is among the files to check; write to another file")
            yield fit
        if left_out:
            self._notes.append(f"Left out, as they are not draws: {some_of(left_out)}.")

    def resume(self, roots: Sequence[Path], others: Sequence[Path]) -> None:
        ledger, coverage = self._ledger, _resume.Coverage(self._ledger, roots)
        for path in others:
            _resume.take_file(ledger, path)
        _resume.take_rows(ledger, coverage.earlier_rows(self._out, FitRow))
        for path in self._per_variable:
            _resume.take_variables(ledger, coverage.earlier_rows(path, VariableRow))
        _resume.take_entries(ledger, self._journals[0].entries())
        self._reused = self._total - ledger.count_pending()
        if coverage.gone:
            self._notes.append(
                f"Dropped {counted(coverage.gone, 'earlier row')} whose fit is gone or regrouped, "
                f"starting with {coverage.first_gone}."
            )

    def check(self, engine: Machine | Cluster) -> None:
        self._progress(self._reused, self._total)
        if not (count := self._total - self._reused):
            return
        with closing(engine.check(self._job, self._ledger.pending(), count)) as results:
            for done, checked in enumerate(results, self._reused + 1):
                row = checked.row
                if row.verdict != "unreadable":
                    self._journals[0].append(checked)
                self._ledger.put_row(row)
                self._ledger.put_variables(row.fingerprint, checked.variables, row.variables)
                self._progress(done, self._total)

    def publish(self, *, is_whole: bool) -> Totals:
        for journal in self._journals:
            journal.check_output_is_untouched()
        for path in self._per_variable:
            write_rows(path, VariableRow, self._ledger.variables())
        write_rows(self._out, FitRow, self._ledger.rows())
        rows, skipped = self._ledger.rows(), dict(self._skipped.most_common())
        return Totals.of(
            rows, str(self._out), self._reused, self._notes, skipped, is_whole=is_whole
        )
