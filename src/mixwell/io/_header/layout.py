"""Where a text file's rows start, and how their fields map to the columns of an array."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from mixwell import _core
from mixwell._base.cached import cached_property
from mixwell.io._columns import Fields, variable_names
from mixwell.io._header.stan import Run, is_diagnostic_file


class Layout:
    """Files with the same header row share one of these."""

    def __init__(
        self,
        columns: Sequence[str],
        fields: Fields,
        separator: str,
        decimal_mark: str,
        *,
        text: Collection[int] = (),
        empty_is_nan: bool = False,
    ) -> None:
        self.columns, self.fields, self.separator = columns, fields, separator
        self.decimal_mark = decimal_mark
        order = fields.order
        self.width = len(order)
        self.labels = {
            role: order.index(position)
            for role, position in fields.keys.items()
            if position in text
        }
        """The keys that are text, and the columns in which their codes are stored."""
        slots = np.full(len(columns), _core.UNREAD_FIELD)
        slots[list(fields.text)] = _core.TEXT_FIELD
        slots[order] = np.arange(self.width)
        for role, slot in self.labels.items():
            slots[fields.keys[role]] = _core.FIRST_LABEL_FIELD - slot
        self.parser = _core.RowParser(slots, separator, decimal_mark, empty_is_nan)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return variable_names(self.columns, self.fields.variables)

    @cached_property
    def digest(self) -> int:
        """Stands for the names of the columns, and is the same in every process."""
        from hashlib import blake2b

        return int.from_bytes(blake2b(ascii(list(self.columns)).encode(), digest_size=8).digest())

    @cached_property
    def is_stan_diagnostics(self) -> bool:
        return is_diagnostic_file([column for column in self.columns if not column.endswith("__")])


class Header(NamedTuple):
    format: str
    layout: Layout
    offset: int
    """Bytes before the first row."""
    lines: int
    """Lines before the first row."""
    run: Run | None = None
    has_names: bool = True
    is_ragged: bool = False
    """The first rows of a table differ in length, apart from the last, which may be cut."""
