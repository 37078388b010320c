"""R-hat of chains cut into pieces, together or one chain at a time."""

from __future__ import annotations

import numpy as np

from mixwell import _core
from mixwell._base.arguments import whole_number
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray, Names
from mixwell._diagnostics.conventions import TRADITIONAL_RHAT
from mixwell._diagnostics.entry import draws_for_figures, require_size
from mixwell._diagnostics.forms import PerVariable, per_chain, per_variable
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

# One chain has few effective draws, so 1.01 would fail many that are stationary.
USUAL_LIMIT = TRADITIONAL_RHAT
KAPPA_HELP = """
kappa : int
    Pieces per chain. The first draws are dropped if it does not divide their number."""
_RANK = """
rank : bool
    Rank-normalise first. There is no folding."""


@per_variable
@shared_help(kappa=KAPPA_HELP, rank=_RANK)
def rhat_kappa(
    x: DrawsLike,
    kappa: int = 4,
    *,
    rank: bool = True,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """R-hat with each chain cut into `kappa` pieces, which responds to drift and to disagreement.

    With `kappa=1` it compares whole chains.

    Parameters
    ----------
    $x
    $kappa
    $rank
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float or ndarray, shape (...)
        The usual limit is 1.1. NaN for a constant or non-finite variable.

    References
    ----------
    $sommer_2024

    Examples
    --------
    >>> print(f"{rhat_kappa([[0, 1, 0, 1], [4, 5, 4, 5]], 2, rank=False):.2f}")
    3.34
    """
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    return draws.arrange(piece_rhat(draws, kappa, threads, rank=rank))


@per_chain
@shared_help(kappa=KAPPA_HELP, rank=_RANK)
def chainwise_rhat(
    x: DrawsLike,
    kappa: int = 4,
    *,
    rank: bool = True,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """R-hat of each chain against itself: is it stationary, whichever mode it is in?

    Parameters
    ----------
    $x
    $kappa
    $rank
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    ndarray, shape (chain, ...)
        The usual limit is 1.1; pieces of under 50 draws are noisy. NaN for a constant or
        non-finite chain.

    References
    ----------
    $sommer_2024

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(2, 400))
    >>> x[0] += 10  # another mode
    >>> x[1] += np.linspace(0, 3, 400)  # a drift
    >>> chainwise_rhat(x).round(1).tolist()
    [1.0, 1.3]
    """
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    return draws.arrange(piece_rhat(draws, kappa, threads, rank=rank, chainwise=True))


def piece_rhat(
    draws: Draws, kappa: int, threads: int | None, *, rank: bool = True, chainwise: bool = False
) -> FloatArray:
    kappa = whole_number(kappa, "kappa", 2 if chainwise else 1)
    method, thread_count = f"R-hat with kappa={kappa}", resolve_threads(threads)
    require_size(draws, method, chains=2 if kappa == 1 else 1, length=2 * kappa)

    def kernel(block: Block) -> FloatArray:
        dropped, kept = np.split(block, [block.shape[1] % kappa], axis=1)
        rhat = _core.piece_rhat(kept, kappa, rank, chainwise, thread_count)
        rhat[~np.isfinite(dropped).all(axis=1 if chainwise else (0, 1))] = np.nan
        return rhat

    return draws.per_variable(kernel)
