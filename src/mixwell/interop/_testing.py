"""The verdict as an assertion, for other projects' test suites."""

from __future__ import annotations

from typing import Unpack

from numpy.typing import ArrayLike

from mixwell._base.help import shared_help
from mixwell._base.types import Names
from mixwell._diagnostics.weights import LOG_WEIGHTS_HELP
from mixwell._verdict.diagnose import LIMITS_HELP, diagnose
from mixwell._verdict.limits import LimitOptions
from mixwell._verdict.report import Report
from mixwell.io._gradients import GRADIENTS_HELP, GradientsLike
from mixwell.io._inputs import DrawsLike

_ROOM_FOR_EVERY_FINDING = 200


@shared_help(limits=LIMITS_HELP, log_weights=LOG_WEIGHTS_HELP, gradients=GRADIENTS_HELP)
def assert_converged(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    log_weights: ArrayLike | None = None,
    gradients: GradientsLike | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **limits: Unpack[LimitOptions],
) -> Report:
    """Fail a test unless `diagnose` passes these draws.

    Parameters
    ----------
    $x
    $selection
    $burnin
    $log_weights
    $gradients
    $axes
    $threads
    $limits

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
    >>> from mixwell.interop import assert_converged
    >>> assert_converged(np.random.default_rng(1).normal(size=(4, 1000))).verdict
    'pass'
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    report = diagnose(
        x,
        variables=variables,
        exclude=exclude,
        burnin=burnin,
        log_weights=log_weights,
        gradients=gradients,
        chain_axis=chain_axis,
        draw_axis=draw_axis,
        threads=threads,
        **limits,
    )
    if not report.ok:
        raise AssertionError(report.to_text(height=_ROOM_FOR_EVERY_FINDING))
    return report
