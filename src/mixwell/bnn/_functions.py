"""Do the chains predict alike? Unlike weights, predictions are blind to a network's symmetries."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mixwell import _core
from mixwell._base.arguments import number_from, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import counted, number, some_chains
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws, chosen_draws
from mixwell._draws.draws import Draws
from mixwell.bnn._pieces import KAPPA_HELP, USUAL_LIMIT, piece_rhat
from mixwell.io._inputs import DrawsLike, as_draws


@dataclass(frozen=True, eq=False, repr=False)
class FunctionSpace:
    """Diagnostics of a network's fit to held-out points. Chains are numbered from 0.

    Attributes
    ----------
    rhat : ndarray, shape (point,)
        Rank R-hat between whole chains, of the predictions or else of the log densities.
    chainwise_rhat : ndarray, shape (chain, point)
    traces : dict of str to ndarray, shape (chain, draw)
        `log_mean_density` (the authors' LPL), `mean_log_density` and, given targets, `rmse`.
    trace_rhat : dict of str to float
        Split rank R-hat of each trace.
    running_lppd : ndarray, shape (chain, draw)
        The log pointwise predictive density, per point, of each chain's draws so far.
    ensemble_lppd : ndarray, shape (chain, draw)
        Row j pools chains 0 to j.
    settled_at : ndarray, shape (chain,)
        Draws after which `running_lppd` first stopped moving; NaN if it never did. Any running
        mean settles, so this does not show stationarity.
    poor_chains : tuple of int
        Chains whose mean prediction has an RMSE above `baseline_rmse`. They are not left out.
    limit : float
        The usual limit for every R-hat here.
    chain_labels : tuple of str
        What the input calls its chains, if it has names for them.
    """

    rhat: FloatArray
    chainwise_rhat: FloatArray
    traces: dict[str, FloatArray]
    trace_rhat: dict[str, float]
    running_lppd: FloatArray
    ensemble_lppd: FloatArray
    settled_at: FloatArray
    poor_chains: tuple[int, ...]
    limit: float = USUAL_LIMIT
    chain_labels: tuple[str, ...] = ()

    @property
    def lppd(self) -> float:
        """Of all chains and draws."""
        return float(self.ensemble_lppd[-1, -1])

    def __repr__(self) -> str:
        drifting = (self.chainwise_rhat > self.limit).any(axis=0)
        undefined = np.isnan(self.rhat) | np.isnan(self.chainwise_rhat).any(axis=0)
        traces = ", ".join(f"{name} {number(r, '.3f')}" for name, r in self.trace_rhat.items())
        lines = [
            f"Function space, {counted(len(self.rhat), 'test point')}: LPPD {self.lppd:.4g}.",
            f"Chains disagree (R-hat above {self.limit:g}) at {(self.rhat > self.limit).sum():,} "
            f"of them, and some chain drifts at {drifting.sum():,}.",
            f"R-hat of the traces: {traces}.",
        ]
        if undefined.any():
            lines.append(f"R-hat is undefined at {counted(int(undefined.sum()), 'point')}.")
        if unsettled := np.flatnonzero(np.isnan(self.settled_at)).tolist():
            lines.append(
                f"The LPPD has not settled in chain {some_chains(self.chain_labels, unsettled)}."
            )
        if self.poor_chains:
            lines.append(
                "Worse than the baseline: chain "
                f"{some_chains(self.chain_labels, self.poor_chains)}."
            )
        return "\n".join(lines)


@shared_help(kappa=KAPPA_HELP)
def function_space(
    x: DrawsLike,
    *,
    predictions: DrawsLike | None = None,
    targets: ArrayLike | None = None,
    baseline_rmse: float | None = None,
    kappa: int = 4,
    window: int = 50,
    tolerance: float = 1e-3,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> FunctionSpace:
    """Diagnose a network by what it predicts for held-out points.

    Unlike the weights, the predictions should agree between chains in equivalent modes.

    Parameters
    ----------
    x : array_like, shape (chain, draw, point), or any other form of draws
        The log density of each held-out point under each draw.
    predictions : array_like, shape (chain, draw, ...), optional
        Predicted means. Predictive draws would hide disagreement under their noise.
    targets : array_like, shape (...), optional
        The observed values, for the RMSE of `predictions`.
    baseline_rmse : float, optional
        The RMSE of a simple model, such as a linear one, that every chain should beat.
    $kappa
    window : int
        How many of its previous values a chain's LPPD is compared with.
    tolerance : float
        The LPPD has settled once it is this near their mean.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    FunctionSpace
        R-hat at each point, and the predictive density as draws and chains are added.

    References
    ----------
    $sommer_2024

    Examples
    --------
    >>> log_densities = np.random.default_rng(1).normal(-1, 0.3, (4, 200, 20))
    >>> result = function_space(log_densities)
    >>> print(f"{result.lppd:.2f}, {result.rhat.max():.2f}")
    -0.96, 1.00
    """
    densities = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    window, tolerance = whole_number(window, "window"), number_from(tolerance, "tolerance")
    outputs = densities
    if predictions is not None:
        outputs = chosen_draws(as_draws(predictions, chain_axis, draw_axis), burnin=burnin)
    if outputs.shape[:2] != densities.shape[:2]:
        raise InputError(
            f"predictions has (chains, draws) = {outputs.shape[:2]}, but x has "
            f"{densities.shape[:2]}; give both for the same draws"
        )
    if targets is not None and predictions is None:
        raise InputError("targets were given without predictions; give both, or neither")
    if baseline_rmse is not None and targets is None:
        raise InputError("baseline_rmse was given without targets; give predictions and targets")
    chainwise = piece_rhat(outputs, kappa, threads, chainwise=True)
    rhat = piece_rhat(outputs, 1, threads) if outputs.n_chains > 1 else chainwise[0] * np.nan

    running, ensemble, traces = _predictive(densities)
    poor: list[int] = []
    if targets is not None:
        traces["rmse"], chain_rmse = _errors(outputs, targets)
        if baseline_rmse is not None:
            is_good = chain_rmse <= number_from(baseline_rmse, "baseline_rmse")
            poor = np.flatnonzero(~is_good).tolist()
    return FunctionSpace(
        rhat=rhat,
        chainwise_rhat=chainwise,
        traces=traces,
        trace_rhat={name: float(piece_rhat(Draws(t), 2, threads)[0]) for name, t in traces.items()},
        running_lppd=running,
        ensemble_lppd=ensemble,
        settled_at=np.array([_settled_at(curve, window, tolerance) for curve in running]),
        poor_chains=tuple(poor),
        chain_labels=densities.provenance.chain_labels,
    )


def _predictive(densities: Draws) -> tuple[FloatArray, FloatArray, dict[str, FloatArray]]:
    chains, draws, points = densities.shape
    if points == 0:
        raise InputError("x has no test points; give at least one")
    totals = np.zeros((4, chains, draws))
    totals[3] = -np.inf
    for _, block in densities.blocks():
        _core.add_predictive(block, totals)
    seen = np.outer(np.arange(1, chains + 1), np.arange(1, draws + 1))
    traces = {
        "log_mean_density": totals[3] - math.log(points),
        "mean_log_density": totals[2] / points,
    }
    return totals[0] / points - np.log(seen[0]), totals[1] / points - np.log(seen), traces


def _errors(predictions: Draws, targets: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Give the RMSE of each draw, and of each chain's mean prediction."""
    observed, points = np.ravel(targets), predictions.n_variables
    if observed.shape != (points,) or observed.dtype.kind not in "biuf":
        raise InputError(
            f"targets has {observed.size:,} values of dtype {observed.dtype}; "
            f"give a number for each of the {points:,} predictions of a draw"
        )
    by_draw, by_chain = np.zeros(predictions.shape[:2]), np.zeros(predictions.n_chains)
    with np.errstate(invalid="ignore", over="ignore"):
        for columns, block in predictions.blocks():
            wanted = observed[columns].astype(np.float64)
            for chain, predicted in enumerate(block):
                errors = predicted - wanted
                by_draw[chain] += np.einsum("dp,dp->d", errors, errors)
                by_chain[chain] += np.square(errors.mean(axis=0)).sum()
    return np.sqrt(by_draw / points), np.sqrt(by_chain / points)


def _settled_at(curve: FloatArray, window: int, tolerance: float) -> float:
    if len(curve) <= window:
        return math.nan
    with np.errstate(invalid="ignore"):
        recent = np.convolve(curve[:-1], np.full(window, 1 / window), mode="valid")
        is_still = np.abs(curve[window:] - recent) < tolerance
    return float(window + 1 + is_still.argmax()) if is_still.any() else math.nan
