"""Chains in GetDist's layout, as Cobaya, CosmoMC and MontePython write them.

A row holds a weight, minus the log posterior, and the parameters. The weight of an MCMC draw is
the number of steps for which the chain stayed there.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from mixwell._base.errors import ReadError
from mixwell._base.text import counted
from mixwell.io import _limits
from mixwell.io._columns import unnamed
from mixwell.io._formats import PACKED_SUFFIX
from mixwell.io._streams import NotDrawsError, open_stream

NAMES_SUFFIX = ".paramnames"
_LEADING_COLUMNS = ("weight", "minuslogpost")
_CHAIN_NAME = re.compile(r"(.*?)([._]\d+)?\.txt", re.DOTALL)
_MONTEPYTHON_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d+__\d+\.txt")
_OPTIMUM_SUFFIXES = (".minimum.txt", ".bestfit.txt")


def is_chain(path: str, columns: Sequence[str]) -> bool:
    if tuple(columns[:2]) != _LEADING_COLUMNS:
        return False
    if path.endswith(_OPTIMUM_SUFFIXES):
        raise NotDrawsError(path, "it is the optimum that Cobaya's minimizer found, not a chain")
    return True


def names_file(path: str) -> str | None:
    """Find `root.paramnames` beside `root_1.txt`, `root.1.txt` or `root.txt`."""
    if not (name := _CHAIN_NAME.fullmatch(PACKED_SUFFIX.sub("", path))):
        return None
    candidates = (root + NAMES_SUFFIX for root in (name[1] + (name[2] or ""), name[1]))
    return next(filter(os.path.lexists, candidates), None)


def columns_of(path: str, width: int) -> list[str] | None:
    """Name the columns of a file without a header, if its name or neighbour shows the layout."""
    if not (names_path := names_file(path)):
        is_known = _MONTEPYTHON_NAME.fullmatch(PACKED_SUFFIX.sub("", Path(path).name))
        return [*_LEADING_COLUMNS, *unnamed(width)[2:]] if is_known and width > 2 else None
    with open_stream(names_path) as stream:
        text = stream.read(_limits.MAX_PREAMBLE_BYTES).decode("utf-8-sig", "backslashreplace")
    # A star marks a derived parameter, and its LaTeX label follows the name.
    names = [line.split()[0].rstrip("*") for line in text.splitlines() if line.strip()]
    if len(names) + len(_LEADING_COLUMNS) != width:
        raise ReadError(
            path,
            f"its rows have {counted(width, 'value')}, but {names_path} calls for a weight, "
            f"a log posterior and {counted(len(names), 'parameter')}",
        )
    return [*_LEADING_COLUMNS, *names]
