"""What a batch found, in brief."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mixwell._base import text
from mixwell._base.strict_json import dumps
from mixwell.batch._cells import json_cells
from mixwell.batch._rows import SCHEMA, FitRow, badness

_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Totals:
    """The outcome of a batch. It is true in an `if` only when `ok`.

    Attributes
    ----------
    out : str
        The result file, which `read_results` reads.
    passed, failed, unreadable : int
        Fits with each verdict.
    warned : int
        Those that passed with warnings.
    reused : int
        Fits that were unchanged since an earlier run, and so not read again.
    failures : dict of str to int
        For each code, the fits that fail with it, commonest first.
    worst : tuple of FitRow
        The first five unreadable fits, then the five failed fits with the largest R-hat.
    notes : tuple of str
        Rows that were dropped, and arguments that were left out.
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

    @classmethod
    def of(cls, rows: Iterable[FitRow], out: str, reused: int, notes: Iterable[str]) -> "Totals":
        verdicts, codes, warned = Counter[str](), Counter[str](), 0
        unreadable: list[FitRow] = []
        failed: list[FitRow] = []
        for row in rows:
            verdicts[row.verdict] += 1
            codes.update(dict.fromkeys(row.failures, 1))
            if row.verdict == "fail":
                failed = sorted([*failed, row], key=badness, reverse=True)[:_SHOWN]
            elif row.verdict == "unreadable":
                unreadable = [*unreadable, row][:_SHOWN]
            elif row.warnings:
                warned += 1
        return cls(
            out=out,
            passed=verdicts["pass"],
            failed=verdicts["fail"],
            unreadable=verdicts["unreadable"],
            warned=warned,
            reused=reused,
            failures=dict(codes.most_common()),
            worst=(*unreadable, *failed),
            notes=tuple(notes),
        )

    @property
    def fits(self) -> int:
        return self.passed + self.failed + self.unreadable

    @property
    def verdict(self) -> Literal["pass", "fail", "unreadable"]:
        """The worst verdict of any fit."""
        return "unreadable" if self.unreadable else "fail" if self.failed else "pass"

    @property
    def ok(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.ok

    def to_json(self) -> str:
        """Return the attributes as strict JSON, with `schema`, `verdict` and `fits`."""
        head: dict[str, Any] = {"schema": SCHEMA, "verdict": self.verdict, "fits": self.fits}
        return dumps(head | vars(self) | {"worst": list(map(json_cells, self.worst))})

    def __repr__(self) -> str:
        return "\n".join(map(text.printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        warned = f" ({self.warned:,} with warnings)" if self.warned else ""
        yield (
            f"{text.counted(self.fits, 'fit')}: {self.passed:,} passed{warned}, "
            f"{self.failed:,} failed, {self.unreadable:,} unreadable"
        )
        if self.failures:
            yield "Failures: " + ", ".join(f"{code} {n:,}" for code, n in self.failures.items())
        if failed := [row for row in self.worst if row.verdict == "fail"]:
            yield from ["", *_table(failed).splitlines()]
        if self.unreadable:
            yield from ["", "unreadable"]
            yield from (_with_path(row) for row in self.worst if row.verdict == "unreadable")
            if self.unreadable > _SHOWN:
                yield f"and {self.unreadable - _SHOWN:,} more"
        reused = f"; {self.reused:,} were unchanged and not read again" if self.reused else ""
        yield from ["", *self.notes, f"The rows are in {self.out}{reused}."]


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


def _shown(row: FitRow, field: str) -> str:
    if (figure := getattr(row, field)) is None:
        return "-"
    return format(figure, ".0f" if "rhat" not in field else ".3f" if figure < 1000 else ".3g")


def _with_path(row: FitRow) -> str:
    reason = row.reason or ""
    return reason if reason.startswith(row.path) else f"{row.path}: {reason}"
