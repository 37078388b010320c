"""A verdict for each of many fits in memory, without the cost of a report for each."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from mixwell._base.cached import cached_property
from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.help import shared_help
from mixwell._base.text import counted
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Flags, Names
from mixwell._diagnostics.entry import chosen_draws
from mixwell._diagnostics.hmc import checks_of
from mixwell._diagnostics.summary import STATISTICS, Summary
from mixwell._draws.arrays import check_axes, real_array
from mixwell._draws.draws import Draws
from mixwell._draws.leaves import blackjax_state, is_blackjax, is_tree, leaves
from mixwell._draws.roles import COUNTS
from mixwell._draws.trees import from_arrays
from mixwell._verdict.codes import CODES
from mixwell._verdict.diagnose import LIMITS_HELP, judge
from mixwell._verdict.figures import WorstFigures, extremes
from mixwell._verdict.finding import codes_of
from mixwell._verdict.gather import Stack, gather
from mixwell._verdict.guesses import doubted_statistics, refuse_doubtful_axes
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell._verdict.report import Report
from mixwell._verdict.rules import alarms
from mixwell.io._gradients import GradientsLike, fit_with_gradients, given_like, with_gradients
from mixwell.io._inputs import DrawsLike, whole_fit

if TYPE_CHECKING:
    import pandas
    import pyarrow

# Fits are copied side by side in groups of this size. One over half of it is judged where it lies.
_GROUP_BYTES = 8 << 20
_FIGURES = [field.name for field in fields(WorstFigures)]
_COUNTS = ("suggested_draws", "suggested_burnin", "undefined", "divergences", "max_treedepth_hits")


class _Group(NamedTuple):
    """What is kept of some fits that were judged together. Each array has an entry per fit."""

    ok: Flags
    is_plain: Flags
    """The fit passes, and its row needs no report."""
    warnings: Mapping[str, Flags]
    figures: Mapping[str, NDArray[Any]]
    statistics: NDArray[Any]
    """The summary's `STATISTICS`, shaped (fit, statistic, variable)."""


@dataclass(frozen=True, repr=False, eq=False)
class Verdicts(Sequence[Report]):
    """The verdicts on many fits. `verdicts[i]` is a `Report`, made when it is asked for.

    It is true in an `if` only when every fit passes. It refers to the draws, so leave them
    unchanged while you use it.

    Attributes
    ----------
    ok : ndarray of bool
        Whether each fit passes.
    """

    ok: Flags
    _report: Callable[[int], Report]
    _groups: Sequence[_Group] = ()
    _names: Callable[[], Sequence[str]] = tuple

    def __len__(self) -> int:
        return len(self.ok)

    @overload
    def __getitem__(self, index: int) -> Report: ...
    @overload
    def __getitem__(self, index: slice) -> list[Report]: ...
    def __getitem__(self, index: int | slice) -> Report | list[Report]:
        if isinstance(index, slice):
            return [self._report(fit) for fit in range(len(self))[index]]
        return self._report(range(len(self))[index])

    def __bool__(self) -> bool:
        return bool(self.ok.all())

    def __repr__(self) -> str:
        return f"<Verdicts: {np.count_nonzero(self.ok):,} of {counted(len(self), 'fit')} pass>"

    def to_pandas(self) -> pandas.DataFrame:
        """Return a row for each fit: its verdict, next step, finding codes and worst figures."""
        pandas = require("pandas", "io", "Verdicts.to_pandas")
        frame = pandas.DataFrame(self._columns, index=pandas.RangeIndex(len(self), name="fit"))
        return frame.astype({name: _kind(name, "Int64", "float64") for name in self._numbers})

    def to_arrow(self) -> pyarrow.Table:
        """Return the same as an Arrow table, whose first column is `fit`."""
        arrow = require("pyarrow", "io", "Verdicts.to_arrow")
        types = {name: _kind(name, "int64", "float64") for name in self._numbers}
        types |= dict.fromkeys(("failures", "warnings"), arrow.list_(arrow.string()))
        columns = {
            name: arrow.array(cells, types.get(name, "string"))
            for name, cells in self._columns.items()
        }
        return arrow.table({"fit": np.arange(len(self)), **columns})

    @property
    def _numbers(self) -> list[str]:
        return [*_COUNTS[:2], *(name for name in _FIGURES if name != "worst_variable")]

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        names = self._names()
        plain = [row for group in self._groups for row in _plain_rows(group, names)]
        rows = [row or _row(self[fit]) for fit, row in enumerate(plain or [None] * len(self))]
        return {name: [row[name] for row in rows] for name in rows[0]}


