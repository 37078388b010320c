"""Leave-one-out cross-validation by Pareto-smoothed importance sampling."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell import _core
from mixwell._base import text
from mixwell._base.cached import cached_property
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS, MIN_ESS_TO_JUDGE
from mixwell._diagnostics.entry import checked_draws, chosen_draws
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._diagnostics.weights import pareto_k_limit
from mixwell._draws.draws import Draws
from mixwell._draws.names import stems
from mixwell._draws.provenance import Provenance
from mixwell._verdict.diagnose import LIMITS_HELP, judge
from mixwell._verdict.finding import codes_of
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell._verdict.report import Report
from mixwell.importance._likelihood import log_likelihood_of
from mixwell.importance._psis import checked_efficiencies
from mixwell.importance._refit import Refit, put_exact
from mixwell.io._inputs import DrawsLike

LOO_REFERENCE = """
Vehtari, Gelman and Gabry (2017). Practical Bayesian model evaluation using leave-one-out
cross-validation and WAIC. Statistics and Computing 27(5). doi:10.1007/s11222-016-9696-4"""

# The rows that the kernel returns.
_FIGURES = ("elpd", "mcse", "p", "pareto_k", "ess", "r_eff")
_SHOWN_ROWS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Loo(Judged, Generic[Form]):
    """What `loo` returns. It is true in an `if` only when nothing puts `elpd` in doubt.

    Attributes
    ----------
    elpd : float
        The expected log predictive density, summed over the observations. Higher is better.
    se : float
        Its standard error, from the spread of the observations.
    p : float
        The effective number of parameters.
    mcse : float
        The Monte Carlo error of `elpd`. NaN unless the outcome is a pass.
    pointwise, pareto_k : ndarray
        Each observation's elpd and Pareto k, in the form of the input. k is infinite if the tail
        is too short or too tied to fit, and minus infinity where the elpd is exact.
    figures : dict of str to ndarray
        Flat, in the order of `names`: `elpd`, `mcse`, `p`, `pareto_k`, `ess` and `r_eff`.
    k_limit : float
        The lesser of 0.7 and 1 - 1 / log10 of the number of draws.
    outcome : {"pass", "fail", "inconclusive"}
        A high k, a non-finite log likelihood or a failed fit fails. Too few effective draws are
        inconclusive.
    doubts : tuple of str
        Why it is not a pass.
    report : Report or None
        The verdict on the fit. None if only its log likelihood was given.
    refitted : tuple of str
        The observations whose figures are exact, from `refit`.
    provenance : Provenance
        Where the log likelihood came from, and what that says of the data.
    """

    elpd: float
    se: float
    p: float
    pointwise: Form
    pareto_k: Form
    figures: Mapping[str, FloatArray]
    k_limit: float
    outcome: Outcome
    doubts: tuple[str, ...]
    report: Report | None
    refitted: tuple[str, ...]
    provenance: Provenance
    name_source: Callable[[], Sequence[str]] = field(kw_only=True)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The observations, in C order."""
        return tuple(self.name_source())

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The variables that hold the log likelihood. Their observations are summed."""
        return tuple(stems(self.names))

    @property
    def mcse(self) -> float:
        return float(np.linalg.norm(self.figures["mcse"])) if self else math.nan

    @property
    def high_k(self) -> tuple[str, ...]:
        """The observations whose k is above the limit, worst first."""
        return tuple(self.names[row] for row in _high_rows(self.figures["pareto_k"], self.k_limit))

    @property
    def non_finite(self) -> tuple[str, ...]:
        """The observations with a log likelihood that is NaN or infinite in some draw."""
        return tuple(self.names[row] for row in np.flatnonzero(np.isnan(self.figures["elpd"])))

    def __repr__(self) -> str:
        lines = [textwrap.fill(line, 100, break_on_hyphens=False) for line in self._lines()]
        header, rows = self._worst_cells()
        return "\n".join([*lines, *([text.table(header, rows)] if rows else [])])

    def _repr_html_(self) -> str:
        headline, _, *remarks = (f"<p>{text.html_text(line)}</p>" for line in self._lines())
        totals = [text.number(figure, ".1f") for figure in (self.elpd, self.se, self.p)]
        table = text.html_table(
            ["elpd", "se", "p", "mcse"], [[*totals, text.number(self.mcse, ".2g")]]
        )
        header, rows = self._worst_cells()
        return "".join([headline, table, *remarks, text.html_table(header, rows) if rows else ""])

    def _lines(self) -> list[str]:
        size = text.counted(len(self.figures["elpd"]), "observation")
        if len(self.variables) > 1:
            size += f" of {text.some_of(self.variables, 8)}"
        exact = [f"Exact, from refitting: {text.some_of(self.refitted)}."] if self.refitted else []
        return [
            f"PASS: every Pareto k is at most {self.k_limit:.2f} ({size})"
            if self
            else f"{self.outcome.upper()}: do not rely on this elpd ({size})",
            f"elpd {text.number(self.elpd, '.1f')}, se {text.number(self.se, '.1f')}, "
            f"p {text.number(self.p, '.1f')}" + (f", MCSE {self.mcse:.2g}" if self else ""),
            *self.doubts,
            *exact,
        ]

    def _worst_cells(self) -> tuple[list[str], list[list[str]]]:
        rows, columns = (
            _high_rows(self.figures["pareto_k"], self.k_limit),
            ("pareto_k", "elpd", "p"),
        )
        cells = [
            [text.shorten(self.names[row], 40), *(f"{self.figures[c][row]:.2f}" for c in columns)]
            for row in rows[:_SHOWN_ROWS]
        ]
        if len(rows) > _SHOWN_ROWS:
            cells.append([f"(the worst {_SHOWN_ROWS} of {len(rows):,})", *[""] * len(columns)])
        return ["observation", *columns], cells


@of_arrays(Loo[Array])
@shared_help(reference=LOO_REFERENCE, limits=LIMITS_HELP)
def loo(
    log_lik: DrawsLike,
    r_eff: ArrayLike | None = None,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    refit: Refit | None = None,
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **limits: Unpack[LimitOptions],
) -> Loo[Any]:
    """Estimate how well a model predicts each observation from the others, without refitting.

    A whole fit also gets the verdict of `diagnose`, and its elpd is in doubt if it fails.

    Parameters
    ----------
    log_lik : array_like, shape (chain, draw, ...), or a fit
        The log likelihood of each observation. In a fit or its path, that is InferenceData's
        `log_likelihood` group, or else the variable `log_lik`.
    r_eff : float or array_like, shape (...), optional
        The ESS of each likelihood over the number of draws. By default it is estimated.
    variables : str or iterable of str, optional
        The variables that hold the log likelihood, if they have other names or you want only some.
    exclude : str or iterable of str, optional
        Variables or single observations of the log likelihood to leave out.
    refit : callable, optional
        Called with the position, from 0 and in C order, of each observation whose k is too high.
        It fits the model without that observation, and returns the observation's log likelihood
        in each new draw, as (chain, draw). The exact elpd then replaces the estimate.
    $burnin
    $axes
    $threads
    $limits

    Returns
    -------
    Loo

    References
    ----------
    $reference

    $vehtari_2024

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> y = rng.normal(size=50)
    >>> mu = rng.normal(y.mean(), 1 / np.sqrt(50), size=(4, 1000, 1))
    >>> loo(-0.5 * (y - mu) ** 2 - 0.5 * np.log(2 * np.pi))
    PASS: every Pareto k is at most 0.70 (50 observations)
    elpd -66.3, se 5.0, p 0.8, MCSE 0.015
    """
    settings = Limits.from_keywords(limits)
    fit = checked_draws(log_lik, chain_axis, draw_axis)
    draws = log_likelihood_of(log_lik, fit, variables)
    is_whole = fit.stats or draws is not fit
    report = judge(chosen_draws(fit, burnin=burnin), settings, threads) if is_whole else None
    return leave_one_out(chosen_draws(draws, None, exclude, burnin), report, threads, r_eff, refit)


def leave_one_out(
    draws: Draws,
    report: Report | None,
    threads: int | None,
    r_eff: ArrayLike | None = None,
    refit: Refit | None = None,
) -> Loo:
    """Do the work of `loo` on a log likelihood, given the verdict on its fit."""
    if draws.n_variables == 0:
        raise InputError("log_lik has no observation; give an array of shape (chain, draw, ...)")
    if not (refit is None or callable(refit)):
        raise InputError(f"refit is {refit!r:.60}; give a function of an observation's position")
    efficiencies, thread_count = checked_efficiencies(r_eff, draws), resolve_threads(threads)
    table = np.empty((len(_FIGURES), draws.n_variables))
    for part, block in draws.blocks():
        table[:, part] = _core.leave_one_out(block, efficiencies[part], thread_count)
    figures = dict(zip(_FIGURES, table, strict=True))
    limit, exact = pareto_k_limit(draws.n_chains * draws.n_draws), {}
    unknowns = _unknowns(draws, figures, r_eff is None)
    # Refitting is slow, and cannot mend a fit that fails.
    if refit and (report is None or report.ok):
        rows = np.sort(_high_rows(figures["pareto_k"], limit)).tolist()
        exact = {draws.names[row]: put_exact(figures, row, refit, thread_count) for row in rows}
    if weak := [name for name, ess in exact.items() if not ess >= MIN_ESS_TO_JUDGE]:
        unknowns.append(
            f"The exact elpd of {text.some_of(weak)} rests on under {MIN_ESS_TO_JUDGE} effective "
            "draws. Refit with more."
        )
    elpd, se = total_with_error(figures["elpd"])
    with np.errstate(over="ignore", invalid="ignore"):
        p = float(figures["p"].sum())
    failures = [*_of_the_fit(report), *_failures(draws, figures, elpd, limit)]
    return Loo(
        elpd,
        se,
        p,
        draws.arrange(figures["elpd"]),
        draws.arrange(figures["pareto_k"]),
        figures,
        limit,
        "fail" if failures else "inconclusive" if unknowns else "pass",
        (*failures, *unknowns),
        report,
        tuple(exact),
        draws.provenance,
        name_source=draws.name_source,
    )


def _of_the_fit(report: Report | None) -> list[str]:
    if report is None or report.ok:
        return []
    codes = ", ".join(dict.fromkeys(codes_of(report.findings, "fail")))
    return [f"The fit itself fails ({codes}). Mend that first; 'mixwell check' explains."]


def total_with_error(pointwise: FloatArray) -> tuple[float, float]:
    count = len(pointwise)
    with np.errstate(over="ignore", invalid="ignore"):
        variance = count * pointwise.var(ddof=1) if count > 1 else math.nan
        return float(pointwise.sum()), math.sqrt(variance)


def _high_rows(k: FloatArray, limit: float) -> NDArray[np.intp]:
    rows = np.flatnonzero(k > limit)
    return rows[np.argsort(-k[rows], kind="stable")]


def _listed(draws: Draws, rows: NDArray[np.intp]) -> str:
    return text.some_of([draws.names[row] for row in rows])


def _failures(
    draws: Draws, figures: Mapping[str, FloatArray], elpd: float, limit: float
) -> list[str]:
    doubts = []
    if len(rows := np.flatnonzero(np.isnan(figures["elpd"]))):
        doubts.append(
            f"The log likelihood of {_listed(draws, rows)} is NaN or infinite in some draws, so "
            "there is no total. Look for an underflow, or a value outside the model's support."
        )
    elif math.isinf(elpd):
        doubts.append(
            "The total is too large to hold. Look for a log likelihood that stands in for minus "
            "infinity."
        )
    if len(rows := _high_rows(figures["pareto_k"], limit)):
        doubts.append(
            f"Pareto k is above {limit:.2f} for {_listed(draws, rows)}, so elpd may be too high. "
            "Refit without each of them (refit=), use K-fold cross-validation, or try a more "
            "robust model."
        )
    return doubts


def _unknowns(draws: Draws, figures: Mapping[str, FloatArray], is_estimated: bool) -> list[str]:
    if draws.n_variables == 1:
        return [
            "There is only one observation. Give the log likelihood of each and not their sum, "
            "shaped (chain, draw, observation)."
        ]
    if (figures["pareto_k"] == -np.inf).all():
        return ["The log likelihood is the same in every draw. Check that the sampler moved."]
    if is_estimated and draws.n_draws < MIN_DRAWS_FOR_ESS:
        return [f"Chains of {draws.n_draws} draws are too short to estimate r_eff. Give it."]
    effective = figures["r_eff"] * draws.n_chains * draws.n_draws
    if len(rows := np.flatnonzero(effective < MIN_ESS_TO_JUDGE)):
        return [
            f"The likelihood of {_listed(draws, rows)} has under {MIN_ESS_TO_JUDGE} effective "
            "draws, too few to judge k. Check that the chains agree, and run them longer."
        ]
    return []
