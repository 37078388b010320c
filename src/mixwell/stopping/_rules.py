"""The stopping rules. They are mixwell's versions of those in the papers cited."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.arguments import level, positive
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import some_of
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import MIN_ESS
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.forms import Array, of_arrays
from mixwell._diagnostics.statistics import TAIL_ESS, Statistic, compute
from mixwell._draws.draws import Draws
from mixwell._draws.names import find_columns
from mixwell.io._inputs import DrawsLike
from mixwell.monitor import Monitor
from mixwell.multivariate._joint_ess import least_draws, min_ess, multi_ess
from mixwell.stopping._decision import Decision, decide
from mixwell.stopping._estimates import Estimates

MIN_DRAWS = 1000
_ESS_FOR_COVARIANCE = 20
_HELP = {
    "run": """
x : array_like, shape (chain, draw, ...), any other form of draws, or Monitor
    The run so far, without warm-up. A run that is too short is not met, and no error.""",
    "safeguards": """
alpha : float
    Each interval has confidence 1 - `alpha`.
min_draws : int
    Never stop before this many draws, over all chains.""",
    "decision": """
Decision
    True in an `if` once the rule is met. Otherwise it says how many more draws that may take.""",
}


@of_arrays(Decision[Array])
@shared_help(**_HELP)
def ess_target(
    x: DrawsLike | Monitor,
    *,
    ess: float = MIN_ESS,
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision[Any]:
    """Stop once every variable has a bulk and a tail ESS of `ess`.

    Try this rule first: it needs no units, and holds for heavy tails. A monitor keeps no ranks,
    so on a monitor it asks that of the ESS of the mean.

    Parameters
    ----------
    $run
    ess : float
        The effective draws to reach, over all chains. A target under 100 counts as 100.
    $safeguards
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $decision

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> decision = ess_target(x, ess=8000)
    >>> decision.met, decision.reason
    (False, 'the ESS of x is below 8,000')
    """
    target = positive(ess, "ess")
    if isinstance(x, Monitor):
        estimates = Estimates.of_monitor(x, variables, exclude, burnin)
        reached = estimates.ess
    else:
        draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
        estimates = Estimates.of_draws(draws, resolve_threads(threads))
        sizes = compute(draws, {"bulk": Statistic("ess_bulk"), "tail": TAIL_ESS}, threads)
        reached = np.fmin(sizes["bulk"], sizes["tail"])
    miss = f"the ESS of {{}} is below {target:,g}"
    return decide(estimates, estimates.half_width(level(alpha)), target / reached, miss, min_draws)


@of_arrays(Decision[Array])
@shared_help(**_HELP)
def fixed_width(
    x: DrawsLike | Monitor,
    *,
    epsilon: ArrayLike | Mapping[str, float],
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision[Any]:
    """Stop once every mean is known to within plus or minus `epsilon`.

    Parameters
    ----------
    $run
    epsilon : float, array_like or dict of str to float
        The largest half-width, in each variable's units: one for all, one per variable, or one
        per pattern of `Draws.select`, where later patterns overrule earlier ones.
    $safeguards
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $decision

    References
    ----------
    $jones_2006

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> fixed_width(x, epsilon=0.05).met, fixed_width(x, epsilon=0.01).met
    (True, False)
    """
    estimates = _estimates(x, chain_axis, draw_axis, variables, exclude, burnin, threads)
    return _width_rule(estimates, _per_variable(epsilon, estimates), alpha, min_draws)


@of_arrays(Decision[Array])
@shared_help(**_HELP)
def relative_magnitude(
    x: DrawsLike | Monitor,
    *,
    epsilon: float = 0.05,
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision[Any]:
    """Stop once every mean is known to so many significant digits.

    A variable whose mean is 0 never meets it.

    Parameters
    ----------
    $run
    epsilon : float
        The largest whole width of an interval, as a share of the size of its mean.
    $safeguards
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $decision

    References
    ----------
    $flegal_2015

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> relative_magnitude(x + 10).met, relative_magnitude(x).met
    (True, False)
    """
    share = positive(epsilon, "epsilon") / 2
    estimates = _estimates(x, chain_axis, draw_axis, variables, exclude, burnin, threads)
    return _width_rule(estimates, share * np.abs(estimates.mean), alpha, min_draws)


@of_arrays(Decision[Array])
@shared_help(**_HELP)
def relative_sd(
    x: DrawsLike | Monitor,
    *,
    epsilon: float = 0.05,
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision[Any]:
    """Stop once the error of every mean is small beside that variable's sd.

    The defaults call for an ESS of about 6,200.

    Parameters
    ----------
    $run
    epsilon : float
        The largest whole width of an interval, as a share of the sd.
    $safeguards
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $decision

    References
    ----------
    $gong_2016

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> relative_sd(x, epsilon=0.1).met, relative_sd(x).met
    (True, False)
    """
    share = positive(epsilon, "epsilon") / 2
    estimates = _estimates(x, chain_axis, draw_axis, variables, exclude, burnin, threads)
    return _width_rule(estimates, share * estimates.sd, alpha, min_draws)


@of_arrays(Decision[Array])
@shared_help(**_HELP)
def multivariate(
    x: DrawsLike,
    *,
    epsilon: float = 0.05,
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision[Any]:
    """Stop once all means together are known well enough: `multi_ess` reaches `min_ess`.

    This is `relative_sd` for the volume of a joint confidence region. Constant variables are
    passed over. It needs the draws, so it takes no monitor.

    Parameters
    ----------
    $x
    epsilon : float
        The size of the confidence region, as a share of the target's own spread.
    $safeguards
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $decision

    References
    ----------
    $vats_2019

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000, 3))
    >>> multivariate(x).reason
    'the multivariate ESS is 4,238 of 8,123'
    """
    if isinstance(x, Monitor):
        raise InputError("x is a Monitor, which keeps no covariances; give the draws")
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    estimates = Estimates.of_draws(draws, thread_count)
    columns = np.flatnonzero(~estimates.is_constant)
    target = min_ess(max(len(columns), 1), epsilon=epsilon, alpha=alpha)
    growth, miss = _joint_growth(draws.take(columns), estimates.ess[columns], target, thread_count)
    half_width = estimates.half_width(alpha)
    return decide(estimates, half_width, np.full(draws.n_variables, growth), miss, min_draws)


def _joint_growth(draws: Draws, each: FloatArray, target: int, threads: int) -> tuple[float, str]:
    """Compare `multi_ess` with `target`. `each` is the ESS of each variable by itself."""
    if draws.n_variables == 0:
        return np.nan, "no variable has moved"
    least = least_draws(draws.n_chains, draws.n_variables)
    # While a slow sampler has made few moves, its covariance can be singular by chance.
    if draws.n_draws >= least and each.min() >= _ESS_FOR_COVARIANCE:
        ess = multi_ess(draws, threads=threads)
        return target / ess, f"the multivariate ESS is {ess:,.0f} of {target:,}"
    growth = max(target / np.exp(np.log(each).mean()), least / draws.n_draws)
    return growth, "there are too few effective draws for the multivariate ESS"


def _estimates(
    x: DrawsLike | Monitor,
    chain_axis: int,
    draw_axis: int,
    variables: Names | None,
    exclude: Names,
    burnin: int | str,
    threads: int | None,
) -> Estimates:
    if isinstance(x, Monitor):
        return Estimates.of_monitor(x, variables, exclude, burnin)
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    return Estimates.of_draws(draws, resolve_threads(threads))


def _width_rule(
    estimates: Estimates, allowed: FloatArray, alpha: float, min_draws: int
) -> Decision:
    half_width = estimates.half_width(level(alpha, "alpha"))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        growth = (half_width / allowed) ** 2
    return decide(estimates, half_width, growth, "the interval of {} is too wide", min_draws)


def _per_variable(epsilon: ArrayLike | Mapping[str, float], estimates: Estimates) -> FloatArray:
    widths = np.full(len(estimates.mean), np.nan)
    if isinstance(epsilon, Mapping):
        names = estimates.name_source()
        for pattern, width in epsilon.items():
            widths[find_columns(names, [pattern])] = positive(width, f"epsilon[{pattern!r}]")
        if missing := [names[column] for column in np.flatnonzero(np.isnan(widths)).tolist()]:
            raise InputError(f"epsilon has no width for {some_of(missing)}; add one, such as '*'")
        return widths
    given = np.ravel(epsilon).tolist()
    if len(given) not in (1, len(widths)):
        raise InputError(f"epsilon has {len(given):,} widths; give 1, or {len(widths):,}")
    widths[:] = [positive(width, "epsilon") for width in given]
    return widths