def _kind(name: str, count: str, figure: str) -> str:
    return count if name in _COUNTS else figure


def _row(report: Report) -> dict[str, Any]:
    return {
        "verdict": report.verdict,
        "next_step": report.next_step,
        "suggested_draws": report.suggested_draws,
        "suggested_burnin": report.suggested_burnin,
        "failures": codes_of(report.findings, "fail"),
        "warnings": codes_of(report.findings, "warn"),
        **vars(report.worst_figures),
    }


def _plain_rows(group: _Group, names: Sequence[str]) -> Iterator[dict[str, Any] | None]:
    passed = {"verdict": "pass", "next_step": "none", **dict.fromkeys(_COUNTS[:2])}
    warnings = [(code, group.warnings[code].tolist()) for code in CODES if code in group.warnings]
    figures = {name: values.tolist() for name, values in group.figures.items()}
    for fit, is_plain in enumerate(group.is_plain.tolist()):
        worst = WorstFigures.of({name: values[fit] for name, values in figures.items()}, names)
        codes = {"failures": [], "warnings": [code for code, flags in warnings if flags[fit]]}
        yield passed | codes | vars(worst) if is_plain else None


@shared_help(limits=LIMITS_HELP)
def diagnose_many(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    gradients: GradientsLike | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **limits: Unpack[LimitOptions],
) -> Verdicts:
    """Give the verdict of `diagnose` on each of many fits, as from a simulation study.

    Fits that are stacked in arrays, as `vmap` returns them, are judged together, for little more
    than the cost of summarising their draws. For fits in files, use `mixwell.batch`.

    Parameters
    ----------
    x : array_like, shape (fit, chain, draw, ...), a tree of such arrays, or an iterable of fits
        A tree is a dict, named tuple or dataclass, and may hold sampler statistics such as
        `diverging`. A list is taken as fits, each in any form that `diagnose` takes.
    $selection
    $burnin
    gradients : array_like, tree, iterable or callable, optional
        As in `diagnose`, in the form of `x`. A function is given all stacked fits at once, and
        those of an iterable one by one.
    chain_axis, draw_axis : int
        Where chains and draws lie within one fit.
    $threads
    $limits

    Returns
    -------
    Verdicts
        `ok` has one boolean per fit, an index gives that fit's `Report`, and `to_pandas` and
        `to_arrow` give a row for each.

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(3, 4, 500, 2))
    >>> x[1, 0] += 2
    >>> verdicts = mixwell.diagnose_many(x)
    >>> verdicts.ok.tolist()
    [True, False, True]
    >>> verdicts[1].findings[0].chains
    (1,)
    """
    settings = Limits.from_keywords(limits)
    judging = _Judging(variables, exclude, burnin, settings, resolve_threads(threads))
    if (arrays := _stacked(x, chain_axis, draw_axis)) is None:
        return _of_reports(list(map(judging.one, _listed(x, gradients, chain_axis, draw_axis))))
    slopes = _stacked_gradients(x, gradients, arrays, chain_axis, draw_axis)
    report = partial(judging.one_of, arrays, slopes)
    first, count = judging.chosen(from_arrays(_part(arrays, 0, 1))), _count(arrays)
    refuse_doubtful_axes(first, settings)
    step = _GROUP_BYTES // (8 * max(math.prod(first.shape), 1))
    is_weighted = first.log_weights is not None or COUNTS in first.stats
    is_special = settings.superchains or settings.joint or is_weighted
    if is_special or step < 2 or first.n_variables == 0:
        return _of_reports(list(map(report, range(count))))
    groups = []
    for start in range(0, count, step):
        fits = range(start, min(start + step, count))
        draws = judging.chosen(
            slopes.added_to(from_arrays(_part(arrays, fits.start, fits.stop)), fits)
        )
        # Values have a say in roles, so a name may be a statistic in some fits and not in others.
        if draws.provenance.set_aside != first.provenance.set_aside:
            return _of_reports(list(map(report, range(count))))
        groups.append(judging.group(draws, fits, report))
    return Verdicts(np.concatenate([g.ok for g in groups]), report, groups, first.name_source)


