"""Holding draws to the gradient g of their target's log density, by Stein's identities.

If the density is smooth and falls to zero at its edges, g has the mean 0, which tests a variable's
location, and -(x - mean) g has the mean 1, which tests its spread. Both hold for combinations too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from mixwell._base.errors import InputError, ReadError
from mixwell._base.strict_json import json_numbers
from mixwell._base.text import chain_label, printable
from mixwell._base.types import Block, Flags, FloatArray
from mixwell._draws.gradients import Gradients, LoadGradients
from mixwell._verdict import chance
from mixwell._verdict.bias.sample import Combination, sample_width, sampled_columns, worst_in_sample
from mixwell._verdict.bias.series import Series, moments, most_at_edge
from mixwell._verdict.bias.ties import tied_among, tied_neighbours
from mixwell._verdict.tuning import BIAS

# Each search for a bound among any variables reads a sample of the fit again.
_MOST_BOUNDS = 16


@dataclass(frozen=True, eq=False)
class Bias:
    """How far the draws lie from their target, as its gradients show.

    The figures are exact for independent normal variables. Otherwise they describe a variable with
    the others held fixed, and are a guide. They are NaN for a variable that was not checked.

    Attributes
    ----------
    shift, shift_error : ndarray
        The error of each mean, in sds, and its Monte Carlo standard error.
    sd_ratio, sd_ratio_error : ndarray
        Each sd over the true one, and its standard error.
    is_off : ndarray of bool, shape (2, variable)
        Whether the mean, and the sd, is off beyond chance and by enough to matter.
    limit : float
        The standard errors that chance allows.
    is_skipped : ndarray of bool
        The variable varies, but is discrete, lacks a usable gradient, or has a hard bound of its
        own or with other variables.
    looks_negated : bool
        The gradients seem to have the wrong sign, so nothing was checked.
    combination : tuple or None
        If no mean or sd is off: the variables that are off together, or in shape.
    """

    shift: FloatArray
    shift_error: FloatArray
    sd_ratio: FloatArray
    sd_ratio_error: FloatArray
    is_off: Flags
    limit: float
    is_skipped: Flags
    looks_negated: bool
    combination: Combination | None
    name_source: Callable[[], Sequence[str]] = field(repr=False)

    @property
    def names(self) -> Sequence[str]:
        """The coordinates that have gradients. A sampler's own are often unconstrained."""
        return self.name_source()

    @property
    def is_found(self) -> bool:
        return self.combination is not None or bool(self.is_off.any())

    def to_dict(self) -> dict[str, Any]:
        """Return the entry `bias` of the report's JSON, with a list for each figure."""
        figures = ("shift", "shift_error", "sd_ratio", "sd_ratio_error")
        return {
            "names": list(self.names),
            **{name: json_numbers(getattr(self, name)) for name in figures},
            "is_mean_off": self.is_off[0].tolist(),
            "is_sd_off": self.is_off[1].tolist(),
        }

    @property
    def size(self) -> FloatArray:
        """The larger of each variable's two errors, in sds."""
        return np.asarray(np.maximum(np.abs(self.shift), np.abs(self.sd_ratio - 1)))


