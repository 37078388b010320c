"""The verdict as an assertion, for other projects' test suites."""

from typing import Any

from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.report import Report
from mixwell.io._inputs import DrawsLike

_ROOM_FOR_EVERY_FINDING = 200


def assert_converged(x: DrawsLike, **options: Any) -> Report:
    """Fail a test unless `diagnose` passes these draws.

    Parameters
    ----------
    x : array_like, shape (chain, draw, ...), or any other form of draws
    **options
        Any argument of `diagnose`, such as `variables="beta"`, `min_ess=100` or `strict=True`.

    Returns
    -------
    Report
        For further checks.

    Raises
    ------
    AssertionError
        With the findings and the worst variables. It is raised under `python -O` too.

    Examples
    --------
    >>> import numpy as np
    >>> assert_converged(np.random.default_rng(1).normal(size=(4, 1000))).verdict
    'pass'
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    report = diagnose(x, **options)
    if not report.ok:
        raise AssertionError(report.to_text(height=_ROOM_FOR_EVERY_FINDING))
    return report
