"""Ranks and calibration for fits in memory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee, zip_longest
from typing import Any, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base.arguments import generator, name_list, whole_number
from mixwell._base.errors import InputError, warn
from mixwell._base.help import shared_help
from mixwell._base.text import counted, shorten, some_of
from mixwell._base.types import FloatArray, Names, Seed
from mixwell._diagnostics.entry import checked_draws, chosen_draws
from mixwell._diagnostics.forms import Figures
from mixwell._diagnostics.statistics import compute
from mixwell._diagnostics.summary import STATISTICS, Summary
from mixwell._draws.draws import Draws
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell._verdict.many import diagnose_many, each_fit, is_stacked, with_summaries
from mixwell.io._inputs import DrawsLike, as_draws
from mixwell.sbc._calibration import Calibration, calibration_of
from mixwell.sbc._ranks import LEVELS, Ranked, ranked
from mixwell.sbc._truth import by_name, matched

_MAX_LEVELS = 1000
_HELP = {
    "levels": """
levels : int
    The number of possible ranks. A fit is thinned to `levels` - 1 evenly spaced draws, or to half
    its ESS if that is less. A rank among fewer draws is spread at random over the levels that it
    stands for, which keeps it uniform.""",
    "references": """
Talts, Betancourt, Simpson, Vehtari and Gelman (2018), Validating Bayesian inference algorithms
with simulation-based calibration, arXiv:1804.06788.""",
}


@overload
def ranks(
    x: DrawsLike,
    truth: Mapping[str, object],
    *,
    levels: int = ...,
    variables: Names | None = ...,
    exclude: Names = ...,
    burnin: int | str = ...,
    seed: Seed = ...,
    chain_axis: int = ...,
    draw_axis: int = ...,
    threads: int | None = ...,
) -> dict[str, Figures]: ...
@overload
def ranks(
    x: DrawsLike,
    truth: ArrayLike,
    *,
    levels: int = ...,
    variables: Names | None = ...,
    exclude: Names = ...,
    burnin: int | str = ...,
    seed: Seed = ...,
    chain_axis: int = ...,
    draw_axis: int = ...,
    threads: int | None = ...,
) -> Figures: ...
@shared_help(**_HELP)
def ranks(
    x: DrawsLike,
    truth: object,
    *,
    levels: int = LEVELS,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    seed: Seed = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Any:
    """Rank the true values of one simulated data set among its posterior draws.

    Over many data sets from the prior, the ranks of a right sampler are uniform, which
    `mixwell.ecdf.uniformity` tests. `check` does it all for a whole study.

    Parameters
    ----------
    $x
    truth : array_like, or dict of them
        An array with the shape of one draw, or a dict by name. Variables without one are left out.
    $levels
    $selection
    $burnin
    seed : int or numpy.random.Generator, optional
        Breaks ties. Do not give every fit the same number; pass one generator to them all.
    $axes
    $threads

    Returns
    -------
    float, ndarray or dict of them
        In the form of `truth`: the thinned draws below it, plus a random share of those equal to
        it. A whole number from 0 to `levels` - 1, or NaN where the draws hold a NaN.

    Warns
    -----
    UserWarning
        If a variable has fewer effective draws than `levels` - 1, so that its rank is coarse.

    References
    ----------
    $references

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000, 2))
    >>> mixwell.sbc.ranks(x, [-10, 10]).tolist()
    [0.0, 99.0]
    """
    levels = whole_number(levels, "levels", 2, _MAX_LEVELS)
    whole = checked_draws(x, chain_axis, draw_axis)
    given, draws = matched(whole, truth), chosen_draws(whole, variables, exclude, burnin)
    placed = ranked(
        draws, given.of_part(whole, draws), _summary(draws, threads), levels, generator(seed)
    )
    if short := [n for n, ess in zip(placed.variable, placed.ess, strict=True) if ess < levels - 1]:
        warn(
            f"there are fewer than {levels - 1} effective draws of {some_of(short)}, "
            "so the rank is coarse; run longer, or lower levels",
            UserWarning,
        )
    rank_of = dict(zip(placed.variable, placed.rank, strict=True))
    return given.arrange(np.array([rank_of.get(name, np.nan) for name in whole.names]))


@shared_help(**_HELP)
def check(
    fits: ArrayLike | Mapping[str, object] | Iterable[DrawsLike],
    truths: ArrayLike | Mapping[str, object] | Iterable[Mapping[str, object]],
    *,
    fixed: bool = False,
    levels: int = LEVELS,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    seed: Seed = 0,
    threads: int | None = None,
    **limits: Unpack[LimitOptions],
) -> Calibration:
    """Test whether a model and its sampler recover the true values of simulated data sets.

    This finds a wrong density, a missing Jacobian or a biased sampler, all of which converge.
    Include a quantity that depends on the data, such as the log likelihood: the ranks of the
    parameters alone are uniform even for a sampler that ignores the data.

    Parameters
    ----------
    fits : array_like, shape (fit, chain, draw, ...), a dict of them, or an iterable of fits
        One fit for each data set, in any form that `diagnose` takes. About 200 find most faults.
    truths : array_like, shape (fit, ...), a dict of them, or an iterable of dicts
        The values that each data set was simulated from, drawn from the model's prior. Variables
        without a truth are left out.
    fixed : bool
        The truths were chosen, and not drawn from the prior. Give coverage and bias, and no test.
    $levels
    $selection
    $burnin
    $seed
    $threads
    **limits
        Any attribute of `Limits`, for each fit's verdict. `alpha` (0.01 by default) is also the
        share of right samplers that may fail this test.

    Returns
    -------
    Calibration

    Raises
    ------
    InputError
        If a truth is missing, misshapen or not finite. It names the variable, and the fit by its
        index from 0.

    References
    ----------
    $references

    Säilynoja, Bürkner and Vehtari (2022), Graphical test for discrete uniformity and its
    applications in goodness-of-fit evaluation and multiple sample comparison, arXiv:2103.10522.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> mu = rng.normal(size=200)
    >>> y = rng.normal(mu)[:, None, None]
    >>> noise = rng.normal(size=(200, 4, 200)) * np.sqrt(1 / 2)
    >>> mixwell.sbc.check({"mu": y / 2 + noise}, {"mu": mu}).ok
    True
    >>> print(mixwell.sbc.check({"mu": y / 2 + 0.6 * noise}, {"mu": mu}).problems["mu"][:27])
    the posterior is too narrow
    """
    if isinstance(fits, str | os.PathLike):
        raise InputError("fits is a path; for files, give truth= to mixwell.batch.check_fits")
    alpha, rng = Limits.from_keywords(limits).alpha, generator(seed)
    levels = whole_number(levels, "levels", 2, _MAX_LEVELS)
    variables = None if variables is None else name_list(variables, "variables")
    judged = _judged(fits, variables, name_list(exclude, "exclude"), burnin, threads, limits)

    def placed() -> Iterator[tuple[str, bool, Ranked]]:
        lacking = object()
        pairs = zip_longest(judged, _each_truth(truths), fillvalue=lacking)
        for index, (fit, truth) in enumerate(pairs):
            if not isinstance(fit, tuple) or truth is lacking:
                fewer, more = ("truths", "fits") if truth is lacking else ("fits", "truths")
                raise InputError(
                    f"{fewer} ends after {counted(index, 'fit')}, but {more} goes on; "
                    "give one truth for each fit"
                )
            whole, draws, is_ok, summary = fit
            try:
                values = matched(whole, truth).of_part(whole, draws)
            except InputError as error:
                raise InputError(f"fit {index}: {error}") from None
            yield f"fit {index}", is_ok, ranked(draws, values, summary, levels, rng)

    return calibration_of(*_stacked(placed()), levels, alpha, fixed=fixed)


def _stacked(fits: Iterable[tuple[str, bool, Ranked]]) -> tuple[Ranked, NDArray[np.bool_]]:
    """Give the figures as (fit, variable), and the verdicts."""
    names: tuple[str, ...] = ()
    tables: list[FloatArray] = []
    first, converged = "", []
    for label, is_ok, (variables, *figures) in fits:
        if not tables:
            first, names = label, variables
        table = np.array(figures)
        if variables != names:
            _require_all(label, variables, first, names)
            _require_all(first, names, label, variables)
            place = {name: column for column, name in enumerate(variables)}
            table = table[:, [place[name] for name in names]]
        converged.append(is_ok)
        tables.append(table)
    if not tables:
        raise InputError("there are no fits; give at least one")
    return Ranked(names, *np.stack(tables, axis=1)), np.array(converged)


def _require_all(label: str, names: Sequence[str], other: str, wanted: Sequence[str]) -> None:
    present = set(names)
    if missing := [name for name in wanted if name not in present]:
        raise InputError(
            f"{label} has no truth for {some_of(missing)}, but {other} has; "
            "give every fit the same variables, or exclude these"
        )


def _judged(
    fits: Any,
    variables: Names | None,
    exclude: Names,
    burnin: int | str,
    threads: int | None,
    limits: LimitOptions,
) -> Iterator[tuple[Draws, Draws, bool, Summary]]:
    """Yield each whole fit and its chosen part, with the verdict and the summary of that part."""
    wholes, sources = tee(map(as_draws, each_fit(fits)))
    chosen = (chosen_draws(fit, variables, exclude, burnin) for fit in sources)
    # An iterable may be too large to hold or to repeat.
    if is_stacked(fits):
        verdicts = diagnose_many(
            fits, variables=variables, exclude=exclude, burnin=burnin, threads=threads, **limits
        )
        for judged in with_summaries(verdicts, chosen):
            yield next(wholes), *judged
        return
    for draws in chosen:
        report = diagnose(draws, threads=threads, **limits)
        yield next(wholes), draws, report.ok, report.summary


def _summary(draws: Draws, threads: int | None) -> Summary:
    return Summary.from_statistics(draws, compute(draws, STATISTICS, threads))


def _each_truth(truths: Any) -> Iterator[Any]:
    if (named := by_name(truths)) is None:
        if isinstance(truths, str) or not np.iterable(truths):
            raise InputError(f"truths is {truths!r:.60}; give one for each fit, as (fit, ...)")
        yield from truths
        return
    columns: dict[str, list[FloatArray]] = {}
    for name, values in named.items():
        if not np.iterable(values):
            raise InputError(f"the truth of {shorten(name, 40)} is one value; give (fit, ...)")
        columns[name] = list(values)
    for index in range(max(map(len, columns.values()), default=0)):
        yield {name: each[index] if index < len(each) else None for name, each in columns.items()}
