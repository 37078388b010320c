"""How much of the target did the chains never visit?"""

from __future__ import annotations

import itertools
import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.results import Judged, Outcome
from mixwell.classic._joint_sample import Thin, joint_sample
from mixwell.io._inputs import DrawsLike

LogDensity: TypeAlias = Callable[[FloatArray], float]

_NEIGHBOUR = 5
_MIN_SAMPLE, _MAX_SAMPLE = 100, 20_000
_LIMIT = 0.05
# The noise of the value reaches the limit at 2,000 draws.
_NOISE = _LIMIT * math.sqrt(2000)
# Grid points along each axis, by the number of variables. Halving an odd count keeps both ends.
_GRID = {1: 8193, 2: 257, 3: 65}


@dataclass(frozen=True, repr=False)
class MissedMass(Judged):
    """The target's integral as the draws imply it, against its true value.

    Attributes
    ----------
    value : float
        Their relative difference, which estimates the share of the target that was not visited.
        Above 0.05 is suspect, given about 2,000 draws or more.
    log_implied, log_normalizer : float
        The logs of the two integrals.
    draws : int
        The distinct draws that were used, after thinning.
    """

    value: float
    log_implied: float
    log_normalizer: float
    draws: int

    @property
    def outcome(self) -> Outcome:
        """A pass up to 0.05. Above that, a value that so few draws could give is inconclusive."""
        if self.value <= _LIMIT:
            return "pass"
        return "fail" if self.value > _NOISE / math.sqrt(self.draws) else "inconclusive"

    def __repr__(self) -> str:
        if self.outcome == "inconclusive":
            reading = "too few draws to tell"
        elif self.outcome == "pass":
            reading = "no sign of a missed region"
        elif self.log_implied < self.log_normalizer:
            reading = "part of the target may never have been visited"
        else:
            reading = "the draws imply more mass than the target has; check its integral or bounds"
        return textwrap.fill(
            f"Missed mass {self.value:.3f} on {self.draws:,} draws: {reading}.", 100
        )


