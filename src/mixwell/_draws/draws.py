"""`Draws`: named variables, sampler statistics, and where they came from."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell import _core
from mixwell._base.arguments import name_list
from mixwell._base.cached import cached_property
from mixwell._base.errors import InputError
from mixwell._base.text import counted, describe_size, some_of
from mixwell._base.types import Block, FloatArray
from mixwell._draws.arrays import chains_first, real_array
from mixwell._draws.gradients import LoadGradients, at_rows, names_at, of_selection
from mixwell._draws.names import containers, element_grid, element_names, find_columns, repeated
from mixwell._draws.provenance import Naming, Provenance
from mixwell._draws.sampler_stats import standardised, with_sampler
from mixwell._draws.store import ArrayStore, Store

if TYPE_CHECKING:
    import xarray


class Arrange(Protocol):
    """Puts an array whose last axis runs over the variables into the form of the user's input.

    Labelled data takes the names of any axes before that one from `axes`.
    """

    def __call__(self, flat: NDArray[Any], axes: Sequence[str] = ..., /) -> Any: ...


def _as_it_is(flat: NDArray[Any], axes: Sequence[str] = ()) -> NDArray[Any]:
    return np.asarray(flat)


class _Parts(TypedDict, total=False):
    stats: Mapping[str, ArrayLike]
    provenance: Provenance
    arrange: Arrange
    surplus: Mapping[int, Draws]
    load_log_likelihood: Callable[[], Draws | None] | None
    load_gradients: LoadGradients | None


class Draws:
    """The draws of one fit, as scalar variables with names.

    `read` returns one. Build one yourself to give an array its names and sampler statistics.
    `draws["tau"]` is a (chain, draw) array, and `draws["theta"]` a whole container.

    Parameters
    ----------
    values : array_like, shape (chain, draw, ...), or Store
        The draws after warm-up. They are neither copied nor changed.
    names : sequence of str, optional
        One per scalar variable, in C order. By default `x[0]`, `x[1]` and so on. A function that
        returns the names puts off that work until they are needed. If nothing else is given,
        `read` and every diagnostic look among them for statistics such as `divergent__`.
    stats : mapping of str to array_like, shape (chain, draw), optional
        Sampler statistics, under any sampler's names. The verdict reads those that become
        `divergent`, `energy`, `tree_depth`, `reached_max_tree_depth`, `step_size`, `n_steps`,
        `random_walk_accepted` and `log_weight`.
    provenance : Provenance, optional
        What is known of the run beyond its values.
    arrange : callable, optional
        Puts an array whose last axis runs over the variables into the form of the user's input.
    surplus : mapping of int to Draws, optional
        For each chain that was cut to the length of the shortest, by its position from 0, the
        rows that were cut, as one chain with the same variables and statistics.
    load_log_likelihood : callable, optional
        Returns the pointwise log likelihood as `Draws`, or None. Its rows start where these did
        before any burn-in was dropped.
    load_gradients : callable, optional
        Set by readers, if the sampler stored gradients. Give your own to `diagnose`.

    Examples
    --------
    >>> values = np.random.default_rng(1).normal(size=(4, 100, 3))
    >>> flags = np.zeros((4, 100))
    >>> draws = mixwell.Draws(values, ["mu", "b[1]", "b[2]"], stats={"diverging": flags})
    >>> draws["mu"].shape, draws["b"].shape, list(draws.stats)
    ((4, 100), (4, 100, 2), ['divergent'])
    """

    def __init__(
        self,
        values: ArrayLike | Store,
        names: Sequence[str] | Callable[[], Sequence[str]] | None = None,
        *,
        stats: Mapping[str, ArrayLike] | None = None,
        provenance: Provenance | None = None,
        arrange: Arrange = _as_it_is,
        surplus: Mapping[int, Draws] | None = None,
        load_log_likelihood: Callable[[], Draws | None] | None = None,
        load_gradients: LoadGradients | None = None,
    ) -> None:
        if isinstance(values, Store):
            self.store, element_shape = values, tuple(values.shape[2:])
        else:
            array = chains_first(values, "values")
            self.store, element_shape = ArrayStore(array), array.shape[2:]
        # It holds no reference to the values, so a result can keep it and let them go.
        self.name_source = _name_source(names, element_shape)
        listed = () if names is None or callable(names) else self.name_source()
        if listed and stats is None and provenance is None and arrange is _as_it_is:
            provenance = Provenance(naming=Naming.PLAIN)
        given = {name: real_array(stat, f"stats[{name!r}]") for name, stat in (stats or {}).items()}
        self._check_sizes(given)
        self.stats = standardised(given) if given else given
        density = ["lp__"] if "lp__" in listed else []
        self.provenance = with_sampler(provenance or Provenance(), [*given, *density])
        if (labels := self.provenance.chain_labels) and not (
            len(labels) == len(set(labels)) == self.n_chains
        ):
            # Labels that are not one for each chain would point at the wrong one.
            self.provenance = replace(self.provenance, chain_labels=())
        self.arrange = arrange
        self.surplus = dict(surplus or {})
        self.load_log_likelihood = load_log_likelihood
        self.load_gradients = load_gradients

    def _check_sizes(self, stats: Mapping[str, NDArray[Any]]) -> None:
        if not 0 < self.n_chains * self.n_draws <= _core.MAX_DRAWS_PER_VARIABLE:
            raise InputError(
                f"there are {counted(self.n_chains, 'chain')} of {counted(self.n_draws, 'draw')}; "
                f"a variable needs 1 to {_core.MAX_DRAWS_PER_VARIABLE:,} draws in all"
            )
        for name, stat in stats.items():
            if stat.shape != self.shape[:2]:
                raise InputError(f"stats[{name!r}] has shape {stat.shape}, not {self.shape[:2]}")

    @property
    def shape(self) -> tuple[int, int, int]:
        """Chains, draws per chain and scalar variables."""
        return self.store.shape

    @property
    def n_chains(self) -> int:
        """The number of chains."""
        return self.shape[0]

    @property
    def n_draws(self) -> int:
        """Draws per chain."""
        return self.shape[1]

    @property
    def n_variables(self) -> int:
        """The number of scalar variables."""
        return self.shape[2]

    @property
    def log_weights(self) -> FloatArray | None:
        """The importance weights' logs, (chain, draw), if the draws are weighted."""
        return self.stats.get("log_weight")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each scalar variable."""
        return tuple(self.name_source())

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def _containers(self) -> dict[str, list[int]]:
        return containers(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._column_of or name in self._containers

    def __getitem__(self, name: str) -> FloatArray:
        """Return a scalar variable as (chain, draw), or a container as (chain, draw, ...).

        A container that lacks some of its elements has one axis for the rest.
        """
        if name in self._column_of:
            return self.take([self._column_of[name]]).to_numpy()[:, :, 0]
        columns = self._containers[name]
        grid = element_grid([self.names[column] for column in columns])
        return self.take(columns).to_numpy()[:, :, grid]

    def __repr__(self) -> str:
        return f"<Draws: {describe_size(*self.shape)}: {some_of(self.names, 5)}>"

    def to_numpy(self) -> FloatArray:
        """Copy every variable into one (chain, draw, variable) array."""
        values = np.empty(self.shape)
        self.store.copy_to(values)
        return values

    def to_xarray(self) -> xarray.DataTree:
        """Copy the fit into a tree that ArviZ accepts. This needs the `io` extra.

        The group `posterior` has the variables, with each container as one array whose
        coordinates are its indices. `sample_stats` has the statistics under ArviZ's names, and
        `log_likelihood` is there if the fit came with one. A slash in a name becomes a dot.

        Examples
        --------
        >>> mixwell.read(mixwell.example()).to_xarray()["posterior"]["theta"].shape
        (4, 1000, 8)
        """
        from mixwell._draws.datatree import datatree

        if self.log_weights is not None:
            raise InputError(
                "these draws have importance weights, which ArviZ would ignore; "
                "resample the draws by their weights first"
            )
        parts = {"posterior": self, "log_likelihood": self.log_likelihood()}
        groups = {name: (part.to_numpy(), part.names) for name, part in parts.items() if part}
        return datatree(groups, self.stats, self.provenance)

    def log_likelihood(self) -> Draws | None:
        """Read InferenceData's pointwise log likelihood of these draws, or return None."""
        whole = self.load_log_likelihood and self.load_log_likelihood()
        if whole is None:
            return None
        first = self.provenance.burnin_dropped
        store = whole.store.window(slice(None), slice(first, first + self.n_draws))
        provenance = replace(self.provenance, observed=whole.provenance.observed)
        return self.replace(
            store, whole.name_source, arrange=whole.arrange, surplus={}, provenance=provenance
        )

    def replace(
        self,
        store: Store | None = None,
        names: Sequence[str] | Callable[[], Sequence[str]] | None = None,
        **parts: Unpack[_Parts],
    ) -> Draws:
        """Return draws that differ from these in the parts given."""
        own: _Parts = {
            "stats": self.stats,
            "provenance": self.provenance,
            "arrange": self.arrange,
            "surplus": self.surplus,
            "load_log_likelihood": self.load_log_likelihood,
            # Gradients belong to these very draws.
            "load_gradients": None if store else self.load_gradients,
        }
        own.update(parts)
        return Draws(store or self.store, self.name_source if names is None else names, **own)

    def with_notes(self, *notes: str) -> Draws:
        """Return these draws with more for their report to say."""
        return self.replace(
            provenance=replace(self.provenance, notes=(*self.provenance.notes, *notes))
        )

    def blocks(self) -> Iterator[tuple[slice, Block]]:
        """Yield every variable, a (chain, draw, variable) block at a time, with its positions."""
        start = 0
        for block in self.store.blocks(np.arange(self.n_variables)):
            yield slice(start, start + block.shape[2]), block
            start += block.shape[2]

    def per_variable(self, kernel: Callable[[Block], NDArray[Any]]) -> NDArray[Any]:
        """Apply `kernel` to each block, and join the results along their last axis."""
        if self.n_variables == 0:
            return kernel(np.empty(self.shape))
        results = list(self.store.map_blocks(kernel))
        return results[0] if len(results) == 1 else np.concatenate(results, axis=-1)

    def select(
        self, variables: str | Iterable[str] | None = None, *, exclude: str | Iterable[str] = ()
    ) -> Draws:
        """Keep the variables that match, in their own order.

        A pattern is a name (`theta[1]`), a container (`theta`), or either with `*` for any text.
        One that matches nothing is an error.
        """
        columns, exclude = np.arange(self.n_variables), name_list(exclude or (), "exclude")
        if held := self.provenance.still_judged:
            # These are judged like variables, and so can be left out like them.
            kept = tuple(name for name in held if variables is None and name not in exclude)
            if kept != held:
                rest = self.replace(provenance=replace(self.provenance, still_judged=kept))
                return rest.select(variables, exclude=[n for n in exclude if n not in held])
        if variables is not None:
            columns = find_columns(self.names, name_list(variables, "variables"))
        if exclude:
            excluded = find_columns(self.names, exclude)
            columns = columns[~np.isin(columns, excluded, kind="table")]
        return self.take(columns)

    def take(self, columns: ArrayLike) -> Draws:
        """Keep the variables at these positions, in their own order."""
        # np.unique would load numpy.ma, which takes longer than checking a small fit.
        kept = np.sort(np.asarray(columns, np.intp), axis=None)
        if len(kept) and not 0 <= kept[0] <= kept[-1] < self.n_variables:
            raise InputError(f"columns must lie from 0 to {self.n_variables - 1}")
        kept = kept[np.diff(kept, prepend=-1) != 0]
        return self.replace(
            self.store.subset(kept, slice(None)),
            partial(names_at, self.name_source, kept),
            arrange=_as_it_is,
            surplus={chain: rows.take(kept) for chain, rows in self.surplus.items()},
            load_gradients=of_selection(self.load_gradients, self.name_source, kept),
        )

    def drop_burnin(self, burnin: int | str) -> Draws:
        """Drop the start of each chain: a count, or a percentage such as `"25%"`, rounded down."""
        count = burnin_count(burnin, self.n_draws)
        if count >= self.n_draws:
            raise InputError(
                f"a burn-in of {burnin} leaves nothing of {counted(self.n_draws, 'draw')} per chain"
            )
        kept = slice(count, None)
        dropped = self.provenance.burnin_dropped + count
        return self.replace(
            self.store.subset(np.arange(self.n_variables), kept),
            stats={name: stat[:, kept] for name, stat in self.stats.items()},
            provenance=replace(self.provenance, burnin_dropped=dropped),
            load_gradients=at_rows(self.load_gradients, kept),
        )


def _name_source(
    names: Sequence[str] | Callable[[], Sequence[str]] | None, element_shape: tuple[int, ...]
) -> Callable[[], Sequence[str]]:
    if names is None:
        return partial(element_names, "x", [range(size) for size in element_shape])
    if callable(names):
        return names
    if len(names) != math.prod(element_shape):
        raise InputError(f"names has {len(names)} entries for {math.prod(element_shape)} variables")
    if len(set(names)) != len(names):
        raise InputError(f"names repeats {some_of(repeated(names))}; give each variable its own")
    return partial(tuple, tuple(map(str, names)))


def burnin_count(burnin: int | str, draws: int) -> int:
    text = str(burnin).strip() if isinstance(burnin, str | Integral) else ""
    if text.isdecimal():
        return int(text)
    if percentage := re.fullmatch(r"(\d+)(?:\.(\d*))? *%", text):
        whole, decimals = percentage.groups("")
        return int(whole + decimals) * draws // int(100 * 10 ** len(decimals))
    raise InputError(f"burnin is {burnin!r}; give a count such as 500 or a percentage such as 25%")
