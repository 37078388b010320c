"""Imports of optional libraries."""

import importlib
from typing import Any

from mixwell._base.errors import MissingExtraError


def require(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, or say that `purpose` (such as "reading NetCDF") needs `extra`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'In mixwell\'s source folder, run: pip install ".[{extra}]"'
        ) from error
