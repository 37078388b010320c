"""Figures by name, each shaped (fit, variable)."""

from collections.abc import Iterator, Mapping

import numpy as np

from mixwell._base.types import FloatArray


class _Rows(Mapping[str, FloatArray]):
    def __init__(self, rows: Mapping[str, int], values: FloatArray) -> None:
        self._rows, self._values = rows, values

    def __getitem__(self, name: str) -> FloatArray:
        return self._values[self._rows[name]]  # type: ignore[no-any-return]

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


class FigureTable(_Rows):
    """The rows of one array.

    `most` holds the largest entry of each row, NaN aside. A rule looks there first, since that
    shows it to have nothing to report in a tenth of the time of one call to NumPy.
    """

    def __init__(self, rows: Mapping[str, int], values: FloatArray) -> None:
        super().__init__(rows, values)
        largest = np.fmax.reduce(values.reshape(len(values), -1), 1).tolist()
        self.most: dict[str, float] = dict(zip(rows, largest, strict=True))

    @classmethod
    def of(cls, figures: Mapping[str, FloatArray]) -> "FigureTable":
        return cls({name: row for row, name in enumerate(figures)}, np.array([*figures.values()]))

    def take(self, *names: str) -> FloatArray:
        """Copy some rows."""
        return self._values.take(list(map(self._rows.__getitem__, names)), 0)

    def of_fit(self, fit: int) -> Mapping[str, FloatArray]:
        """View the figures of one fit, each with an entry for every variable."""
        return _Rows(self._rows, self._values[:, fit])

    def __or__(self, changes: Mapping[str, FloatArray]) -> "FigureTable":
        return self.of({**self, **changes})
