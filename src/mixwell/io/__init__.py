"""Reading samplers' output files."""

from typing import TYPE_CHECKING, Any

from mixwell.io._reading import read

if TYPE_CHECKING:
    from mixwell.io._discovery.walk import find_fits

__all__ = ["find_fits", "read"]


def __getattr__(name: str) -> Any:
    if name == "find_fits":
        from mixwell.io._discovery.walk import find_fits

        return find_fits
    raise AttributeError(f"module 'mixwell.io' has no attribute {name!r}")