@shared_help()
def missed_mass(
    x: DrawsLike,
    log_density: LogDensity,
    *,
    log_normalizer: float | None = None,
    bounds: ArrayLike | None = None,
    thin: Thin = "auto",
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> MissedMass:
    """Estimate the share of the target that no chain has found, even if all chains agree.

    The mean log density of the draws plus their entropy is the log of the mass that they cover.
    It needs every variable of the target: at most 10, all continuous. This is mixwell's version
    of the authors' Tool 2: the entropy comes from nearest neighbours.

    Parameters
    ----------
    $x
    log_density : callable
        Takes one point, a 1-D array in the order of the variables. It need not be normalised.
    log_normalizer : float, optional
        The log of the integral of the density. Give either this or `bounds`.
    bounds : array_like, shape (variable, 2), optional
        A box that holds the whole target, to be integrated on a grid. At most 3 variables.
    thin : "auto" or int
        Use every `thin`th draw. "auto" is the autocorrelation time of the slowest variable.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    MissedMass
        The share that was missed, and the outcome.

    References
    ----------
    $dixit_2017

    Examples
    --------
    >>> def two_modes(point):
    ...     return np.logaddexp(-point[0] ** 2 / 2, -(point[0] - 10) ** 2 / 2)
    >>> x = np.random.default_rng(1).normal(size=(4, 500))
    >>> result = missed_mass(x, two_modes, bounds=[-10, 20])
    >>> print(f"{result.value:.1f}", result.outcome)
    0.5 fail
    """
    if (log_normalizer is None) == (bounds is None):
        raise InputError("give either log_normalizer, or bounds over which to integrate the target")
    if bounds is None and not (isinstance(log_normalizer, Real) and math.isfinite(log_normalizer)):
        raise InputError(f"log_normalizer is {log_normalizer!r}; give a finite number")
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    least, most = (math.ceil(size / draws.n_chains) for size in (_MIN_SAMPLE, _MAX_SAMPLE))
    sample, _ = joint_sample(draws, "missed_mass", thin, least, most, thread_count)
    pooled = sample.reshape(-1, draws.n_variables)
    points = np.unique(pooled, axis=0)
    if 2 * len(points) < len(pooled):
        raise InputError(
            f"only {len(points):,} of {len(pooled):,} thinned draws are distinct; missed_mass "
            "needs continuous variables that move, saved with enough digits"
        )
    heights = _evaluate(log_density, points)
    if not np.isfinite(heights).all():
        raise InputError(f"log_density is -inf at the draw {points[np.argmin(heights)].tolist()}")
    if log_normalizer is None:
        log_normalizer = _log_integral(log_density, _box(bounds, points))
    implied = float(heights.mean()) + _entropy(points, thread_count)
    with np.errstate(over="ignore"):
        value = abs(float(np.expm1(implied - log_normalizer)))
    return MissedMass(value, implied, float(log_normalizer), len(points))


def _evaluate(log_density: LogDensity, points: FloatArray) -> FloatArray:
    heights = np.array([log_density(point) for point in points.copy()], dtype=np.float64)
    if heights.size != len(points):
        raise InputError(f"log_density returned shape {heights.shape[1:]}; return one number")
    heights = heights.ravel()
    if len(bad := np.flatnonzero(~(heights < np.inf))):
        raise InputError(
            f"log_density is {heights[bad[0]]} at {points[bad[0]].tolist()}; "
            "return -inf where the density is zero"
        )
    return heights


def _entropy(points: FloatArray, threads: int) -> float:
    """Estimate it as Kozachenko and Leonenko do, after whitening, which lessens their bias."""
    from scipy.spatial import KDTree
    from scipy.special import digamma

    count, dimensions = points.shape
    scales = np.abs(points).max(axis=0)
    centred = points / scales - np.mean(points / scales, axis=0)
    ranges = np.maximum(np.ptp(centred, axis=0), 1e-300)
    white, spreads, _ = np.linalg.svd(centred / ranges, full_matrices=False)
    if spreads[-1] < 1e-7 * spreads[0]:
        raise InputError("a variable of x is a linear function of the others; leave it out")
    distances = KDTree(white).query(white, [_NEIGHBOUR + 1], workers=threads)[0]
    if not distances.all():
        raise InputError("the draws of x span too many orders of magnitude; take their logs")
    log_ball = dimensions / 2 * math.log(math.pi) - math.lgamma(dimensions / 2 + 1)
    log_volume = (
        log_ball + dimensions * np.log(distances).mean() + np.log([spreads, ranges, scales]).sum()
    )
    return float(digamma(count) - digamma(_NEIGHBOUR) + log_volume)


def _box(bounds: ArrayLike | None, points: FloatArray) -> FloatArray:
    dimensions = points.shape[1]
    if dimensions not in _GRID:
        raise InputError(f"bounds work for at most {max(_GRID)} variables; give log_normalizer")
    try:
        box = np.asarray(bounds, dtype=np.float64).reshape(dimensions, 2)
    except (TypeError, ValueError):
        raise InputError(f"bounds is {bounds!r}; give (low, high) for each variable") from None
    if not (np.isfinite(box).all() and ((box[:, 0] <= points) & (points <= box[:, 1])).all()):
        raise InputError(f"bounds is {box.tolist()}; give finite bounds that hold every draw")
    return box


def _log_integral(log_density: LogDensity, box: FloatArray) -> float:
    """Use a fixed grid: an adaptive rule could skip the very mode that the chains missed."""
    from scipy.integrate import trapezoid

    size = _GRID[len(box)]
    grid = np.array(list(itertools.product(*(np.linspace(low, high, size) for low, high in box))))
    heights = _evaluate(log_density, grid).reshape([size] * len(box))
    peak = float(np.nan_to_num(heights.max()))
    fine = coarse = np.exp(heights - peak)
    for step in np.ptp(box, axis=1) / (size - 1):
        fine = trapezoid(fine, dx=step, axis=0)
        coarse = trapezoid(coarse[::2], dx=2 * step, axis=0)
    if not abs(coarse - fine) < 0.02 * fine:
        raise InputError(
            f"a grid of {size:,} points a side is too coarse for the target within these bounds; "
            "narrow them, or give log_normalizer"
        )
    return peak + math.log(fine)
