"""Which layers of a network disagree between chains, and which drift within them?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from mixwell import _core
from mixwell._base import text
from mixwell._base.arguments import number_from
from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Columns, FloatArray, Names
from mixwell._diagnostics.entry import checked_draws
from mixwell._draws.draws import Draws
from mixwell._draws.leaves import is_tree
from mixwell._draws.names import stem
from mixwell.bnn._pieces import KAPPA_HELP, USUAL_LIMIT, piece_rhat
from mixwell.io._inputs import DrawsLike

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False)
class LayerTable:
    """Figures for each array of weights. All but `limit` have one entry per name.

    Attributes
    ----------
    names : tuple of str
    size : ndarray
        Weights in the array.
    rhat_mean, rhat_sd : ndarray
        Of rank R-hat between whole chains, over the weights. Symmetric modes make it large.
    chainwise_mean, chainwise_sd : ndarray
        Of `chainwise_rhat`, over weights and chains.
    drifting : ndarray
        The share of those chainwise values above `limit`.
    between, within : ndarray
        The variance of the chain means and the mean chain variance, averaged over the weights.
    undefined : ndarray
        Weights that are constant or non-finite in some chain. Means leave out what is undefined.
    limit : float
    """

    names: tuple[str, ...]
    size: FloatArray
    rhat_mean: FloatArray
    rhat_sd: FloatArray
    chainwise_mean: FloatArray
    chainwise_sd: FloatArray
    drifting: FloatArray
    between: FloatArray
    within: FloatArray
    undefined: FloatArray
    limit: float

    def _columns(self) -> dict[str, FloatArray]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:-1]}

    def to_pandas(self) -> pandas.DataFrame:
        """Return a DataFrame indexed by layer."""
        pd = require("pandas", "io", "LayerTable.to_pandas")
        return pd.DataFrame(self._columns(), index=pd.Index(self.names, name="layer"))

    def __repr__(self) -> str:
        columns = self._columns()
        specs = [",.0f", ".3f", ".3f", ".3f", ".3f", ".0%", ".3g", ".3g", ",.0f"]
        rows = [
            [name, *map(text.number, figures, specs)]
            for name, *figures in zip(self.names, *columns.values(), strict=True)
        ]
        return (
            f"{text.table(['layer', *columns], rows)}\n"
            f"A large R-hat may only mean equivalent modes. Chainwise R-hat above {self.limit:g} "
            "means drift."
        )


@shared_help(kappa=KAPPA_HELP)
def layerwise(
    x: DrawsLike,
    kappa: int = 4,
    *,
    limit: float = USUAL_LIMIT,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> LayerTable:
    """Show which layers of a network disagree between chains, and which drift within them.

    Parameters
    ----------
    x : nested dict of arrays, or any other form of draws
        Each array is a row, named by its keys, as in `dense_0/kernel`. Other forms are grouped by
        the name before the brackets.
    $kappa
    limit : float
        The chainwise R-hat above which a chain counts as drifting.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    LayerTable
        R-hat and chainwise R-hat, summarised for each array of weights or biases.

    References
    ----------
    $sommer_2024

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 400, 6))
    >>> modes = np.arange(4).reshape(4, 1, 1)
    >>> table = layerwise({"hidden": {"kernel": x + modes}, "output": {"bias": x}})
    >>> table.names, table.rhat_mean.round(1).tolist()
    (('hidden/kernel', 'output/bias'), [1.6, 1.0])
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    limit = number_from(limit, "limit", 1)
    if draws.n_variables == 0:
        raise InputError("x has no variables; give at least one array of weights")
    thread_count = resolve_threads(threads)
    chainwise = piece_rhat(draws, kappa, thread_count, chainwise=True)
    rhat = piece_rhat(draws, 1, thread_count) if draws.n_chains > 1 else chainwise[0] * np.nan
    parts = draws.per_variable(lambda block: _core.variance_parts(block, thread_count))
    layers = _layers(draws, has_leaves=is_tree(x) and variables is None and not exclude)
    rows = [_row(rhat[at], chainwise[:, at], parts[:, at], limit) for at in layers.values()]
    columns = {column: np.array([row[column] for row in rows]) for column in rows[0]}
    return LayerTable(names=tuple(layers), limit=limit, **columns)


def _layers(draws: Draws, has_leaves: bool) -> Mapping[str, Columns]:
    # A tree knows where its arrays lie, and naming every weight would be slow.
    if has_leaves and isinstance(arrays := draws.arrange(np.arange(draws.n_variables)), dict):
        return {name: np.ravel(columns) for name, columns in arrays.items()}
    groups: dict[str, list[int]] = {}
    for column, name in enumerate(draws.names):
        groups.setdefault(stem(name), []).append(column)
    return {name: np.array(columns) for name, columns in groups.items()}


def _row(
    rhat: FloatArray, chainwise: FloatArray, parts: FloatArray, limit: float
) -> dict[str, float]:
    between, within = parts
    rhat_mean, rhat_sd = _mean_and_sd(rhat)
    chainwise_mean, chainwise_sd = _mean_and_sd(chainwise)
    return {
        "size": len(rhat),
        "rhat_mean": rhat_mean,
        "rhat_sd": rhat_sd,
        "chainwise_mean": chainwise_mean,
        "chainwise_sd": chainwise_sd,
        "drifting": _mean_and_sd(np.where(np.isnan(chainwise), np.nan, chainwise > limit))[0],
        "between": _mean_and_sd(between)[0],
        "within": _mean_and_sd(within)[0],
        "undefined": int(np.isnan(chainwise).any(axis=0).sum()),
    }


def _mean_and_sd(values: FloatArray) -> tuple[float, float]:
    defined = values[~np.isnan(values)]
    if len(defined) == 0:
        return np.nan, np.nan
    with np.errstate(invalid="ignore", over="ignore"):
        return float(defined.mean()), float(defined.std())
