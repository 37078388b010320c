"""The monitor that a sampler feeds."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import counted, some_of
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import MAX_RHAT, MIN_ESS
from mixwell._diagnostics.forms import Form, PerVariable
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._draws.arrays import real_array
from mixwell._draws.draws import Draws
from mixwell._draws.leaves import is_tree, leaves
from mixwell.io._inputs import DrawsLike, as_draws
from mixwell.monitor._state import State

SCHEMA = 2


@dataclass(frozen=True, repr=False, eq=False)
class Snapshot(Printed, Generic[Form]):
    """A monitor's figures over all draws so far, each shaped like one draw.

    Attributes
    ----------
    mean, sd : float or ndarray
    mcse, ess : float or ndarray
        The standard error and effective sample size of the mean, by batch means. NaN for a
        constant or non-finite variable, or a chain of fewer than 12 draws.
    rhat : float or ndarray
        Split R-hat of the raw draws, like `mixwell.rhat_basic`. Each chain is split within 2% of
        its middle.
    draws : tuple of int
        How many each chain has had.
    """

    mean: Form
    sd: Form
    mcse: Form
    ess: Form
    rhat: Form
    draws: tuple[int, ...]


class Monitor:
    """Keeps split R-hat, ESS and MCSE of draws that arrive in chunks, without keeping the draws.

    It takes 2 kB for each chain and variable. Its figures do not depend on how the draws were cut
    into chunks. It can be pickled, and the rules of `mixwell.stopping` accept it in place of draws.
    Only one thread at a time may use it, so give each its own, and `merge` them.

    Parameters
    ----------
    names : sequence of str, optional
        One per scalar variable. By default those of the first chunk.

    Examples
    --------
    >>> monitor = Monitor()
    >>> monitor.update([[0, 1], [4, 5]])
    >>> monitor.update([[0, 1], [4, 5]])
    >>> print(f"{monitor.result().rhat:.2f}")
    3.34
    """

    def __init__(self, names: Sequence[str] | None = None) -> None:
        self._schema = SCHEMA
        self._names = None if names is None else tuple(names)
        self._state: State | None = None
        self._draw_layout: list[tuple[str, tuple[int, ...]]] = []

    @shared_help()
    def update(
        self,
        x: DrawsLike,
        *,
        chain_axis: int = 0,
        draw_axis: int = 1,
        threads: int | None = None,
    ) -> None:
        """Add the next draws of every chain, after warm-up. For one draw, use `add_draw`.

        Parameters
        ----------
        x : array_like, shape (chain, draw, ...), or any other form of draws
            The chains and variables of the first chunk, in the same order. A 1-D array is several
            draws of one variable.
        $axes
        $threads
        """
        if isinstance(x, np.ndarray) and x.size == 0:
            return
        chunk, thread_count = as_draws(x, chain_axis, draw_axis), resolve_threads(threads)
        state = self._state or self._start(chunk)
        if (chunk.n_chains, chunk.n_variables) != (len(state.seen), state.variables):
            raise InputError(
                f"x has {counted(chunk.n_chains, 'chain')} and "
                f"{counted(chunk.n_variables, 'variable')}, but the monitor has "
                f"{len(state.seen):,} and {state.variables:,}; shape chunks (chain, draw, ...), "
                "or give one draw to add_draw"
            )
        if not isinstance(x, np.ndarray | list | tuple):
            _check_same_names(self._chunk_names, chunk.names, "x")
        # Loading first keeps an error in a later block from leaving the chunk half added.
        for columns, block in list(chunk.blocks()):
            _core.monitor_update(block, state.values, state.seen, columns.start, thread_count)
        state.seen += chunk.n_draws

    @shared_help()
    def add_draw(
        self,
        x: DrawsLike,
        *,
        chain_axis: int | None,
        threads: int | None = None,
    ) -> None:
        """Add one draw, which is cheap enough for a sampler's inner loop.

        Parameters
        ----------
        x : array_like, or a dict or other tree of them
            The sampler's current position. It has no axis of draws.
        chain_axis : int or None
            The axis that runs over the chains, or None for the position of one chain. It has no
            default, since a vector could be either.
        $threads

        Examples
        --------
        >>> monitor = Monitor()
        >>> for point in ([1, 10], [3, 30]):
        ...     monitor.add_draw(point, chain_axis=None)
        >>> monitor.result().mean.tolist(), monitor.draws
        ([2.0, 20.0], (2,))
        """
        has_leaves = not isinstance(x, np.ndarray) and is_tree(x)
        named = leaves(x) if has_leaves else [("", x)]
        chunks = {name: _as_chunk(values, name, chain_axis) for name, values in named}
        layout, state = [(name, chunk.shape) for name, chunk in chunks.items()], self._state
        if state is None or layout != self._draw_layout:
            self.update(chunks if has_leaves else chunks[""], threads=threads)
            # A key that is no variable, such as a divergence flag, keeps to the long way.
            size = sum(chunk.size for chunk in chunks.values())
            is_plain = 0 < size == len(self.draws) * len(self.names)
            self._draw_layout = layout if is_plain else []
            return
        rows = [chunk.reshape(len(chunk), 1, -1) for chunk in chunks.values()]
        block = np.concatenate(rows, axis=2, dtype=np.float64)
        _core.monitor_update(block, state.values, state.seen, 0, resolve_threads(threads))
        state.seen += 1

    def _start(self, chunk: Draws) -> State:
        if chunk.n_variables == 0:
            raise InputError("x has no variables; give at least one")
        self._names = Draws(chunk.store, self._names or chunk.name_source).names
        self._chunk_names, self._arrange = chunk.names, chunk.arrange
        self._state = State.empty(chunk.n_chains, chunk.n_variables)
        return self._state

    @classmethod
    def merge(cls, monitors: Iterable[Monitor]) -> Monitor:
        """Join monitors of different chains, as kept by separate processes.

        Parameters
        ----------
        monitors : iterable of Monitor
            Each must have had a draw. Their chains may differ in length.

        Returns
        -------
        Monitor
            A new one, with the chains of all.
        """
        parts = list(monitors)
        if not parts or not all(isinstance(part, Monitor) for part in parts):
            raise InputError("monitors must be a list of one or more Monitor objects")
        if len({id(part) for part in parts}) < len(parts):
            raise InputError("monitors holds one monitor twice; its chains would count double")
        for index, part in enumerate(parts):
            if part._state is None:
                raise InputError(f"monitors[{index}] has had no draws; merge once every chain has")
            _check_same_names(parts[0].names, part.names, f"monitors[{index}]")
        merged = copy.copy(parts[0])
        merged._draw_layout = []
        merged._state = State.join([part._started() for part in parts])
        return merged

    @property
    def names(self) -> tuple[str, ...]:
        return self._names or ()

    @property
    def draws(self) -> tuple[int, ...]:
        """How many draws each chain has had."""
        return tuple(self._state.seen.tolist()) if self._state else ()

    @property
    def nbytes(self) -> int:
        """The memory that the running figures take."""
        return self._state.values.nbytes + self._state.seen.nbytes if self._state else 0

    def figures(self) -> dict[str, FloatArray]:
        """Return what `result` holds, and `batches` and `is_constant`, as flat arrays."""
        return self._started().figures()

    def arrange(self, flat: FloatArray) -> PerVariable:
        """Put one figure per variable into the form of the chunks."""
        return self._arrange(flat)

    def result(self) -> Snapshot[Any]:
        """Compute the figures for the draws so far."""
        figures = self.figures()
        columns = {name: figures[name] for name in ("mean", "sd", "mcse", "ess", "rhat")}
        meaning = (
            f"After {counted(sum(self.draws), 'draw')} in {counted(len(self.draws), 'chain')}: "
            f"aim for an ess of {MIN_ESS} or more and an rhat below {MAX_RHAT}."
        )
        printout = Printout(meaning, partial(tuple, self.names), columns, -figures["ess"])
        arranged = {name: self.arrange(values) for name, values in columns.items()}
        return Snapshot(**arranged, draws=self.draws, printout=printout)

    def _started(self) -> State:
        if self._state is None:
            raise InputError("the monitor has had no draws; call update first")
        return self._state

    def __setstate__(self, saved: dict[str, object]) -> None:
        if (schema := saved.get("_schema")) != SCHEMA:
            raise InputError(f"the monitor was saved with schema {schema}; this reads {SCHEMA}")
        vars(self).update(saved)

    def __repr__(self) -> str:
        return repr(self.result()) if self._state else "<Monitor: no draws yet>"


def _as_chunk(values: Any, name: str, chain_axis: int | None) -> NDArray[Any]:
    """View one draw as (chain, 1, ...)."""
    label = f"x[{name!r}]" if name else "x"
    array = real_array(values, label)
    if chain_axis is None:
        return array[np.newaxis, np.newaxis]
    if not isinstance(chain_axis, int | np.integer) or not -array.ndim <= chain_axis < array.ndim:
        raise InputError(
            f"chain_axis is {chain_axis!r}, but {label} has shape {array.shape}; "
            "give the axis of the chains, or None for one chain"
        )
    return (np.moveaxis(array, chain_axis, 0) if chain_axis else array)[:, np.newaxis]


def _check_same_names(ours: Sequence[str], theirs: Sequence[str], label: str) -> None:
    if ours != theirs:
        raise InputError(
            f"{label} has the variables {some_of(theirs)}, not {some_of(ours)}; "
            "give the same variables in the same order"
        )
