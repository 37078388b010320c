"""Telling a second attempt at a replicate from a second replicate.

CmdStanPy and CmdStanR put the time in their files' names, so a rerun lies beside the first run.
"""

import re
from pathlib import Path

from mixwell._base.errors import ReadError
from mixwell.batch._fits import Files, Fit, digest, statuses
from mixwell.io._header.stan import parse_run
from mixwell.io._streams import open_stream

# The time, then the chain's number and CmdStanR's random tag.
_STAMP = re.compile(r"-(20\d{10}(?:\d\d)?)(?:[-_]\d+)?(?:-\w+)?(?=\.[^/]*$)")
_HEADER_BYTES = 1 << 13


def last_written(files: Files) -> tuple[float | None, int]:
    """Give the time of the newest of the files that exist, and their total size."""
    found = [status for _, status in statuses(files) if status]
    return max((s.st_mtime for s in found), default=None), sum(s.st_size for s in found)


def stamp_of(file: str) -> str:
    return match[1].ljust(14, "0") if (match := _STAMP.search(file)) else ""


def unstamped(file: str) -> str:
    return _STAMP.sub("", file)


def replicate_of(fit: Fit, written: float | None, fixed_truth: bool) -> str | None:
    """Give what all attempts at this fit share, if there is evidence of what it was fitted to."""
    if not (fit.files and written and stamp_of(first := fit.files[0])):
        return None
    # Replicates may share a chosen truth, but not one that was drawn for each.
    evidence = fit.truth if fit.truth and not fixed_truth else _data_of(first, written)
    return digest([unstamped(first), evidence]) if evidence else None


def _data_of(file: str, written: float) -> tuple[str, float | None] | None:
    try:
        with open_stream(file) as stream:
            data = parse_run(file, stream.read(_HEADER_BYTES).decode(errors="replace"), ()).data
    except ReadError:
        return None
    if not data or "\0" in data:
        return None
    folder = Path(file).absolute().parent
    changed = last_written((str(folder / data),))[0] or last_written((data,))[0]
    if changed is None:
        return (data, None) if Path(data).absolute().parent == folder else None
    # A loop may write each replicate's data to the same file.
    return (data, changed) if changed <= written else None
