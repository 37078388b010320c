"""Count the work of a prediction, and stop it at a limit.

Work is counted in operations of about a nanosecond. No clock is read, so that whether a program
gets a prediction does not depend on the machine or its load.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

DEFAULT_SECONDS = 10.0
_PER_SECOND = 1e9
_BETWEEN_REPORTS = 0.05 * _PER_SECOND


class OverBudgetError(Exception):
    """The work would pass its limit."""


@dataclass
class Budget:
    limit: float
    show: Callable[[int, int], None]
    spent: float = 0.0
    finished: float = 0.0  # the share of the whole job
    next_report: float = 0.0


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextmanager
def limited_to(seconds: float, show: Callable[[int, int], None]) -> Iterator[Budget]:
    """Count what is spent within, and call `show(done, total)` as the end comes nearer."""
    budget = Budget(seconds * _PER_SECOND, show)
    token = _current.set(budget)
    try:
        yield budget
    finally:
        _current.reset(token)


def spend(operations: float) -> None:
    """Call this before the work, where its size is known."""
    if (budget := _current.get()) is None:
        return
    budget.spent += operations
    if budget.spent > budget.limit:
        raise OverBudgetError
    if budget.spent >= budget.next_report:
        budget.next_report = budget.spent + _BETWEEN_REPORTS
        budget.show(int(1000 * max(budget.finished, budget.spent / budget.limit)), 1000)


def foresee(operations: float) -> None:
    """Stop at once if work that is sure to come will not fit."""
    if (budget := _current.get()) and budget.spent + operations > budget.limit:
        raise OverBudgetError


def note_finished(share: float) -> None:
    if budget := _current.get():
        budget.finished = share
