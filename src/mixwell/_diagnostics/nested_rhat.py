"""Nested R-hat: do groups of many short chains agree?"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.arguments import level, number_from
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import counted, some_of
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import MAX_RHAT
from mixwell._diagnostics.entry import chosen_draws, chosen_for_figures
from mixwell._diagnostics.forms import Array, Form, PerVariable, of_arrays, per_variable
from mixwell._diagnostics.results import JudgedVariables, outcome_of_tests, p_value_printout
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike, as_draws

TOLERANCE = 1e-4
_IDS = """
superchain_ids : sequence, one per chain
    Any labels, in any order, that form two or more superchains of one size.
rank : bool
    Split the chains (unless they have one draw), rank-normalise, and take the larger of the
    plain and the folded value. Use it for skewed, heavy-tailed or discrete variables."""


class NestedFigures(NamedTuple):
    """`Figures` of the nested kernel, each shaped (view, variable)."""

    ratio: FloatArray
    noise: FloatArray
    damping: FloatArray
    ess: FloatArray
    drift: FloatArray

    @property
    def rhat(self) -> FloatArray:
        # Folded draws can be constant, which leaves the plain ones alone to speak.
        return np.asarray(np.sqrt(1 + np.fmax.reduce(self.ratio)))


def nested_figures(
    draws: Draws, superchain_of: NDArray[np.int64], rank: bool, threads: int | None
) -> NestedFigures:
    thread_count = resolve_threads(threads)
    table = draws.per_variable(
        lambda block: _core.nested_figures(block, superchain_of, rank, thread_count)
    )
    return NestedFigures(*table.swapaxes(0, 1))


@per_variable
@shared_help(superchains=_IDS)
def rhat_nested(
    x: DrawsLike,
    superchain_ids: Iterable[Hashable],
    *,
    rank: bool = False,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Nested R-hat, which compares groups of chains and so needs only one draw from each chain.

    All chains of a superchain must start from one point, and the superchains from dispersed
    points. Otherwise the statistic can pass before convergence, and the draws cannot show it.

    Parameters
    ----------
    $x
    $superchains
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float or ndarray, shape (...)
        At least 1; `rhat_nested_test` gives the limit. NaN for a constant or non-finite variable.

    References
    ----------
    $margossian_2024

    Examples
    --------
    >>> print(f"{rhat_nested([[0], [2], [4], [6]], ['a', 'a', 'b', 'b']):.3f}")
    2.236
    """
    draws = chosen_for_figures(as_draws(x, chain_axis, draw_axis), variables, exclude, burnin)
    superchain_of = superchain_numbers(superchain_ids, draws)
    return draws.arrange(nested_figures(draws, superchain_of, rank, threads).rhat)


