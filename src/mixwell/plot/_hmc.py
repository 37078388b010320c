"""Plots of what Hamiltonian samplers record: energy and tree depth."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mixwell._base.arguments import number_from, whole_number
from mixwell._base.errors import InputError
from mixwell._base.text import chain_label, counted, number
from mixwell._base.types import FloatArray
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.hmc import ebfmi
from mixwell._draws.draws import Draws
from mixwell._verdict.limits import Limits
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _panels, _style
from mixwell.plot._help import plot_help

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ENERGY_BINS = 30


@plot_help
def energy(
    x: DrawsLike,
    *,
    min_ebfmi: float = Limits.min_ebfmi,
    burnin: int | str = 0,
    ax: Axes | None = None,
) -> Axes:
    """Plot the energies that each chain visits, over the energy steps that the sampler makes.

    The two are about as wide in a healthy fit. The title gives the least E-BFMI and its limit.

    Parameters
    ----------
    x : Draws, a path, or another library's fit
        It must record the energy.
    min_ebfmi : float
        The limit to state.
    $burnin
    $ax

    Returns
    -------
    Axes

    Examples
    --------
    >>> mixwell.plot.energy(mixwell.example("eight_schools_centered")).get_title("left")
    'Least E-BFMI: 0.24 in chain 4 (limit 0.3)'
    """
    number_from(min_ebfmi, "min_ebfmi")
    draws = checked_draws(x, burnin=burnin)
    values, panel, chains = (
        _recorded(draws, "energy"),
        _panels.one_axes(ax),
        draws.provenance.chain_labels,
    )
    fractions = ebfmi(values)
    if np.isnan(fractions).all():
        _style.remark(panel, "Undefined: the energy is constant or not finite")
        _style.finish(panel, "Energy")
        return panel
    values = np.where(np.isnan(fractions)[:, np.newaxis], np.nan, values)
    levels, steps = values - values.mean(axis=1, keepdims=True), np.diff(values, axis=1)
    reach = max(np.nanquantile(np.abs(each), 0.998) for each in (levels, steps)) or 1.0
    edges = np.linspace(-reach, reach, _ENERGY_BINS + 1)

    def density(sample: FloatArray) -> FloatArray:
        return np.asarray(np.histogram(sample, edges)[0] / sample.size / (edges[1] - edges[0]))

    middles = (edges[:-1] + edges[1:]) / 2
    _style.chain_lines(
        panel, chains, middles, np.array([density(chain) for chain in levels]), -fractions
    )
    _style.band(panel, middles, 0, density(steps), "steps")
    panel.set(xlabel="energy, less its mean", ylabel="density", ylim=(0, None))
    worst = int(np.nanargmin(fractions))
    least = f"{number(fractions[worst], '.2f')} in chain {chain_label(chains, worst)}"
    _style.finish(panel, f"Least E-BFMI: {least} (limit {min_ebfmi:g})")
    return panel


@plot_help
def tree_depth(
    x: DrawsLike,
    *,
    max_tree_depth: int | None = None,
    burnin: int | str = 0,
    ax: Axes | None = None,
) -> Axes:
    """Plot how many transitions reached each tree depth, and the sampler's limit.

    Transitions at the limit were cut short, which costs efficiency.

    Parameters
    ----------
    x : Draws, a path, or another library's fit
        It must record the tree depth.
    max_tree_depth : int, optional
        The sampler's limit, for a source that does not state it.
    $burnin
    $ax

    Returns
    -------
    Axes

    Examples
    --------
    >>> mixwell.plot.tree_depth(mixwell.example()).get_title("left")
    'Tree depth: 0 transitions at the limit'
    """
    if max_tree_depth is not None:
        whole_number(max_tree_depth, "max_tree_depth")
    draws = checked_draws(x, burnin=burnin)
    values, limit = (
        _recorded(draws, "tree_depth"),
        max_tree_depth or draws.provenance.max_tree_depth,
    )
    depths, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    at_limit, panel = depths >= (limit or np.inf), _panels.one_axes(ax)
    panel.bar(depths, counts, color=np.where(at_limit, _style.RED, _style.BLUE).tolist())
    title = "Tree depth"
    if limit:
        _style.limit(panel, limit - 0.5, f"limit {limit}", vertical=True)
        title += f": {counted(int(counts[at_limit].sum()), 'transition')} at the limit"
    panel.set(xlabel="tree depth", ylabel="transitions")
    panel.locator_params(axis="x", integer=True, min_n_ticks=1)
    _style.finish(panel, title)
    return panel


def _recorded(draws: Draws, name: str) -> FloatArray:
    if name not in draws.stats:
        raise InputError(
            f"x records no {name.replace('_', ' ')}; give the whole fit of a Hamiltonian sampler, "
            f"or Draws(values, stats={{{name!r}: ...}})"
        )
    return draws.stats[name].astype(np.float64)
