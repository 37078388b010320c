"""Types of the bindings in _core/io."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Stop: TypeAlias = Literal["end", "full", "comment", "too few", "too many", "not a number"]
# Why it stopped; bytes, lines and rows consumed; and a bad field's index, start and end.
_Parsed: TypeAlias = tuple[_Stop, int, int, int, tuple[int, int, int]]

LABEL_SCALE: int
UNREAD_FIELD: int
TEXT_FIELD: int
FIRST_LABEL_FIELD: int

class RowParser:
    columns: int
    def __init__(
        self, slots: ArrayLike, separator: str, decimal_mark: str, empty_is_nan: bool
    ) -> None: ...
    def parse(
        self, text: bytes | memoryview, out: NDArray[np.float64], threads: int
    ) -> _Parsed: ...
    def skip(self, text: bytes | memoryview, rows: int) -> _Parsed: ...

def parse_number(text: bytes, decimal_mark: str = ".") -> float | None: ...

R_STEP_BYTES: int

class RScanner:
    position: int
    def __init__(self, start: int, max_depth: int, max_objects: int) -> None: ...
    def scan(
        self, window: bytes | memoryview
    ) -> Literal["needs more", "done", "unknown type", "malformed", "too deep", "too many"]: ...
    def objects(self) -> NDArray[np.void]: ...
