"""The stages of a batch: find the fits, take over stored rows, check the rest, and write."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from mixwell._base.errors import InputError, warn
from mixwell._base.text import counted, some_of
from mixwell.batch._archive import Archive
from mixwell.batch._cluster import Cluster
from mixwell.batch._conditions import Conditions
from mixwell.batch._fits import Fit, Search, Shard
from mixwell.batch._job import Job
from mixwell.batch._journal import Journal
from mixwell.batch._ledger import Ledger
from mixwell.batch._local import Machine
from mixwell.batch._plan import NEVER_STARTED, planned_paths
from mixwell.batch._resume import Intake, Roots, existing_rows, holds_variables, purged_roots
from mixwell.batch._rows import FitRow, VariableRow
from mixwell.batch._tables import read_results, write_rows
from mixwell.io._discovery.walk import NO_DRAWS, Scout
from mixwell.io._options import Progress

_UNCHANGED = "Nothing was written"


class OtherOptionsWarning(UserWarning):
    """Stored verdicts are about to be replaced by those under other options."""


class Stages:
    """Its public methods are called in their order."""

    def __init__(
        self,
        job: Job,
        search: Search,
        shard: Shard,
        ledger: Ledger,
        archive: Archive,
        journals: Sequence[Journal],
        progress: Progress,
    ) -> None:
        self._job, self._search, self._shard = job, search, shard
        self._ledger, self._archive = ledger, archive
        self._journals, self._progress = journals, progress
        self._out, *self._per_variable = (journal.output for journal in journals)
        self._roots, self._found = Roots(search.roots), 0
        self._skipped = Counter[str]()
        self.reused = 0
        self.notes: list[str] = []

    @property
    def skipped(self) -> dict[str, int]:
        return dict(self._skipped.most_common())

    def find(
        self, others: Sequence[Path], plan: str | None, scout: Scout | None, *, may_lack_roots: bool
    ) -> None:
        roots, total = self._search.roots, 0
        purged = purged_roots(roots, self._known_paths(others, plan) if may_lack_roots else ())
        named = set(roots)
        search = replace(self._search, roots=[root for root in roots if root not in purged])
        for fit in self._fits(search, scout):
            if self._add(fit):
                self._found += not (fit.problem == NO_DRAWS and fit.path in named)
                total += self._shard.holds(fit)
                self._progress(0, total)

    def _known_paths(self, others: Sequence[Path], plan: str | None) -> Iterator[str]:
        yield from (row.path for row in existing_rows(self._out, FitRow))
        yield from (entry.row.path for entry in self._journals[0].entries())
        for path in others:
            yield from () if holds_variables(path) else (row.path for row in read_results(path))
        yield from planned_paths(plan) if plan else ()

    def _add(self, fit: Fit) -> bool:
        return self._ledger.add(self._job.stamped(fit) if self._shard.holds(fit) else fit)

    def _fits(self, search: Search, scout: Scout | None) -> Iterator[Fit]:
        named, left_out = set(search.roots), []
        # An output with anything in it is told from an input by its content.
        empty = [
            j.output for j in self._journals if j.output.is_file() and not j.output.stat().st_size
        ]
        for fit in search.entries(scout):
            if not isinstance(fit, Fit):
                self._skipped[fit.reason] += 1
                left_out += [fit.path] if fit.path in named else []
                continue
            for file in fit.files if empty and not fit.problem else ():
                if any(os.path.realpath(file) == os.path.realpath(output) for output in empty):
                    raise InputError(f"{file} is among the files to check; write to another file")
            yield fit
        if left_out:
            self.notes.append(f"Left out, as they are not draws: {some_of(left_out)}.")

    def resume(self, others: Sequence[Path]) -> None:
        intake = Intake(self._ledger, self._archive, self._roots, self._shard)
        for path in others:
            intake.take_other(path)
        intake.take_output(self._out)
        intake.take_journal(self._journals[0].entries())
        self._archive.settle()
        for path in self._per_variable:
            intake.take_variables(path)
        self.notes += self._archive.notes()

    def add_planned(self, plan: str | None) -> None:
        if plan is None:
            return
        ledger, is_related = self._ledger, False
        for path in planned_paths(plan):
            if self._has_row_for(path):
                is_related = True
                continue
            is_related = is_related or self._roots.hold(path)
            # The rows of the fits that a folder lacks say more than one for the empty folder.
            for fit in ledger.fits_at(map(str, Path(path).parents)):
                if fit.problem and not fit.files:
                    ledger.set_aside(fit)
            lost = Fit(path, (), problem=NEVER_STARTED, place=ledger.next_place())
            self._found += self._add(lost)
        if not is_related:
            raise InputError(
                f"{plan} names no path under {some_of(self._search.roots)}; "
                "list the fits one to a line, as seen from the working folder"
            )

    def _has_row_for(self, path: str) -> bool:
        ledger = self._ledger
        is_found = ledger.fits_at([path]) or ledger.has_fit_under(path)
        return bool(is_found) or self._archive.has_row_at(path)

    def refuse_what_none_can_meet(self, by: Conditions) -> None:
        """Catch what can be told before any draws are read."""
        ledger, archive = self._ledger, self._archive
        if not self._found and not archive.has_lost_fits:
            raise InputError(
                f"there are no fits under {some_of(self._search.roots) or 'an empty list of roots'}"
                "; --list says why each file is skipped"
            )
        if not ledger.count() and archive.is_empty():
            self.notes.append(f"This shard holds none of the {counted(self._found, 'fit')} found.")
        if self._search.truth is not None and not archive.knows_truth:
            truths = (fit.truth for fit in ledger.fits() if fit.truth)
            first = next(truths, None)
            if first and not any(map(os.path.exists, chain([first], truths))):
                raise InputError(
                    f"no fit has its file of true values, such as {first}. {_UNCHANGED}"
                )
        known: Iterator[Fit | FitRow] = chain(ledger.fits(), archive.rows())
        by.require_match((each.path, each.files) for each in known)

    def check(self, engine: Machine | Cluster) -> None:
        ledger, unmet = self._ledger, None
        total, count = ledger.count(), ledger.count_pending()
        self.reused = total - count
        for message in self._archive.warnings():
            warn(message, OtherOptionsWarning)
        self._progress(self.reused, total)
        if not count:
            return
        with closing(engine.check(self._job, ledger.pending(), count)) as results:
            for done, checked in enumerate(results, self.reused + 1):
                row = checked.row
                if row.verdict != "unreadable":
                    self._journals[0].append(checked)
                elif checked.is_unmet:
                    unmet = unmet or row
                if row.verdict == "unreadable" and ledger.has_verdict(row.fingerprint):
                    self.notes.append(
                        f"{row.path} keeps its row, but has no variables: {row.reason}"
                    )
                else:
                    ledger.put_row(row)
                    ledger.put_variables(row.fingerprint, checked.variables, row.variables)
                self._progress(done, total)
        is_untried = self._job.chosen and not (ledger.has_verdict() or self._archive.knows_options)
        if unmet and is_untried:
            raise InputError(
                f"no fit can be judged with these options. {_UNCHANGED}. "
                f"For {unmet.path}: {unmet.reason}"
            )

    def publish(self) -> None:
        for journal in self._journals:
            journal.check_output_is_untouched()
        for path in self._per_variable:
            write_rows(path, VariableRow, self._archive.variables())
        write_rows(self._out, FitRow, self._archive.rows())
