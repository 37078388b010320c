"""The kernel Stein discrepancy."""

from __future__ import annotations

import math

import numpy as np

from mixwell import _core
from mixwell._base.arguments import positive
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import chain_label
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import Gradients
from mixwell._draws.store import Store
from mixwell.io._gradients import GradientsLike, fit_with_gradients
from mixwell.io._inputs import DrawsLike

_DRAWS_FOR_SCALE = 1000


@shared_help()
def stein_discrepancy(
    x: DrawsLike,
    gradients: GradientsLike | None = None,
    *,
    scale: float | None = None,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> float:
    """Measure how far draws lie from their target, by the kernel Stein discrepancy.

    Use it to compare samplers of one target, at one `scale` and number of draws. The kernel is
    (1 + |x - y|^2 / scale^2)^(-1/2). All chains are pooled, and the time grows with the square of
    the draws. For a verdict, give the gradients to `diagnose`.

    Parameters
    ----------
    $x
    gradients : array_like, dict or callable, optional
        The gradient of the log density at each draw, as `diagnose` takes it. By default, those
        that the sampler stored with its fit.
    scale : float, optional
        By default the median distance between 1,000 evenly spaced draws.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float
        For right draws it falls to 0, as the inverse root of their number.

    References
    ----------
    Gorham and Mackey (2017). Measuring sample quality with kernels. ICML 34.

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 500, 3))
    >>> right, wide = (stein_discrepancy(y, -y, scale=1) for y in (x, 1.5 * x))
    >>> wide > 4 * right
    True
    """
    fit = fit_with_gradients(x, gradients, chain_axis, draw_axis)
    draws = checked_draws(fit, variables=variables, exclude=exclude, burnin=burnin)
    if (found := draws.load_gradients and draws.load_gradients()) is None:
        raise InputError("x holds no gradients of these variables; give them as gradients")
    positions = _finite(found.positions, found, draws, "x")
    slopes = _finite(found.values, found, draws, "gradients")
    slopes *= found.sign
    scale = _median_distance(positions) if scale is None else positive(scale, "scale")
    sums = _core.stein_kernel_sums(positions, slopes, scale, resolve_threads(threads))
    return math.sqrt(max(sums.sum(), 0)) / len(sums)


def _finite(store: Store, gradients: Gradients, draws: Draws, label: str) -> FloatArray:
    store.copy_to(values := np.empty(store.shape))
    if not (is_finite := np.isfinite(values)).all():
        chain, draw, column = np.argwhere(~is_finite)[0].tolist()
        raise InputError(
            f"{label} is {values[chain, draw, column]} for {gradients.name_source()[column]} at "
            f"chain {chain_label(draws.provenance.chain_labels, chain)}, draw {draw + 1}; "
            "every value must be finite"
        )
    return values


def _median_distance(positions: FloatArray) -> float:
    from scipy.spatial.distance import pdist

    rows = positions.reshape(-1, positions.shape[2])
    spaced = np.linspace(0, len(rows) - 1, min(len(rows), _DRAWS_FOR_SCALE), dtype=int)
    if len(rows) < 2 or not (median := float(np.median(pdist(rows[spaced])))) > 0:
        raise InputError("x has too few distinct draws to choose a scale from; give scale")
    return median
