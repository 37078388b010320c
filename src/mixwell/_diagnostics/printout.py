"""How results print: what they mean, then a table of the variables that look worst."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base import text

_SHOWN_ROWS = 12


@dataclass(frozen=True)
class Printout:
    """`badness` and each column are shaped (variable,) or (chain, variable)."""

    meaning: str
    name_source: Callable[[], Sequence[str]]
    columns: Mapping[str, NDArray[Any]]
    badness: NDArray[Any]
    formats: Mapping[str, str] = field(default_factory=dict)
    chain_labels: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        names = partial(tuple, tuple(self.name_source()))
        return Printout, tuple((vars(self) | {"name_source": names}).values())

    def __str__(self) -> str:
        names, count = self.name_source(), self.badness.size
        ranking = np.argsort(-np.nan_to_num(self.badness.T.ravel(), nan=np.inf), kind="stable")
        shown = range(count) if count <= _SHOWN_ROWS else ranking[:_SHOWN_ROWS]
        rows = []
        for entry in shown:
            variable, *chain = np.unravel_index(entry, self.badness.T.shape)
            cells = [
                _cell(column[(*chain, variable)], self.formats.get(name))
                for name, column in self.columns.items()
            ]
            name = text.shorten(names[int(variable)], 40)
            rows.append(
                [name, *(text.chain_label(self.chain_labels, int(c)) for c in chain), *cells]
            )
        header = [*("variable", "chain")[: self.badness.ndim], *self.columns]
        lines = [textwrap.fill(line, 100) for line in self.meaning.splitlines()]
        lines.append(text.table(header, rows))
        if count > _SHOWN_ROWS:
            lines.append(f"(the worst {_SHOWN_ROWS} of {count:,})")
        return "\n".join(lines)


def _cell(value: Any, spec: str | None) -> str:
    if isinstance(value, np.bool_):
        return "yes" if value else "no"
    return text.number(value, spec or (".0f" if 1e3 <= abs(value) < 1e12 else ".4g"))


@dataclass(frozen=True, repr=False, eq=False)
class Printed:
    """The base of results that hold figures for each variable."""

    printout: Printout = field(kw_only=True)

    @property
    def names(self) -> tuple[str, ...]:
        """The scalar variables, in C order."""
        return tuple(self.printout.name_source())

    def __repr__(self) -> str:
        return str(self.printout)
