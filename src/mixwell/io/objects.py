"""Other libraries' fits, recognised without importing those libraries."""

from typing import Any

from mixwell.draws import Draws


def from_object(x: Any, chain_axis: int = 0, draw_axis: int = 1) -> Draws | None:
    """Return another library's fit as `Draws`, or None if `x` is not one."""
    if files := getattr(getattr(x, "runset", None), "csv_files", None):
        from mixwell.io import read

        return read(files)
    return None
