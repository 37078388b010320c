"""What a batch found, in brief."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from mixwell._base import text
from mixwell._base.strict_json import dumps
from mixwell._diagnostics.results import Outcome
from mixwell.batch._cells import json_cells
from mixwell.batch._formats import FORMATS
from mixwell.batch._measuring import pooled_calibration, study_of
from mixwell.batch._roll import Roll
from mixwell.batch._rows import SCHEMA, FitRow, badness
from mixwell.batch._study import Study
from mixwell.sbc._calibration import Calibration

_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Totals:
    """The outcome of a batch. It is true in an `if` only when `ok`.

    Attributes
    ----------
    out : str
        The result file, which `read_results` reads, or the page that `write_index` wrote.
    passed, failed, unreadable : int
        Fits with each verdict. Of several attempts at one replicate, only the newest counts.
    warned : int
        Those that passed with warnings.
    reused : int
        Fits that were unchanged since an earlier run, and so not read again.
    failures : dict of str to int
        For each code, the fits that fail with it, commonest first.
    worst : tuple of FitRow
        The first five unreadable fits, then the five failed fits whose R-hat, ESS or divergences
        are furthest beyond the usual limits.
    notes : tuple of str
        Rows that were dropped, and arguments that were left out.
    next_steps : dict of str to int
        For each next step, the fits that did not pass and need it, commonest first.
    skipped : dict of str to int
        For each reason, the files that are in no row.
    calibration : mixwell.sbc.Calibration or None
        With `truth`, the test of all the fits that were read. A shard has none, and with `by` or
        `study` each condition is tested in `study` instead.
    archived : int
        Fits that count by their stored rows, because their files are gone.
    study : Study or None
        With `by` or `study`, the results in each condition.
    """

    out: str
    passed: int
    failed: int
    unreadable: int
    warned: int
    reused: int
    failures: dict[str, int]
    worst: tuple[FitRow, ...]
    notes: tuple[str, ...]
    next_steps: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    calibration: Calibration | None = None
    archived: int = 0
    study: Study | None = None

    @property
    def fits(self) -> int:
        return self.passed + self.failed + self.unreadable

    @property
    def verdict(self) -> Literal["pass", "fail", "unreadable"]:
        """The worst verdict of any fit, or "fail" if a test of calibration did not pass."""
        if self.unreadable:
            return "unreadable"
        return "fail" if self.failed or self.calibration_outcome not in (None, "pass") else "pass"

    @property
    def calibration_outcome(self) -> Outcome | None:
        """That of `calibration` or of `study`, or None if the truths are fixed or absent."""
        if self.calibration is not None and not self.calibration.fixed:
            return self.calibration.outcome
        return None if self.study is None else self.study.outcome

    @property
    def ok(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.ok

    def to_json(self) -> str:
        """Return the attributes as strict JSON, with `schema`, `verdict` and `fits`."""
        head: dict[str, Any] = {"schema": SCHEMA, "verdict": self.verdict, "fits": self.fits}
        parts = {"calibration": self.calibration, "study": self.study}
        plain = {name: None if part is None else part.to_dict() for name, part in parts.items()}
        return dumps(head | vars(self) | {"worst": list(map(json_cells, self.worst))} | plain)

    def __repr__(self) -> str:
        return "\n".join(map(text.printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        warned = f" ({self.warned:,} with warnings)" if self.warned else ""
        yield (
            f"{text.counted(self.fits, 'fit')}: {self.passed:,} passed{warned}, "
            f"{self.failed:,} failed, {self.unreadable:,} unreadable"
        )
        for title, counts in {"Failures": self.failures, "Next steps": self.next_steps}.items():
            if counts:
                yield f"{title}: " + ", ".join(f"{name} {n:,}" for name, n in counts.items())
        if failed := [row for row in self.worst if row.verdict == "fail"]:
            yield from ["", *_table(failed).splitlines()]
        if self.unreadable:
            yield from ["", "unreadable"]
            yield from (_with_path(row) for row in self.worst if row.verdict == "unreadable")
            if self.unreadable > _SHOWN:
                yield f"and {self.unreadable - _SHOWN:,} more"
        for part in (self.calibration, self.study):
            yield from () if part is None else ["", *repr(part).splitlines()]
        yield ""
        if self.archived:
            yield (
                f"Archived, as they are no longer found: {text.counted(self.archived, 'fit')}. "
                "They count as they were judged, until --prune drops them."
            )
        if self.skipped:
            reasons = ", ".join(f"{count:,} ({reason})" for reason, count in self.skipped.items())
            yield f"Skipped files: {reasons}. --list names them."
        reused = f"; {self.reused:,} were unchanged and not read again" if self.reused else ""
        # `write_index` gives the page that it wrote.
        result = "The rows are" if Path(self.out).suffix.lower() in FORMATS else "The report is"
        yield from [*self.notes, f"{result} in {self.out}{reused}."]


def totals_of(
    roll: Roll,
    out: str,
    reused: int = 0,
    notes: Iterable[str] = (),
    skipped: Mapping[str, int] | None = None,
    *,
    is_whole: bool = True,
    wants_table: bool = False,
) -> Totals:
    verdicts, codes, steps = Counter[str](), Counter[str](), Counter[str]()
    warned = archived = 0
    options: list[object] = []
    unreadable: list[FitRow] = []
    failed: list[FitRow] = []
    for _, row in roll.rows():
        verdicts[row.verdict] += 1
        archived += row.archived
        codes.update(dict.fromkeys(row.failures, 1))
        if not row.ok and row.next_step:
            steps[row.next_step] += 1
        if row.verdict == "unreadable":
            unreadable = [*unreadable, row][:_SHOWN]
            continue
        if row.options is not None and row.options not in options:
            options = [*options, row.options][:2]
        if row.verdict == "fail":
            failed = sorted([*failed, row], key=badness, reverse=True)[:_SHOWN]
        else:
            warned += bool(row.warnings)
    notes = [*notes, *roll.notes]
    if len(options) > 1:
        notes.append("The fits were not all judged alike; the column options says how.")
    if not is_whole and roll.truth_settings():
        notes.append("Calibration is tested by the batch that joins the shards.")
    has_table = is_whole and (wants_table or roll.by.text is not None)
    return Totals(
        out=out,
        passed=verdicts["pass"],
        failed=verdicts["fail"],
        unreadable=verdicts["unreadable"],
        warned=warned,
        reused=reused,
        failures=dict(codes.most_common()),
        worst=(*unreadable, *failed),
        notes=tuple(notes),
        next_steps=dict(steps.most_common()),
        skipped=dict(skipped or {}),
        calibration=pooled_calibration(roll) if is_whole and not has_table else None,
        archived=archived,
        study=study_of(roll) if has_table else None,
    )


def _table(rows: Sequence[FitRow]) -> str:
    fields = ["max_rhat", "min_ess_bulk", "min_ess_tail", "divergences"]
    if any(row.max_rhat_nested for row in rows):
        fields[:3] = ["max_rhat_nested", "min_ess_nested"]
    cells = [
        [
            text.shorten(row.path, 40),
            *(_shown(row, name) for name in fields),
            "".join(row.failures[:1]),
        ]
        for row in rows
    ]
    names = [name.removeprefix("max_").removeprefix("min_") for name in fields]
    return text.table(["worst fits", *names, "first failure"], cells)


def _shown(row: FitRow, name: str) -> str:
    if (figure := getattr(row, name)) is None:
        return "-"
    return format(figure, ".0f" if "rhat" not in name else ".3f" if figure < 1000 else ".3g")


def _with_path(row: FitRow) -> str:
    reason = row.reason or ""
    return reason if reason.startswith(row.path) else f"{row.path}: {reason}"
