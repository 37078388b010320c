"""The gradient of the target's log density at each draw."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from mixwell._base.types import Block, Columns
from mixwell._draws.store import Store


@dataclass(frozen=True)
class Gradients:
    """Points and the gradients there, in the coordinates that the sampler moved in.

    Those are often unconstrained, and so need not be the fit's variables.
    """

    positions: Store
    values: Store
    name_source: Callable[[], Sequence[str]]
    sign: int = 1
    """-1 if `values` are those of the potential, which is minus the log density."""
    is_given: bool = False
    """The user passed them. Otherwise they came with the fit, and a flaw in them is no error."""

    def window(self, chains: slice, draws: slice) -> Gradients:
        positions, values = self.positions.window(chains, draws), self.values.window(chains, draws)
        return replace(self, positions=positions, values=values)

    def take(self, columns: Columns) -> Gradients:
        return replace(
            self,
            positions=self.positions.subset(columns, slice(None)),
            values=self.values.subset(columns, slice(None)),
            name_source=partial(names_at, self.name_source, columns),
        )

    def blocks(self) -> Iterator[tuple[Block, Block]]:
        """Yield positions and gradients of the same variables, however their stores are cut."""
        columns = np.arange(self.positions.shape[2])
        later = self.values.blocks(columns)
        held: Block = np.empty((0, 0, 0))
        for block in self.positions.blocks(columns):
            while block.shape[2]:
                held = held if held.shape[2] else next(later)
                width = min(block.shape[2], held.shape[2])
                yield block[:, :, :width], held[:, :, :width]
                block, held = block[:, :, width:], held[:, :, width:]


LoadGradients: TypeAlias = Callable[[], Gradients | None]
"""Only the verdict needs gradients, so they are found, read and cut when it asks."""


def names_at(source: Callable[[], Sequence[str]], columns: Columns) -> list[str]:
    names = source()
    return [names[column] for column in columns]


def at_rows(load: LoadGradients | None, rows: slice) -> LoadGradients | None:
    return load and partial(_at_rows, load, rows)


def _at_rows(load: LoadGradients, rows: slice) -> Gradients | None:
    whole = load()
    return whole and whole.window(slice(None), rows)


def of_selection(
    load: LoadGradients | None, name_source: Callable[[], Sequence[str]], kept: Columns
) -> LoadGradients | None:
    """Leave out the coordinates that bear the name of a variable which is not `kept`."""
    return load and partial(_of_selection, load, name_source, kept)


def _of_selection(
    load: LoadGradients, name_source: Callable[[], Sequence[str]], kept: Columns
) -> Gradients | None:
    if (whole := load()) is None:
        return None
    dropped = set(name_source()).difference(names_at(name_source, kept))
    columns = np.flatnonzero([name not in dropped for name in whole.name_source()])
    return whole.take(columns) if len(columns) else None