def with_summaries(
    verdicts: Verdicts, fits: Iterable[Draws]
) -> Iterator[tuple[Draws, bool, Summary]]:
    """Yield each of the fits that were judged, with its verdict and summary, but no report."""
    tables = (table for group in verdicts._groups for table in group.statistics)
    for fit, (draws, table) in enumerate(zip_longest(fits, tables)):
        figures = {} if table is None else dict(zip(STATISTICS, table, strict=True))
        # A NaN may be padding, which `draws` is without.
        is_known = figures and figures["is_finite"].all()
        summary = Summary.from_statistics(draws, figures) if is_known else verdicts[fit].summary
        yield draws, bool(verdicts.ok[fit]), summary


def _of_reports(reports: list[Report]) -> Verdicts:
    if not reports:
        raise InputError("x holds no fits")
    return Verdicts(np.array([report.ok for report in reports]), reports.__getitem__)


def each_fit(x: Any, chain_axis: int = 0, draw_axis: int = 1) -> Iterator[Draws]:
    """Yield the fits of anything that `diagnose_many` takes."""
    if (arrays := _stacked(x, chain_axis, draw_axis)) is not None:
        slopes = _stacked_gradients(x, None, arrays, chain_axis, draw_axis)
        return (_fit_at(arrays, slopes, fit) for fit in range(_count(arrays)))
    return _listed(x, None, chain_axis, draw_axis)


def _listed(x: Any, gradients: Any, chain_axis: int, draw_axis: int) -> Iterator[Draws]:
    if isinstance(x, str | Draws) or not isinstance(x, Iterable):
        raise InputError(
            f"x is a {type(x).__name__}; give an array shaped (fit, chain, draw, ...), a tree of "
            "such arrays, or an iterable of fits. For a folder of fits, use mixwell.batch"
        )
    if gradients is None or callable(gradients):
        return (fit_with_gradients(fit, gradients, chain_axis, draw_axis) for fit in x)
    fits, slopes = list(x), list(gradients)
    if len(fits) != len(slopes):
        raise InputError(f"gradients has {counted(len(slopes), 'fit')}, but x has {len(fits):,}")
    return map(
        partial(fit_with_gradients, chain_axis=chain_axis, draw_axis=draw_axis), fits, slopes
    )


class _Slopes(NamedTuple):
    """The gradients of stacked fits, if they have any."""

    arrays: Mapping[str | None, NDArray[Any]] | None
    is_given: bool

    def added_to(self, draws: Draws, fits: range) -> Draws:
        if self.arrays is None:
            return draws
        return with_gradients(
            draws, _part(self.arrays, fits.start, fits.stop), is_given=self.is_given
        )


def _stacked_gradients(
    x: Any,
    gradients: Any,
    arrays: Mapping[str | None, NDArray[Any]],
    chain_axis: int,
    draw_axis: int,
) -> _Slopes:
    found = getattr(blackjax_state(x), "logdensity_grad", None) if gradients is None else gradients
    if found is None:
        return _Slopes(None, False)
    found = given_like(x, found)
    slopes = _stacked(
        found if is_tree(found) else real_array(found, "gradients"),
        chain_axis,
        draw_axis,
        called="gradients",
    )
    if slopes is None or _count(slopes) != _count(arrays):
        raise InputError(
            f"gradients must hold the {counted(_count(arrays), 'fit')} of x, stacked alike"
        )
    return _Slopes(slopes, gradients is not None)


def _fit_at(arrays: Mapping[str | None, NDArray[Any]], slopes: _Slopes, fit: int) -> Draws:
    return slopes.added_to(whole_fit(_part(arrays, fit, fit + 1)), range(fit, fit + 1))


def _count(arrays: Mapping[str | None, NDArray[Any]]) -> int:
    return len(next(iter(arrays.values())))


def is_stacked(x: object) -> bool:
    """Tell fits that lie along a first axis from an iterable of fits, and from one `Draws`."""
    if type(x) in (list, tuple) or isinstance(x, Draws):
        # BlackJAX's (states, info) is one tree.
        return is_blackjax(x) and hasattr(x[1], "_fields")  # type: ignore[index]
    return is_tree(x) or hasattr(x, "shape")


