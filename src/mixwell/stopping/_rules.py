"""The stopping rules. They are mixwell's versions of those in the papers cited."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.arguments import level, positive
from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.names import find_columns
from mixwell.io._inputs import DrawsLike, as_draws
from mixwell.monitor import Monitor
from mixwell.multivariate._joint_ess import least_draws, min_ess, multi_ess
from mixwell.stopping._decision import Decision, decide
from mixwell.stopping._estimates import Estimates

MIN_DRAWS = 1000
_ESS_FOR_COVARIANCE = 20


def fixed_width(
    x: DrawsLike,
    *,
    epsilon: ArrayLike | Mapping[str, float],
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision:
    """Stop once every mean is known to within plus or minus `epsilon`.

    Parameters
    ----------
    x : array_like, shape (chain, draw, ...), any other form of draws, or Monitor
        The run so far, without warm-up. A run that is too short is not met, and no error.
    epsilon : float, array_like or dict of str to float
        The largest half-width, in each variable's units: one for all, one per variable, or one
        per pattern of `Draws.select`, where later patterns overrule earlier ones.
    alpha : float
        Each interval has confidence 1 - `alpha`.
    min_draws : int
        Never stop before this many draws, over all chains.
    chain_axis, draw_axis, threads
        As in `mixwell.rhat`.

    References
    ----------
    Jones, Haran, Caffo and Neath (2006), Journal of the American Statistical Association 101(476).

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> fixed_width(x, epsilon=0.05).met, fixed_width(x, epsilon=0.01).met
    (True, False)
    """
    estimates = _estimates(x, chain_axis, draw_axis, threads)
    return _width_rule(estimates, _per_variable(epsilon, estimates), alpha, min_draws)


def relative_magnitude(
    x: DrawsLike,
    *,
    epsilon: float = 0.05,
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision:
    """Stop once the whole width of every interval is within `epsilon` times the size of the mean.

    A variable whose mean is 0 never meets it. The other arguments are those of `fixed_width`.

    References
    ----------
    Flegal and Gong (2015), Statistica Sinica 25(2).
    """
    share = positive(epsilon, "epsilon") / 2
    estimates = _estimates(x, chain_axis, draw_axis, threads)
    return _width_rule(estimates, share * np.abs(estimates.mean), alpha, min_draws)


def relative_sd(
    x: DrawsLike,
    *,
    epsilon: float = 0.05,
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision:
    """Stop once the whole width of every interval is within `epsilon` times the variable's sd.

    The defaults call for an ESS of about 6,200. The other arguments are those of `fixed_width`.

    References
    ----------
    Gong and Flegal (2016), Journal of Computational and Graphical Statistics 25(3).
    """
    share = positive(epsilon, "epsilon") / 2
    estimates = _estimates(x, chain_axis, draw_axis, threads)
    return _width_rule(estimates, share * estimates.sd, alpha, min_draws)


def multivariate(
    x: DrawsLike,
    *,
    epsilon: float = 0.05,
    alpha: float = 0.05,
    min_draws: int = MIN_DRAWS,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Decision:
    """Stop once `multi_ess` of the variables that are not constant reaches `min_ess`.

    This is `relative_sd` for the volume of a joint confidence region. It needs the draws, so it
    takes no monitor. The other arguments are those of `fixed_width`.

    References
    ----------
    Vats, Flegal and Jones (2019), Biometrika 106(2).
    """
    if isinstance(x, Monitor):
        raise InputError("x is a Monitor, which keeps no covariances; give the draws")
    draws, thread_count = as_draws(x, chain_axis, draw_axis), resolve_threads(threads)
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


def _estimates(x: DrawsLike, chain_axis: int, draw_axis: int, threads: int | None) -> Estimates:
    if isinstance(x, Monitor):
        return Estimates.of_monitor(x)
    return Estimates.of_draws(as_draws(x, chain_axis, draw_axis), resolve_threads(threads))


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
