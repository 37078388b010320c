"""`summary`: from draws to the table that people publish."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from mixwell._base.arguments import name_list
from mixwell._base.errors import InputError, warn
from mixwell._base.help import shared_help
from mixwell._base.types import Names
from mixwell._diagnostics.entry import checked_draws, chosen_draws
from mixwell._diagnostics.statistics import compute
from mixwell._diagnostics.summary import COLUMNS, STATISTICS, Summary, rows_matching
from mixwell._diagnostics.weights import LOG_WEIGHTS_HELP, weigh, with_log_weights
from mixwell.io._inputs import DrawsLike

if TYPE_CHECKING:
    from mixwell.columns import Choice, Columns


@shared_help(log_weights=LOG_WEIGHTS_HELP)
def summary(
    x: DrawsLike,
    *,
    columns: Columns | None = None,
    digits: Literal["mcse"] | None = None,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    log_weights: ArrayLike | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Summary:
    """Estimate and diagnose every variable, for the price of one sort each.

    For a verdict as well, use `diagnose`.

    Parameters
    ----------
    $x
    columns : list or dict, optional
        The columns, in order: names from `mixwell.columns.NAMES` such as "hdi:0.95", quantiles
        such as "q2.5", "default" for the usual ten, and functions from one variable's
        (chain, draw) array to a number. A dict gives each its heading.
    digits : {"mcse"}, optional
        Print estimates with only the digits that their Monte Carlo errors support. The figures
        themselves are never rounded.
    $selection
    $burnin
    $log_weights
    $axes
    $threads

    Returns
    -------
    Summary
        By default with the columns `mean`, `sd`, `q5`, `median`, `q95`, `mcse_mean`, `ess_bulk`,
        `ess_tail`, `rhat` and `rhat_inf`. Rows come in the order of `variables`, and an array's
        in C order.

    Warns
    -----
    UserWarning
        If the weights' Pareto k is too high for any estimate to be reliable.

    Examples
    --------
    >>> fit = mixwell.example("eight_schools")
    >>> mixwell.summary(fit, variables=["mu", "tau"], columns=["mean", "hdi"], digits="mcse")
    variable  mean  hdi_lower  hdi_upper
    mu         4.4         -1         10
    tau        3.6        0.0          8
    """
    if digits not in (None, "mcse"):
        raise InputError(f"digits is {digits!r}; give 'mcse', or None for four significant digits")
    choice = None if columns is None and digits is None else _choice(columns, digits == "mcse")
    draws = checked_draws(x, chain_axis, draw_axis, allow_weights=True)
    draws = with_log_weights(draws, log_weights, chain_axis, draw_axis)
    variables = None if variables is None else name_list(variables, "variables")
    draws = chosen_draws(draws, variables, exclude, burnin)

    wanted = STATISTICS | choice.statistics(draws) if choice else STATISTICS
    figures = compute(draws, wanted, threads)
    if weighted := weigh(draws, figures, threads, wanted):
        figures |= weighted.figures
    if weighted and not weighted.is_reliable:
        warn(
            f"the weights' Pareto k is {weighted.pareto_k:.2f}, above {weighted.k_limit:.2f}: "
            "the estimates and their errors are unreliable; sample from nearer the target",
            UserWarning,
        )
    is_reliable = not weighted or weighted.is_reliable
    table = Summary.from_statistics(draws, figures, reliable_weights=is_reliable)
    table = table.showing(choice.columns(draws, figures, threads)) if choice else table
    return table if variables is None else rows_matching(table, variables)


def _choice(columns: Columns | None, with_errors: bool) -> Choice:
    # It loads the families of methods, which the usual table does not need.
    from mixwell.columns import Choice

    return Choice(COLUMNS if columns is None else columns, with_errors)
