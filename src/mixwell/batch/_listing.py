"""How a batch would group its files, without reading any draws."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mixwell._base.files import Paths
from mixwell._base.help import shared_help
from mixwell._base.strict_json import dumps
from mixwell._base.text import counted, printable
from mixwell._base.types import Names
from mixwell.batch._fits import SEARCH_HELP, Fit, Search, Shard
from mixwell.batch._rows import SCHEMA
from mixwell.io._discovery.grouping import split_by


class ListedFit(NamedTuple):
    """What will be one row of a batch.

    Attributes
    ----------
    path : str
    files : tuple of str
    problem : str or None
        Why the row will be `unreadable`, if that is known before any draws are read.
    """

    path: str
    files: tuple[str, ...]
    problem: str | None


@dataclass(frozen=True, repr=False)
class Listing:
    """Every file under some roots, each in one fit or skipped.

    Attributes
    ----------
    fits : tuple of ListedFit
    skipped : dict of str to str
        For each other file, and each folder that is not entered, the reason.
    """

    fits: tuple[ListedFit, ...]
    skipped: dict[str, str]

    def to_json(self) -> str:
        """Return the attributes as JSON, with `schema`."""
        fits = [fit._asdict() for fit in self.fits]
        return dumps({"schema": SCHEMA, "fits": fits, "skipped": self.skipped})

    def __repr__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        for fit in self.fits:
            yield f"{fit.path}: UNREADABLE: {fit.problem}" if fit.problem else fit.path
            yield from (f"    {file}" for file in fit.files if fit.files != (fit.path,))
        for paths in split_by(self.skipped, self.skipped.get):
            yield f"skipped: {self.skipped[paths[0]]}"
            yield from (f"    {path}" for path in paths)
        problems = sum(bool(fit.problem) for fit in self.fits)
        yield (
            f"{counted(len(self.fits), 'fit')}, {problems:,} known to be unreadable; "
            f"{counted(len(self.skipped), 'file')} skipped"
        )


@shared_help(search=SEARCH_HELP)
def list_fits(
    roots: Paths,
    *,
    pattern: str | None = None,
    ignore: Names = (),
    chains: int | None = None,
    shard: str | None = None,
) -> Listing:
    """Show how `check_fits` would group the files, from their names and headers alone.

    Parameters
    ----------
    $search
    chains : int, optional
        1 says that a chain on its own is a whole fit.
    shard : str, optional
        `"I/N"` lists only the fits of part I of N.

    Returns
    -------
    Listing

    Examples
    --------
    >>> folder = mixwell.example("eight_schools")
    >>> [len(fit.files) for fit in mixwell.batch.list_fits(folder).fits]
    [4]
    >>> [len(fit.files) for fit in mixwell.batch.list_fits(folder, pattern="{fit}.csv").fits]
    [1, 1, 1, 1]
    """
    part, fits, skipped = Shard.parse(shard), [], {}
    for entry in Search.checked(roots, pattern, ignore, chains).entries():
        if not isinstance(entry, Fit):
            skipped[entry.path] = entry.reason
        elif part.holds(entry):
            fits.append(entry)
    fits.sort(key=lambda fit: fit.place)
    return Listing(tuple(ListedFit(f.path, f.files, f.problem or None) for f in fits), skipped)