def superchain_numbers(superchain_ids: Iterable[Hashable], draws: Draws) -> NDArray[np.int64]:
    """Check the ids, and number the superchains from 0."""
    try:
        is_array = hasattr(superchain_ids, "__array__")
        ids = np.asarray(superchain_ids if is_array else list(superchain_ids))
        labels = np.unique(ids)
    except (TypeError, ValueError):
        raise InputError(
            f"superchain_ids is a {type(superchain_ids).__name__}; give one number or string per "
            "chain, such as np.repeat(range(16), 128)"
        ) from None
    if ids.shape != (draws.n_chains,):
        raise InputError(
            f"superchain_ids has shape {ids.shape}, but x has "
            f"{counted(draws.n_chains, 'chain')}; give one id per chain"
        )
    numbers = np.searchsorted(labels, ids)
    sizes = np.bincount(numbers)
    if len(labels) < 2:
        raise InputError("superchain_ids names one superchain; nested R-hat needs at least 2")
    if sizes.min() != sizes.max():
        raise InputError(
            f"superchain_ids gives unequal superchains, of {some_of(sizes.tolist(), 8)} chains; "
            "give each the same number"
        )
    if sizes[0] == 1 and draws.n_draws == 1:
        raise InputError("x has too few draws, one per superchain; give each more chains or draws")
    return numbers.astype(np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class NestedRhatTest(JudgedVariables, Generic[Form]):
    """Nested R-hat with its limit. Each figure has the form that `rhat` gives.

    Attributes
    ----------
    value, limit : float or ndarray
        The superchains differ where `value` is above `limit`. With `rank`, both belong to the
        plain or the folded draws, whichever differ more surely.
    p_value : float or ndarray
        From the F law of the chain means, given the tolerance.
    ess : float or ndarray
        Effective draws for the mean, from the spread of the chain means.
    rule_limit : float
        The authors' rule for one draw per chain, and otherwise 1.01. It is no test: converged
        variables often exceed it.
    alpha : float
    outcome : {"pass", "fail", "inconclusive"}
        Of all variables together. The result is true in an `if` only on a pass.
    """

    value: Form
    limit: Form
    p_value: Form
    ess: Form
    rule_limit: float
    alpha: float


@of_arrays(NestedRhatTest[Array])
@shared_help(superchains=_IDS)
def rhat_nested_test(
    x: DrawsLike,
    superchain_ids: Iterable[Hashable],
    *,
    rank: bool = False,
    alpha: float = 0.05,
    tolerance: float = TOLERANCE,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> NestedRhatTest[Any]:
    """Test whether many short chains still remember their starts, by `rhat_nested`.

    It asks whether superchains differ by more than their chains do.

    Parameters
    ----------
    $x
    $superchains
    $alpha_each
    tolerance : float
        The variance that the starting points may still cause, as a share of the posterior's.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    NestedRhatTest
        Each variable's value, limit and p-value, and the outcome.

    References
    ----------
    $margossian_2024

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(256, 1))
    >>> ids = np.repeat(range(8), 32)
    >>> rhat_nested_test(x, ids).outcome, rhat_nested_test(x + ids[:, None], ids).outcome
    ('pass', 'fail')
    """
    draws = chosen_draws(as_draws(x, chain_axis, draw_axis), variables, exclude, burnin)
    superchain_of = superchain_numbers(superchain_ids, draws)
    alpha, tolerance = level(alpha), number_from(tolerance, "tolerance")
    count = int(superchain_of.max()) + 1
    if count == draws.n_chains:
        raise InputError(
            "superchain_ids gives each chain its own superchain; the test needs 2 each"
        )
    figures = nested_figures(draws, superchain_of, rank, threads)
    if not rank:
        figures = figures._replace(damping=np.ones_like(figures.damping))
    columns = judge_nested(figures, count, draws.n_chains, alpha, tolerance)
    rule = np.sqrt(1 + count / draws.n_chains + tolerance) if draws.n_draws == 1 else MAX_RHAT
    printout = p_value_printout("Nested R-hat", draws, columns, alpha)
    value, limit, p_value, ess = map(draws.arrange, columns.values())
    outcome = outcome_of_tests(draws, columns["p_value"], alpha)
    return NestedRhatTest(
        value, limit, p_value, ess, float(rule), alpha, printout=printout, outcome=outcome
    )


def judge_nested(
    figures: NestedFigures, superchains: int, chains: int, alpha: float, tolerance: float
) -> dict[str, FloatArray]:
    """Give the figures of `NestedRhatTest`, flat. The views share `alpha`."""
    from scipy.special import betaincinv, fdtrc

    views, between, within = len(figures.ratio), superchains - 1, chains - superchains
    # Inverting the upper tail keeps its digits at any level.
    critical = within / between * (1 / betaincinv(within / 2, between / 2, alpha / views) - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        noise = figures.noise / figures.damping
        excess = np.maximum(figures.ratio - tolerance, 0) / noise
    # Superchains that are each constant leave no noise to compare with, and need none.
    is_stuck = np.isinf(figures.ratio)
    excess, noise = np.where(is_stuck, np.inf, excess), np.where(is_stuck, 0, noise)
    worst = np.nan_to_num(excess, nan=-1).argmax(axis=0), np.arange(excess.shape[1])
    return {
        "value": np.sqrt(1 + figures.ratio[worst]),
        "limit": np.sqrt(1 + tolerance + critical * noise[worst]),
        "p_value": np.minimum(views * fdtrc(between, within, excess[worst]), 1),
        "ess": np.fmin.reduce(figures.ess),
    }