def _stacked(
    x: Any, chain_axis: int, draw_axis: int, *, called: str = "x"
) -> dict[str | None, NDArray[Any]] | None:
    """View each array as (fit, chain, draw, ...), by name. None if `x` is not arrays."""
    if not is_stacked(x):
        return None
    arrays: dict[str | None, NDArray[Any]] = {}
    named: Iterable[tuple[str | None, Any]] = leaves(x) if is_tree(x) else [(None, x)]
    for name, values in named:
        label = called if name is None else f"{called}[{name!r}]"
        array = real_array(values, label)
        if name in arrays:
            raise InputError(f"{called} names {name} twice; rename one of them")
        if array.ndim < 3 or len(array) == 0:
            raise InputError(
                f"{label} has shape {array.shape}; give one or more fits as (fit, chain, draw, ...)"
            )
        check_axes(array.shape[1:], f"each fit of {label}", chain_axis, draw_axis)
        axes = [1 + axis % (array.ndim - 1) for axis in (chain_axis, draw_axis)]
        arrays[name] = np.moveaxis(array, axes, (1, 2))
    if len(sizes := {array.shape[:3] for array in arrays.values()}) != 1:
        raise InputError(
            f"the arrays of {called} have (fits, chains, draws) = {sorted(sizes)}; "
            "give all the same"
        )
    return arrays


def _part(arrays: Mapping[str | None, NDArray[Any]], start: int, stop: int) -> Any:
    """Give some fits in the form of one, which has all their chains."""
    part = {
        name: array[start:stop].reshape((stop - start) * array.shape[1], *array.shape[2:])
        for name, array in arrays.items()
    }
    return part.get(None, part)


class _Judging(NamedTuple):
    variables: Names | None
    exclude: Names
    burnin: int | str
    limits: Limits
    threads: int

    def chosen(self, draws: Draws) -> Draws:
        return chosen_draws(draws, self.variables, self.exclude, self.burnin)

    def one(self, draws: Draws) -> Report:
        return judge(self.chosen(draws), self.limits, self.threads)

    def one_of(
        self, arrays: Mapping[str | None, NDArray[Any]], slopes: _Slopes, fit: int
    ) -> Report:
        return self.one(_fit_at(arrays, slopes, fit))

    def group(self, draws: Draws, places: range, report: Callable[[int], Report]) -> _Group:
        """Judge together the fits at `places`, whose chains follow one another in `draws`."""
        fits = len(places)
        shape = fits, draws.n_chains // fits, draws.n_draws
        blocks = list(draws.blocks())
        types = {block.dtype for _, block in blocks}
        values = np.empty((fits, draws.n_variables, *shape[1:]), np.result_type(*types))
        for columns, block in blocks:
            values[:, columns] = np.moveaxis(block.reshape(*shape, -1), 3, 1)
        block = np.moveaxis(values.reshape(-1, *shape[1:]), 0, 2)
        side_by_side = Draws(
            block,
            draws.name_source,
            provenance=draws.provenance,
            load_gradients=draws.load_gradients,
        )
        stats = {name: stat.reshape(shape) for name, stat in draws.stats.items()}
        stack = Stack(fits, stats, checks_of(stats, self.limits.max_tree_depth))
        evidence, for_summary = gather(side_by_side, self.limits, self.threads, stack=stack)

        ok, warnings = np.ones(fits, bool), dict[str, Flags]()
        for alarm in alarms(evidence):
            severity = alarm.severity(self.limits.strict)
            if severity == "fail":
                ok &= np.logical_not(alarm.is_raised)
            elif severity == "warn" and np.any(alarm.is_raised):
                warnings[alarm.code] = (
                    warnings.get(alarm.code, np.zeros(fits, bool)) | alarm.is_raised
                )
        # NaN may be the padding of a short chain, which only a fit of its own can have cut away.
        is_special = (evidence["is_finite"] == 0).any(axis=-1) | (draws.log_weights is not None)
        # What is constant depends on a variable's own type, which a mixed block has lost.
        is_special |= ~ok & (len(types) > 1)
        if draws.provenance.still_judged:
            is_special |= ~self.group(doubted_statistics(draws), places, report).ok
        for fit in np.flatnonzero(is_special).tolist():
            ok[fit] = report(places[fit]).ok
        figures = extremes(evidence.figures, evidence.concern, evidence.is_derived(), evidence.hmc)
        statistics = np.stack([for_summary[name] for name in STATISTICS], axis=1)
        return _Group(ok, ok & ~is_special & ~evidence.may_have_neck, warnings, figures, statistics)
