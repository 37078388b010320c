"""A batch from start to finish."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from mixwell._base.errors import InputError
from mixwell._base.files import PathLike, Paths, as_path, as_paths
from mixwell._base.help import shared_help
from mixwell._base.text import some_of
from mixwell._base.types import Names
from mixwell._base.version import version
from mixwell._draws.choices import READING_HELP
from mixwell._verdict.limits import LimitOptions
from mixwell.batch import _arguments
from mixwell.batch._archive import Archive
from mixwell.batch._cluster import DaskClient
from mixwell.batch._conditions import Conditions
from mixwell.batch._fits import SEARCH_HELP, Search, Shard
from mixwell.batch._job import Job
from mixwell.batch._journal import open_journal
from mixwell.batch._ledger import Ledger
from mixwell.batch._measuring import check_fields
from mixwell.batch._roll import open_roll
from mixwell.batch._scouts import scout_on
from mixwell.batch._scratch import open_scratch
from mixwell.batch._stages import Stages
from mixwell.batch._study_files import study_paths, write_study
from mixwell.batch._tables import is_result_file, read_results
from mixwell.batch._totals import Totals, totals_of
from mixwell.io._options import Progress


@shared_help(search=SEARCH_HELP, reading=READING_HELP)
def check_fits(
    roots: Paths,
    *,
    out: PathLike | None = None,
    per_variable: PathLike | None = None,
    reuse: Paths = (),
    shard: str | None = None,
    pattern: str | None = None,
    ignore: Names = (),
    truth: PathLike | None = None,
    fixed_truth: bool = False,
    by: str | None = None,
    baseline: str | None = None,
    study: Paths = (),
    expect: PathLike | None = None,
    prune: bool = False,
    scheduler: str | DaskClient | None = None,
    scheduler_file: PathLike | None = None,
    wait: float = 30,
    axes: str | None = None,
    split: int | None = None,
    counts: str | None = None,
    log_weights: str | None = None,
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
    fits whose files or options have changed, and keeps the rows of fits whose files are gone.
    Given result files in place of the roots, it gives the totals and the study of their rows.

    Parameters
    ----------
    $search
    out : path
        The result file, `.jsonl`, `.csv` or `.parquet`. It appears, or changes, only when whole.
        It is needed unless the roots are result files.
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
    by : str, optional
        Names the conditions at the end of the fits' paths, as in `"{size}/{method}/*"`, for
        `Totals.study`. Values of `{method}` are compared on the replicates that they share, and of
        fits that differ only in `{attempt}` the newest counts.
    baseline : str, optional
        The method that the others are compared with. By default the first in order.
    study : path or iterable of paths
        Files for the table of the study: `.csv` or `.parquet` for all of it, and `.md` or `.tex`
        for its chief figures.
    expect : path, optional
        A text file with the path of a planned fit on each line. One that is not found gets a row.
    prune : bool
        Drop the stored rows of fits whose files are gone.
    scheduler : str or distributed.Client, optional
        The Dask cluster to run on. By default the batch runs on this machine.
    scheduler_file : path, optional
        The file that `dask scheduler --scheduler-file` writes, in place of `scheduler`.
    wait : float
        Seconds to wait for the scheduler, and for a worker whenever there is none.
    $reading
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
        If there is no fit at all, if no fit can meet an option, or if an output names a file that
        is not this batch's. Nothing is written then.

    Warns
    -----
    UserWarning
        Before it judges stored fits again under other options.

    Examples
    --------
    >>> folder = mixwell.example("eight_schools_centered")
    >>> totals = mixwell.batch.check_fits(folder, out="results.csv")
    >>> totals.failed, totals.worst[0].divergences
    (1, 59)
    >>> study = mixwell.batch.check_fits("results.csv", by="{model}").study
    >>> study.to_pandas()[["model", "fits", "passed"]].values.tolist()
    [['eight_schools_centered', 1, 0]]
    """
    search = Search.checked(roots, pattern, ignore, limits.get("chains"), truth)
    if fixed_truth and truth is None:
        raise InputError("fixed_truth is given without truth; name the file of true values")
    others, part = list(map(Path, as_paths(reuse, "reuse"))), Shard.parse(shard)
    engine = _arguments.choose_engine(scheduler, scheduler_file, wait, threads, memory)
    options = _arguments.diagnose_options(variables, exclude, burnin, limits)
    options |= _arguments.reading_options(
        axes=axes, split=split, counts=counts, log_weights=log_weights
    )
    chosen = _arguments.chosen_options(options, search.truth, bool(fixed_truth))
    plan = None if expect is None else as_path(expect, "expect")
    check_fields(conditions := Conditions(by, baseline))

    if search.roots and all(map(is_result_file, search.roots)):
        given: dict[str, Any] = {"out": out, "per_variable": per_variable, "reuse": others}
        given |= {"shard": shard, "pattern": pattern, "ignore": search.ignore}
        given |= {"expect": plan, "prune": prune}
        return _of_stored(search.roots, [*chosen, *filter(given.get, given)], conditions, study)
    if out is None:
        raise InputError("there is no --out; name a result file, or give one in place of the roots")
    outputs = _arguments.output_paths(out, per_variable)
    tables = study_paths(study, [*outputs, *others])
    if tables and part.total > 1:
        raise InputError("a shard holds only some fits; give study to the batch that joins them")
    job = Job(
        options, version(), str(Path.cwd()), per_variable is not None, chosen, bool(fixed_truth)
    )
    with ExitStack() as stack:
        journals = [stack.enter_context(open_journal(output)) for output in outputs]
        database = stack.enter_context(open_scratch())
        ledger = Ledger(database, job.per_variable)
        archive = Archive(database, ledger, chosen, search.ignore, bool(prune))
        run = Stages(job, search, part, ledger, archive, journals, progress or (lambda *_: None))
        with scout_on(engine, job) as scout:
            run.find(others, plan, scout, may_lack_roots=not prune)
        run.resume(others)
        run.add_planned(plan)
        run.refuse_what_none_can_meet(conditions)
        run.check(engine)
        run.publish()
        with open_roll(archive.rows(), conditions if part.total == 1 else None) as roll:
            extras = {"is_whole": part.total == 1, "wants_table": bool(tables)}
            totals = totals_of(roll, str(outputs[0]), run.reused, run.notes, run.skipped, **extras)
    return _with_tables(totals, tables)


def _of_stored(files: list[str], refused: list[str], by: Conditions, study: Paths) -> Totals:
    if refused:
        option = refused[0].replace("_", "-")
        raise InputError(
            f"{files[0]} holds verdicts that are already given, so --{option} "
            "does not apply; leave it out, or give the fits' folders"
        )
    tables = study_paths(study, list(map(Path, files)))
    with open_roll(chain.from_iterable(map(read_results, files)), by) as roll:
        totals = totals_of(roll, ", ".join(files), wants_table=bool(tables))
    if not totals.fits:
        raise InputError(f"there is no fit in {some_of(files)}; give a batch's rows")
    return _with_tables(totals, tables)


def _with_tables(totals: Totals, paths: list[Path]) -> Totals:
    if totals.study is None or not paths:
        return totals
    for path in paths:
        write_study(totals.study, path)
    note = f"The table is in {', '.join(map(str, paths))}."
    return replace(totals, notes=(*totals.notes, note))
