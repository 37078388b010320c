"""A batch from start to finish."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from mixwell._base.errors import InputError
from mixwell._base.files import PathLike, Paths, as_paths
from mixwell._base.text import counted, some_of
from mixwell._base.version import version
from mixwell.batch import _arguments, _resume
from mixwell.batch._cluster import Cluster
from mixwell.batch._fits import Fit, Shard, discover
from mixwell.batch._job import Job
from mixwell.batch._journal import Journal, open_journal
from mixwell.batch._ledger import Ledger, open_ledger
from mixwell.batch._local import Machine
from mixwell.batch._rows import FitRow, VariableRow
from mixwell.batch._tables import write_rows
from mixwell.batch._totals import Totals
from mixwell.io._options import Progress


def check_fits(
    roots: Paths,
    *,
    out: PathLike,
    per_variable: PathLike | None = None,
    reuse: Paths = (),
    shard: str | None = None,
    scheduler: Any = None,
    scheduler_file: PathLike | None = None,
    wait: float = 30,
    variables: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] = (),
    burnin: int | str = 0,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: Progress | None = None,
    **limits: Any,
) -> Totals:
    """Give the verdict on every fit under some folders, and write one row for each.

    A fit that cannot be read gets a row with the reason. Calling again, after an interruption or
    not, reads only the fits whose files or options have changed.

    Parameters
    ----------
    roots : path or iterable of paths
        Folders to search, or the fits' files.
    out : path
        The result file, `.jsonl`, `.csv` or `.parquet`. It appears, or changes, only when whole.
    per_variable : path, optional
        A second file, with one row for each variable of each fit.
    reuse : path or iterable of paths
        Other result files, such as those of shards, to take the rows of unchanged fits from.
    shard : str, optional
        `"I/N"` checks only part I of N. I counts from either 0 or 1.
    scheduler : str or distributed.Client, optional
        The Dask cluster to run on. By default the batch runs on this machine.
    scheduler_file : path, optional
        The file that `dask scheduler --scheduler-file` writes, in place of `scheduler`.
    wait : float
        Seconds to wait for the scheduler, and for a worker whenever there is none.
    variables, exclude, burnin, **limits
        As in `diagnose`. `chains=4` fails a fit that has lost a chain.
    threads : int, optional
        Most cores to use on this machine. On a cluster each fit gets one thread of a worker.
    memory : int or str, optional
        As in `read`, but shared by all the fits in hand on this machine, or on one worker.
    progress : callable, optional
        Called on this thread with the fits done and the fits found so far.

    Returns
    -------
    Totals

    Raises
    ------
    InputError
        If there is no fit at all, or if an output names a file that is not this batch's.
    """
    places = list(map(Path, as_paths(roots, "roots")))
    others = list(map(Path, as_paths(reuse, "reuse")))
    outputs, part = _arguments.output_paths(out, per_variable), Shard.parse(shard)
    engine = _arguments.choose_engine(scheduler, scheduler_file, wait, threads, memory)
    options = _arguments.diagnose_options(variables, exclude, burnin, limits)
    job = Job(options, version(), str(Path.cwd()), per_variable is not None)
    with ExitStack() as stack:
        journals = [stack.enter_context(open_journal(output)) for output in outputs]
        ledger = stack.enter_context(open_ledger(job.per_variable))
        run = _Run(job, ledger, journals, progress or (lambda done, total: None))
        run.find(places, part)
        run.resume(places, others)
        run.check(engine)
        return run.publish()


class _Run:
    def __init__(
        self, job: Job, ledger: Ledger, journals: Sequence[Journal], progress: Progress
    ) -> None:
        self._job, self._ledger, self._journals, self._progress = job, ledger, journals, progress
        self._out, *self._per_variable = (journal.output for journal in journals)
        self._total = self._reused = 0
        self._notes: list[str] = []

    def find(self, roots: Sequence[Path], shard: Shard) -> None:
        found = 0
        for fit in self._fits(roots):
            is_ours = shard.holds(fit)
            if self._ledger.add(self._job.stamped(fit) if is_ours else fit):
                found += bool(fit.files)
                self._total += is_ours
                self._progress(0, self._total)
        if not found:
            raise InputError(
                f"there are no fits under {some_of(roots) or 'an empty list of roots'}; "
                "'mixwell check FILE' says why a file is not taken for draws"
            )
        if not self._total:
            self._notes.append(f"This shard holds none of the {counted(found, 'fit')} found.")

    def _fits(self, roots: Sequence[Path]) -> Iterator[Fit]:
        left_out = dict.fromkeys(str(root) for root in roots if not root.is_dir())
        # An output with anything in it is told from an input by its content.
        empty = [
            j.output for j in self._journals if j.output.is_file() and not j.output.stat().st_size
        ]
        for fit in discover(roots):
            for file in fit.files:
                left_out.pop(file, None)
                if any(os.path.realpath(file) == os.path.realpath(output) for output in empty):
                    raise InputError(f"{file} is among the files to check; write to another file")
            yield fit
        if left_out:
            self._notes.append(f"Left out, as they are not draws: {some_of([*left_out])}.")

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
                f"Dropped {counted(coverage.gone, 'earlier row')} whose fit is no longer there, "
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

    def publish(self) -> Totals:
        for journal in self._journals:
            journal.check_output_is_untouched()
        for path in self._per_variable:
            write_rows(path, VariableRow, self._ledger.variables())
        write_rows(self._out, FitRow, self._ledger.rows())
        return Totals.of(self._ledger.rows(), str(self._out), self._reused, self._notes)
