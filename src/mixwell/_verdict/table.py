"""Figures by name, each with an entry for every variable."""

from collections.abc import Iterator, Mapping

import numpy as np

from mixwell._base.types import FloatArray


class FigureTable(Mapping[str, FloatArray]):
    """The rows of one array.

    `most` holds the largest entry of each row, NaN aside. With it a rule can see that it has
    nothing to say for a tenth of the cost of a call to NumPy.
    """

    def __init__(self, rows: Mapping[str, int], values: FloatArray) -> None:
        self._rows, self._values = rows, values
        flat = values if values.ndim == 2 else values.reshape(len(values), -1)
        self.most: dict[str, float] = dict(zip(rows, np.fmax.reduce(flat, 1).tolist(), strict=True))

    @classmethod
    def of(cls, figures: Mapping[str, FloatArray]) -> "FigureTable":
        return cls({name: row for row, name in enumerate(figures)}, np.array([*figures.values()]))

    def take(self, *names: str) -> FloatArray:
        """Copy some rows."""
        return self._values.take([self._rows[name] for name in names], axis=0)

    def __or__(self, changes: Mapping[str, FloatArray]) -> "FigureTable":
        return self.of({**self, **changes})

    def __getitem__(self, name: str) -> FloatArray:
        return self._values[self._rows[name]]  # type: ignore[no-any-return]

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)