def biases_of(
    load: LoadGradients,
    labels: Sequence[str],
    fits: int,
    is_weighted: bool,
    tests_shape: bool,
    level: float,
    threads: int,
) -> tuple[tuple[Bias, ...], str]:
    """Test each of the fits whose chains follow one another, or say why that cannot be done."""
    try:
        if (gradients := load()) is None:
            return (), ""
    except (InputError, ReadError) as error:
        return (), printable(str(error))
    chains, length, _ = gradients.positions.shape
    if is_weighted:
        return (), "the draws have importance weights"
    if (chains := chains // fits) * length < BIAS.least_draws:
        return (), f"it needs {BIAS.least_draws} draws in all"
    windows = (slice(fit * chains, (fit + 1) * chains) for fit in range(fits))
    each = [gradients] if fits == 1 else (gradients.window(own, slice(None)) for own in windows)
    return tuple(_bias_of(own, labels, level, tests_shape, threads) for own in each), ""


@np.errstate(all="ignore")
def _bias_of(
    gradients: Gradients, labels: Sequence[str], level: float, tests_shape: bool, threads: int
) -> Bias:
    """A right fit fails with chance `level`."""
    tables, whole = [], None
    for pair in gradients.blocks():
        tables.append(moments(*pair, threads))
        whole = pair if pair[0].shape == gradients.positions.shape else None
    series = Series.of(tables[0] if whole else np.concatenate(tables, axis=1), gradients.sign)
    size = gradients.positions.shape[0] * gradients.positions.shape[1]
    is_continuous = (series.sd > 0) & (series.is_whole == 0)
    has_gradient = np.isfinite(series.gradient_sd)
    if gradients.is_given and np.count_nonzero(is_broken := is_continuous & ~has_gradient):
        _refuse_non_finite(gradients, labels, int(is_broken.argmax()))
    is_usable = is_continuous & has_gradient & (series.gradient_sd > 0)
    is_usable &= np.maximum(*series.edge_share) < most_at_edge(size)
    test = partial(_tested, gradients, whole, series, level=level, tests_shape=tests_shape)
    bias = test(is_usable)
    return _without_ties(bias, is_usable, gradients, test) if bias.is_found else bias


def _without_ties(
    bias: Bias, is_usable: Flags, gradients: Gradients, test: Callable[[Flags], Bias]
) -> Bias:
    """Test a failing fit again without the variables that a bound ties to one another."""
    if (is_tied := tied_neighbours(gradients.positions) & is_usable).any():
        bias = test(is_usable := is_usable & ~is_tied)
    width = sample_width(gradients.positions.shape[0] * gradients.positions.shape[1])
    for _ in range(_MOST_BOUNDS):
        if not bias.is_found or np.count_nonzero(is_usable) < 2:
            break
        badness, usable = bias.size, np.flatnonzero(is_usable)
        if bias.combination:
            badness[bias.combination.columns] = np.inf
        suspects = np.sort(usable[np.argsort(-badness[usable], kind="stable")[:width]])
        if len(tied := tied_among(gradients, suspects)) < 2:
            break
        is_usable[tied] = False
        bias = test(is_usable)
    return bias


def _tested(
    gradients: Gradients,
    whole: tuple[Block, Block] | None,
    series: Series,
    is_checked: Flags,
    level: float,
    tests_shape: bool,
) -> Bias:
    size = gradients.positions.shape[0] * gradients.positions.shape[1]
    count = int(np.count_nonzero(is_checked))
    looks_negated = 2 * np.count_nonzero(is_checked & (series.mean[1] < -BIAS.harmless)) > count
    is_checked = is_checked & (not looks_negated)
    series = series._replace(mean=np.where(is_checked, series.mean, np.nan))

    # Each variable has two tests, of two sides each.
    limit = chance.normal_limit(level * (1 - 2 * BIAS.combined_share) / (4 * max(count, 1)))
    (shift, ratio), is_off = series.sizes(), series.are_off(limit, series.edge_terms())
    combination = None
    if is_checked.any() and not np.count_nonzero(is_off):
        columns = sampled_columns(np.flatnonzero(is_checked), size)
        combination = worst_in_sample(
            gradients, whole, columns, series, level * BIAS.combined_share, tests_shape
        )
    return Bias(
        shift=shift,
        shift_error=series.error[0] * ratio,
        sd_ratio=ratio,
        sd_ratio_error=series.error[1] / (2 * ratio),
        is_off=is_off,
        limit=limit,
        is_skipped=(series.sd != 0) & ~is_checked,
        looks_negated=bool(looks_negated),
        combination=combination,
        name_source=gradients.name_source,
    )


def _refuse_non_finite(gradients: Gradients, labels: Sequence[str], column: int) -> None:
    [values] = gradients.values.blocks(np.array([column]))
    for chain, draw, _ in np.argwhere(~np.isfinite(values))[:1].tolist():
        raise InputError(
            f"gradients is {values[chain, draw, 0]} for {gradients.name_source()[column]} at "
            f"chain {chain_label(labels, chain)}, draw {draw + 1} of those judged; "
            "every gradient must be finite"
        )
